"""Reads a harvest from Python."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from webharvest.errors import ArgumentError, suggest
from webharvest.export.column_types import TypedColumn, column_types
from webharvest.store import seed_states
from webharvest.store.database import Store
from webharvest.store.results.snapshot import Results
from webharvest.values.tables import SEEDS

if TYPE_CHECKING:
    import pandas

StrPath = str | os.PathLike[str]

_PANDAS_TYPES = {"int": "Int64", "float": "float64", "bool": "boolean", "text": "string"}


@dataclass(frozen=True)
class Harvest:
    """The results in one output folder. Each method reads the store anew, so it sees later runs too."""

    out: Path
    # What run.json says of the run that was the last when this was opened.
    summary: dict[str, Any] = field(repr=False)
    _store: str | None = field(repr=False)

    @property
    def outcome(self) -> str:
        """`finished`, `interrupted` or `failed`. `summary["reason"]` says why."""
        return str(self.summary["outcome"])

    @property
    def ok(self) -> bool:
        """Whether the run finished with no alarm. Single pages may still have rows in the table `errors`."""
        return self.outcome == "finished" and not self.summary.get("alarms")

    def tables(self) -> list[str]:
        """The names that `rows` and `to_pandas` take."""
        with self._results() as results:
            return list(dict.fromkeys([*(table.name for table in results.tables()), SEEDS.name]))

    def rows(self, table: str) -> list[dict[str, Any]]:
        """All rows of a table. Numbers are int or Decimal, dates are date or datetime, and a missing value is None."""
        return list(self.iter_rows(table))

    def iter_rows(self, table: str) -> Iterator[dict[str, Any]]:
        """The same rows one by one, for a table that is too large for memory."""
        with self._results() as results:
            columns, rows = _read(results, table)
            names = [column.name for column in columns]
            yield from (dict(zip(names, row, strict=True)) for row in rows)

    def to_pandas(self, table: str) -> "pandas.DataFrame":
        """A table as a data frame with typed columns. Decimals become floats, unless that would change one."""
        try:
            import pandas
        except ImportError:
            raise ArgumentError("to_pandas needs pandas: pip install pandas") from None
        with self._results() as results:
            columns, rows = _read(results, table)
            cells = list(zip(*rows, strict=True)) or [()] * len(columns)
        pairs = zip(columns, cells, strict=True)
        return pandas.DataFrame({c.name: pandas.Series(values, dtype=_pandas_type(c, values)) for c, values in pairs})

    def __repr__(self) -> str:
        counts = {"pages": self.summary.get("pages"), **self.summary.get("records", {})}
        counts |= {name: self.summary.get(name) for name in ("files", "errors")}
        shown = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count is not None)
        return f"<Harvest {self.out}: {self.outcome}, {shown}>"

    @contextmanager
    def _results(self) -> Iterator[Results]:
        with closing(Store(self.out, self.summary["spider"], self._store)) as store, store.read() as connection:
            yield Results(connection)


def open(out: StrPath, *, store: str | None = None, spider: str | None = None) -> Harvest:
    """The harvest in the folder `out`. Raises HarvestError if there is none.

    `store` is the URL of a shared store, if the crawl had one. With it, `spider` is needed if `out` has no run.json.
    """
    folder = home_at(None) / Path(out).expanduser()
    if store and not spider:
        try:
            spider = orjson.loads((folder / "run.json").read_bytes())["spider"]
        except (OSError, ValueError):
            raise ArgumentError(f"{folder} has no run.json to name the spider; pass spider=") from None
    with closing(Store(folder, spider or "", store)) as opened, opened.read() as connection:
        run = Results(connection).run
    unfinished = {"spider": run.plan.spider, "run": run.id, "outcome": "interrupted", "reason": "the run has not ended"}
    return Harvest(folder, run.summary or unfinished, store)


def home_at(home: StrPath | None) -> Path:
    """The working folder: `home`, or else WEBHARVEST_HOME, or else the current one."""
    return Path(home or os.environ.get("WEBHARVEST_HOME", ".")).expanduser().resolve()


def _read(results: Results, name: str) -> tuple[Sequence[TypedColumn], Iterator[Sequence[Any]]]:
    tables = {table.name: table for table in results.tables()}
    if name in tables:
        columns = column_types(results, tables[name])
        rows = (row for batch in results.batches([tables[name]]) for row in batch.rows)
    elif name == SEEDS.name:
        kinds: dict[str, Any] = {"int": "int", "datetime": "instant"}
        columns = [TypedColumn(column.name, kinds.get(column.type, "text")) for column in SEEDS.columns]
        rows = (row for row in seed_states.rows_of(results.connection, results.run))
    else:
        raise ArgumentError(f'there is no table "{name}"; {suggest(name, [*tables, SEEDS.name])}')
    return columns, ([_value(*pair) for pair in zip(columns, row, strict=True)] for row in rows)


def _value(column: TypedColumn, value: Any) -> Any:
    return value if column.kind == "json" else column.convert(value)


def _pandas_type(column: TypedColumn, values: Sequence[Any]) -> Any:
    if column.many:
        return object
    if column.kind == "decimal":
        return "float64" if all(v is None or Decimal(str(float(v))) == v for v in values) else object
    if column.kind in ("date", "datetime", "instant"):
        return "datetime64[us, UTC]" if column.kind == "instant" else "datetime64[us]"
    return _PANDAS_TYPES.get(column.kind, object)
