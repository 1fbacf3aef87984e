"""Reads proxy addresses and the proxy environment variables by curl's rules."""

import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, urlsplit

# The default ports are curl's.
_PORTS = {"http": 1080, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5": 1080, "socks5h": 1080}
_PROXY = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?:(?P<login>(?:(?!://)\S)*)@)?(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+\])(?::(?P<port>\d+))?/?"
)


def proxy_url(written: str) -> str:
    """The proxy as `scheme://[user:password@]host:port`. Raises ValueError with a text that holds no password."""
    found = _PROXY.fullmatch(written.strip())
    if not found or int(found["port"] or 0) > 65535:
        raise ValueError("is not the address of one proxy; write it as http://HOST:PORT or socks5h://HOST:PORT")
    scheme = (found["scheme"] or "http").lower()
    scheme = "socks4" if scheme == "socks" else scheme
    if scheme not in _PORTS:
        raise ValueError(f'has the unknown scheme "{scheme}"; use one of {", ".join(_PORTS)}')
    login = f"{quote(found['login'], safe='%:')}@" if found["login"] else ""
    return f"{scheme}://{login}{found['host']}:{found['port'] or _PORTS[scheme]}"


class ProxyRules:
    """Chooses the proxy for a URL. Raises ValueError, naming the variable, if a proxy address is not valid.

    `variables` is what `urllib.request.getproxies` returns: the environment's `NAME_proxy`, or else the system's.
    """

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.by_scheme: dict[str, str] = {}
        if socks := variables.get("socks"):
            # The SOCKS proxy of the system's settings has no scheme of its own.
            variables = {"all": "socks5h://" + socks.rpartition("://")[2], **variables}
        for scheme in ("http", "https"):
            if name := next((name for name in (scheme, "all") if variables.get(name, "").strip()), None):
                try:
                    self.by_scheme[scheme] = proxy_url(variables[name])
                except ValueError as error:
                    raise ValueError(f"the variable {name}_proxy {error}") from None
        self._direct = [entry.rstrip(".") for entry in variables.get("no", "").lower().replace(",", " ").split()]

    def for_url(self, url: str) -> str | None:
        """None if the URL is to be fetched directly."""
        proxy = self.by_scheme.get(url.partition(":")[0])
        if proxy and self._direct:
            parts = urlsplit(url)
            if any(_covers(entry, (parts.hostname or "").rstrip("."), parts.port) for entry in self._direct):
                return None
        return proxy


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Whether an entry of no_proxy is `*`, the host, a domain above it, or a network that holds it."""
    entry = entry.removesuffix(f":{port}").strip("[]")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        with suppress(ValueError):
            return address in ipaddress.ip_network(entry, strict=False)
        return entry == "*"
    return entry == "*" or f".{host}".endswith(f".{entry.removeprefix('.')}")
