"""report.html: one small page with no script, which asks the network for nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from itertools import islice
from typing import Any
from urllib.parse import quote

from webharvest.errors import StoreError
from webharvest.export.cells import as_text, counted, duration
from webharvest.export.markup import Markup, tag
from webharvest.store.database import Store
from webharvest.store.results import statistics
from webharvest.store.results.snapshot import Results
from webharvest.store.schedule import due
from webharvest.values.tables import CHANGES

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' file:"
_LISTED = 20
_CELL = 160
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]*://|//", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def render_report(store: Store, summary: dict[str, Any]) -> str:
    try:
        with store.read() as connection:
            details = list(_details(Results(connection)))
    except StoreError as error:
        details = [tag("p", f"No details, because {error}", class_="note")]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{summary['spider']}: {summary['outcome']}"),
        tag("style", Markup(files(__package__).joinpath("report.css").read_text("utf-8"))),
    )
    return "<!doctype html>\n" + tag("html", head, tag("body", _outcome(summary), details), lang="en") + "\n"


def _outcome(summary: dict[str, Any]) -> Iterator[Markup]:
    started = datetime.fromisoformat(summary["started_at"]).astimezone(UTC)
    facts = [f"Run {summary['run']}", f"{started:%Y-%m-%d %H:%M} UTC", duration(summary["seconds"])]
    facts += [f"{summary[name]:,} {name}" for name in ("requests", "unchanged", "queued") if summary[name]]
    badge = tag("span", summary["outcome"], class_=f"badge {summary['outcome']}")
    yield tag("header", tag("h1", summary["spider"], " ", badge), tag("p", " · ".join(facts), class_="note"))
    if summary["outcome"] != "finished":
        yield tag("p", _short(summary["reason"], 1000), class_="alarm")
    for alarm in summary["alarms"][:_LISTED]:
        yield tag("p", _short(alarm["message"], 1000), class_="alarm")
    counts = [
        ("pages", summary["pages"]),
        *((name, summary[name]) for name in ("links", "images") if summary.get(name)),
    ]
    counts += [*summary["records"].items(), ("files", summary["files"])]
    counts += [*(change for change in summary["changes"].items() if change[1]), ("errors", summary["errors"])]
    yield tag("dl", (tag("div", tag("dt", name), tag("dd", f"{count:,}")) for name, count in counts), class_="counts")
    if not_ok := summary.get("seeds_not_ok"):
        states = ", ".join(f"{count:,} {state}" for state, count in summary["seeds"].items() if count)
        note = tag("p", f"{states}; seeds.tsv has them all", class_="note")
        names = ("state", "name", "seed", "reason")
        table = _table(names, ([seed[name] for name in names] for seed in not_ok))
        yield tag("section", tag("h2", "Seeds that need care"), note, table)


def _details(results: Results) -> Iterator[Markup]:
    if timeline := statistics.timeline(results):
        yield tag("section", tag("h2", "Pages over time"), _chart(timeline))
    if groups := statistics.error_groups(results):
        yield tag("section", tag("h2", "Errors"), _errors(groups))
    page_profiles, images = statistics.page_profiles(results)
    for profile in statistics.record_profiles(results):
        yield _profile(profile)
    if images:
        yield tag("section", tag("h2", "Gallery"), tag("div", map(_figure, images), class_="gallery"))
    yield from (_profile(profile) for profile in page_profiles if profile.rows)
    if changes := [row for _, row in islice(results.changes(), _LISTED)]:
        note = tag("p", "The first rows of changes.tsv", class_="note")
        yield tag("section", tag("h2", "Changes"), note, _table(CHANGES.names, changes))
    if intervals := due.intervals(results.connection):
        total = sum(pages for _, pages in intervals)
        rows = ((label, f"{pages:,}", _meter(pages, total)) for label, pages in intervals)
        yield tag("section", tag("h2", "Revisit intervals"), _table(("interval", "pages", "share"), rows))


def _chart(timeline: statistics.Timeline) -> Iterator[Markup]:
    start, step, pages = timeline
    peak = max(pages)
    yield tag("p", f"Each bar is {duration(step)}; the highest is {counted(peak, 'page')}", class_="note")
    yield tag(
        "div", (tag("i", style=f"height:{n / peak:.1%}", title=counted(n, "page")) for n in pages), class_="chart"
    )
    first, last = (datetime.fromtimestamp(at, UTC) for at in (start, start + step * len(pages)))
    yield tag("p", f"{first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC", class_="note")


def _errors(groups: list[statistics.ErrorGroup]) -> Iterator[Markup]:
    rows = ((f"{group.rows:,}", group.cause, group.host, group.example[0]) for group in groups[:_LISTED])
    yield _table(("errors", "cause", "host", "example"), rows)
    if rest := sum(group.rows for group in groups[_LISTED:]):
        yield tag("p", f"errors.tsv has these and {rest:,} more", class_="note")


def _profile(profile: statistics.Profile) -> Markup:
    names = profile.table.names
    note = f"Fill rates and examples, from {'a sample of ' if profile.sampled else ''}{counted(profile.rows, 'row')}"
    rates = [_meter(profile.filled[name], profile.rows) for name in names]
    body = [tag("p", note, class_="note"), _table(names, [rates, *profile.samples])]
    return tag("section", tag("h2", profile.table.name), body if profile.rows else tag("p", "No rows", class_="note"))


def _meter(part: int, whole: int) -> Markup:
    share = part / whole if whole else 0
    # Rounding must not hide the last gap or the only value.
    shown = min(max(share, 0.01), 0.99) if 0 < share < 1 else share
    return tag("span", tag("span", tag("i", style=f"width:{share:.1%}")), f"{shown:.0%}", class_="meter")


def _figure(image: dict[str, Any]) -> Markup:
    path = image["path"]
    if path and not _REMOTE.match(path):
        picture = tag("img", src=quote(path), alt="", loading="lazy")
    else:
        picture = tag("span", _short(image["url"]), class_="note")
    texts = (
        part
        for name in ("alt", "parent_text", "caption")
        if image.get(name) and (name != "caption" or image[name] not in (image.get("alt"), image.get("parent_text")))
        for part in (tag("dt", name.replace("_", " ")), tag("dd", _short(image[name], 80)))
    )
    return tag("figure", tag("div", picture), tag("figcaption", tag("dl", texts)))


def _table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Markup:
    body = (tag("tr", (tag("td", c if isinstance(c, Markup) else _short(c)) for c in row)) for row in rows)
    return tag("div", tag("table", tag("tr", (tag("th", name) for name in names)), body), class_="scroll")


def _short(value: Any, length: int = _CELL) -> str:
    text = as_text(value)
    return _CONTROL.sub("\ufffd", text if len(text) <= length else text[:length] + "…")
