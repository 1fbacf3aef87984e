"""One record: its values, a chart for each number that has changed, and its history."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isfinite

from webharvest.errors import ArgumentError
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import badge, difference, note, section, short
from webharvest.store.results import pictures
from webharvest.store.results.history import Version, versions_of
from webharvest.store.results.record_changes import record_name
from webharvest.ui.dashboard import layout
from webharvest.ui.dashboard.layout import PAGE_ROWS, Page
from webharvest.ui.dashboard.pages.tables import cell
from webharvest.ui.dashboard.view import View
from webharvest.ui.dashboard.wording import local_time
from webharvest.values.tables import NUMBER_TYPES, Column, Table

_MOST_VERSIONS = 2000
_LONGEST_VALUE = 20_000
_MOST_DOTS = 100


def record_page(view: View) -> Page:
    key = b""
    with suppress(ValueError):
        key = bytes.fromhex(view["key"])
    with view.harvest.results() as results:
        kind, versions = versions_of(results.connection, key, _MOST_VERSIONS)
        if not versions:
            raise ArgumentError(f"{view.harvest.name} no longer has this record")
        latest = versions[-1]
        tables = (table for table in results.record_tables if table.name == kind)
        table = next(tables, Table(kind, tuple(Column(name, "json") for name in latest.data)))
        fields = dict(latest.data)
        results.fill_paths(table, [fields])
        parts = layout.harvest_heading(view, results, view.link("/table", table=kind))
    name = short(record_name(fields, latest.key), 200)
    page_url = fields.get("page_url")
    actions = [layout.button("Kept pages", view.link("/page", url=page_url))] if page_url else []
    title = layout.toolbar(tag("h2", name, " ", badge("removed") if latest.until else "", class_="title"), actions)
    values = (
        part for c in table.columns for part in (tag("dt", c.name), tag("dd", cell(view, c, fields, _LONGEST_VALUE)))
    )
    source = layout.source_of(view, next(pictures.of_record(table, fields), None))
    picture = tag("a", tag("img", src=source, alt=""), href=source, class_="picture") if source else ""
    parts.append(tag("section", title, tag("div", tag("dl", values, class_="fields"), picture, class_="record")))
    numbers = (column.name for column in table.columns if column.type in NUMBER_TYPES)
    parts += [chart for field in numbers for chart in _chart(field, versions, view.now)]
    events = list(_events(versions, table))[::-1]
    start = layout.offset_of(view)
    limit = note(f"The latest {_MOST_VERSIONS:,} versions") if len(versions) >= _MOST_VERSIONS else ""
    listed = tag("ul", events[start : start + PAGE_ROWS], class_="changes")
    parts.append(section("History", limit, listed, layout.pager(view, len(events))))
    return Page(name, parts)


def _events(versions: Sequence[Version], table: Table) -> Iterator[Markup]:
    """The oldest first."""

    def event(change: str, time: float, *details: Markup) -> Markup:
        return tag("li", badge(change), tag("div", details), tag("span", local_time(time), class_="note time"))

    ignored = {"page_url", *(column.name for column in table.columns if column.volatile)}
    for before, version in zip([None, *versions], versions, strict=False):
        if before is None and len(versions) >= _MOST_VERSIONS:
            continue
        if before is None or (before.until or 0) < version.since:
            if before:
                yield event("removed", before.until or 0)
            yield event("added", version.since, note("It came back" if before else "First seen"))
        if before:
            pairs = ((name, before.data.get(name), new) for name, new in version.data.items() if name not in ignored)
            if details := [difference(name, old, new) for name, old, new in pairs if old != new]:
                yield event("changed", version.since, *details)
    if gone_at := versions[-1].until:
        yield event("removed", gone_at)


def _chart(field: str, versions: Sequence[Version], now: float) -> Iterator[Markup]:
    """A line in steps, with a gap wherever the record or its value was missing."""
    points = []
    for version in versions:
        with suppress(TypeError, ValueError, KeyError):
            if isfinite(number := float(version.data[field])):
                points.append((version.since, version.until or max(now, version.since), number, version.data[field]))
    if len({point[2] for point in points}) < 2:
        return
    low, high = (choose(points, key=lambda point: point[2]) for choose in (min, max))
    start, end = points[0][0], points[-1][1]
    path, dots, last_until = "", [], None
    for since, until, number, written in points:
        left, right = (100 * (time - start) / ((end - start) or 1) for time in (since, until))
        height = 100 * (high[2] - number) / (high[2] - low[2])
        path += f"{'L' if since == last_until else 'M'}{left:.2f} {height:.2f}H{right:.2f}"
        dots.append(
            tag(
                "path",
                tag("title", f"{short(written)} on {local_time(since)}"),
                d=f"M{left:.2f} {height:.2f}h0",
                class_="dot",
            )
        )
        last_until = until
    drawing = (tag("path", d=path), dots if len(dots) <= _MOST_DOTS else ())
    about = f"Latest {short(points[-1][3])} · lowest {short(low[3])} · highest {short(high[3])}"
    plot = tag("svg", *drawing, viewBox="0 0 100 100", preserveAspectRatio="none", role="img", aria_label=about)
    scale, times = (
        tag("div", map(note, pair)) for pair in ((short(high[3]), short(low[3])), map(local_time, (start, end)))
    )
    yield section(field, note(about), tag("div", scale, plot, times, class_="plot"))
