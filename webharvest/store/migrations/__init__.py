"""Brings a store of an older format up to date.

Each format after the first has one function in MIGRATIONS. It changes a store of the format before into its own.
"""

from collections.abc import Callable

from sqlalchemy import Connection

from webharvest.store import schema
from webharvest.store.migrations import format_2

MIGRATIONS: dict[int, Callable[[Connection, str], None]] = {2: format_2.migrate}


def migrate(connection: Connection, found: int, place: str) -> None:
    """Changes a store of format `found` to schema.FORMAT. `place` is the path of its file, or its server's URL.

    Call it in one transaction, under the write lock. Both databases can roll back a change to a table, so a migration
    that fails or is killed leaves the store as it was.
    """
    for number in range(found + 1, schema.FORMAT + 1):
        MIGRATIONS[number](connection, place)
        connection.execute(schema.version.update().values(format=number))
