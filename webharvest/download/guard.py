"""Keeps remote pages away from the addresses that only this machine can reach."""

import ipaddress
from collections.abc import Collection
from functools import lru_cache

from webharvest.download.errors import RefusedError
from webharvest.web.urls import host_of, origin_of, plain_twin

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Reserved for benchmarks, and handed out for every name by the proxy clients that are common in China.
_PROXY_CLIENTS = ipaddress.ip_network("198.18.0.0/15")


@lru_cache(maxsize=4096)
def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        ip = inner or ip
    return (ip.is_global and not ip.is_multicast) or ip in _PROXY_CLIENTS


class Guard:
    """Allows private addresses only for `origins`, the seeds' own (which may grow), and for the user's `hosts`."""

    def __init__(self, origins: Collection[str], hosts: Collection[str]) -> None:
        self._origins = origins
        self._hosts = frozenset(host.strip().lower() for host in hosts)
        # A seed's server may also be reached under its other names, such as the one with www.
        self._servers: set[tuple[str, int]] = set()

    def trusts(self, url: str) -> bool:
        origin = origin_of(url)
        if origin in self._origins or plain_twin(origin) in self._origins:
            return True
        return bool(self._hosts) and not self._hosts.isdisjoint(("*", host_of(url), origin.partition("://")[2]))

    def check(self, url: str, address: str, port: int) -> None:
        """Raises RefusedError unless a request for `url` may connect to the address that its host resolved to."""
        if is_public(address):
            return
        if self.trusts(url):
            self._servers.add((address, port))
        elif (address, port) not in self._servers:
            raise _refusal(url, address)

    def check_name(self, url: str) -> None:
        """Raises RefusedError if the URL itself names a private address. For requests that a proxy resolves."""
        host = host_of(url).strip("[]").rstrip(".")
        is_address = ":" in host or host.replace(".", "").isdigit()
        private = not is_public(host) if is_address else host == "localhost" or host.endswith(".localhost")
        if private and not self.trusts(url):
            raise _refusal(url, host)


def _refusal(url: str, address: str) -> RefusedError:
    return RefusedError(
        f"refused: {address} is a private address; to allow it, add {host_of(url)} to WEBHARVEST_PRIVATE_HOSTS"
    )
