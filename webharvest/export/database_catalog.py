"""The table in a result database that says which columns webharvest made, and so which are the user's."""

from collections.abc import Mapping

import sqlalchemy as sql

from webharvest.store.schema import key_of

NAME = "_webharvest"

_CATALOG = sql.Table(
    NAME,
    sql.MetaData(),
    sql.Column("id", sql.String(32), primary_key=True),
    *(sql.Column(name, sql.Text, nullable=False) for name in ("harvest", "table_name", "field", "column_name")),
    mysql_charset="utf8mb4",
)


class Catalog:
    def __init__(self, connection: sql.Connection, harvest: str) -> None:
        self._connection = connection
        self.harvest = harvest
        _CATALOG.create(connection, checkfirst=True)
        self._rows = connection.execute(sql.select(_CATALOG)).all()

    def tables(self) -> set[str]:
        """The tables that this harvest has written before."""
        return {row.table_name for row in self._rows if row.harvest == self.harvest}

    def columns(self, table: str) -> set[str]:
        """The columns that any harvest has written before."""
        return {row.column_name for row in self._rows if row.table_name.lower() == table.lower()}

    def column_of_field(self, table: str) -> dict[str, str]:
        """The column in which this harvest last wrote each field."""
        rows = (row for row in self._rows if (row.harvest, row.table_name) == (self.harvest, table))
        return {row.field: row.column_name for row in rows}

    def record(self, table: str, places: Mapping[str, str]) -> None:
        """Saves the column of each field."""
        known = self.column_of_field(table)
        rows = [
            {"id": key_of(f"{self.harvest}\n{table}\n{field}").hex(), "field": field, "column_name": column}
            for field, column in places.items()
            if known.get(field) != column
        ]
        if rows:
            self._connection.execute(_CATALOG.delete().where(_CATALOG.c.id.in_([row["id"] for row in rows])))
            self._connection.execute(_CATALOG.insert().values(harvest=self.harvest, table_name=table), rows)
