"""The tables that settling a run keeps: the current records, how they changed, and what times the next visits."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text, text

from webharvest.store.schema import Serial, metadata, partial_index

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
    Column("since", Double, nullable=False, server_default="0"),  # when this version was first settled
    Index("records_order", "kind", "visit_position", "position"),
    Index("records_visit", "visit"),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("row", LargeBinary, nullable=False),  # a JSON array of six texts: the columns of changes.tsv
)

# The versions that records had before their current one, or before they were removed.
past_records = Table(
    "past_records",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("label", LargeBinary, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Column("since", Double, nullable=False),
    Column("until", Double, nullable=False, index=True),
)

settlements = Table(
    "settlements",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("settlement", LargeBinary, nullable=False),  # a RunChanges, as JSON
)

# One row, once a webhook is in use: how far it has got. All from there on is owed to it.
outbox = Table(
    "outbox",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("batches", Integer, nullable=False),  # of that run, delivered so far
    Column("last_change", BigInteger, nullable=False),  # the id of the last one delivered
)

# What settling knows of each visit.
evidence = Table(
    "evidence",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("shown", Boolean, nullable=False, server_default=text("false")),  # had results when last settled
    Column("position", BigInteger),  # as in `visits`
    Column("left_at", Double),  # since when it is not live
    Column("digest", BigInteger),  # of its items, whatever their order and volatile fields
    Column("changed_run", Integer),  # the run whose check last found a change
    Column("changed_at", Double),
    Column("changes", Integer, nullable=False, server_default="0"),
    Column("scrolled", Double),  # the share of its entries that left with that change
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("seen_at", Double),  # the last check that `estimate` includes
    Column("estimate", LargeBinary),  # a revisit.evidence.Evidence, packed
    Column("rate", Double),  # the estimate's, rounded
    Column("wait", Double),  # the interval chosen, and the name of the revisit.policy.Reason for it
    Column("reason", Text),
    partial_index("evidence_left", "left_at", where="left_at > 0"),
)

# Small states of the revisit policy, as JSON: a site's pooled evidence, a budget, the daily rhythm.
policy_states = Table(
    "policy_states",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("state", LargeBinary, nullable=False),
)

# The pages of lists that run over several. A list is named by the URL of its first page.
list_pages = Table(
    "list_pages",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("list", Text, nullable=False),
    Column("part", Integer, nullable=False),  # 0 for the first page
)

# Keys of records and of visits that left a page of a list, and may only have shifted to another of its pages.
holds = Table("holds", metadata, Column("key", LargeBinary, primary_key=True), Column("list", Text, nullable=False))

# How often each thing that a <page> extracts has been there, as a JSON list of revisit.drift.Fill.
fills = Table(
    "fills",
    metadata,
    Column("host", Text, primary_key=True),
    Column("rule", Text, primary_key=True),
    Column("fills", LargeBinary, nullable=False),
)

# The visits on which an alarm stands. They keep their last good results.
suspects = Table(
    "suspects",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("field", Text, primary_key=True),
)
