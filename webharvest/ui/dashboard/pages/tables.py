"""A table to page through, sort, filter and download, and the gallery."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from webharvest.errors import ArgumentError
from webharvest.export.cells import as_text, counted
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import figure, note, percent, short, table
from webharvest.search.updating import store_stamp
from webharvest.store.results.pictures import Picture, is_picture
from webharvest.store.results.record_changes import record_name
from webharvest.ui.dashboard import layout, wording
from webharvest.ui.dashboard.copies import GALLERY, About, Row, Selection, open_copy
from webharvest.ui.dashboard.copying import table_named, update_copy
from webharvest.ui.dashboard.layout import Page, button
from webharvest.ui.dashboard.view import View
from webharvest.values.tables import DATE_TYPES, FILES, NUMBER_TYPES, PAGE_URL, PAGES, Column

DOWNLOADS = {"csv": "CSV", "xlsx": "Excel", "tsv": "TSV", "jsonl": "JSON Lines"}

_PICTURES_A_PAGE = 48
_SHOWN_VALUES = 3


def selection_of(view: View) -> Selection:
    return Selection(view["filter"], view["site"], view["sort"])


def table_page(view: View) -> Page:
    name = view["table"]
    with view.harvest.results() as results:
        wanted = table_named(results, name)
        holds_records = wanted in results.record_tables
    examples = (f"{each.name}<100" for each in wanted.columns if each.type in NUMBER_TYPES and holds_records)
    hint = f"Words, or {next(examples, f'{wanted.names[-1]}=…')}"
    links = (button(text, view.link("/download", **{**view.query, "format": key})) for key, text in DOWNLOADS.items())
    tools = [
        layout.filter_form(view, hint, "table", "site", "sort"),
        tag("div", note("Download"), links, class_="actions"),
    ]
    return _page(
        view, name, "row", tools, layout.PAGE_ROWS, lambda about, rows: _table(view, about, rows, holds_records)
    )


def gallery_page(view: View) -> Page:
    def show(about: About, rows: list[Row]) -> Markup:
        return tag(
            "div", (picture_figure(view, Picture._make([*cells, owner])) for owner, cells in rows), class_="gallery"
        )

    tools = [layout.filter_form(view, "Words of a caption or name", "site")]
    return _page(view, GALLERY, "picture", tools, _PICTURES_A_PAGE, show)


def picture_figure(view: View, picture: Picture) -> Markup:
    link = (
        view.link("/record", key=picture.record.hex())
        if picture.record
        else view.link("/page", url=picture.page_url or picture.url)
    )
    return figure(picture, layout.source_of(view, picture), link)


def cell(view: View, column: Column, fields: Mapping[str, Any], length: int = 120) -> str:
    """One value of a row, with a link or a small picture where it has one."""
    value = fields.get(column.name)
    values = value if isinstance(value, list) else [value]
    if column.type == "file":
        urls = fields.get(f"{column.name}_url")
        pairs = zip(values, urls if isinstance(urls, list) else [urls], strict=False)
        parts = [_file(view, path, url) for path, url in pairs if isinstance(path, str)]
    elif column.name == "path" and isinstance(value, str) and "url" in fields:
        parts = [_file(view, value, fields["url"])]
    elif column == PAGE_URL:
        parts = [layout.page_link(view, value)] if isinstance(value, str) and value else []
    elif column.type == "url":
        parts = [layout.site_link(url) for url in values if isinstance(url, str)]
    elif column.type in DATE_TYPES and isinstance(value, str):
        return tag("span", short(value), class_="time")
    else:
        return short(", ".join(as_text(each) for each in values if each is not None), length)
    more = len(parts) - (shown := max(_SHOWN_VALUES, length // 40))
    return tag("div", parts[:shown], note(f"and {more:,} more") if more > 0 else "", class_="values") if parts else ""


def _page(
    view: View, name: str, noun: str, tools: list[Markup], size: int, show: Callable[[About, list[Row]], Markup]
) -> Page:
    harvest = view.harvest
    tab = view.link("/gallery") if name == GALLERY else view.link("/table", table=name)
    with harvest.results() as results:
        heading, stamp = layout.harvest_heading(view, results, tab), store_stamp(results.connection)
    is_running = view.harvests.status(harvest).state == "running"
    with open_copy(harvest.out, name) as copy:
        is_current = copy is not None and copy.about.stamp == stamp
    if not is_current:
        # A copy that was deleted is made again, though the store is the same.
        view.background.refresh(object(), update_copy, harvest, name, rests=is_running and copy is not None)
    with open_copy(harvest.out, name) as copy:
        if copy is None:
            body = [tag("div", tag("progress"), note("Reading the store…"), class_="empty")]
        else:
            try:
                total, rows = copy.select(selection_of(view), layout.offset_of(view, size), size)
                listed = show(copy.about, found) if (found := list(rows)) else layout.empty(f"No {noun}s")
                body = [*_facts(view, copy.about, stamp, total, noun), listed, *layout.pager(view, total, size)]
            except ArgumentError as error:
                body = [tag("p", str(error), class_="alarm")]
        refresh = 3 if copy and copy.about.stamp and is_running else None if copy and copy.about.stamp == stamp else 1
    title = f"{'Gallery' if name == GALLERY else name} of {harvest.name}"
    return Page(title, [*heading, tag("section", layout.toolbar(tools), body)], refresh)


def _facts(view: View, about: About, stamp: bytes, total: int, noun: str) -> Iterator[Markup]:
    if not about.stamp:
        yield tag(
            "p", f"These are only the first {counted(about.rows, noun)}. The others are being read…", class_="notice"
        )
    elif about.stamp != stamp:
        yield tag("p", f"As of {wording.local_time(about.made_at)}. Newer results will follow…", class_="notice")
    text = counted(total, noun) if total == about.rows else f"{total:,} of {counted(about.rows, noun)}"
    site = (
        [f" on {short(view['site'])} · ", tag("a", "all sites", href=view.changed(site=None))] if view["site"] else []
    )
    yield note(text, *site)


def _table(view: View, about: About, rows: list[Row], holds_records: bool) -> Markup:
    # A record's own values matter more than the addresses of its page and its files.
    addresses = [PAGE_URL.name, *(f"{column.name}_url" for column in about.table.columns if column.type == "file")]
    numbered = sorted(enumerate(about.table.columns), key=lambda pair: holds_records and pair[1].name in addresses)
    columns = [column for _, column in numbered]

    def cells(row: Row) -> Iterator[str]:
        fields = dict(zip(about.table.names, row.cells, strict=True))
        shown = {column.name: cell(view, column, fields) for column in columns}
        if holds_records:
            name = record_name(fields, "")
            named = next((key for key in shown if name and fields[key] == name), None)
            named = named or next((key for key, text in shown.items() if text and not isinstance(text, Markup)), None)
            link = view.link("/record", key=row.owner.hex())
            named, text = (named, shown[named]) if named else (columns[-1].name, "Open")
            shown[named] = tag("a", text, href=link, class_="name")
        elif about.table.name in (PAGES.name, FILES.name):
            shown["url"] = layout.page_link(view, fields["url"])
        return iter(shown.values())

    headings = [_heading(view, column, about.filled[number] / about.rows) for number, column in numbered]
    numbers = [column.name for column in columns if column.type in NUMBER_TYPES and not column.many]
    return table(
        [c.name for c in columns],
        [list(cells(row)) for row in rows],
        numbers=numbers,
        headings=headings,
        class_="sortable",
    )


def _heading(view: View, column: Column, filled: float) -> Markup:
    arrow = {column.name: " ↑", f"-{column.name}": " ↓"}.get(view["sort"], "")
    link = view.changed(sort=f"-{column.name}" if view["sort"] == column.name else column.name)
    rate = tag("small", percent(filled), title="Rows with a value") if filled < 1 else ""
    return tag("span", tag("a", column.name, arrow, href=link, aria_current="true" if arrow else None), rate)


def _file(view: View, path: str, url: Any) -> Markup:
    name = short(path.rpartition("/")[2], 40)
    if "://" in path or not isinstance(url, str):
        return tag("span", name)
    link = view.link("/file", url=url)
    return tag("a", tag("img", src=link, alt=name, loading="lazy") if is_picture(path) else name, href=link)
