"""Remembers where a run's items begin in a file that it appends to, so that exporting it again doubles nothing."""

from pathlib import Path

from sqlalchemy import select

from webharvest.store.database import Store, put_rows
from webharvest.store.schema import appends, key_of


def start_of(store: Store, run: int, path: Path, size: int) -> int | None:
    """Where the run's items begin. None unless `run` left the file at this size, so that nobody has appended since."""
    with store.read() as connection:
        start: int | None = connection.scalar(
            select(appends.c.start).filter_by(path=key_of(str(path)), run=run, size=size)
        )
    return start


def remember(store: Store, run: int, path: Path, size: int, start: int) -> None:
    """Call it before the new file replaces the old one. If that then fails, the stored size matches no file."""
    with store.write() as connection:
        put_rows(connection, appends, [{"path": key_of(str(path)), "run": run, "size": size, "start": start}])
