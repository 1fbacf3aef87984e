"""Finds the harvests in the working folder, and reads their health."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from time import monotonic

from webharvest.crawl.logs import redact
from webharvest.crawl.options import Options
from webharvest.errors import HarvestError
from webharvest.store.database import FILE_NAME, Store
from webharvest.store.results.health import STATES, Health, Site, health_of, sites_of
from webharvest.store.results.snapshot import Results

# Where `-a out=` usually points: the working folder, and the folders up to two levels inside it.
_PLACES = (FILE_NAME, f"*/{FILE_NAME}", f"*/*/{FILE_NAME}")
_SEARCH_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Harvest:
    name: str
    out: Path
    # The URL of a PostgreSQL store, in which `name` is the spider's.
    shared: str | None = field(default=None, repr=False)

    def open(self) -> Store:
        """Close it after each use. The same object serves again, since it has compiled its queries."""
        file = self.out / FILE_NAME
        return _store(self, file.stat().st_ino if file.exists() else None)

    @contextmanager
    def results(self) -> Iterator[Results]:
        """No store stays open, so a harvest can be moved or deleted at any time."""
        with closing(self.open()) as store, store.read() as connection:
            yield Results(connection)


@dataclass(frozen=True, slots=True)
class Status:
    """`health` is None if the store cannot be read, and `error` then says why."""

    harvest: Harvest
    health: Health | None
    sites: list[Site]
    error: str = ""

    @property
    def state(self) -> str:
        return self.health.state if self.health else "unreadable"


class Harvests:
    """Those in the working folder, or else only the `named` ones."""

    def __init__(self, home: Path, named: Mapping[str, Mapping[str, str]] | None = None) -> None:
        """`named` has the `-a` arguments of each spider."""
        self._home = home
        options = {name: Options.parse(name, arguments, home) for name, arguments in (named or {}).items()}
        self._named = {name: Harvest(name, each.out, each.store) for name, each in options.items()}
        self._found: tuple[float, dict[str, Harvest]] | None = None
        self._statuses: dict[Harvest, tuple[object, Status]] = {}

    def all(self) -> dict[str, Harvest]:
        if self._named:
            return self._named
        if self._found is None or monotonic() - self._found[0] > _SEARCH_SECONDS:
            self._found = monotonic(), self._search()
        return self._found[1]

    def status(self, harvest: Harvest) -> Status:
        """An SQLite store is read again only if its files have changed, or a crawl was running."""
        stamp = None if harvest.shared else _file_stamp(harvest.out)
        old_stamp, old = self._statuses.get(harvest, (None, None))
        if old and old.health and stamp and stamp == old_stamp and old.state != "running":
            return old
        try:
            with harvest.results() as results:
                health = health_of(results.connection, results.run)
                # The sites change only when a run begins or stops.
                is_same = old and old.health and old.health.run == health.run and old.state == health.state == "running"
                status = Status(harvest, health, old.sites if old and is_same else sites_of(results.connection, health))
        except HarvestError as error:
            status = Status(harvest, None, [], redact(str(error)))
        self._statuses[harvest] = stamp, status
        return status

    def statuses(self) -> list[Status]:
        return [self.status(harvest) for harvest in self.all().values()]

    def _search(self) -> dict[str, Harvest]:
        found: dict[str, Harvest] = {}
        for file in sorted(file for pattern in _PLACES for file in self._home.glob(pattern)):
            folder = file.parent.relative_to(self._home)
            # Hidden folders hold work in progress.
            if not any(part.startswith(".") for part in folder.parts):
                name = folder.as_posix().removeprefix("harvest/") if folder.parts else self._home.name
                name = f"./{folder.as_posix()}" if name in found else name
                found[name] = Harvest(name, file.parent.resolve())
        return dict(sorted(found.items()))


@lru_cache(maxsize=16)
def _store(harvest: Harvest, file_id: int | None) -> Store:
    return Store(harvest.out, harvest.name, harvest.shared)


def worst_first(statuses: list[Status]) -> list[tuple[Harvest, Site]]:
    """The sites of all the harvests."""
    pairs = [(status.harvest, site) for status in statuses for site in status.sites]
    return sorted(pairs, key=lambda pair: (STATES.index(pair[1].state), -pair[1].errors, pair[1].name))


def _file_stamp(out: Path) -> list[tuple[int, int]]:
    """Empty if there is no store. SQLite writes first to a log beside it."""
    stamp = []
    for name in (FILE_NAME, f"{FILE_NAME}-wal"):
        with suppress(OSError):
            found = (out / name).stat()
            stamp += [(found.st_mtime_ns, found.st_size)] if found.st_size else []
    return stamp
