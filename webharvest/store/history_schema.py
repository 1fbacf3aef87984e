"""The tables that settling a run keeps: the current records, and how they changed."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text

from webharvest.store.schema import Serial, metadata

# Each record once, as of the last settled run. Columns are as in `items`.
records = Table(
    "records",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("label", LargeBinary, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("visit", LargeBinary, nullable=False),
    Column("visit_position", BigInteger, nullable=False),
    Column("position", Integer, nullable=False),
    Index("records_order", "kind", "visit_position", "position"),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("row", LargeBinary, nullable=False),  # a JSON array of six texts: the columns of changes.tsv
)
