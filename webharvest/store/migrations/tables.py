"""Changes to tables that work on both SQLite and PostgreSQL."""

from sqlalchemy import Connection, MetaData, inspect
from sqlalchemy.schema import CreateColumn


def rename_table(connection: Connection, old: str, new: str) -> None:
    connection.exec_driver_sql(f'ALTER TABLE "{old}" RENAME TO "{new}"')
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f'ALTER INDEX "{old}_pkey" RENAME TO "{new}_pkey"')
        for name in inspect(connection).get_pk_constraint(new)["constrained_columns"]:
            connection.exec_driver_sql(f'ALTER SEQUENCE IF EXISTS "{old}_{name}_seq" RENAME TO "{new}_{name}_seq"')


def rename_column(connection: Connection, table: str, old: str, new: str) -> None:
    connection.exec_driver_sql(f'ALTER TABLE "{table}" RENAME COLUMN "{old}" TO "{new}"')


def add_missing(connection: Connection, metadata: MetaData) -> None:
    """Adds the tables, columns and indexes of `metadata` that the store lacks.

    A new column of an old table must allow NULL or have a `server_default`.
    """
    metadata.create_all(connection)
    inspector = inspect(connection)
    for table in metadata.tables.values():
        present = {column["name"] for column in inspector.get_columns(table.name)}
        for column in table.columns:
            if column.name not in present:
                definition = CreateColumn(column).compile(connection)
                connection.exec_driver_sql(f'ALTER TABLE "{table.name}" ADD COLUMN {definition}')
        for index in table.indexes:
            index.create(connection, checkfirst=True)
