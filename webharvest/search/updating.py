"""Brings the search index up to date with the store."""

from pathlib import Path
from time import monotonic

from filelock import FileLock
from sqlalchemy import Connection, func, select, text

from webharvest.search.index import FILE_NAME, digest_of, open_index
from webharvest.store.database import Store
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import document_texts, progress, runs

_SAVE_SECONDS = 5


def update_index(store: Store, out: Path) -> int:
    """Makes the index or updates it, and returns how many pages, records and documents it had to look at again.

    It waits for any other update, holds up no crawl, and keeps its work if it is stopped. Raises HarvestError.
    """
    with open_index(out) as index:
        with store.read() as connection:
            if index.stamp == store_stamp(connection):
                return 0
        from webharvest.documents.reading import read_documents
        from webharvest.search.sources import stale_sources

        with FileLock(out / f".{FILE_NAME}.lock"):
            with store.read() as connection:
                before = _crawl_stamp(connection)
            read_documents(store, out, everything=True)
            with store.read() as connection:
                # If a crawl has gone on meanwhile, its newest documents are not yet read.
                stamp = store_stamp(connection) if _crawl_stamp(connection) == before else b""
                if stamp and index.stamp == stamp:
                    return 0
                count, saved_at = 0, monotonic()
                with index.updating(stamp):
                    for source in stale_sources(Results(connection), index.stale):
                        index.put(source)
                        count += 1
                        if monotonic() - saved_at > _SAVE_SECONDS:
                            index.save()
                            saved_at = monotonic()
    return count


def _crawl_stamp(connection: Connection) -> bytes:
    """It changes with each commit of a crawl, when a run begins or ends, and when it is extracted again."""
    run = (
        select(*runs.c["id", "state", "started_at", "finished_at", "plan", "summary"])
        .order_by(runs.c.id.desc())
        .limit(1)
    )
    return digest_of([[tuple(row) for row in connection.execute(query)] for query in (run, select(progress))])


def store_stamp(connection: Connection) -> bytes:
    """It changes whenever the results may have, also when another machine has read a document."""
    # Written as in the table's partial index, so that SQLite uses it.
    retried = select(func.count()).select_from(document_texts).where(text("retry"))
    return digest_of([_crawl_stamp(connection), connection.scalar(retried)])
