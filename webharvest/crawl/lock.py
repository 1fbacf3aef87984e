"""Keeps two runs out of one output folder."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from webharvest.errors import StoreError


def lock_folder(out: Path) -> BaseFileLock:
    """The system frees the lock when the process ends, however it ends."""
    lock = FileLock(out / ".lock", timeout=0)
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StoreError(f"another run is using {out}; wait for it, or choose another folder with -a out=") from None
    except OSError as error:
        raise StoreError(f"cannot write to {out}: {error.strerror}") from None
    return lock
