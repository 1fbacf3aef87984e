"""Runs a crawl from Python."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scrapy.settings import Settings

from webharvest.api.harvests import Harvest, StrPath, home_at, open
from webharvest.crawl import child
from webharvest.crawl.options import stored_options
from webharvest.crawl.watch import BAD_ARGUMENTS
from webharvest.errors import ArgumentError, HarvestError
from webharvest.installation import COMMAND_VARIABLE

_KEPT_LINES = 20


def run(
    spider: str,
    seeds: StrPath | Iterable[StrPath] | None = None,
    *,
    out: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    home: StrPath | None = None,
    quiet: bool = False,
    **arguments: object,
) -> Harvest:
    """Does what `webharvest crawl SPIDER` does, and returns the results when the run has ended.

    `seeds`, `out` and the other keywords are the command's `-a` arguments, and `settings` its `-s` options. `home` is
    the working folder. The log goes to sys.stderr unless `quiet`.

    The crawl has a process of its own, so this can be called again, and inside a running event loop. It raises
    HarvestError if the run could not start. A run that started and failed is returned: see `Harvest.ok`.
    """
    folder = home_at(home)
    given = {"seeds": seeds, "out": out, **arguments}
    plain = {name: _plain(value) for name, value in given.items() if value is not None}
    options = stored_options(spider, {name: plain.get(name) for name in ("out", "store", "template")}, folder)
    chosen = Settings()
    chosen.setdict({name: _importable(value) for name, value in (settings or {}).items()}, priority="cmdline")
    before = _written_at(options.out)
    variables = {"WEBHARVEST_HOME": str(folder), COMMAND_VARIABLE: "webharvest", "PYTHONIOENCODING": "utf-8"}
    job = {"spider": spider, "arguments": plain}
    process = child.start("webharvest.crawl.child_crawl", job, chosen, variables=variables, capture=True)
    last_lines = _follow(process, quiet)
    if process.returncode and _written_at(options.out) == before:
        kind = ArgumentError if process.returncode == BAD_ARGUMENTS else HarvestError
        stated = [line.removeprefix("Error: ") for line in last_lines if line.startswith("Error: ")]
        raise kind("".join(stated or last_lines).strip() or f"the crawl ended with status {process.returncode}")
    return open(options.out, store=options.store, spider=spider)


def _follow(process: subprocess.Popen[bytes], quiet: bool) -> deque[str]:
    """Waits for the process, and returns the last lines of its output. An interrupt leaves the run to be resumed."""
    assert process.stdout is not None
    last_lines: deque[str] = deque(maxlen=_KEPT_LINES)
    try:
        for line in process.stdout:
            last_lines.append(line.decode(errors="replace"))
            if not quiet:
                sys.stderr.write(last_lines[-1])
    except BaseException:
        child.stop(process.stdin)
        process.stdout.read()
        raise
    finally:
        process.wait()
        process.communicate()
    return last_lines


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(map(_plain, value)) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else value


def _importable(value: Any) -> object:
    """A setting's value with each class or function replaced by its import path."""
    if isinstance(value, Mapping):
        return {_importable(key): _importable(each) for key, each in value.items()}
    if not hasattr(value, "__qualname__"):
        return value
    if value.__module__ == "__main__" or "." in value.__qualname__:
        raise ArgumentError(f"the crawl's process cannot import {value.__qualname__}; put it at the top of a module")
    return f"{value.__module__}.{value.__qualname__}"


def _written_at(out: Path) -> int | None:
    summary = out / "run.json"
    return summary.stat().st_mtime_ns if summary.is_file() else None
