"""Starts modules of this program as processes of their own."""

import os
import subprocess
import sys


def count_cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_module(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Runs `python -m module`, with pipes to its input and output. Raises OSError."""
    # Under Scrapyd the project is in an egg that only sys.path knows of. In its own group it gets no Ctrl-C.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def take_standard_input() -> int:
    """Moves it to a new descriptor. On Windows, a read that waits on it can block the loading of a library."""
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe
