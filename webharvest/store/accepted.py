"""The alarms and error pages that the user has accepted, by their ids."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from webharvest.store.database import upsert
from webharvest.store.history_schema import accepted


def accept(connection: Connection, ids: Iterable[str]) -> None:
    if rows := [{"id": each} for written in ids for each in written.split()]:
        connection.execute(upsert(connection, accepted).on_conflict_do_nothing(), rows)


def accepted_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(accepted.c.id)))


def forget_accepted(connection: Connection, still_true: Collection[str]) -> None:
    """An accepted page stays accepted. An alarm whose cause has passed can be raised again."""
    passed = [each for each in accepted_ids(connection) if not each.startswith("page-") and each not in still_true]
    connection.execute(accepted.delete().where(accepted.c.id.in_(passed)))
