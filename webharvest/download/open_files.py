"""Keeps a process within the system's limit on open files, which counts connections too."""

import sys
from contextlib import suppress
from functools import cache

# The most that macOS allows by default, and more than any crawl needs.
_ENOUGH = 10_240
# Python's select() takes no more sockets on Windows.
_WINDOWS_SOCKETS = 512
# For the store, logs, pipes, the browser and the user's own code.
_RESERVED = 64


@cache
def _spare_files() -> int:
    """Raises the limit as far as the system allows, and returns how many files are left for downloads."""
    if sys.platform == "win32":
        return _WINDOWS_SOCKETS - _RESERVED
    import resource

    soft, hard = (_ENOUGH if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < (wanted := min(hard, _ENOUGH)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            soft = wanted
    return soft - _RESERVED


def max_downloads() -> int:
    """How many downloads may run at once. Each can hold a connection and a file, or two connection attempts."""
    return max(1, _spare_files() // 3)


def max_idle_connections() -> int:
    """How many unused connections each of the two handlers, for http and https, may keep open."""
    return max(1, min(_spare_files() // 6, 1024))
