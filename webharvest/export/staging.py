"""Outputs are written beside their place and renamed into it, so that a reader never meets half a file."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from webharvest.errors import ExportError


@contextmanager
def writing(place: object) -> Iterator[None]:
    """Turns the system's refusal into an ExportError."""
    try:
        yield
    except OSError as error:
        raise ExportError(f"cannot write {error.filename2 or place}: {error.strerror or error}") from error


@contextmanager
def staged(out: Path, spared: tuple[str, ...] = ()) -> Iterator[Path]:
    """An empty folder. Its files move to the same places under `out` if the block succeeds, and vanish if not.

    A file whose name has one of the `spared` endings is left as it is if it has not changed.
    """
    folder = out / ".staging"
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        # A crawl and `scrapy export` take turns, so whatever is in the folder was left by a killed process.
        with FileLock(out / ".staging.lock"):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                yield folder
                _move_into(str(folder), str(out), spared)
            finally:
                shutil.rmtree(folder, ignore_errors=True)


def _move_into(source: str, target: str, spared: tuple[str, ...]) -> None:
    with os.scandir(source) as entries:
        for entry in entries:
            place = os.path.join(target, entry.name)
            if entry.is_dir() and os.path.isdir(place):
                _move_into(entry.path, place, spared)
            elif not (entry.name.endswith(spared) and os.path.exists(place) and filecmp.cmp(entry, place, False)):
                os.replace(entry.path, place)
