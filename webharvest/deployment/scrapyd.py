"""Scrapyd's HTTP interface, at a target of scrapy.cfg."""

import http.client
import netrc
import os
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, Request, build_opener

import orjson
from scrapy.utils.conf import get_config
from w3lib.http import basic_auth_header

from webharvest.errors import ArgumentError, HarvestError, suggest
from webharvest.web.urls import host_of, resolve, split_credentials

_DEFAULT_URL = "http://127.0.0.1:6800/"
# Scrapyd answers nobody while it starts an egg to list its spiders.
_TIMEOUT = 120
_UNSET = re.compile(r"\$\{\w+\}")


class UnreachableError(HarvestError):
    """Scrapyd gave no answer, so what it did is unknown."""


@dataclass(frozen=True, slots=True)
class Scrapyd:
    """A client for one project. `get` and `post` return the JSON reply, or raise HarvestError."""

    url: str
    project: str
    login: tuple[str, str] | None = field(repr=False)

    @classmethod
    def at(cls, target: str) -> Self:
        """`target` is a URL, or names a `[deploy:NAME]` section as for scrapyd-deploy; "default" is `[deploy]`."""
        config = get_config()
        sections = {name[7:]: name for name in config.sections() if name.startswith("deploy:")}
        if "://" not in target and target not in ("default", *sections):
            remedy = suggest(target, ["default", *sections])
            raise ArgumentError(f"scrapy.cfg has no [deploy:{target}]; give a URL such as {_DEFAULT_URL}, or {remedy}")
        # What [deploy] holds for its own server, a password above all, is not for any other.
        names = () if "://" in target else ("deploy", sections.get(target, "deploy"))
        given = {
            key: os.path.expandvars(value.replace("%%", "%"))
            for name in filter(config.has_section, names)
            for key, value in config.items(name, raw=True)
        }
        given = {key: value for key, value in given.items() if value and not _UNSET.fullmatch(value)}
        written = target if "://" in target else given.get("url", _DEFAULT_URL)
        if not (url := resolve(written)) or not url.startswith(("http:", "https:")):
            raise ArgumentError(f'"{written}" is not the address of a Scrapyd; write it as {_DEFAULT_URL}')
        url, login = split_credentials(url)
        return cls(url.removesuffix("/") + "/", given.get("project", "webharvest"), login or _login(url, given))

    def get(self, service: str, **parameters: str) -> dict[str, Any]:
        return self._call(f"{service}.json?{urlencode({'project': self.project, **parameters})}", None)

    def post(self, service: str, parameters: Mapping[str, str | bytes | Sequence[str]]) -> dict[str, Any]:
        return self._call(f"{service}.json", urlencode({"project": self.project, **parameters}, doseq=True).encode())

    def last_lines(self, path: str, number: int) -> list[str]:
        """The last lines of a file that Scrapyd serves, such as a job's log."""
        with self._open(path.removeprefix("/"), None) as answer:
            return [line.decode(errors="replace").rstrip() for line in deque(answer, number)]

    def _call(self, path: str, body: bytes | None) -> dict[str, Any]:
        with self._open(path, body) as answer:
            content = answer.read()
        try:
            reply: dict[str, Any] = orjson.loads(content)
            status = reply["status"]
        except (orjson.JSONDecodeError, KeyError, TypeError):
            raise HarvestError(f"{self.url} does not answer as Scrapyd does; check the address") from None
        if status != "ok":
            # An egg that cannot start comes back as a whole traceback.
            raise HarvestError(f"{self.url}: {str(reply.get('message')).strip().splitlines()[-1]}")
        return reply

    @contextmanager
    def _open(self, path: str, body: bytes | None) -> Iterator[http.client.HTTPResponse]:
        request = Request(urljoin(self.url, path), body)
        if self.login:
            request.add_unredirected_header("Authorization", basic_auth_header(*self.login, "utf-8").decode())
        is_local = host_of(self.url) in ("localhost", "127.0.0.1", "[::1]")
        try:
            with build_opener(ProxyHandler({} if is_local else None)).open(request, timeout=_TIMEOUT) as answer:
                yield answer
        except HTTPError as error:
            if error.code == 401:
                remedy = "set SCRAPYD_USERNAME and SCRAPYD_PASSWORD to the server's"
                raise HarvestError(f"{self.url} refuses the login; {remedy}") from None
            kind = UnreachableError if error.code >= 500 else HarvestError
            raise kind(f"{self.url} answers HTTP {error.code} for {path.partition('?')[0]}") from None
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            cause = getattr(cause, "strerror", None) or cause
            raise UnreachableError(f"cannot reach Scrapyd at {self.url}: {cause}; is it running?") from None


def _login(url: str, given: Mapping[str, str]) -> tuple[str, str] | None:
    if user := given.get("username") or os.environ.get("SCRAPYD_USERNAME"):
        return user, given.get("password") or os.environ.get("SCRAPYD_PASSWORD", "")
    with suppress(OSError, netrc.NetrcParseError):
        if found := netrc.netrc().authenticators(host_of(url)):
            return found[0], found[2]
    return None
