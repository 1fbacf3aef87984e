"""aiohttp's connections: guarded, limited in number, and as lenient with old servers as a browser is."""

import asyncio
import re
import socket
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from webharvest.download.errors import RefusedError
from webharvest.download.guard import Guard
from webharvest.download.open_files import max_idle_connections
from webharvest.web.octets import restore_octets

MOST_HEADER_BYTES = 256 * 1024


@dataclass(slots=True)
class Exchange:
    """One request, as the connector sees it. The connector fills in the fields from `refusal` on."""

    url: str
    # None for a request through a proxy, which the user chose.
    guard: Guard | None = None
    on_send: Callable[[], None] | None = None
    # Whether a header may hold characters from `escape_octets`.
    has_octets: bool = False
    # Whether to close the connection before the request is sent.
    handshake_only: bool = False
    refusal: RefusedError | None = None
    connected: bool = False
    address: str | None = None
    certificate: bytes | None = None


# The request of the running task.
current: ContextVar[Exchange] = ContextVar("exchange", default=Exchange(""))  # noqa: B039

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_FIELD = rb"[\w!#$%&'*+.^`|~-]+:"
_REGULAR_HEAD = re.compile(rb"[^\n]*\n(?:" + _FIELD + rb"[^\r\n\0]*\r\n)*\r\n")
_LOOSE_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.DOTALL)


def tidy_head(head: bytes) -> bytes:
    """Drops lines that are no header fields, and a Content-Length that repeats or that chunking overrides."""
    lower = head.lower()
    if lower.count(b"content-length") + lower.count(b"transfer-encoding") < 2 and _REGULAR_HEAD.fullmatch(head):
        return head
    status, *lines = re.sub(rb"\r?\n[ \t]+", b" ", head.replace(b"\0", b" ")).splitlines()
    fields = [(found[1], found[2].strip()) for line in lines if (found := _LOOSE_FIELD.match(line))]
    chunked = any(name.lower() == b"transfer-encoding" for name, _ in fields)
    kept = [field for field in fields if field[0].lower() != b"content-length"]
    # Lengths that disagree stay, and fail the download, as they do in a browser.
    lengths = {
        part.strip() for name, value in fields if name.lower() == b"content-length" for part in value.split(b",")
    }
    kept += [(b"Content-Length", length) for length in lengths if length.isdigit() and not chunked]
    return b"\r\n".join([status, *(name + b": " + value for name, value in kept), b"", b""])


class _HeadRepair(asyncio.Protocol):
    """Stands between a connection and aiohttp's protocol, and passes each response's head through `tidy_head`."""

    def __init__(self, inner: asyncio.Protocol) -> None:
        self._inner = inner
        self._head: bytes | None = b""

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            data = (self._head + data).lstrip(b"\r\n")
            end = _END_OF_HEAD.search(data)
            if end is None and len(data) < MOST_HEADER_BYTES:
                self._head = data
                return
            self._head = None
            if end is not None:
                head = data[: end.end()]
                if (tidy := tidy_head(head)) is not head:
                    data = tidy + data[end.end() :]
        self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._inner.connection_lost(exc)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()


class _OctetWriter:
    """Stands in for a transport during the first write, which holds the request's head, to restore its octets."""

    def __init__(self, protocol: Any) -> None:
        self._protocol, self._transport = protocol, protocol.transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._protocol.transport = self._transport
        head, end, body = bytes(data).partition(b"\r\n\r\n")
        self._transport.write(restore_octets(head) + end + body)

    def writelines(self, pieces: Iterable[bytes]) -> None:
        self.write(b"".join(pieces))


class IdleConnections:
    """Closes the connection that has been unused the longest when there are too many. aiohttp has no such limit."""

    def __init__(self) -> None:
        self._transports: dict[asyncio.Transport, None] = {}

    def add(self, transport: asyncio.Transport) -> None:
        self._transports[transport] = None
        if len(self._transports) > max_idle_connections():
            self.remove(oldest := next(iter(self._transports)))
            oldest.abort()

    def remove(self, transport: asyncio.Transport) -> None:
        self._transports.pop(transport, None)


class Connector(aiohttp.TCPConnector):
    """Serves the `current` Exchange. The scheduler limits the number of connections in use."""

    def __init__(self, idle: IdleConnections, **options: Any) -> None:
        super().__init__(limit=0, socket_factory=_open_socket, **options)
        self._idle = idle

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        """aiohttp calls this once for each request, whether the connection is new or reused."""
        connection = await super().connect(*args, **kwargs)
        exchange, transport, protocol = current.get(), connection.transport, connection.protocol
        exchange.connected = True
        if transport is None or protocol is None:
            return connection
        self._idle.remove(transport)
        exchange.address = (transport.get_extra_info("peername") or [None])[0]
        if tls := transport.get_extra_info("ssl_object"):
            exchange.certificate = tls.getpeercert(True)
        if exchange.handshake_only:
            connection.close()
            raise aiohttp.ClientConnectionError("closed after the handshake")
        connection.add_callback(lambda: self._idle.add(transport))
        transport.set_protocol(_HeadRepair(protocol))
        if exchange.has_octets:
            protocol.transport = _OctetWriter(protocol)  # type: ignore[assignment]
        if exchange.on_send:
            exchange.on_send()
        return connection


def _open_socket(address: Any) -> socket.socket:
    """Checks the very address that is about to be used, so a name cannot resolve to another after the check."""
    family, kind, protocol, _, (ip, port, *_) = address
    if (exchange := current.get()).guard:
        try:
            exchange.guard.check(exchange.url, ip, port)
        except RefusedError as refusal:
            # As an OSError it leaves the name's other addresses to be tried.
            exchange.refusal = refusal
            raise PermissionError(str(refusal)) from None
    return socket.socket(family, kind, protocol)
