"""Looks up host names with the system's resolver, so that one slow name delays no other."""

import asyncio
import socket
import threading
from concurrent.futures import Future
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult


class Resolver(AbstractResolver):
    """Each lookup has a thread of its own, because a few dead names would fill any pool."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        """Raises OSError if the name is unknown, or after the time-out."""
        lookup: Future[list[Any]] = Future()
        lookup.set_running_or_notify_cancel()
        # A daemon thread does not delay the end of the process.
        threading.Thread(target=_look_up, args=(lookup, host, port, family), daemon=True).start()
        try:
            found = await asyncio.wait_for(asyncio.wrap_future(lookup), self._timeout or None)
        except TimeoutError:
            raise socket.gaierror(socket.EAI_AGAIN, f"no answer in {self._timeout:g} seconds (DNS_TIMEOUT)") from None
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address[0], port=address[1], family=kind, proto=protocol, flags=flags)
            for kind, _, protocol, _, address in found
        ]

    async def close(self) -> None:
        pass


def _look_up(lookup: Future[list[Any]], host: str, port: int, family: int) -> None:
    # With this flag, Windows finds no localhost while the machine is offline.
    flags = 0 if host == "localhost" else socket.AI_ADDRCONFIG
    try:
        lookup.set_result(socket.getaddrinfo(host, port, family, socket.SOCK_STREAM, 0, flags))
    except (OSError, UnicodeError) as error:
        lookup.set_exception(error if isinstance(error, OSError) else socket.gaierror(socket.EAI_NONAME, "bad name"))
