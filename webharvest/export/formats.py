"""The file formats by name."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name

from webharvest.errors import ArgumentError, suggest
from webharvest.export import image_and_text
from webharvest.export.writer import Writer
from webharvest.store.results import Results
from webharvest.tables import Table

# By name, since some import heavy libraries.
_WRITERS = {
    "tsv": "delimited:TsvWriter",
    "json": "json_files:JsonWriter",
    "jsonl": "json_files:JsonLinesWriter",
    "csv": "delimited:CsvWriter",
}
FORMATS = (*_WRITERS, image_and_text.NAME)


def check_format(name: str) -> None:
    if name not in FORMATS:
        raise ArgumentError(f'unknown format "{name}"; {suggest(name, FORMATS)}')


def writer_of(name: str) -> type[Writer]:
    writer: type[Writer] = resolve_name(f"webharvest.export.{_WRITERS[name]}")
    return writer


def write_tables(results: Results, tables: Sequence[Table], name: str, folder: Path) -> dict[str, int]:
    """Writes a file for each table in the format `name`, and returns the numbers of rows."""
    kind = writer_of(name)
    counts = dict.fromkeys((table.name for table in tables), 0)
    with ExitStack() as files:
        writers = {t.name: kind(files.enter_context((folder / f"{t.name}.{name}").open("wb")), t) for t in tables}
        for table, rows, _ in results.batches(tables, kind.links):
            if rows:
                writers[table.name].write(rows)
                counts[table.name] += len(rows)
        for writer in writers.values():
            writer.finish()
    return counts
