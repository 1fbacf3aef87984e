"""The process that reads documents. It says its id, and then answers each line of its input with a line of JSON."""

import faulthandler
import hashlib
import os
import sys

from msgspec import json

from webharvest.documents.formats import read_content
from webharvest.documents.text import MEGABYTE, Limits, Text


def main() -> None:
    limits = json.decode(sys.argv[1], type=Limits)
    # What a library prints must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _limit_memory(limits.memory * 2)
    answers.write(b"%d\n" % os.getpid())
    answers.flush()
    for line in sys.stdin.buffer:
        path, sha256 = json.decode(line, type=tuple[bytes, str])
        # This timer is a thread in C, so it works on every system, inside any library, and after the parent has died.
        faulthandler.dump_traceback_later(limits.seconds, exit=True)
        found = _read(path, sha256, limits)
        faulthandler.cancel_dump_traceback_later()
        answers.write(json.encode(found) + b"\n")
        answers.flush()


def _read(path: bytes, sha256: str, limits: Limits) -> Text:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limits.unpacked:
                return Text(problems=(f"it is larger than the limit of {limits.unpacked / MEGABYTE:g} MB",))
            content = file.read()
        if hashlib.sha256(content).hexdigest() != sha256:
            return Text(problems=("the stored file has changed since it was harvested; crawl again",), retry=True)
        return read_content(content, limits)
    except OSError as error:
        return Text(problems=(f"the stored file cannot be opened ({error.strerror}); crawl again",), retry=True)
    except MemoryError:
        return limits.out_of_memory()


def _limit_memory(most: int) -> None:
    """The parent watches the memory on every system. Linux can also stop a sudden rise between two of its looks."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > most:
            resource.setrlimit(resource.RLIMIT_DATA, (most, hard))


if __name__ == "__main__":
    main()
