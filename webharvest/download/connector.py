"""aiohttp's connections, guarded, and as lenient with old servers as a browser is."""

import asyncio
import re
import socket
import ssl
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from scrapy import Request

from webharvest.download.errors import RefusedError
from webharvest.download.guard import Guard
from webharvest.download.meta import SITE

MOST_HEADER_BYTES = 256 * 1024


@dataclass(slots=True)
class Connecting:
    # None for a request through a proxy, which the user chose.
    url: str | None
    # Called when the connection is there and the request is about to leave.
    on_send: Callable[[], None] | None = None
    refusal: RefusedError | None = None


# What the running task connects for.
connecting: ContextVar[Connecting | None] = ContextVar("connecting", default=None)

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


class Connector(aiohttp.TCPConnector):
    def __init__(self, guard: Guard, local_address: tuple[str, int] | None) -> None:
        # The scheduler bounds the connections in use. Idle ones close soon, as a crawl may touch many hosts.
        super().__init__(
            limit=0,
            keepalive_timeout=5,
            ttl_dns_cache=300,
            resolver=aiohttp.ThreadedResolver(),
            local_addr=local_address,
            socket_factory=partial(_open_socket, guard),
        )

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        """aiohttp calls this once for each request, whether the connection is new or reused."""
        connection = await super().connect(*args, **kwargs)
        if connection.transport and connection.protocol is not None:
            connection.transport.set_protocol(_HeadRepair(connection.protocol))
        if (target := connecting.get()) and target.on_send:
            target.on_send()
        return connection


def _open_socket(guard: Guard, address: Any) -> socket.socket:
    """Checks the very address that is about to be used, so a name cannot resolve to another after the check."""
    family, kind, protocol, _, (ip, port, *_) = address
    if (target := connecting.get()) and target.url:
        try:
            guard.check(target.url, ip, port)
        except RefusedError as refusal:
            # As an OSError it leaves the name's other addresses to be tried.
            target.refusal = refusal
            raise PermissionError(str(refusal)) from None
    return socket.socket(family, kind, protocol)


def open_session(guard: Guard, local_address: tuple[str, int] | None, **options: Any) -> aiohttp.ClientSession:
    """A session that leaves cookies, content codings and time-outs to its caller."""
    options |= {"max_line_size": MOST_HEADER_BYTES, "max_field_size": MOST_HEADER_BYTES, "max_headers": 1024}
    options |= {"cookie_jar": aiohttp.DummyCookieJar(), "timeout": aiohttp.ClientTimeout(), "auto_decompress": False}
    return aiohttp.ClientSession(connector=Connector(guard, local_address), **options)


def request_options(request: Request, guard: Guard, on_send: Callable[[], None] | None = None) -> dict[str, Any]:
    """The headers, proxy and TLS context for the running task's next call of a session."""
    url, site, proxy = request.url, request.meta[SITE], request.meta.get("proxy")
    headers = [(n.decode(), v.decode(errors="replace")) for n, values in dict.items(request.headers) for v in values]
    options: dict[str, Any] = {"headers": headers, "proxy": proxy}
    if proxy:
        guard.check_name(url)
    if url.startswith("https:"):
        options["ssl"] = _tls_context(verify=site.settings.verify or not site.lax_for(url))
        # The site must not see what is meant for the proxy.
        options["proxy_headers"] = [pair for pair in headers if pair[0].lower() == "proxy-authorization"]
        options["headers"] = [pair for pair in headers if pair not in options["proxy_headers"]]
    connecting.set(Connecting(None if proxy else url, on_send))
    return options


@cache
def _tls_context(*, verify: bool) -> ssl.SSLContext:
    """Trusts the system's authorities, or those of SSL_CERT_FILE, and Mozilla's for a system that has none."""
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context
