"""Applies a template to one page, from Python."""

from dataclasses import dataclass
from os import fspath
from typing import Any

from webharvest.api.harvests import StrPath, home_at
from webharvest.errors import ArgumentError, suggest
from webharvest.extraction.page.document import Document
from webharvest.extraction.summary import summarize
from webharvest.template.library import Library
from webharvest.web.urls import resolve

_NO_URL = "https://page.invalid/"


@dataclass(frozen=True)
class Extracted:
    """What a template takes from one page. The attributes are the keys that `webharvest extract --json` prints."""

    url: str
    # The name of the <page> that was applied.
    page: str
    title: str
    # The rows of each kind of record that the template has.
    records: dict[str, list[dict[str, Any]]]
    follow: list[dict[str, Any]]
    # The URL of an article's next part; the key "continue" in JSON.
    next_part: str | None
    links: list[dict[str, Any]]
    images: list[dict[str, Any]]
    downloads: list[str]
    # The rules that found nothing, each with the reason.
    empty: list[dict[str, Any]]
    # What a crawl would write to errors.tsv.
    problems: list[str]

    def rows(self, table: str) -> list[dict[str, Any]]:
        """The records of one kind, or the `links` or `images`."""
        tables = {"links": self.links, "images": self.images, **self.records}
        if table not in tables:
            raise ArgumentError(f'there is no table "{table}"; {suggest(table, tables)}')
        return tables[table]


def extract(
    template: StrPath,
    html: str | bytes,
    *,
    url: str | None = None,
    page: str | None = None,
    home: StrPath | None = None,
) -> Extracted:
    """Applies a template to one page, as `webharvest extract` does. Nothing is fetched or stored.

    `template` is a name, a path, or the XML itself. `html` may also be XML or JSON; bytes are decoded as a browser
    would. Links are resolved against `url`. `page` names the <page> to apply, by default the one that fits best.
    """
    library, text = Library(home_at(home), offline=True, writes=False), fspath(template)
    loaded = library.parse(text) if text.lstrip().startswith("<") else library.find(text)
    if (address := resolve(url or _NO_URL)) is None:
        raise ArgumentError(f'url "{url}" is not a whole URL; begin it with https://')
    body, encoding = (html, loaded.encoding) if isinstance(html, bytes) else (html.encode(errors="replace"), "UTF-8")
    summary = summarize(Document(address, body, encoding=encoding), loaded, page, by_url=bool(url))
    summary["records"] = {table.name: [] for table in loaded.tables} | summary["records"]
    return Extracted(next_part=summary.pop("continue"), **summary)
