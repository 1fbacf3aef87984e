"""Reads documents in another process, so that no file can stall, exhaust or crash this one."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil
from msgspec import json

from webharvest.documents.text import Limits, Text
from webharvest.errors import HarvestError
from webharvest.processes import start_module

_LOOK_SECONDS = 0.05


class ReaderProcess:
    """Reads one file at a time. The process starts on first use, and again after a file has ended it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._waiter = ThreadPoolExecutor(1)
        self._running: tuple[subprocess.Popen[bytes], psutil.Process] | None = None

    def read(self, path: str, sha256: str) -> Text:
        """Raises HarvestError only if the process cannot start."""
        is_used = self._running is not None
        found, survived = self._ask(path, sha256)
        # An earlier file may have left the process short of memory, or something else may have ended it.
        return self._ask(path, sha256)[0] if not survived and is_used and found != self._too_slow() else found

    def close(self) -> None:
        self._stop()
        self._waiter.shutdown()

    def _ask(self, path: str, sha256: str) -> tuple[Text, bool]:
        """The answer, and whether the process is still there."""
        child, watched = self._running = self._running or self._start()
        assert child.stdin is not None and child.stdout is not None
        started = time.monotonic()
        with suppress(OSError):
            child.stdin.write(json.encode((os.fsencode(path), sha256)) + b"\n")
            child.stdin.flush()
        answer = self._waiter.submit(child.stdout.readline)
        while not wait([answer], _LOOK_SECONDS).done:
            with suppress(psutil.Error):
                if watched.memory_info().rss > self._limits.memory:
                    self._stop()
                    return self._limits.out_of_memory(), False
        if answer.result().endswith(b"\n"):
            return json.decode(answer.result(), type=Text), True
        self._stop()
        if time.monotonic() - started >= self._limits.seconds:
            return self._too_slow(), False
        return Text(problems=("it crashed the reader; it is damaged, or needs too much memory",)), False

    def _too_slow(self) -> Text:
        return Text(problems=(f"reading it takes longer than the limit of {self._limits.seconds:g} seconds",))

    def _start(self) -> tuple[subprocess.Popen[bytes], psutil.Process]:
        module = "webharvest.documents.worker"
        try:
            child = start_module(module, json.encode(self._limits).decode())
        except OSError as error:
            raise HarvestError(f"the reader of documents cannot start: {error}") from None
        assert child.stdout is not None
        # On Windows, the python.exe of a virtual environment only starts the real one, which has another id.
        if not (line := child.stdout.readline().strip()).isdigit():
            child.kill()
            child.communicate()
            raise HarvestError(f"the reader of documents cannot start; `python -m {module}` shows why")
        return child, psutil.Process(int(line))

    def _stop(self) -> None:
        if self._running:
            (child, watched), self._running = self._running, None
            with suppress(psutil.Error):
                watched.kill()
            # Leaving the block closes the pipes and waits for the end.
            with suppress(OSError), child:
                child.kill()
