"""Further processes of this program, which end when their parent does."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import orjson
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings
from scrapy.utils.project import get_project_settings

from webharvest.processes import take_standard_input


def start(
    module: str,
    job: Mapping[str, Any],
    settings: BaseSettings,
    *,
    variables: Mapping[str, str] | None = None,
    capture: bool = False,
    descriptors: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    """Runs `python -m module`. `job` goes through a pipe, because a command line would show its secrets to anyone.

    `variables` add to its environment. With `capture`, both its output streams come through the `stdout` pipe.
    It inherits the open files in `descriptors`.
    """
    # Under Scrapyd the project is in an egg that only sys.path knows of.
    environment = {
        **os.environ,
        **(variables or {}),
        "PYTHONPATH": os.pathsep.join(filter(None, [*sys.path, os.getcwd()])),
    }
    output: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} if capture else {}
    # In its own session or process group it gets no Ctrl-C, which is for the parent to act on.
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    command = [sys.executable, "-m", module]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        creationflags=group,
        pass_fds=descriptors,
        **output,
    )
    assert process.stdin is not None
    send_job(process.stdin, job, settings)
    return process


def send_job(pipe: IO[bytes], job: Mapping[str, Any], settings: BaseSettings) -> None:
    """Sends the job with the settings of the command line. The child reads all others for itself."""
    given = {
        name: value.copy_to_dict() if isinstance(value := settings[name], BaseSettings) else value
        for name in settings
        if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
    }
    pipe.write(orjson.dumps([job, given], default=str, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS))
    pipe.flush()


def read_job() -> tuple[dict[str, Any], Settings]:
    """In the child: returns what `start` was given. From then on, this process ends when its parent does."""
    pipe, received = take_standard_input(), bytearray()
    while b"\n" not in (chunk := os.read(pipe, 2**16)) and chunk:
        received += chunk
    if not chunk:
        os._exit(1)
    line, _, rest = (received + chunk).partition(b"\n")
    job, given = orjson.loads(line)
    threading.Thread(target=_obey_parent, args=(pipe, bool(rest)), daemon=True).start()
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "webharvest.settings")
    settings = get_project_settings()
    settings.setdict(given, priority="cmdline")
    return job, settings


def stop(pipe: IO[bytes] | None) -> None:
    """Asks a child to commit its work and end. It is asked through its `stdin`, because on Windows a signal kills."""
    with suppress(OSError, ValueError):
        assert pipe is not None
        os.write(pipe.fileno(), b".")


def _obey_parent(pipe: int, told_to_stop: bool) -> None:
    """Each byte from the pipe asks this process to stop. When the pipe closes, the parent has gone."""
    while told_to_stop or os.read(pipe, 1):
        told_to_stop = False
        signal.raise_signal(signal.SIGTERM)
    os._exit(1)
