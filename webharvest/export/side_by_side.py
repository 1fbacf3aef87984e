"""Writes the formats of a large export at the same time, each in a process of its own."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import orjson
from sqlalchemy import func, select

from webharvest.export.formats import write_format
from webharvest.processes import count_cores, start_module, take_standard_input
from webharvest.store.database import Store
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import RunState, item_rows, key_of, visits

# A process needs about as long to start as the fastest format needs for this many rows.
LEAST_ROWS = 200_000
# With its links and images.
_ROWS_A_PAGE = 20


@dataclass(frozen=True, slots=True)
class _Job:
    store: tuple[str, str, str | None]
    run: str
    out: str
    folder: str
    history: bool
    documents: bool | None
    format: str = ""


class FormatWriters:
    """Writes each format in the process that was started for it, or else in this one."""

    def __init__(self, results: Results, out: Path, folder: Path) -> None:
        self._results, self._out, self._folder = results, out, folder
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def write(self, name: str) -> dict[str, int]:
        """Returns the numbers of rows. If another process has failed, this one does its work and raises the error."""
        if process := self.processes.get(name):
            assert process.stdout is not None
            if (answer := process.stdout.read()).endswith(b"}\n"):
                counts: dict[str, int] = orjson.loads(answer.splitlines()[-1])
                return counts
        return write_format(self._results, name, self._out, self._folder)


@contextmanager
def format_writers(
    store: Store,
    results: Results,
    names: Sequence[str],
    out: Path,
    folder: Path,
    *,
    history: bool,
    documents: bool | None,
) -> Iterator[FormatWriters]:
    """Where it saves time, starts a process for each of the formats `names`, up to one for each core."""
    writers, cores = FormatWriters(results, out, folder), count_cores()
    try:
        if names and cores > 1 and _is_large_and_final(results):
            job = _Job(store.arguments, _digest(results), str(out), str(folder), history, documents)
            with suppress(OSError):
                for name in names[-cores:]:
                    writers.processes[name] = process = start_module(__name__)
                    assert process.stdin is not None
                    # The store's URL goes through the pipe, because a command line would show its password.
                    process.stdin.write(orjson.dumps(replace(job, format=name)) + b"\n")
                    process.stdin.flush()
        yield writers
    finally:
        for process in writers.processes.values():
            process.kill()
            process.communicate()


def _is_large_and_final(results: Results) -> bool:
    """Only the results of a finalized run are the same in every snapshot."""
    if results.run.state not in (RunState.FINALIZED, RunState.FINISHED):
        return False
    pages, rows = (results.connection.scalar(select(func.count()).select_from(t)) or 0 for t in (visits, item_rows))
    return pages * _ROWS_A_PAGE + rows >= LEAST_ROWS


def _digest(results: Results) -> str:
    return key_of(repr(results.run)).hex()


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _main() -> None:
    job = _Job(**orjson.loads(sys.stdin.buffer.readline()))
    threading.Thread(target=_end_with_parent, args=(take_standard_input(),), daemon=True).start()
    place, spider, shared = job.store
    with closing(Store(Path(place), spider, shared)) as store, store.read() as connection:
        results = Results(connection, history=job.history, documents=job.documents)
        # Another run may have started since the parent took its snapshot.
        if _digest(results) == job.run:
            counts = write_format(results, job.format, Path(job.out), Path(job.folder))
            sys.stdout.buffer.write(orjson.dumps(counts) + b"\n")


if __name__ == "__main__":
    _main()
