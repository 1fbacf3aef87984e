"""The browser's only way out: a proxy on loopback that hands every request, decrypted, to a function."""

import asyncio
import datetime
import logging
import secrets
import socket
import ssl
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.async_api import ProxySettings
from w3lib.http import basic_auth_header

from webharvest.download.connector import MOST_HEADER_BYTES

# Takes the absolute URL and the request.
Handler = Callable[[str, web.BaseRequest], Awaitable[web.StreamResponse]]

_TLS_HANDSHAKE = b"\x16"
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="webharvest"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)
# aiohttp logs a traceback for each request that a closing tab breaks off.
_quiet_logger = logging.Logger(__name__, logging.CRITICAL)


@asynccontextmanager
async def proxy_to(answer: Handler) -> AsyncIterator[ProxySettings]:
    """Yields the proxy's address, and the password that keeps this machine's other users from a site's login."""

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        target = request.raw_path
        return await answer(f"{request.scheme}://{request.host}{target}" if target[0] == "/" else target, request)

    limits = {"max_line_size": MOST_HEADER_BYTES, "max_field_size": MOST_HEADER_BYTES}
    server = web.Server(handle, handler_cancellation=True, access_log=None, logger=_quiet_logger, **limits)  # type: ignore[arg-type]
    password = secrets.token_hex(16)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        accepting = asyncio.create_task(_accept(listener, server, basic_auth_header("tab", password)))
        try:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            # Chromium goes straight to loopback addresses unless it is told not to.
            yield ProxySettings(server=address, bypass="<-loopback>", username="tab", password=password)
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])
            await server.shutdown(0.1)


async def _accept(listener: socket.socket, server: web.Server, authorization: bytes) -> None:
    async with asyncio.TaskGroup() as connections:
        while True:
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            connections.create_task(_admit(connection, server, authorization))


async def _admit(connection: socket.socket, server: web.Server, authorization: bytes) -> None:
    """Gives the connection to the server once it has shown the password. A tunnel ends here."""
    loop = asyncio.get_running_loop()
    with connection, suppress(OSError):
        head = await _peek(connection, b"\r\n\r\n")
        tls = None
        if authorization not in head:
            connection.recv(len(head))
            await loop.sock_sendall(connection, _CHALLENGE)
            return
        if head.startswith(b"CONNECT "):
            connection.recv(len(head))
            await loop.sock_sendall(connection, b"HTTP/1.1 200 OK\r\n\r\n")
            # A WebSocket is tunnelled even without TLS.
            tls = _own_tls() if (await _peek(connection, b"")).startswith(_TLS_HANDSHAKE) else None
        await loop.connect_accepted_socket(server, socket.socket(fileno=connection.detach()), ssl=tls)


async def _peek(connection: socket.socket, wanted: bytes) -> bytes:
    """What has arrived, once it includes `wanted`. It stays to be read."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(connection.fileno())
    for _ in range(100):
        arrived = connection.recv(MOST_HEADER_BYTES, socket.MSG_PEEK)
        if not arrived:
            break
        if wanted in arrived:
            return arrived
        await asyncio.sleep(0.02)
    raise ConnectionAbortedError


@cache
def _own_tls() -> ssl.SSLContext:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=webharvest")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(days=365))
    pem = serialization.Encoding.PEM
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "proxy.pem")
        file.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            + builder.sign(key, hashes.SHA256()).public_bytes(pem)
        )
        context.load_cert_chain(file)
    return context
