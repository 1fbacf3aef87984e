"""The file formats by name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

from webharvest.errors import ArgumentError, suggest
from webharvest.export import image_and_text
from webharvest.export.column_types import column_types
from webharvest.export.file_names import portable_name
from webharvest.export.writer import Writer
from webharvest.store.results.parts import WHOLE, Part
from webharvest.store.results.snapshot import Results
from webharvest.values.tables import WISHES, Table

# By name, since some import heavy libraries.
_WRITERS = {
    "tsv": "delimited:TsvWriter",
    "json": "json_files:JsonWriter",
    "jsonl": "json_files:JsonLinesWriter",
    "xml": "xml_files:XmlWriter",
    "csv": "delimited:CsvWriter",
    "xlsx": "xlsx:XlsxWriter",
    "parquet": "parquet:ParquetWriter",
}
TABLE_FORMATS = tuple(_WRITERS)
FORMATS = (*TABLE_FORMATS, image_and_text.NAME, "warc")


def check_format(name: str) -> None:
    """Raises ArgumentError if the format is unknown, or its library is missing."""
    if name not in FORMATS:
        raise ArgumentError(f'unknown format "{name}"; {suggest(name, FORMATS)}')
    if name == "parquet" and not find_spec("pyarrow"):
        raise ArgumentError("the format parquet needs pyarrow: pip install pyarrow")


def writer_of(name: str) -> type[Writer]:
    writer: type[Writer] = resolve_name(f"webharvest.export.{_WRITERS[name]}")
    return writer


def file_name(table: Table, name: str) -> str:
    return portable_name(f"{table.name}.{name}")


def tables_of(results: Results, name: str, out: Path) -> Sequence[Table]:
    """The tables that the format writes, to replace the files in `out`."""
    tables = results.tables(nested=writer_of(name).nested)
    # If no page has a row for this table any more, its earlier file must be emptied.
    withdrawn = WISHES.name not in (table.name for table in tables) and (out / file_name(WISHES, name)).exists()
    return (*tables, WISHES) if withdrawn else tables


def write_tables(results: Results, tables: Sequence[Table], name: str, folder: Path) -> dict[str, int]:
    """Writes a file for each table in the format `name`, and returns the numbers of rows."""
    with open_writers(results, tables, name, folder) as writers:
        return write_rows(results, writers)


@contextmanager
def open_writers(results: Results, tables: Sequence[Table], name: str, folder: Path) -> Iterator[dict[str, Writer]]:
    """Yields a writer for the name of each table. Their files are finished if the block succeeds."""
    kind, writers = writer_of(name), {}
    with ExitStack() as files, ExitStack() as on_failure:
        for table in tables:
            file = files.enter_context((folder / file_name(table, name)).open("w+b"))
            writers[table.name] = kind(file, table, column_types(results, table) if kind.typed else ())
            on_failure.callback(writers[table.name].abandon)
        yield writers
        for writer in writers.values():
            writer.finish()
        on_failure.pop_all()


def write_rows(results: Results, writers: Mapping[str, Writer], part: Part = WHOLE) -> dict[str, int]:
    """Gives each writer the rows of its table, and returns their numbers."""
    counts, tables = dict.fromkeys(writers, 0), [writer.table for writer in writers.values()]
    raw_links = all(writer.raw_links for writer in writers.values())
    for table, rows, _ in results.batches(tables, raw_links=raw_links, part=part):
        if rows:
            writers[table.name].write(rows)
            counts[table.name] += len(rows)
    return counts
