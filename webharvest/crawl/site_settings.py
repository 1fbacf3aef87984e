"""The settings for a template's hosts. The command line overrides the template, and that overrides the project."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webharvest.errors import ArgumentError
from webharvest.template.model import Tuning

# Any other default header may be a credential.
_HARMLESS_HEADERS = ("accept", "user-agent", "referer", "cache-control", "pragma", "dnt", "from", "sec-", "upgrade-")
_ATTRIBUTES = {
    "DOWNLOAD_DELAY": "delay",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "concurrency",
    "DOWNLOAD_TIMEOUT": "timeout",
    "RETRY_TIMES": "retries",
    "USER_AGENT": "user_agent",
    "DOWNLOAD_VERIFY_CERTIFICATES": "verify",
}
# The settings that can differ between the hosts of one run.
PER_HOST = frozenset(_ATTRIBUTES) | {
    "COOKIES_ENABLED",
    "DEFAULT_REQUEST_HEADERS",
    "DOWNLOAD_MAXSIZE",
    "ROBOTSTXT_OBEY",
    "WEBHARVEST_FILE_MAXSIZE",
}


@dataclass(frozen=True, slots=True)
class SiteSettings:
    delay: float
    concurrency: int
    timeout: float
    retries: int
    verify: bool
    obey_robots: bool
    keep_cookies: bool
    page_limit: int
    file_limit: int
    proxy: str | None
    user_agent: str
    # For any host.
    headers: Mapping[str, str]
    # For the template's own hosts alone.
    private_headers: Mapping[str, str]
    cookies: Mapping[str, str]

    @classmethod
    def of(cls, tuning: Tuning, settings: BaseSettings) -> Self:
        chosen = BaseSettings()
        for name in PER_HOST:
            given = getattr(tuning, _ATTRIBUTES[name]) if name in _ATTRIBUTES else None
            given = tuning.settings.get(name) if given is None else given
            by_command = (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
            chosen.set(name, settings[name] if by_command or given is None else given)
        try:
            return cls._from(chosen, tuning)
        except ValueError as error:
            raise ArgumentError(f"a setting has a value of the wrong kind: {error}") from None

    @classmethod
    def _from(cls, chosen: BaseSettings, tuning: Tuning) -> Self:
        defaults = {name: str(value) for name, value in chosen.getdict("DEFAULT_REQUEST_HEADERS").items() if value}
        harmless = {name: value for name, value in defaults.items() if name.lower().startswith(_HARMLESS_HEADERS)}
        user_agent = chosen["USER_AGENT"] or ""
        return cls(
            delay=max(0.0, chosen.getfloat("DOWNLOAD_DELAY")),
            concurrency=max(1, chosen.getint("CONCURRENT_REQUESTS_PER_DOMAIN")),
            timeout=chosen.getfloat("DOWNLOAD_TIMEOUT"),
            retries=chosen.getint("RETRY_TIMES"),
            verify=chosen.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            obey_robots=chosen.getbool("ROBOTSTXT_OBEY"),
            keep_cookies=chosen.getbool("COOKIES_ENABLED"),
            page_limit=chosen.getint("DOWNLOAD_MAXSIZE"),
            file_limit=chosen.getint("WEBHARVEST_FILE_MAXSIZE"),
            proxy=tuning.proxy,
            user_agent=user_agent,
            headers={"User-Agent": user_agent, "Accept-Encoding": "gzip", **harmless},
            private_headers={**{n: v for n, v in defaults.items() if n not in harmless}, **tuning.headers},
            cookies=tuning.cookies,
        )
