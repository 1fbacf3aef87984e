"""Atomic writes: a file is written beside its place and then renamed, so a reader never sees half of it."""

import filecmp
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from webharvest.errors import ExportError
from webharvest.export.file_names import long_path

# Windows cannot rename or replace a file that any program has open. These are its error numbers for that.
_IN_USE = (5, 32)


@contextmanager
def writing(place: object) -> Iterator[None]:
    """Turns an OSError into an ExportError that names `place`."""
    try:
        yield
    except OSError as error:
        remedy = "; close it in Excel or any other program" if _is_in_use(error) else ""
        raise ExportError(f"cannot write {error.filename2 or place}: {error.strerror or error}{remedy}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a new file, which replaces `path` if the block succeeds and is deleted if it fails.

    Missing folders are made. An existing file keeps its permissions, and a symbolic link keeps its target.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(str(temporary), str(path))
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    """Writes all of `content` or nothing. Raises ExportError."""
    with writing(path), replacing(path) as file:
        file.write(content)


def move(source: str, target: str) -> None:
    """Moves a closed file. The target appears whole or not at all, also on another file system."""
    try:
        _replace(source, target)
    except OSError:
        with open(source, "rb") as original, replacing(Path(target)) as copy:
            shutil.copyfileobj(original, copy)
        os.unlink(source)


@contextmanager
def staged(out: Path, keep_unchanged: tuple[str, ...] = ()) -> Iterator[Path]:
    """Yields an empty folder. If the block succeeds, its files move to the same places under `out`.

    A file whose name ends with one of `keep_unchanged` is only replaced if its content differs. Raises ExportError.
    """
    folder = Path(long_path(out / ".staging"))
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        # A crawl and `scrapy export` take turns, so whatever is in the folder was left by a killed process.
        with FileLock(out / ".staging.lock"):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                yield folder
                _move_into(str(folder), long_path(out), keep_unchanged)
            finally:
                shutil.rmtree(folder, ignore_errors=True)


def _move_into(source: str, target: str, keep_unchanged: tuple[str, ...]) -> None:
    with os.scandir(source) as entries:
        for entry in entries:
            place = os.path.join(target, entry.name)
            may_stay = entry.name.endswith(keep_unchanged) and os.path.exists(place)
            if entry.is_dir() and os.path.isdir(place):
                _move_into(entry.path, place, keep_unchanged)
            elif not (may_stay and filecmp.cmp(entry, place, shallow=False)):
                _replace(entry.path, place)


def _replace(source: str, target: str) -> None:
    """Waits up to three seconds for a file in use, which a virus scanner or an indexer holds only briefly."""
    for pause in (0.05, 0.2, 0.75, 2):
        try:
            return os.replace(source, target)
        except PermissionError as error:
            if not _is_in_use(error):
                raise
        time.sleep(pause)
    return os.replace(source, target)


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE
