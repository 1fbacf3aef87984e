"""The kept versions of one page: each as it looked, and what differs between two."""

from collections import defaultdict
from collections.abc import Iterator

from webharvest.crawl.keeping import kept_document
from webharvest.documents.plain import page_text
from webharvest.errors import ArgumentError
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import note, short
from webharvest.extraction.page.document import Document
from webharvest.store.archive.page import KeptPage
from webharvest.store.archive.reading import Archive, Found
from webharvest.store.results.pages import encoding_of
from webharvest.store.results.snapshot import Results
from webharvest.ui.dashboard import layout
from webharvest.ui.dashboard.differences import differences
from webharvest.ui.dashboard.layout import Page
from webharvest.ui.dashboard.view import View
from webharvest.ui.dashboard.wording import local_time
from webharvest.ui.workbench.sanitize import sanitize_html
from webharvest.web.urls import without_fragment

# The menus offer so many versions on each side of the chosen one, and the first and the latest.
_NEAR_VERSIONS = 20
_LONGEST_SOURCE = 500_000


class _Versions:
    """Those of the page that a view names, numbered from 1. A redirect stands for the page that it leads to."""

    def __init__(self, view: View, results: Results) -> None:
        self._results, self._archive = results, Archive(results.connection)
        self.url = without_fragment(view["url"])
        self._found: list[Found] = self._archive.find_behind(self.url)
        self.last = len(self._found)
        self.chosen = min(view.number("version", self.last), self.last)

    def __getitem__(self, number: int) -> KeptPage:
        if not 1 <= number <= self.last:
            raise ArgumentError(f"no version of {self.url} is kept")
        return self._archive.read(self._found[number - 1])

    def document(self, number: int) -> Document:
        return kept_document(self[number], encoding_of(self._results.connection, self._results.run.plan, self.url))

    def text(self, number: int, *, source: bool) -> str:
        if not (page := self[number]).kind:
            return f"HTTP {page.status}"
        document = self.document(number)
        # Many pages are written on one line.
        return document.source.replace("><", ">\n<") if source else f"{document.title}\n{page_text(document)}".strip()


def kept_page(view: View) -> Page:
    with view.harvest.results() as results:
        parts = layout.harvest_heading(view, results)
        versions = _Versions(view, results)
        if versions.last:
            body = list(_body(view, versions))
        elif results.downloads.find([versions.url]):
            body = [
                layout.empty(
                    "This is a downloaded file", layout.button("Open it", view.link("/file", url=versions.url))
                )
            ]
        else:
            why = "It could not be fetched, it needs a POST, or the crawl had -a archive=none."
            body = [layout.empty("This page is not kept", why)]
    title = layout.toolbar(
        tag("h2", layout.address(versions.url, 200)), layout.site_link(versions.url, "Open the site")
    )
    return Page(layout.address(versions.url), [*parts, tag("section", title, body)])


def inert_copy(view: View, assets: str) -> str:
    """One version, for the frame. It has no script, and asks for its pictures and styles under `assets`."""
    with view.harvest.results() as results:
        versions = _Versions(view, results)
        return sanitize_html(versions.document(versions.chosen), defaultdict(int), assets)


def _body(view: View, versions: _Versions) -> Iterator[Markup]:
    chosen = versions.chosen
    other = min(view.number("against", chosen - 1 or 2), versions.last)
    modes = {"text": "Differences", "source": "Differences in the source"} if versions.last > 1 else {}
    modes["page"] = "Page"
    mode = view["show"] if view["show"] in modes else next(iter(modes))
    menus = [] if mode == "page" else [_menu(versions, "against", other, "From")]
    menus.append(_menu(versions, "version", chosen, "Version" if mode == "page" else "To"))
    form = tag(
        "form", menus, view.hidden("harvest", "url", "show"), tag("button", "Show", class_="button"), class_="actions"
    )
    yield layout.toolbar(
        layout.choices(((view.changed(show=key), text) for key, text in modes.items()), view.changed(show=mode)), form
    )
    if mode != "page":
        texts = (versions.text(number, source=mode == "source") for number in (other, chosen))
        yield differences(*texts) or layout.empty(f"These two versions have the same {mode}")
    elif versions[chosen].kind == "html":
        yield note("Shown without scripts, and with only the pictures that were downloaded")
        link = view.link("/frame", url=versions.url, version=chosen)
        yield tag("iframe", src=link, sandbox="allow-same-origin", title="The kept page")
    else:
        yield tag("pre", short(versions.text(chosen, source=True), _LONGEST_SOURCE))


def _menu(versions: _Versions, name: str, selected: int, label: str) -> Markup:
    near = range(max(1, selected - _NEAR_VERSIONS), min(versions.last, selected + _NEAR_VERSIONS) + 1)
    options = (
        tag("option", f"{n} · {local_time(versions[n].fetched_at)}", value=n, selected="" if n == selected else None)
        for n in sorted({1, *near, versions.last}, reverse=True)
    )
    return tag("label", label, " ", tag("select", options, name=name), class_="note")
