"""Scrapyd's HTTP interface, at a target of scrapy.cfg."""

import netrc
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlencode, urljoin

import orjson
from scrapy.utils.conf import get_config
from w3lib.http import basic_auth_header

from webharvest.download.service import call_service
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
        lines = self._fetch(path.removeprefix("/"), None).splitlines()[-number:]
        return [line.decode(errors="replace").rstrip() for line in lines]

    def _call(self, path: str, body: bytes | None) -> dict[str, Any]:
        content = self._fetch(path, body)
        try:
            reply: dict[str, Any] = orjson.loads(content)
            status = reply["status"]
        except (orjson.JSONDecodeError, KeyError, TypeError):
            raise HarvestError(f"{self.url} does not answer as Scrapyd does; check the address") from None
        if status != "ok":
            # An egg that cannot start comes back as a whole traceback.
            raise HarvestError(f"{self.url}: {str(reply.get('message')).strip().splitlines()[-1]}")
        return reply

    def _fetch(self, path: str, body: bytes | None) -> bytes:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if self.login:
            headers["Authorization"] = basic_auth_header(*self.login, "utf-8").decode()
        try:
            status, content = call_service(urljoin(self.url, path), body, headers, _TIMEOUT)
        except ConnectionError as error:
            raise UnreachableError(f"cannot reach Scrapyd at {self.url}: {error}; is it running?") from None
        if status == 401:
            raise HarvestError(
                f"{self.url} refuses the login; set SCRAPYD_USERNAME and SCRAPYD_PASSWORD to the server's"
            )
        if status != 200:
            kind = UnreachableError if status >= 500 else HarvestError
            raise kind(f"{self.url} answers HTTP {status} for {path.partition('?')[0]}")
        return content


def _login(url: str, given: Mapping[str, str]) -> tuple[str, str] | None:
    if user := given.get("username") or os.environ.get("SCRAPYD_USERNAME"):
        return user, given.get("password") or os.environ.get("SCRAPYD_PASSWORD", "")
    with suppress(OSError, netrc.NetrcParseError):
        if found := netrc.netrc().authenticators(host_of(url)):
            return found[0], found[2]
    return None
