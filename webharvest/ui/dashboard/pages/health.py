"""The first page: every harvest and every site, the worst first."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from webharvest.export.cells import counted
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import badge, message, meter, note, section, short, table
from webharvest.installation import command
from webharvest.search.tokens import fold
from webharvest.store.changes.alarms import Alarm
from webharvest.store.changes.failures import HOST
from webharvest.store.results.health import STATES, Site
from webharvest.ui.dashboard import layout, wording
from webharvest.ui.dashboard.harvests import Harvest, Status, worst_first
from webharvest.ui.dashboard.layout import PAGE_ROWS, Page, button, moment
from webharvest.ui.dashboard.view import View

_COLUMNS = ("site", "state", "records", "errors", "lowest fill rate", "last success", "age of data", "next visit")
_ORDER = ("running", "unreadable", "failed", "alarm", "interrupted", "unfinished", "finished with errors", "finished")
_SHOWN_CARDS = 6
_SHOWN_ALARMS = 3


def health_page(view: View) -> Page:
    if not (statuses := view.harvests.statuses()):
        start = tag("code", f"{command()} crawl site -a seeds=https://example.org/")
        text = "Start a crawl in the working folder, and it appears here."
        return Page("No harvests", [tag("section", layout.empty("No harvests yet", text, start))], refresh=2)
    sites = worst_first(statuses)
    in_need = sum(site.state not in ("ok", "waiting") for _, site in sites)
    if in_need:
        headline = f"{in_need:,} of {counted(len(sites), 'site')} {'needs' if in_need == 1 else 'need'} care"
    elif any(status.state not in ("running", "finished") for status in statuses):
        headline = "A harvest needs care"
    else:
        headline = "All is well"
    statuses.sort(key=lambda status: _ORDER.index(status.state))
    cards = [_card(view.of(status.harvest), status) for status in statuses]
    parts = [tag("h1", headline), tag("div", cards[:_SHOWN_CARDS], class_="cards")]
    if rest := cards[_SHOWN_CARDS:]:
        more = tag("summary", counted(len(rest), "more harvest"))
        parts.append(tag("details", more, tag("div", rest, class_="cards"), id="harvests"))
    parts += [*alarm_boxes(view, statuses), sites_section(view, sites, with_harvest=len(statuses) > 1)]
    return Page(headline, parts, refresh_of(statuses))


def refresh_of(statuses: list[Status]) -> int:
    return 1 if any(status.state == "running" for status in statuses) else 3


def run_progress(view: View, status: Status) -> Iterator[Markup]:
    if status.health is None:
        yield note(short(status.error, 400))
        return
    if status.state == "running":
        totals = status.health.progress
        done = totals.pages + totals.files + totals.errors
        yield tag("progress", value=done, max=max(1, done + max(totals.queued, 0)), aria_label="Progress")
    yield note(short(wording.run_text(status.health, view.now), 400))


def alarm_boxes(view: View, statuses: list[Status]) -> Iterator[Markup]:
    boxes = (
        alarm_box(view.of(status.harvest), alarm)
        for status in statuses
        for alarm in (status.health.alarms if status.health else ())
    )
    yield from islice(boxes, _SHOWN_ALARMS)
    if rest := list(boxes):
        yield tag("details", tag("summary", counted(len(rest), "more alarm")), rest, id="alarms")


def alarm_box(view: View, alarm: Alarm) -> Markup:
    if alarm.kind == HOST:
        actions = [button("See the errors", view.link("/table", table="errors", filter=f'"{alarm.field}"'))]
    else:
        repair = button("Repair", view.link("/repair", alarm=alarm.id), primary=True, target="_blank")
        actions = [button("What changed", view.link("/page", url=alarm.page_url, show="source")), repair]
    what, separator, remedy = alarm.message.partition("; earlier results are kept. ")
    text = [tag("p", tag("b", view["harvest"], ": "), message(what))]
    text += [note("Earlier results are kept. ", *message(remedy))] if separator else []
    return tag("div", tag("div", text), tag("div", actions, class_="actions"), class_="alarm")


def sites_section(view: View, sites: list[tuple[Harvest, Site]], *, with_harvest: bool) -> Markup:
    if not sites:
        return section("Sites", note("The sites appear when the next crawl begins."))
    counts = Counter(site.state for _, site in sites)
    chips = [(view.changed(state=None), f"all {len(sites):,}")]
    chips += [(view.changed(state=state), f"{state} {counts[state]:,}") for state in STATES if counts[state]]
    words = fold(view["filter"]).split()
    chosen = [
        (harvest, site)
        for harvest, site in sites
        if view["state"] in ("", site.state)
        and all(word in fold(f"{site.name} {site.label} {harvest.name} {site.reason}") for word in words)
    ]
    start = layout.offset_of(view)
    rows = [_row(view.of(harvest), site, with_harvest) for harvest, site in chosen[start : start + PAGE_ROWS]]
    tools = layout.toolbar(
        tag("h2", "Sites"), layout.choices(chips, view.changed()), layout.filter_form(view, "Name or reason", "state")
    )
    listed = table(_COLUMNS, rows, numbers=("records", "errors"), class_="sites") if rows else note("No site matches.")
    return tag("section", tools, listed, layout.pager(view, len(chosen)))


def _card(view: View, status: Status) -> Markup:
    name = tag("a", status.harvest.name, href=view.link("/harvest")) if status.health else status.harvest.name
    parts = [tag("h2", name, badge(status.state))]
    if status.health:
        run = status.health.run
        # Only a finished run has counted whole tables.
        summary = run.summary if run.summary and run.summary["outcome"] == "finished" else None
        counts = {"pages": summary["pages"], **summary["records"]} if summary else {}
        links = [
            tag("a", f"{counts[kind]:,} {kind}" if kind in counts else kind, href=view.link("/table", table=kind))
            for kind in [each.name for each in run.plan.tables] or ["pages"]
        ]
        if summary and (changes := sum(summary["changes"].values())):
            links.append(tag("a", counted(changes, "change"), href=view.link("/changes")))
        parts.append(tag("p", links, class_="links"))
    return tag("section", parts, run_progress(view, status))


def _row(view: View, site: Site, with_harvest: bool) -> tuple[Markup, ...]:
    about = [site.name] * bool(site.label) + [view["harvest"]] * with_harvest
    name = tag("a", short(site.label or site.name, 80), href=view.link("/site", site=site.name))
    errors = tag("a", f"{site.errors:,}", href=view.link("/table", table="errors", site=site.name))
    return (
        tag("div", name, note(short(" · ".join(about)))),
        tag("div", badge(site.state), note(short(site.reason, 120))),
        tag("span", f"{site.records:,}"),
        errors if site.errors else Markup(),
        next((fill_rate(field, share) for (_, field), share in site.fill_rates.items()), Markup()),
        moment(wording.ago(site.last_success, view.now), site.last_success),
        moment(wording.age(site.oldest_check, view.now), site.oldest_check),
        moment(wording.due(site.next_visit, view.now), site.next_visit),
    )


def fill_rate(field: str, share: float) -> Markup:
    tone = "good" if share >= 0.9 else "warning" if share >= 0.5 else "error"
    return tag("div", meter(share), note(field) if share < 1 else "", class_=tone)
