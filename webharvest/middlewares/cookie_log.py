"""Gives the processes of one machine the same cookies, so that a site sees one visitor."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson


class SetCookies(NamedTuple):
    """The Set-Cookie headers of one response, and the `cookiejar` of its request."""

    url: str
    values: list[str]
    jar: Any = None
    session_ids: Sequence[str] = ()


class CookieLog:
    """Each process appends what it receives to one shared file, and reads what the others have appended."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._position = 0

    def append(self, cookies: SetCookies) -> None:
        os.write(self._descriptor, orjson.dumps(tuple(cookies), option=orjson.OPT_APPEND_NEWLINE))

    def read_new(self) -> list[SetCookies]:
        """What any process has appended since the last call, in the same order for all."""
        if not (size := os.fstat(self._descriptor).st_size - self._position):
            return []
        *lines, unfinished = os.pread(self._descriptor, size, self._position).split(b"\n")
        self._position += size - len(unfinished)
        return [SetCookies(*orjson.loads(line)) for line in lines]
