"""Shares the work of a large export with further processes.

The work is a list of tasks. The first process takes them from the front, and writes straight to the files. The others
take them from the back, and leave their text in a folder. Making a file there claims a task.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from sqlalchemy import func, select

from webharvest.export.formats import open_writers, tables_of, write_rows, write_tables, writer_of
from webharvest.export.writer import TextWriter, Writer
from webharvest.processes import count_cores, start_module, take_standard_input
from webharvest.store.database import Store
from webharvest.store.results.parts import WHOLE, Part, split
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import RunState, item_rows, key_of, visits

# A process needs about as long to start as the fastest format needs for this many rows.
LEAST_ROWS = 200_000
# With its links and images.
_ROWS_A_PAGE = 20
_MOST_PROCESSES = 8
# So that the processes end at about the same time.
_PARTS_A_PROCESS = 6
_CHUNK_BYTES = 2**20


class _Task(NamedTuple):
    """A part of a text format, or the whole of another format."""

    format: str
    part: Part


class _Job(msgspec.Struct, frozen=True):
    store: tuple[str, str, str | None]
    run: str
    history: bool
    documents: bool | None
    out: str
    folder: str
    tasks: list[_Task]
    scratch: str

    def path(self, number: int, name: str) -> Path:
        return Path(self.scratch, f"{number}.{name}")

    def claim(self, number: int) -> bool:
        """Whether this process is the first to ask for the task."""
        with suppress(FileExistsError):
            self.path(number, "claim").touch(exist_ok=False)
            return True
        return False


class FormatWriters:
    """Writes the files of the table formats, with what the other `processes` have done."""

    def __init__(self, results: Results, job: _Job) -> None:
        self._results, self._job = results, job
        self.processes: list[subprocess.Popen[bytes]] = []

    def write(self) -> dict[str, int]:
        """Returns the numbers of rows. If another process has failed, this one does its work and raises the error."""
        results, job, counts = self._results, self._job, dict[str, int]()
        for name in dict.fromkeys(task.format for task in job.tasks):
            numbers = [number for number, task in enumerate(job.tasks) if task.format == name]
            tables = tables_of(results, name, Path(job.out))
            if _is_text(name):
                rows = Counter(dict.fromkeys((table.name for table in tables), 0))
                with open_writers(results, tables, name, Path(job.folder)) as writers:
                    for number in numbers:
                        rows.update(self._write_part(number, writers))
                counts.update(rows)
            else:
                counts |= self._done_elsewhere(numbers[0]) or write_tables(results, tables, name, Path(job.folder))
        return counts

    def _write_part(self, number: int, writers: Mapping[str, Writer]) -> dict[str, int]:
        if (counts := self._done_elsewhere(number)) is None:
            return write_rows(self._results, writers, self._job.tasks[number].part)
        for place, writer in enumerate(writers.values()):
            assert isinstance(writer, TextWriter)
            with (path := self._job.path(number, str(place))).open("rb") as text:
                while chunk := text.read(_CHUNK_BYTES):
                    writer.append(chunk)
            path.unlink()
        return counts

    def _done_elsewhere(self, number: int) -> dict[str, int] | None:
        """The task's numbers of rows, once another process has done it. None if this one must do it."""
        if not self.processes or self._job.claim(number):
            return None
        done = self._job.path(number, "done")
        while not done.exists() and any(process.poll() is None for process in self.processes):
            time.sleep(0.005)
        return msgspec.json.decode(done.read_bytes(), type=dict[str, int]) if done.exists() else None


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
    """Where it saves time, starts a process for each further core. They work while the block runs."""
    cores = min(count_cores(), _MOST_PROCESSES) if names and _is_large_and_final(results) else 1
    parts = split(results.connection, cores * _PARTS_A_PROCESS) if cores > 1 else [WHOLE]
    # The formats that cannot be shared are the slowest, so the other processes begin with them.
    tasks = [_Task(name, part) for name in names if _is_text(name) for part in parts]
    tasks += [_Task(name, WHOLE) for name in names if not _is_text(name)]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        job = _Job(store.arguments, _digest(results), history, documents, str(out), str(folder), tasks, scratch)
        writers = FormatWriters(results, job)
        try:
            with suppress(OSError):
                for _ in range(min(cores - 1, len(tasks))):
                    writers.processes.append(process := start_module(__name__))
                    assert process.stdin is not None
                    # The store's URL goes through the pipe, because a command line would show its password.
                    process.stdin.write(msgspec.json.encode(job) + b"\n")
                    process.stdin.flush()
            yield writers
        finally:
            for process in writers.processes:
                process.kill()
                process.communicate()


def _is_text(name: str) -> bool:
    return issubclass(writer_of(name), TextWriter)


def _is_large_and_final(results: Results) -> bool:
    """Only the results of a finalized run are the same in every snapshot."""
    if results.run.state not in (RunState.FINALIZED, RunState.FINISHED):
        return False
    pages, rows = (results.connection.scalar(select(func.count()).select_from(t)) or 0 for t in (visits, item_rows))
    return pages * _ROWS_A_PAGE + rows >= LEAST_ROWS


def _digest(results: Results) -> str:
    return key_of(repr(results.run)).hex()


def _do_task(results: Results, job: _Job, number: int) -> dict[str, int]:
    """Returns the numbers of rows. Of a text format, each table's text is left in a file of its own."""
    name, part = job.tasks[number]
    kind, tables = writer_of(name), tables_of(results, name, Path(job.out))
    if not issubclass(kind, TextWriter):
        return write_tables(results, tables, name, Path(job.folder))
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        files = {table: stack.enter_context(job.path(number, str(n)).open("wb")) for n, table in enumerate(tables)}
        for table, rows, _ in results.batches(tables, raw_links=kind.raw_links, part=part):
            if rows:
                files[table].write(kind.encode(table, rows))
                counts[table.name] += len(rows)
    return counts


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=_Job)
    threading.Thread(target=_end_with_parent, args=(take_standard_input(),), daemon=True).start()
    place, spider, shared = job.store
    with closing(Store(Path(place), spider, shared)) as store, store.read() as connection:
        results = Results(connection, history=job.history, documents=job.documents)
        # Another run may have started since the parent took its snapshot.
        if _digest(results) == job.run:
            for number in filter(job.claim, reversed(range(len(job.tasks)))):
                (counts := job.path(number, "counts")).write_bytes(msgspec.json.encode(_do_task(results, job, number)))
                counts.rename(job.path(number, "done"))


if __name__ == "__main__":
    _main()
