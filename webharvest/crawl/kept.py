"""Finds kept pages for the commands that look at one page."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, nullcontext, suppress
from datetime import datetime, timedelta

from scrapy.settings import BaseSettings

from webharvest.crawl.keeping import kept_document
from webharvest.crawl.options import Options, home_of
from webharvest.errors import ArgumentError, StoreError
from webharvest.extraction.page.document import Document
from webharvest.store.archive.page import KeptPage
from webharvest.store.archive.reading import Archive
from webharvest.store.database import FILE_NAME, Store
from webharvest.template.model import Template
from webharvest.web.urls import resolve, split_credentials, without_fragment

# The setting in which a command passes on its arguments `out` and `store`, which say where to look.
ARGUMENTS = "WEBHARVEST_KEPT_IN"

_ADDRESS = re.compile(r"kept(?:@(.*?))?:((?:https?|file):.*)", re.IGNORECASE | re.DOTALL)


def is_kept_address(address: str) -> bool:
    return address.lower().startswith(("kept:", "kept@"))


def kept_url(address: str) -> str:
    """The URL in `kept:URL` or `kept@TIME:URL`."""
    if not (found := _ADDRESS.fullmatch(address)) or not (url := resolve(found[2])):
        raise ArgumentError(f'"{address}" names no kept page; write kept:https://... or kept@2026-03-31:https://...')
    return split_credentials(without_fragment(url))[0]


def read_kept(address: str, template: Template | None, settings: BaseSettings) -> Document:
    """The latest version of the page, or with `kept@TIME:` the latest one by then. Raises ArgumentError."""
    url = kept_url(address)
    if not (versions := kept_versions(url, template, settings)):
        raise ArgumentError(
            f"no page is kept for {url}; check the address, or name the harvest with -a out= or -a store="
        )
    if (found := _ADDRESS.fullmatch(address)) and found[1] is not None:
        first, end = datetime.fromtimestamp(versions[0].fetched_at), _end_of(found[1])
        if not (versions := [page for page in versions if page.fetched_at < end]):
            raise ArgumentError(f"{url} was first kept on {first:%Y-%m-%d %H:%M}; name a later time")
    return kept_document(versions[-1], template.encoding if template else None)


def kept_versions(url: str, template: Template | None, settings: BaseSettings) -> list[KeptPage]:
    """The page's versions, the oldest first, from the first harvest that has any."""
    given = settings.getdict(ARGUMENTS)
    for spider, options in _harvests(template, given, settings):
        # A harvest that is not there is an error only if the user named it.
        absent = nullcontext() if given.get("out") and not options.store else suppress(StoreError)
        with absent, closing(Store(options.out, spider, options.store)) as store, store.read() as connection:
            if versions := Archive(connection).versions_behind(url):
                return versions
    return []


def _harvests(
    template: Template | None, given: Mapping[str, str], settings: BaseSettings
) -> Iterator[tuple[str, Options]]:
    """The template's own harvest, and then those in the usual folder."""
    home = home_of(settings)
    others = sorted(path.parent.name for path in home.glob(f"harvest/*/{FILE_NAME}"))
    for name in dict.fromkeys([*([template.name] if template else []), "site", *others]):
        defaults = template.arguments if template and name == template.name else {}
        yield name, Options.parse(name, {**defaults, **given}, home)


def _end_of(text: str) -> float:
    """The end of the day or the minute, in local time unless the text has a zone."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentError(f'"{text}" is no time; write it as in kept@2026-03-31: or kept@2026-03-31T18:00:') from None
    return (time + (timedelta(days=1) if len(text) <= len("2026-03-31") else timedelta(minutes=1))).timestamp()
