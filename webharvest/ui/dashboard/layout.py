"""The frame around every page, and the controls that several pages have."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from webharvest.export.markup import Markup, document, tag
from webharvest.export.pieces import badge, note, short
from webharvest.store.results.pictures import Picture
from webharvest.store.results.snapshot import Results
from webharvest.ui.dashboard.view import View
from webharvest.ui.dashboard.wording import local_time
from webharvest.values.tables import CHANGES, ERRORS

PAGE_ROWS = 50

_STYLES = ("theme", "pieces", "dashboard")


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    parts: list[Markup]
    # After how many seconds the browser asks for the page again.
    refresh: int | None = None


def render(view: View, page: Page) -> str:
    head = [tag("link", rel="stylesheet", href=f"/static/{name}.css") for name in _STYLES]
    head += [tag("link", rel="icon", href="/static/icon.svg"), tag("script", type="module", src="/static/refresh.js")]
    icon = tag("img", src="/static/icon.svg", alt="", width=24, height=24)
    home = tag("a", icon, tag("span", "webharvest"), href=view.link("/", harvest=None), aria_label="All harvests")
    about = "Search pages, records, pictures and documents"
    box = tag("input", type="search", name="q", value=view["q"], placeholder="Search all harvests", aria_label=about)
    search = tag("form", box, view.hidden(), action="/search", role="search")
    lost = tag("p", "The dashboard does not answer, so this page is out of date.", id="lost", role="alert", hidden="")
    main = tag("main", page.parts, data_refresh=page.refresh)
    return document(
        f"{short(page.title, 80)} · webharvest", head, [tag("header", tag("div", home, search)), lost, main]
    )


def harvest_heading(view: View, results: Results, current: str = "") -> list[Markup]:
    """The harvest's name and its tabs. `current` is the address of the open tab."""
    tabs = {view.link("/harvest"): "Overview", view.link("/changes"): "Changes"}
    tabs |= {view.link("/table", table=table.name): table.name for table in results.record_tables}
    tabs[view.link("/gallery")] = "Gallery"
    tabs |= {
        view.link("/table", table=each.name): each.name for each in results.tables() if each not in (CHANGES, ERRORS)
    }
    tabs[view.link("/table", table=ERRORS.name)] = ERRORS.name
    state = badge(view.harvests.status(view.harvest).state)
    return [tag("h1", view.harvest.name, " ", state), choices(tabs.items(), current, "tabs")]


def choices(links: Iterable[tuple[str, str]], current: str, class_: str = "chips") -> Markup:
    """Links by their addresses and texts, of which the `current` one is marked."""
    marked = (tag("a", text, href=link, aria_current="page" if link == current else None) for link, text in links)
    return tag("nav", marked, class_=class_)


def button(text: str, link: str, *, primary: bool = False, **attributes: object) -> Markup:
    return tag("a", text, href=link, class_="button primary" if primary else "button", **attributes)


def filter_form(view: View, hint: str, *kept: str) -> Markup:
    box = tag("input", type="search", name="filter", value=view["filter"], placeholder=hint, aria_label="Filter")
    fields = view.hidden("harvest", *kept)
    return tag("form", box, fields, tag("button", "Filter", class_="button"), action=view.path, class_="filter")


def toolbar(*parts: str | Iterable[str]) -> Markup:
    return tag("div", *parts, class_="toolbar")


def offset_of(view: View, size: int = PAGE_ROWS) -> int:
    return (view.number("page") - 1) * size


def pager(view: View, total: int, size: int = PAGE_ROWS) -> Iterator[Markup]:
    page, last = view.number("page"), max(1, -(-total // size))
    if last > 1 or page > 1:
        steps = [("First", 1), ("Previous", min(page - 1, last))] * (page > 1)
        steps += [("Next", page + 1), ("Last", last)] * (page < last)
        links = (button(text, view.changed(page=number)) for text, number in steps)
        yield tag("nav", note(f"Page {page:,} of {last:,}"), links, class_="pager", aria_label="Pages")


def empty(heading: str, *parts: str) -> Markup:
    return tag("div", tag("h2", heading), (tag("p", part) for part in parts), class_="empty")


def moment(text: str, time: float | None) -> Markup:
    """A rough time, with the exact one under the pointer."""
    return tag("span", text, title=local_time(time) or None, class_="time")


def address(url: str, length: int = 70) -> str:
    """As a browser shows it: without `https://`, and with Chinese and Japanese spelled out."""
    plain = unquote(url[: 9 * length]).removeprefix("https://").removeprefix("http://")
    return short(plain if plain.isprintable() else url, length)


def page_link(view: View, url: Any) -> Markup:
    """To what is kept of a page."""
    return tag("a", address(url), href=view.link("/page", url=url), class_="address") if url else Markup()


def site_link(url: str, text: str = "") -> Markup:
    """To the real site, in a new tab. An address that is not of the web stays text."""
    if not url.startswith(("http://", "https://")):
        return tag("span", "" if text else address(url))
    return tag("a", text or address(url), href=url, target="_blank", rel="noreferrer", class_="address outside")


def source_of(view: View, picture: Picture | None) -> str | None:
    """The address of a picture that is stored on this machine."""
    return view.link("/file", url=picture.url) if picture and picture.path and "://" not in picture.path else None
