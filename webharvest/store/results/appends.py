"""Remembers where a run's items begin in a file that it appends to, so that exporting it again doubles nothing."""

from pathlib import Path

from sqlalchemy import BigInteger, Column, Integer, LargeBinary, MetaData, Table, select

from webharvest.store.database import Store
from webharvest.store.schema import key_of

# Made on first use, since few harvests append to anything.
_appends = Table(
    "appends",
    MetaData(),
    Column("path", LargeBinary, primary_key=True),
    Column("run", Integer, primary_key=True),
    Column("size", BigInteger, primary_key=True),  # of the whole file, as the run left it
    Column("start", BigInteger, nullable=False),
)


def start_of(store: Store, run: int, path: Path, size: int) -> int | None:
    """None unless `run` left the file at this size, which shows that nobody has appended since."""
    with store.write() as connection:
        _appends.create(connection, checkfirst=True)
        query = select(_appends.c.start).filter_by(path=key_of(str(path)), run=run, size=size)
        start: int | None = connection.scalar(query)
    return start


def remember(store: Store, run: int, path: Path, size: int, start: int) -> None:
    """Call it before the file takes its place: a size that the file never had does no harm."""
    row = {"path": key_of(str(path)), "run": run, "size": size}
    with store.write() as connection:
        _appends.create(connection, checkfirst=True)
        connection.execute(_appends.delete().filter_by(**row))
        connection.execute(_appends.insert().values(**row, start=start))
