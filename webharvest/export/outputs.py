"""Everything that a run leaves in its output folder and database."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import select

from webharvest.documents.reading import read_documents
from webharvest.export import image_and_text
from webharvest.export.formats import TABLE_FORMATS, check_format, write_tables, writer_of
from webharvest.export.report import render_report
from webharvest.export.side_by_side import format_writers
from webharvest.export.staging import staged, writing
from webharvest.store import seed_states
from webharvest.store.database import Store
from webharvest.store.results.downloads import batched
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import places
from webharvest.values.tables import CHANGES, ERRORS, SEEDS, Table


def check_outputs(out: Path, formats: Sequence[str], db: str | None, home: Path, records: Sequence[Table] = ()) -> None:
    """Raises ArgumentError or ExportError for whatever would make `export` fail and can be known now."""
    for name in formats:
        check_format(name)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    if db:
        from webharvest.export.database import check_database

        check_database(db, out, home, records)


def export(
    store: Store,
    out: Path,
    formats: Sequence[str],
    db: str | None,
    home: Path,
    *,
    history: bool = False,
    documents: bool | None = None,
) -> dict[str, int]:
    """Writes one snapshot of the results, and returns the number of rows in each table written.

    Earlier files stay until all the new ones are whole. The database follows the files. Raises ExportError.
    `history` and `documents` are as for Results.
    """
    read_documents(store, out, everything=documents)
    counts: dict[str, int] = {}
    with store.read() as connection:
        # Replacing thousands of small files is slow, and would make an indexer read them all again.
        with staged(out, keep_unchanged=(image_and_text.NAME,)) as folder:
            results = Results(connection, history=history, documents=documents)
            names = [name for name in dict.fromkeys(formats) if name in TABLE_FORMATS]
            with format_writers(store, results, names, out, folder, history=history, documents=documents) as writers:
                if image_and_text.NAME in formats:
                    counts |= image_and_text.write_image_and_text(results, folder)
                if "warc" in formats:
                    from webharvest.export.warc import write_warc

                    write_warc(connection, out, folder)
                counts |= writers.write()
            if "tsv" not in formats:
                counts |= write_tables(results, [CHANGES, ERRORS], "tsv", folder)
        if db:
            from webharvest.export.database import write_database

            # A folder that was copied, not moved, is still there, and is a harvest of its own.
            moved = [] if store.shared else [p for p in connection.scalars(select(places)) if not Path(p).exists()]
            harvest, *former = (f"{results.run.plan.spider} {place}" for place in (store.place, *moved))
            counts |= write_database(results, db, home, harvest, former)
    return counts


def write_summary(store: Store, out: Path, summary: dict[str, Any]) -> None:
    """Writes run.json and report.html, even if the store cannot be read, and seeds.tsv if it can."""
    with staged(out) as folder:
        if "seeds" in summary:
            _write_seeds(store, folder)
        (folder / "run.json").write_bytes(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        (folder / "report.html").write_bytes(render_report(store, summary).encode())


def _write_seeds(store: Store, folder: Path) -> None:
    """The file is seeds_.tsv if a kind of record is named "seeds"."""
    with store.read() as connection:
        results = Results(connection)
        is_taken = any(table.name.lower() == SEEDS.name for table in results.record_tables)
        with (folder / ("seeds_.tsv" if is_taken else "seeds.tsv")).open("w+b") as file:
            writer = writer_of("tsv")(file, SEEDS)
            for rows in batched(seed_states.rows_of(connection, results.run)):
                writer.write(list(rows))
            writer.finish()
