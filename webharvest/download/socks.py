"""Connections through a SOCKS proxy."""

from typing import Any

import aiohttp_socks
from aiohttp.connector import Connection
from python_socks import ProxyType
from scrapy.exceptions import DownloadConnectionRefusedError
from yarl import URL

from webharvest.download.connector import Connector, IdleConnections


class SocksConnector(Connector, aiohttp_socks.ProxyConnector):
    """As in curl, the proxy looks names up for socks4a and socks5h, and this machine does for socks4 and socks5."""

    def __init__(self, idle: IdleConnections, proxy: str, **options: Any) -> None:
        url = URL(proxy)
        self._address = f"{url.host}:{url.port}"
        options |= {"host": url.host, "port": url.port, "username": url.user, "password": url.password}
        kind = ProxyType.SOCKS5 if url.scheme.startswith("socks5") else ProxyType.SOCKS4
        super().__init__(idle, proxy_type=kind, rdns=url.scheme in ("socks4a", "socks5h"), **options)

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        try:
            return await super().connect(*args, **kwargs)
        except (aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError):
            raise DownloadConnectionRefusedError(f"cannot connect to the proxy {self._address}") from None
        except (aiohttp_socks.ProxyError, EOFError) as error:
            raise DownloadConnectionRefusedError(f"the SOCKS proxy {self._address} answered: {error}") from None
