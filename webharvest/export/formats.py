"""The file formats by name."""

from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

from webharvest.errors import ArgumentError, suggest
from webharvest.export import image_and_text
from webharvest.export.column_types import column_types
from webharvest.export.file_names import portable_name
from webharvest.export.writer import Writer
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


def write_format(results: Results, name: str, out: Path, folder: Path) -> dict[str, int]:
    """Writes all the tables into `folder`, whose files will replace those in `out`."""
    tables = results.tables(nested=writer_of(name).nested)
    # If no page has a row for this table any more, its earlier file must be emptied.
    withdrawn = WISHES.name not in (table.name for table in tables) and (out / file_name(WISHES, name)).exists()
    return write_tables(results, (*tables, WISHES) if withdrawn else tables, name, folder)


def write_tables(results: Results, tables: Sequence[Table], name: str, folder: Path) -> dict[str, int]:
    """Writes a file for each table in the format `name`, and returns the numbers of rows."""
    kind = writer_of(name)
    counts = {table.name: 0 for table in tables}
    writers = {}
    with ExitStack() as files, ExitStack() as on_failure:
        for table in tables:
            file = files.enter_context((folder / file_name(table, name)).open("w+b"))
            writers[table.name] = kind(file, table, column_types(results, table) if kind.typed else ())
            on_failure.callback(writers[table.name].abandon)
        for table, rows, _ in results.batches(tables, raw_links=kind.raw_links):
            if rows:
                writers[table.name].write(rows)
                counts[table.name] += len(rows)
        for writer in writers.values():
            writer.finish()
        on_failure.pop_all()
    return counts
