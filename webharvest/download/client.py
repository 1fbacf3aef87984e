"""Sends HTTP requests, directly or through a proxy, and turns aiohttp's errors into Scrapy's."""

import errno
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import unquote

import aiohttp
from msgspec import Struct, field
from msgspec.structs import replace
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
from scrapy.settings import BaseSettings
from w3lib.http import basic_auth_header
from yarl import URL

from webharvest.download.connector import MOST_HEADER_BYTES, Connector, Exchange, IdleConnections, current
from webharvest.download.errors import DiskError, RefusedError
from webharvest.download.guard import Guard
from webharvest.download.resolver import Resolver
from webharvest.download.tls import Profile, TlsContexts, issuer_url
from webharvest.web.proxies import proxy_url
from webharvest.web.urls import host_of, origin_of

T = TypeVar("T")

# OpenSSL's codes for a certificate whose issuer it does not have.
_ISSUER_MISSING = (2, 20, 21)
# Its codes for a key or a signature that is too weak.
_TOO_WEAK = (66, 67, 68)
_LEGACY_REMEDY = 'if the server is old, set <tuning legacy-tls="true"> for this site'
_LONGEST_CHAIN = 3
_MOST_CERTIFICATE_BYTES = 64 * 1024


class Route(Struct, frozen=True):
    """How to reach a URL. `timeout` is for making the connection, and `on_send` is called when that is done."""

    url: str
    timeout: float
    headers: list[tuple[str, str]] = field(default_factory=list)
    proxy: str | None = None
    verify: bool = True
    legacy_tls: bool = False
    bind_address: Any = None
    on_send: Callable[[], None] | None = None


class Client:
    """Leaves cookies, redirects and content codings to its caller. With no `guard`, any address may be reached."""

    def __init__(self, settings: BaseSettings, guard: Guard | None, **session_options: Any) -> None:
        self._settings = settings
        self._bind_address = settings["DOWNLOAD_BIND_ADDRESS"]
        self._guard = guard
        self._session_options = session_options
        self._tls = TlsContexts(settings)
        self._resolver = Resolver(settings.getfloat("DNS_TIMEOUT"))
        self._idle = IdleConnections()
        self._sessions: dict[tuple[str | None, Any], aiohttp.ClientSession] = {}
        self._dhe_origins: set[str] = set()
        self._checked_origins: set[str] = set()

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def request(self, route: Route, method: str = "GET", body: bytes | None = None) -> aiohttp.ClientResponse:
        """Returns when the response's head has come. `as_scrapy_error` explains its errors."""
        return await self.open(route, _request(route, method, body))

    async def open(self, route: Route, call: Callable[..., Awaitable[T]]) -> T:
        """Returns `call(session, url, **options)`. A failed TLS handshake is tried again where that can help."""
        origin = origin_of(route.url)
        profiles: list[Profile] = ["dhe", "browser"] if origin in self._dhe_origins else ["browser", "dhe"]
        if route.legacy_tls:
            profiles = ["legacy"]
        may_complete_chain = True
        while True:
            try:
                result = await self._call(route, profiles[0], call)
            except (aiohttp.ClientError, OSError) as error:
                bad = _cause(error, ssl.SSLCertVerificationError)
                if bad and bad.verify_code in _ISSUER_MISSING and may_complete_chain:
                    may_complete_chain = False
                    await self._complete_chain(route, profiles[0])
                elif not bad and _is_handshake_failure(error) and len(profiles) > 1:
                    del profiles[0]
                else:
                    raise
            else:
                if profiles[0] == "dhe":
                    self._dhe_origins.add(origin)
                return result

    async def _call(
        self, route: Route, profile: Profile, call: Callable[..., Awaitable[T]], *, handshake_only: bool = False
    ) -> T:
        url, headers = route.url, route.headers
        options: dict[str, Any] = {}
        socks = None
        if route.proxy:
            try:
                proxy = URL(proxy_url(route.proxy))
            except ValueError as error:
                raise RefusedError(f"the request's proxy {error}") from None
            await self._check_proxied(url, proxy.scheme)
            if proxy.scheme.startswith("socks"):
                socks = str(proxy)
            else:
                options["proxy"] = proxy.with_user(None)
                headers = self._with_proxy_login(headers, proxy)
        if for_proxy := [pair for pair in headers if pair[0].lower() == "proxy-authorization"]:
            # The site must not see what is meant for the proxy. Only a plain HTTP request passes through its hands.
            options["proxy_headers"] = for_proxy
            if url.startswith("https:") or "proxy" not in options:
                headers = [pair for pair in headers if pair not in for_proxy]
        if url.startswith("https:") or (route.proxy or "").startswith("https:"):
            options["ssl"] = self._tls.get(profile, verify=route.verify)
        has_octets = not all(value.isascii() for _, value in headers)
        current.set(Exchange(url, None if route.proxy else self._guard, route.on_send, has_octets, handshake_only))
        return await call(self._session(socks, route.bind_address), URL(url, encoded=True), headers=headers, **options)

    async def _check_proxied(self, url: str, scheme: str) -> None:
        """Applies the address guard as far as it can be applied: only socks4 and socks5 look the name up here."""
        if self._guard is None:
            return
        self._guard.check_name(url)
        if scheme in ("socks4", "socks5") and origin_of(url) not in self._checked_origins:
            target = URL(url, encoded=True)
            try:
                addresses = await self._resolver.resolve(target.raw_host or "", target.port or 0)
            except OSError:
                remedy = "with socks5h:// the proxy looks it up"
                raise CannotResolveHostError(f"cannot find the host {host_of(url)}; {remedy}") from None
            for address in addresses:
                self._guard.check(url, address["host"], address["port"])
            self._checked_origins.add(origin_of(url))

    def _with_proxy_login(self, headers: list[tuple[str, str]], proxy: URL) -> list[tuple[str, str]]:
        if not proxy.raw_user:
            return headers
        login = unquote(proxy.raw_user), unquote(proxy.raw_password or "")
        try:
            value = basic_auth_header(*login, self._settings["HTTPPROXY_AUTH_ENCODING"] or "utf-8")
        except UnicodeEncodeError:
            value = basic_auth_header(*login, "utf-8")
        others = (pair for pair in headers if pair[0].lower() != "proxy-authorization")
        return [*others, ("Proxy-Authorization", value.decode())]

    def _session(self, socks: str | None, address: Any) -> aiohttp.ClientSession:
        address = address or self._bind_address
        address = (address, 0) if isinstance(address, str) else tuple(address or ()) or None
        if socks and address:
            raise RefusedError("a bind address cannot be used with a SOCKS proxy")
        if (socks, address) not in self._sessions:
            self._sessions[socks, address] = aiohttp.ClientSession(
                connector=self._connector(socks, address),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                max_line_size=MOST_HEADER_BYTES,
                max_field_size=MOST_HEADER_BYTES,
                max_headers=1024,
                **self._session_options,
            )
        return self._sessions[socks, address]

    def _connector(self, socks: str | None, address: Any) -> Connector:
        settings = self._settings
        options: dict[str, Any] = {
            "keepalive_timeout": settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT"),
            "use_dns_cache": settings.getbool("DNSCACHE_ENABLED"),
            "dns_cache_max_size": max(1, settings.getint("DNSCACHE_SIZE")),
            "ttl_dns_cache": 300,
        }
        if socks:
            from webharvest.download.socks import SocksConnector

            return SocksConnector(self._idle, socks, **options)
        return Connector(self._idle, resolver=self._resolver, local_addr=address, **options)

    async def _complete_chain(self, route: Route, profile: Profile) -> None:
        """Downloads the intermediate certificates that a server did not send, as browsers do."""
        bare = Route(route.url, route.timeout, [], route.proxy, False, route.legacy_tls, route.bind_address)
        # Whatever goes wrong here, the next handshake reports the missing issuer.
        with suppress(Exception):
            with suppress(aiohttp.ClientConnectionError):
                await self._call(bare, profile, _request(bare, "HEAD", None), handshake_only=True)
            certificate = current.get().certificate
            for _ in range(_LONGEST_CHAIN):
                if not (url := certificate and issuer_url(certificate)):
                    break
                content = b""
                async with await self.request(replace(bare, url=url)) as reply:
                    while chunk := await reply.content.read(_MOST_CERTIFICATE_BYTES - len(content)):
                        content += chunk
                certificate = next(iter(self._tls.add_intermediates(content)), None)


def _request(route: Route, method: str, body: bytes | None) -> Callable[..., Awaitable[aiohttp.ClientResponse]]:
    timeout = _connect_timeout(route.timeout)
    return lambda session, url, **options: session.request(
        method, url, data=body or None, allow_redirects=False, timeout=timeout, **options
    )


@lru_cache
def _connect_timeout(seconds: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=seconds, sock_connect=seconds, ceil_threshold=1e9)


E = TypeVar("E", bound=BaseException)


def _cause(error: BaseException | None, kind: type[E]) -> E | None:
    """The innermost error of this kind among those that led to `error`."""
    found = None
    while error is not None:
        found = error if isinstance(error, kind) else found
        error = error.__cause__
    return found


def _is_handshake_failure(error: BaseException) -> bool:
    exchange = current.get()
    is_tls = exchange.url.startswith("https:") and not isinstance(error, aiohttp.ClientProxyConnectionError)
    return (
        is_tls and not exchange.connected and bool(_cause(error, ssl.SSLError) or _cause(error, ConnectionResetError))
    )


def as_scrapy_error(error: Exception, url: str, timeout: float) -> Exception:
    """The error of a Client's request as one of Scrapy's, whose class tells RetryMiddleware whether to try again."""
    host, system = host_of(url), _cause(error, OSError)
    if system and system.errno in (errno.EMFILE, errno.ENFILE):
        return DiskError("too many open files; raise the limit (ulimit -n), or lower CONCURRENT_REQUESTS")
    if isinstance(error, aiohttp.ClientConnectorError) and (refusal := current.get().refusal):
        return refusal
    if bad := _cause(error, ssl.SSLCertVerificationError):
        remedy = (
            _LEGACY_REMEDY
            if bad.verify_code in _TOO_WEAK
            else 'to accept it for this site, set <tuning verify="false">'
        )
        return RefusedError(f"bad certificate ({bad.verify_message}); {remedy}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        slow = f": {system.strerror}" if system and "DNS_TIMEOUT" in str(system) else ""
        return CannotResolveHostError(f"cannot find the host {error.host}{slow}")
    if _is_handshake_failure(error):
        reason = (getattr(_cause(error, ssl.SSLError), "reason", None) or "reset").lower().replace("_", " ")
        remedy = "the port does not speak TLS; try http://" if reason == "wrong version number" else _LEGACY_REMEDY
        return DownloadConnectionRefusedError(f"no secure connection to {host} ({reason}); {remedy}")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = "refused" if isinstance(error.os_error, ConnectionRefusedError) else error.os_error.strerror or "reset"
        proxy = "the proxy " if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
        return DownloadConnectionRefusedError(f"cannot connect to {proxy}{error.host}:{error.port}: {cause}")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return DownloadConnectionRefusedError(f"cannot connect to {host}: no answer in {timeout:g} seconds")
    if isinstance(error, TimeoutError):
        return DownloadTimeoutError(f"timed out: silent for {timeout:g} seconds, or slower than 1 KB a second")
    if isinstance(error, aiohttp.ClientPayloadError):
        return ResponseDataLossError("the body is cut short")
    if isinstance(error, aiohttp.InvalidURL):
        return RefusedError("not a URL that can be fetched")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return DownloadFailedError(f"the proxy answered HTTP {error.status}")
    if isinstance(error, aiohttp.ClientResponseError):
        return DownloadFailedError(f"not an HTTP response: {error.message.partition(':')[0][:100]}")
    return DownloadFailedError("the server closed the connection")
