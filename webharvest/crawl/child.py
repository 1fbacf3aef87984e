"""Further processes of this program, which end when their parent does."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings
from scrapy.utils.project import get_project_settings


def start(
    module: str,
    job: Mapping[str, Any],
    settings: BaseSettings,
    *,
    variables: Mapping[str, str] | None = None,
    capture: bool = False,
) -> subprocess.Popen[bytes]:
    """Runs `python -m module`. `job` goes through a pipe, because a command line would show its secrets to anyone.

    `variables` add to its environment. With `capture`, both its output streams come through the `stdout` pipe.
    """
    # Under Scrapyd the project is in an egg that only sys.path knows of.
    environment = {
        **os.environ,
        **(variables or {}),
        "PYTHONPATH": os.pathsep.join(filter(None, [*sys.path, os.getcwd()])),
    }
    given = {
        name: value.copy_to_dict() if isinstance(value := settings[name], BaseSettings) else value
        for name in settings
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
    }
    output: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} if capture else {}
    # In its own session or process group it gets no Ctrl-C, which is for the parent to act on.
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    command = [sys.executable, "-m", module]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, start_new_session=True, creationflags=group, **output
    )
    assert process.stdin is not None
    process.stdin.write(
        orjson.dumps([job, given], default=str, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS)
    )
    process.stdin.flush()
    return process


def read_job() -> tuple[dict[str, Any], Settings]:
    """In the child: returns what `start` was given. From then on, this process ends when its parent does."""
    # On Windows, a read that waits on standard input can block the loading of a library, so the pipe is moved.
    pipe, received = os.dup(0), bytearray()
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    while b"\n" not in (chunk := os.read(pipe, 2**16)) and chunk:
        received += chunk
    line, _, rest = (received + chunk).partition(b"\n")
    job, given = orjson.loads(line)
    threading.Thread(target=_obey_parent, args=(pipe, bool(rest)), daemon=True).start()
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webharvest.settings")
    settings = get_project_settings()
    settings.setdict(given, priority="cmdline")
    return job, settings


def stop(process: subprocess.Popen[bytes]) -> None:
    """Asks a child to commit its work and end. It is asked through the pipe, because on Windows a signal kills."""
    with suppress(OSError, ValueError):
        assert process.stdin is not None
        os.write(process.stdin.fileno(), b".")


def _obey_parent(pipe: int, told_to_stop: bool) -> None:
    """Each byte from the pipe asks this process to stop. When the pipe closes, the parent has gone."""
    while told_to_stop or os.read(pipe, 1):
        told_to_stop = False
        signal.raise_signal(signal.SIGTERM)
    os._exit(1)
