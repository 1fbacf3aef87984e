"""Which links a site's seeds allow."""

from webharvest.crawl.options import Scope
from webharvest.web.urls import host_of, registered_domain


def authority_of(url: str) -> str:
    """`host[:port]` of a URL without userinfo, which is the unit of throttling. Empty for a saved file."""
    return url.split("/", 3)[2]


def _host_and_path(url: str) -> str:
    """The scheme is left out, as a site that moves between http and https is still the same site."""
    return url.partition("://")[2].partition("?")[0]


class Bounds:
    """The union of the seeds' scopes, so that no result depends on which seed reached a page first."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._folders: set[str] = set()
        self._authorities: set[str] = set()
        self._domains: set[str] | None = None

    def add(self, seed: str) -> None:
        if seed.startswith("file:") or self._scope == "folder":
            self._folders.add(_host_and_path(seed).rpartition("/")[0])
        if (authority := authority_of(seed)) and authority not in self._authorities:
            self._authorities.add(authority)
            self._domains = None

    def __contains__(self, url: str) -> bool:
        if self._scope == "folder" or url.startswith("file:"):
            folder, slash = _host_and_path(url), "/"
            while slash:
                folder, slash, _ = folder.rpartition("/")
                if slash and folder in self._folders:
                    return True
            return False
        return authority_of(url) in self._authorities if self._scope == "host" else self.shares_domain(url)

    def shares_domain(self, url: str) -> bool:
        if authority_of(url) in self._authorities:
            return True
        if self._domains is None:
            self._domains = {registered_domain(host_of(f"http://{name}")) for name in self._authorities}
        return registered_domain(host_of(url)) in self._domains
