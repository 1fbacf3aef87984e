"""The pages about one harvest: its overview, one of its sites, and its changes."""

from collections.abc import Iterator
from itertools import islice

from webharvest.errors import ArgumentError
from webharvest.export.cells import duration
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import badge, change_item, note, run_counts, section, short, table, tiles
from webharvest.store.results.health import site_of, verdict
from webharvest.store.results.shown_changes import picture_of, runs_with_changes, shown_changes
from webharvest.store.results.snapshot import Results
from webharvest.store.run import Run, latest_runs
from webharvest.ui.dashboard import layout, wording
from webharvest.ui.dashboard.harvests import worst_first
from webharvest.ui.dashboard.layout import PAGE_ROWS, Page, button, harvest_heading, moment
from webharvest.ui.dashboard.pages import health
from webharvest.ui.dashboard.view import View
from webharvest.values.tables import CHANGES, ERRORS, PAGES

_SHOWN_RUNS = 10
_LATEST_CHANGES = 5
_RUN_COUNTS = ("requests", "pages", "errors", "added", "changed", "removed")


def harvest_page(view: View) -> Page:
    status = view.harvests.status(view.harvest)
    with view.harvest.results() as results:
        parts = [*harvest_heading(view, results, view.link("/harvest")), *health.run_progress(view, status)]
        runs = latest_runs(results.connection, _SHOWN_RUNS)
        parts += health.alarm_boxes(view, [status])
        parts += [run_counts(run.summary) for run in runs[:1] if run.summary and status.state != "running"]
        parts.append(health.sites_section(view, worst_first([status]), with_harvest=False))
        for run, ended_at, counts in islice(runs_with_changes(results.connection), 1):
            items, _ = _change_items(view, results, run, 0, _LATEST_CHANGES)
            heading = layout.toolbar(tag("h2", "Latest changes"), button("All changes", view.link("/changes")))
            parts.append(tag("section", heading, note(_about(run, ended_at, counts)), items))
    rows = (_run_row(run, status.state if run is runs[0] else "unfinished") for run in runs)
    parts.append(section("Runs", table(("run", "began", "outcome", "time", *_RUN_COUNTS), rows, numbers=_RUN_COUNTS)))
    return Page(view.harvest.name, parts, health.refresh_of([status]))


def site_page(view: View) -> Page:
    status = view.harvests.status(view.harvest)
    sites = {site.name: site for site in status.sites}
    with view.harvest.results() as results:
        parts, roots = harvest_heading(view, results), results.run.plan.roots
        names = [each.name for each in (*results.record_tables, PAGES, ERRORS)]
    if (site := sites.get(view["site"])) is None or status.health is None:
        raise ArgumentError(f'the latest run of {view.harvest.name} has no site "{view["site"]}"')
    links = [button(name, view.link("/table", table=name, site=site.name)) for name in names]
    links.append(button("Gallery", view.link("/gallery", site=site.name)))
    title = tag("h2", short(f"{site.label} {site.name}".strip()), " ", badge(site.state))
    parts.append(
        tag("section", layout.toolbar(title, tag("div", links, class_="actions")), note(short(site.reason, 600)))
    )
    alarms = (alarm for alarm in status.health.alarms if site_of(alarm.page_url, roots, sites) == site.name)
    parts += [health.alarm_box(view, alarm) for alarm in alarms]
    parts.append(tiles([("pages", site.pages), ("records", site.records), ("errors", site.errors)]))
    if site.fill_rates:
        rates = (health.fill_rate("", share) for share in site.fill_rates.values())
        fields = (
            tag("div", tag("dt", ".".join(name)), tag("dd", r)) for name, r in zip(site.fill_rates, rates, strict=True)
        )
        about = note("How often each field has had a value on recent pages")
        parts.append(section("Fill rates", about, tag("dl", fields, class_="rates")))
    start = layout.offset_of(view)
    seeds = (
        (
            tag("div", layout.page_link(view, seed.url), note(short(seed.name))),
            tag("div", badge(seed.state or "waiting"), note(short(seed.reason, 400))),
            f"{seed.records or 0:,}",
            moment(wording.ago(seed.last_success, view.now), seed.last_success),
            moment(wording.due(seed.next_visit, view.now), seed.next_visit),
        )
        for seed in site.seeds[start : start + PAGE_ROWS]
    )
    listed = table(("seed", "state", "records", "last success", "next visit"), seeds, numbers=["records"])
    parts.append(section("Seeds", listed, layout.pager(view, len(site.seeds))))
    return Page(site.label or site.name, parts)


def changes_page(view: View) -> Page:
    """About PAGE_ROWS changes, from the run `run` and its change number `first` back through earlier runs."""
    with view.harvest.results() as results:
        parts = harvest_heading(view, results, view.link("/changes"))
        sections = list(_change_sections(view, results))
    text = "Each run is compared with the run before it. A first run has no changes."
    return Page(
        f"Changes of {view.harvest.name}", parts + (sections or [tag("section", layout.empty("No changes", text))])
    )


def _change_sections(view: View, results: Results) -> Iterator[Markup]:
    room, skipped = PAGE_ROWS, view.number("first") - 1
    for run, ended_at, counts in runs_with_changes(results.connection, view.number("run", results.run.id)):
        if room:
            items, number = _change_items(view, results, run, skipped, room)
            as_table = button("As a table", view.link("/table", table=CHANGES.name)) if run == results.run.id else ""
            heading = layout.toolbar(tag("h2", wording.ago(ended_at, view.now).capitalize()), as_table)
            yield tag("section", heading, note(_about(run, ended_at, counts)), items)
            if number <= room:
                room, skipped = room - number, 0
                continue
        yield tag("nav", button("More changes", view.changed(run=run, first=skipped + room + 1)), class_="pager")
        return


def _change_items(view: View, results: Results, run: int, skipped: int, most: int) -> tuple[Markup, int]:
    """A list of some of a run's changes, and their number. The number is `most` + 1 if others follow."""
    changes = list(islice(shown_changes(results, run), skipped, skipped + most + 1))
    items = []
    for change in changes[:most]:
        if change.record:
            link = view.link("/record", key=change.record.hex())
        else:
            link = view.link("/page", url=change.key.partition(" ")[0])
        items.append(change_item(change, layout.source_of(view, picture_of(results, change)), link))
    return tag("ul", items, class_="changes"), len(changes)


def _about(run: int, ended_at: float | None, counts: dict[str, int]) -> str:
    found = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
    return " · ".join(filter(None, (f"Run {run}", wording.local_time(ended_at), found)))


def _run_row(run: Run, state: str) -> tuple[str, ...]:
    """`state` is shown for a run that has no summary yet."""
    began = tag("span", wording.local_time(run.started_at), class_="time")
    if not (summary := run.summary) or state == "running":
        return str(run.id), began, badge(state), *[""] * (1 + len(_RUN_COUNTS))
    counts = ({**summary, **summary["changes"]}[name] for name in _RUN_COUNTS)
    return (
        str(run.id),
        began,
        badge(verdict(summary)),
        duration(summary["seconds"]),
        *(f"{n:,}" if n else "" for n in counts),
    )
