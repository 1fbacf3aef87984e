"""Keeps two runs out of one output folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from webharvest.errors import StoreError


def lock_folder(out: Path) -> AbstractContextManager[object]:
    """Returns the held lock, for a `with` block. The system frees it when the process ends, however it ends."""
    try:
        return FileLock(out / ".lock", timeout=0).acquire()
    except Timeout:
        raise StoreError(f"another run is using {out}; wait for it, or choose another folder with -a out=") from None
    except OSError as error:
        raise StoreError(f"cannot write to {out}: {error.strerror}") from None
