"""The settings of a deployed egg, at whose root this file is webharvest_egg.py.

Scrapyd puts an egg last on sys.path, where an installed webharvest would hide it, and leaves it zipped. So before
anything of webharvest is imported, the egg is unpacked and put first. Templates, their lists and workers then find
ordinary files, which also stay when the version is deleted or replaced under a running job.
"""

import hashlib
import os
import runpy
import shutil
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

# Longer than any job runs.
_UNUSED_SECONDS = 90 * 24 * 3600


def _unpacked(egg: Path) -> Path:
    cache = egg.parent / "unpacked"
    with egg.open("rb") as file:
        folder = cache / hashlib.file_digest(file, "sha256").hexdigest()[:20]
        if not folder.is_dir():
            cache.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                zipfile.ZipFile(file).extractall(Path(scratch, "egg"))
                # Another job may have been quicker.
                with suppress(OSError):
                    Path(scratch, "egg").rename(folder)
    os.utime(folder)
    for other in cache.iterdir():
        with suppress(OSError):
            if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                shutil.rmtree(other)
    return folder


# In a worker, which inherits sys.path, this is already the folder.
if (_root := Path(__file__).absolute().parent).is_file():
    sys.path.insert(0, str(_unpacked(_root)))
    # Or a worker would look in Scrapyd's working directory first.
    os.environ["PYTHONSAFEPATH"] = "1"

globals().update({name: value for name, value in runpy.run_module("webharvest.settings").items() if name.isupper()})
COMMANDS_MODULE = "webharvest.deployment.commands"
