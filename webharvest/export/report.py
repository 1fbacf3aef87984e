"""report.html: one small page with no script, which asks the network for nothing."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.resources import files
from itertools import islice
from typing import Any
from urllib.parse import quote

from webharvest.errors import StoreError
from webharvest.export import pieces
from webharvest.export.cells import counted, duration
from webharvest.export.markup import Markup, document, tag
from webharvest.export.pieces import meter, note, section, table
from webharvest.store.database import Store
from webharvest.store.results import statistics
from webharvest.store.results.health import verdict
from webharvest.store.results.pictures import Picture
from webharvest.store.results.shown_changes import picture_of, shown_changes
from webharvest.store.results.snapshot import Results
from webharvest.store.run import latest_runs
from webharvest.store.schedule import due

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' file:"
_LISTED = 20
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]*://|//", re.IGNORECASE)


def render_report(store: Store, summary: dict[str, Any]) -> str:
    try:
        with store.read() as connection:
            details = list(_details(Results(connection), summary["records"]))
    except StoreError as error:
        details = [note(f"No details, because {error}")]
    styles = ((files(__package__) / "static" / name).read_text("utf-8") for name in ("theme.css", "pieces.css"))
    head = (tag("meta", http_equiv="Content-Security-Policy", content=_POLICY), tag("style", map(Markup, styles)))
    return document(f"{summary['spider']}: {verdict(summary)}", head, [tag("main", _outcome(summary), details)])


def _outcome(summary: dict[str, Any]) -> Iterator[Markup]:
    started = datetime.fromisoformat(summary["started_at"]).astimezone(UTC)
    facts = [f"Run {summary['run']}", f"{started:%Y-%m-%d %H:%M} UTC", duration(summary["seconds"])]
    facts += [f"{summary[name]:,} {name}" for name in ("requests", "unchanged", "queued") if summary[name]]
    yield tag("header", tag("h1", summary["spider"], " ", pieces.badge(verdict(summary))), note(" · ".join(facts)))
    if summary["outcome"] != "finished":
        yield tag("p", pieces.message(summary["reason"]), class_="alarm")
    for alarm in summary["alarms"][:_LISTED]:
        yield tag("p", pieces.message(alarm["message"]), class_="alarm")
    if (more := len(summary["alarms"]) - _LISTED) > 0:
        yield tag("p", f"run.json has these alarms and {more:,} more", class_="alarm")
    yield pieces.run_counts(summary)
    if not_ok := summary.get("seeds_not_ok"):
        states = ", ".join(f"{count:,} {state}" for state, count in summary["seeds"].items() if count)
        rows = ((pieces.badge(seed["state"]), seed["name"], seed["seed"], seed["reason"]) for seed in not_ok)
        listed = table(("state", "name", "seed", "reason"), rows)
        yield section("Seeds that need care", note(f"{states}; seeds.tsv has them all"), listed)


def _details(results: Results, counts: dict[str, int]) -> Iterator[Markup]:
    yield from _changes(results)
    if groups := statistics.error_groups(results):
        yield section("Errors", _errors(groups))
    page_profiles, images = statistics.page_profiles(results)
    record_profiles, of_records = statistics.record_profiles(results, counts)
    yield from map(_profile, record_profiles)
    if pictures := statistics.gallery(results, [*of_records, *images]):
        figures = (pieces.figure(picture, _source(picture)) for picture in pictures)
        yield section("Gallery", tag("div", figures, class_="gallery"))
    yield from (_profile(profile) for profile in page_profiles if profile.rows)
    if timeline := statistics.timeline(results):
        yield section("Pages over time", _chart(timeline))
    if intervals := due.intervals(results.connection):
        total = sum(pages for _, pages in intervals)
        rows = ((label, f"{pages:,}", meter(pages / total)) for label, pages in intervals)
        yield section("Revisit intervals", table(("interval", "pages", "share"), rows))


def _changes(results: Results) -> Iterator[Markup]:
    for run in latest_runs(results.connection, only_finalized=True):
        if changes := list(islice(shown_changes(results, run.id), _LISTED + 1)):
            items = (pieces.change_item(each, _source(picture_of(results, each))) for each in changes[:_LISTED])
            of_run = "" if run.id == results.run.id else note(f"Found by run {run.id}")
            rest = note("changes.tsv has these and more") if len(changes) > _LISTED else ""
            yield section("Changes", of_run, tag("ul", items, class_="changes"), rest)


def _chart(timeline: statistics.Timeline) -> Iterator[Markup]:
    start, step, pages = timeline
    peak = max(pages)
    yield note(f"Each bar is {duration(step)}; the highest is {counted(peak, 'page')}")
    yield tag(
        "div", (tag("i", style=f"height:{n / peak:.1%}", title=counted(n, "page")) for n in pages), class_="chart"
    )
    first, last = (datetime.fromtimestamp(at, UTC) for at in (start, start + step * len(pages)))
    yield note(f"{first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC")


def _errors(groups: list[statistics.ErrorGroup]) -> Iterator[Markup]:
    def row(group: statistics.ErrorGroup) -> tuple[str, ...]:
        url, page_url, reason = group.example
        shown = group.cause if group.cause == statistics.OTHER_CAUSES else reason
        return f"{group.rows:,}", tag("span", pieces.message(shown[:400])), url, "" if page_url == url else page_url

    yield note("Errors with the same cause on one host are counted together, and the first is shown")
    yield table(("errors", "reason", "address", "linked from"), map(row, groups[:_LISTED]), numbers=["errors"])
    if rest := sum(group.rows for group in groups[_LISTED:]):
        yield note(f"errors.tsv has these and {rest:,} more")


def _profile(profile: statistics.Profile) -> Markup:
    if not profile.rows:
        return section(profile.table.name, note("No rows"))
    names = profile.table.names
    about = f"Fill rates and examples, from {'a sample of ' if profile.sampled else ''}{counted(profile.rows, 'row')}"
    rates = [meter(profile.filled[name] / profile.rows) for name in names]
    return section(profile.table.name, note(about), table(names, [rates, *profile.samples]))


def _source(picture: Picture | None) -> str | None:
    return quote(picture.path) if picture and picture.path and not _REMOTE.match(picture.path) else None
