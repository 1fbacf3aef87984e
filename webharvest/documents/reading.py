"""Reads the stored files whose text is not yet in the store."""

from contextlib import closing
from pathlib import Path
from time import monotonic
from typing import Any

from sqlalchemy import select

from webharvest.documents.text import Limits, Text
from webharvest.export.file_names import long_path
from webharvest.store.database import Store, put_rows, upsert
from webharvest.store.results import documents
from webharvest.store.results.downloads import stream
from webharvest.store.run import latest_runs
from webharvest.store.schema import document_texts, files

_COMMIT_SECONDS = 1
_REMOTE = Text(problems=("it is in a remote FILES_STORE, and only local files are read",), retry=True)


def read_documents(store: Store, out: Path, *, everything: bool | None, limits: Limits | None = None) -> None:
    """Stores the text of each content once: of `everything`, or only of the documents that are a record's page.

    None leaves the choice to the run's argument `documents`.
    It is safe beside a crawl, and keeps its work if it is stopped.
    """
    with store.read() as connection:
        plan = next((run.plan for run in latest_runs(connection)), None)
        if everything is None:
            everything = bool(plan and plan.documents)
        if plan is None or not (everything or plan.main_text_fields):
            return
        paths: dict[str, list[str]] = {}
        for sha256, path in stream(connection, documents.unread(plan, everything=everything)):
            paths.setdefault(sha256, []).append(path)
    if not paths:
        return
    from webharvest.documents.process import ReaderProcess

    rows, saved_at = [], monotonic()
    with closing(ReaderProcess(limits or Limits())) as reader:
        for sha256, copies in paths.items():
            for path in copies:
                found = _REMOTE if "://" in path else reader.read(long_path(out / path), sha256)
                if not found.retry:
                    break
            rows.append(documents.text_row(sha256, found.text, found.problems, retry=found.retry))
            if monotonic() - saved_at > _COMMIT_SECONDS:
                _save(store, rows)
                rows, saved_at = [], monotonic()
    _save(store, rows)
    with store.write() as connection:
        connection.execute(document_texts.delete().where(document_texts.c.sha256.not_in(select(files.c.sha256))))


def _save(store: Store, rows: list[dict[str, Any]]) -> None:
    """A failure to open a file here must not replace the text that another machine has read."""
    with store.write() as connection:
        put_rows(connection, document_texts, [row for row in rows if not row["retry"]])
        if failed := [row for row in rows if row["retry"]]:
            connection.execute(upsert(connection, document_texts).on_conflict_do_nothing(), failed)
