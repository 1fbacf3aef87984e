"""Idle copies of this process, forked before its event loop and store exist. Each can become a worker at once."""

import atexit
import os
import runpy
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import IO, NoReturn

from webharvest.processes import count_cores

WORKER_MODULE = "webharvest.crawl.child_crawl"
# Beyond this, workers mostly wait for their turn to commit.
_MOST_BY_DEFAULT = 8


@dataclass(slots=True)
class Spare:
    """Has the parts of Popen that a worker needs. It waits for its job on `stdin`, and ends when that is closed."""

    pid: int
    stdin: IO[bytes]
    returncode: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            try:
                pid, status = os.waitpid(self.pid, options)
            except ChildProcessError:
                # The system has reaped it, because this program was started with SIGCHLD ignored.
                pid, status = self.pid, 0
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode


idle: list[Spare] = []


def most_processes(asked: int | None) -> int:
    return asked or min(count_cores(), _MOST_BY_DEFAULT)


def can_fork() -> bool:
    """On macOS, system libraries crash in a forked process. An event loop cannot be shared anywhere."""
    return hasattr(os, "fork") and sys.platform != "darwin" and "twisted.internet.reactor" not in sys.modules


@cache
def shared_file() -> IO[bytes] | None:
    """A file without a name that workers inherit. None where they cannot."""
    with suppress(OSError):
        return tempfile.TemporaryFile(buffering=0) if os.name == "posix" else None
    return None


def fork(number: int) -> None:
    """Adds to `idle`. If the system allows fewer processes, there are fewer."""
    shared_file()
    for _ in range(number):
        sys.stdout.flush()
        sys.stderr.flush()
        try:
            theirs, ours = os.pipe()
            pid = os.fork()
        except OSError:
            return
        if not pid:
            os.close(ours)
            _become_worker(theirs)
        os.close(theirs)
        idle.append(Spare(pid, os.fdopen(ours, "wb")))


def release() -> None:
    """Ends the idle spares. A worker that is needed later is a new program."""
    while idle:
        spare = idle.pop()
        spare.stdin.close()
        spare.kill()
        spare.wait()


def _become_worker(pipe: int) -> NoReturn:
    """Runs the worker's program. The parent's `finally` blocks and exit handlers must not run here as well."""
    status = 1
    try:
        atexit._clear()
        os.setsid()
        os.dup2(pipe, 0)
        while idle:
            idle.pop().stdin.close()
        runpy.run_module(WORKER_MODULE, run_name="__main__")
    except SystemExit as end:
        status = int(bool(end.code))
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(Exception):
            atexit._run_exitfuncs()
            sys.stdout.flush()
        os._exit(status)
