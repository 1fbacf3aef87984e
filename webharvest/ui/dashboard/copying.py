"""Makes the copies that `copies` reads, and the files to download. Both run in the background."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import orjson
from filelock import FileLock
from msgspec import msgpack

from webharvest.documents.plain import texts_in
from webharvest.errors import ArgumentError, StoreError, suggest
from webharvest.export.column_types import column_types
from webharvest.export.formats import writer_of
from webharvest.export.staging import writing
from webharvest.search.tokens import TOKENIZER, tokens_of
from webharvest.search.updating import store_stamp
from webharvest.store.results import pictures
from webharvest.store.results.downloads import batched
from webharvest.store.results.health import site_names, site_of
from webharvest.store.results.snapshot import Results
from webharvest.ui.dashboard.copies import FOLDER, GALLERY, About, Row, Selection, compared_form, file_prefix, open_copy
from webharvest.ui.dashboard.harvests import Harvest
from webharvest.values.tables import PAGE_URL, URL, Column, Table

_PICTURES = Table(GALLERY, (Column("path"), URL, PAGE_URL, Column("texts", "json")))
# So many rows are shown while the first whole copy of a table is made.
_FIRST_ROWS = 500
# A row can have megabytes of text.
_BATCH_ROWS = 100


def table_named(results: Results, name: str) -> Table:
    tables = {table.name: table for table in results.tables()}
    if name not in tables:
        raise ArgumentError(f'this harvest has no table "{name}"; {suggest(name, tables)}')
    return tables[name]


def update_copy(harvest: Harvest, name: str) -> None:
    """Copies the table or the GALLERY, unless its copy is up to date."""
    folder = harvest.out / FOLDER
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{file_prefix(name)}.lock"), harvest.results() as results:
            stamp = store_stamp(results.connection)
            with open_copy(harvest.out, name) as copy:
                if copy and copy.about.stamp == stamp:
                    return
            table = _PICTURES if name == GALLERY else table_named(results, name)
            rows = _picture_rows(results) if name == GALLERY else _table_rows(results, table)
            first = list(islice(rows, _FIRST_ROWS))
            if copy is None and len(first) == _FIRST_ROWS:
                _write(folder, results, table, first, b"")
            _write(folder, results, table, chain(first, rows), stamp)


def write_download(harvest: Harvest, name: str, selection: Selection, format_name: str, path: Path) -> None:
    """Writes all the selected rows of the table as it is now."""
    update_copy(harvest, name)
    kind = writer_of(format_name)
    with open_copy(harvest.out, name) as copy, harvest.results() as results, writing(path), path.open("w+b") as file:
        assert copy is not None
        table = table_named(results, name)
        writer = kind(file, table, column_types(results, table) if kind.typed else ())
        for rows in batched(copy.select(selection)[1], _BATCH_ROWS):
            writer.write([row.cells for row in rows])
        writer.finish()


def _table_rows(results: Results, table: Table) -> Iterator[Row]:
    for batch in results.batches([table]):
        yield from map(Row, batch.owners, map(list, batch.rows))


def _picture_rows(results: Results) -> Iterator[Row]:
    # A database with no name is a temporary file, so memory stays flat.
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE seen (url TEXT PRIMARY KEY) WITHOUT ROWID")
        for picture in pictures.downloaded(results):
            if seen.execute("INSERT OR IGNORE INTO seen VALUES (?)", (picture.url,)).rowcount:
                yield Row(picture.record or b"", list(picture[:4]))


def _write(folder: Path, results: Results, table: Table, rows: Iterable[Row], stamp: bytes) -> None:
    """The copy gets its name when it is whole. Each has a new name, since Windows replaces no file that is open."""
    prefix = file_prefix(table.name)
    (draft := folder / f"{prefix}.draft").unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as copy:
            _fill(copy, results, table, rows, stamp)
    except sqlite3.Error as error:
        draft.unlink(missing_ok=True)
        raise StoreError(f"cannot copy {table.name} to {folder}: {error}") from None
    older = list(folder.glob(f"{prefix.partition('-')[0]}-*.db"))
    number = max((int(path.stem.rpartition("-")[2]) for path in older), default=0) + 1
    draft.rename(folder / f"{prefix}-{number:012}.db")
    for path in older:
        with suppress(OSError):
            path.unlink()


def _fill(copy: sqlite3.Connection, results: Results, table: Table, rows: Iterable[Row], stamp: bytes) -> None:
    made_at, roots = time.time(), results.run.plan.roots
    known = site_names(results.connection, roots)
    site = lru_cache(maxsize=256)(lambda url: site_of(url, roots, known) if isinstance(url, str) else None)
    addresses = [table.names.index(column.name) for column in (PAGE_URL, URL) if column.name in table.names]
    columns = [f"c{number}" for number in range(len(table.columns))]
    copy.executescript(f"""
        PRAGMA journal_mode = OFF;
        CREATE TABLE about (about BLOB);
        CREATE TABLE cells (id INTEGER PRIMARY KEY, owner BLOB, cells BLOB);
        CREATE TABLE compared (id INTEGER PRIMARY KEY, {", ".join(["site", *columns])});
        CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize="{TOKENIZER}");
        INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
    """)
    add_compared = f"INSERT INTO compared VALUES (?, ?{', ?' * len(columns)})"
    total = 0
    for batch in batched(enumerate(rows), _BATCH_ROWS):
        total += len(batch)
        copy.executemany("INSERT INTO cells VALUES (?, ?, ?)", ((n, o, orjson.dumps(cells)) for n, (o, cells) in batch))
        compared = (
            (
                number,
                site(next((url for place in addresses if type(url := cells[place]) is str and url), None)),
                *map(compared_form, table.columns, cells),
            )
            for number, (_, cells) in batch
        )
        copy.executemany(add_compared, compared)
        words = ((number, tokens_of("\n".join(texts_in(cells)))) for number, (_, cells) in batch)
        copy.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", words)
    for column in ("site", *columns):
        copy.execute(f"CREATE INDEX by_{column} ON compared ({column})")
    filled = [copy.execute(f"SELECT count({column}) FROM compared").fetchone()[0] for column in columns]
    copy.execute("INSERT INTO about VALUES (?)", (msgpack.encode(About(table, stamp, made_at, total, filled)),))
    copy.commit()
