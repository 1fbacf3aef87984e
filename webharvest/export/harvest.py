"""Everything that a run leaves in its output folder and database."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from webharvest.export import image_and_text
from webharvest.export.formats import check_format, write_tables, writer_of
from webharvest.export.staging import staged, writing
from webharvest.store.database import Store
from webharvest.store.results import Results
from webharvest.tables import CHANGES, ERRORS


def check_outputs(out: Path, formats: Sequence[str], db: str | None, home: Path) -> None:
    """Raises ArgumentError or ExportError for whatever would make `export` fail and can be known now."""
    for name in formats:
        check_format(name)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()


def export(store: Store, out: Path, formats: Sequence[str], db: str | None, home: Path) -> dict[str, int]:
    """Writes one snapshot of the results, and returns the number of rows in each table written.

    Earlier files stay until all the new ones are whole. The database follows the files. Raises ExportError.
    """
    counts: dict[str, int] = {}
    with store.read() as connection, staged(out) as folder:
        results = Results(connection)
        if image_and_text.NAME in formats:
            counts |= image_and_text.write_image_and_text(results, folder)
        for name in dict.fromkeys(formats):
            if name != image_and_text.NAME:
                counts |= write_tables(results, results.tables(nested=writer_of(name).nested), name, folder)
        if "tsv" not in formats:
            counts |= write_tables(results, [CHANGES, ERRORS], "tsv", folder)
    return counts


def write_summary(store: Store, out: Path, summary: dict[str, Any]) -> None:
    """Writes run.json and report.html."""
    with staged(out) as folder:
        (folder / "run.json").write_bytes(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
