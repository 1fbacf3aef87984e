"""Finds the pages on which a template has stopped working, and keeps their last good results."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import ColumnElement, func, select

from webharvest.installation import command
from webharvest.revisit.drift import ENOUGH, NOTHING, Extracted, FillRate, FillSample
from webharvest.store.changes.list_neighbours import (
    is_linked_but_missing,
    is_still_linked,
    leads_to_missing_page,
    pages_after,
    size_of,
)
from webharvest.store.changes.refetched import Refetched, entries_of, refetched_pages
from webharvest.store.changes.restoring import is_empty, restore
from webharvest.store.changes.work import Work, losses
from webharvest.store.codec import to_json
from webharvest.store.database import put_rows
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import alarmed_visits, fill_rates
from webharvest.store.plan import Plan
from webharvest.store.schema import contents, items, key_of, visits
from webharvest.web.url_families import is_dated

# An output is a record's field; or its rows, with no field; or a follow, named by the <page> that it leads to.
Output = tuple[str, str]
Group = tuple[str, str]
FOLLOW = "<follow>"
NEXT_PAGE = (FOLLOW, "<next page>")

_FIRST_PAGES = 30
_ROWS_A_PAGE = 50
_PAGES_CUT_OFF = 3
_LONGEST_GAP = 10


@dataclass(frozen=True, slots=True)
class Alarm:
    """`kind` is a record's name, with no `field` if its rows are gone. Or it is `<follow>`, `<host>` or `<template>`,
    and `field` names the page that the follow led to, the host or the template."""

    kind: str
    field: str
    page_url: str
    message: str
    # What WEBHARVEST_ACCEPT takes.
    id: str = ""


def accept_hint(alarm_id: str) -> str:
    return f"run once with -s WEBHARVEST_ACCEPT={alarm_id}"


def _id(group: Group, output: Output) -> str:
    return key_of("\n".join((*group, *output))).hex()[:8]


def check_drift(work: Work) -> None:
    """Raises alarms and restores the results of their pages. An accepted alarm is cleared instead."""
    check = _DriftCheck(work)
    for batch in refetched_pages(work, check.pages()):
        check.add(batch)
    standing = select(visits.c.host, visits.c.rule, alarmed_visits.c.kind, alarmed_visits.c.field).distinct()
    rows = work.connection.execute(standing.join(visits, visits.c.key == alarmed_visits.c.visit))
    alarmed = {((host, rule), (kind, field)) for host, rule, kind, field in rows}
    read_again = select(visits.c.key).where(visits.c.key == alarmed_visits.c.visit, work.replaced).exists()
    work.connection.execute(alarmed_visits.delete().where(read_again))
    verdicts = check.verdicts(alarmed)
    alarmed.update((group, output) for group, output, _ in verdicts)
    accepted = {alarm for alarm in alarmed if work.accepts_all or _id(*alarm) in work.accepted}
    for (host, rule), (kind, field) in accepted:
        of_group = alarmed_visits.c.visit.in_(select(visits.c.key).filter_by(host=host, rule=rule))
        work.connection.execute(alarmed_visits.delete().where(of_group).filter_by(kind=kind, field=field))
    for group, output, page in verdicts:
        if (group, output) not in accepted:
            _raise_alarm(work, group, output, page)
    check.accept(accepted)
    check.save()
    restore(work)


def standing_alarms(work: Work) -> list[Alarm]:
    """The alarms on live pages, one for each output and group of pages."""
    of_visit = visits.c.key == alarmed_visits.c.visit
    dead = select(visits.c.key).where(of_visit, ~visits.c.live).exists()
    work.connection.execute(alarmed_visits.delete().where(dead))
    groups = (alarmed_visits.c.kind, alarmed_visits.c.field, visits.c.host, visits.c.rule)
    query = select(*groups, func.min(visits.c.url), func.count()).join(visits, of_visit).group_by(*groups)
    return [
        _alarm(work.run.plan, (host, rule), (kind, field), url, pages)
        for kind, field, host, rule, url, pages in work.connection.execute(query.order_by(*groups))
    ]


def _alarm(plan: Plan, group: Group, output: Output, url: str, pages: int) -> Alarm:
    kind, field = output
    if output == NEXT_PAGE:
        what = "a list is cut off, as a page or the link to it is missing,"
    elif kind == FOLLOW:
        what = f'the <follow> to page "{field}" finds no links' if field else "a <follow> finds no links"
    else:
        what = f'field "{field}" of record "{kind}" has gone empty' if field else f'record "{kind}" has no rows'
    where = url if pages == 1 else f"{pages:,} pages, such as {url}"
    alarm_id = _id(group, output)
    template, _, page = group[1].rpartition("/")
    words = ["learn", "--repair", plan.arguments.get("template", template), url, "--page", page]
    if plan.out:
        words += ["-a", f"out={plan.out}"]
    repair = f"If the page is right in a browser, `{command()} {shlex.join(words)}` proposes a repair of the template"
    remedy = f"{repair}. If the site has really changed, {accept_hint(alarm_id)}"
    return Alarm(kind, field, url, f"{what} on {where}; earlier results are kept. {remedy}", alarm_id)


def _raise_alarm(work: Work, group: Group, output: Output, page: str) -> None:
    names = ("host", "rule", "kind", "field", "page")
    match = (losses.c[name] == value for name, value in zip(names, (*group, *output, page), strict=True))
    found = select(*losses.c["visit", "kind", "field"]).where(*match)
    work.connection.execute(alarmed_visits.insert().from_select(["visit", "kind", "field"], found))


class _DriftCheck:
    """Compares what this run's pages yield with what they, and pages like them, yielded before."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._columns = {table.name: table.columns[1:] for table in work.run.plan.tables}
        self._fills: dict[Group, dict[Output, FillRate]] = {}
        self._samples: dict[Group, dict[Output, FillSample]] = defaultdict(lambda: defaultdict(FillSample))
        self._cut_lists: set[Group] = set()
        self._size_of = cache(partial(size_of, work))

    def pages(self) -> ColumnElement[bool]:
        """The pages to check. A first run has nothing to compare with, so a sample is enough to start the history."""
        fresh = (visits.c.fetched_run > self._work.since) & ~visits.c.gone & self._work.reached
        if self._work.previous:
            return fresh
        rank = func.row_number().over(partition_by=visits.c["host", "rule"], order_by=visits.c.key)
        ranked = select(visits.c.key, rank.label("rank")).where(fresh, ~visits.c.file).subquery()
        return visits.c.key.in_(select(ranked.c.key).where(ranked.c.rank <= _FIRST_PAGES))

    def add(self, batch: list[Refetched]) -> None:
        names = ("visit", "host", "rule", "kind", "field", "page")
        rows = [
            dict(zip(names, (fetched.key, fetched.host, fetched.rule, *output, page), strict=True))
            for fetched in batch
            if not self._has_moved(fetched)
            for output, page in self._compare(fetched)
        ]
        if rows:
            self._work.connection.execute(losses.insert(), rows)

    def verdicts(self, standing: set[tuple[Group, Output]]) -> list[tuple[Group, Output, str]]:
        """What is broken, and whether on the "known" or the "new" pages."""
        work = self._work
        not_modified = func.count().filter(work.checked & ~work.replaced)
        query = select(visits.c.host, visits.c.rule, not_modified, func.count()).where(work.reached, ~visits.c.gone)
        rows = work.connection.execute(query.group_by(visits.c.host, visits.c.rule)) if self._samples else ()
        sizes = {(host, rule): (unchanged, pages) for host, rule, unchanged, pages in rows}
        found = [(group, NEXT_PAGE, "known") for group in self._cut_lists]
        for group, samples in self._samples.items():
            for output, sample in samples.items():
                fill = self._fills[group].setdefault(output, FillRate(*output))
                unchanged, pages = sizes[group]
                # A list of values, such as attachments, is often empty: a few pages' loss of one is not drift.
                if any(column.many and column.name == output[1] for column in self._columns.get(output[0], ())):
                    pages = max(pages, 2 * ENOUGH)
                verdict = fill.check(sample, unchanged, pages, standing=(group, output) in standing)
                found += [(group, output, page) for page, broken in verdict._asdict().items() if broken]
        return found

    def accept(self, alarmed: set[tuple[Group, Output]]) -> None:
        for group, output in alarmed:
            if fill := self._history(group).get(output):
                fill.accept()

    def save(self) -> None:
        rows = [
            {"host": host, "rule": rule, "rates": to_json(list(history.values()))}
            for (host, rule), history in self._fills.items()
            if history
        ]
        put_rows(self._work.connection, fill_rates, rows)

    def _history(self, group: Group) -> dict[Output, FillRate]:
        if group not in self._fills:
            query = select(fill_rates.c.rates).filter_by(host=group[0], rule=group[1])
            stored = self._work.connection.scalar(query) if self._work.previous else None
            self._fills[group] = {(f["kind"], f["field"]): FillRate(**f) for f in orjson.loads(stored or b"[]")}
        return self._fills[group]

    def _compare(self, fetched: Refetched) -> Iterator[tuple[Output, str]]:
        """Adds the page to the samples, and yields what looks broken on it."""
        group = (fetched.host, fetched.rule)
        history = self._history(group)
        after = self._yields(fetched.new_rows, fetched.new_outlinks)
        same = fetched.known and fetched.old_packed == fetched.new_packed and fetched.old_rows == fetched.new_rows
        before = after if same else self._yields(fetched.old_rows, fetched.old_outlinks) if fetched.known else {}
        if is_cut := not same and self._cuts_list(fetched):
            self._cut_lists.add(group)
            yield NEXT_PAGE, "known"
        for output in {*history, *before, *after}:
            kind, field = output
            if output not in after and not self._could_yield(fetched, output):
                continue
            old, new = before.get(output, NOTHING), after.get(output, NOTHING)
            is_new = not fetched.known or (fetched.alarmed and old.share < 0.5)
            whole = kind == FOLLOW or not field
            if whole and fetched.part:
                # The last pages of a list come and go.
                if not new.values and (is_cut or not old.values or self._size_of(fetched.list).has_shrunk):
                    continue
                if fetched.has_become_repeat and self._is_gap(fetched):
                    new = NOTHING
                elif new.values or fetched.new_rows or not self._is_gap(fetched):
                    old = Extracted(old.share, 1)
            sample = self._samples[group][output]
            if sample.add(None if is_new else old, new, history[output].usual if output in history else 0.0):
                sample.lost_whole_list |= whole and old.values >= ENOUGH
                yield output, "new" if is_new else "known"
            elif not same or output not in history:
                sample.pages += 1
                sample.filled += new.share

    def _has_moved(self, fetched: Refetched) -> bool:
        """Whether the page redirects to one that yields something, and not to a login form or an error page."""
        if not (destinations := [spec.key for spec in fetched.new_outlinks.requests if spec.redirected]):
            return False
        has_rows = select(items.c.visit).where(items.c.visit == contents.c.visit).exists()
        query = select(has_rows, contents.c.outlinks).where(contents.c.visit.in_(destinations))
        landed = self._work.connection.execute(query).first() if fetched.known else None
        return landed is None or landed[0] or bool(Outlinks.unpack(landed[1]).requests)

    def _could_yield(self, fetched: Refetched, output: Output) -> bool:
        """Whether the template still asks for an output that the page lacks. Fields of missing rows do not count."""
        kind, field = output
        if kind == FOLLOW:
            return not field or f"{fetched.rule.rpartition('/')[0]}/{field}" in self._work.run.plan.rules
        return not field and kind in self._columns

    def _cuts_list(self, fetched: Refetched) -> bool:
        """Whether the list now ends at this page or just after it, and nothing shows that it has shrunk."""
        work = self._work
        leads_on = any(spec.paging for spec in fetched.new_outlinks.requests)
        if leads_on and not (fetched.known and leads_to_missing_page(work, fetched)):
            return False
        cut_off = list(islice(pages_after(work, fetched, fetched.old_outlinks), _PAGES_CUT_OFF))
        hides_entries = any(page.has_entries for page in cut_off)
        if leads_on:
            is_cut = hides_entries or bool(fetched.old_entries - fetched.new_entries)
        elif len(cut_off) == _PAGES_CUT_OFF:
            is_cut = True
        elif fetched.new_entries or not fetched.part:
            is_cut = False
        else:
            # A pager that knew its last page would not link to it once it is gone.
            was_last = fetched.old_entries and not any(spec.paging for spec in fetched.old_outlinks.requests)
            is_lost = hides_entries or bool(was_last and is_linked_but_missing(work, fetched))
            is_cut = is_lost and is_still_linked(work, fetched)
        return is_cut and not self._size_of(fetched.list, fetched.part or 0).has_shrunk

    def _is_gap(self, fetched: Refetched) -> bool:
        """Whether the list goes on behind this page, or says that it is as long as before.

        A calendar has empty weeks, and a shop has empty categories.
        """
        if is_dated(fetched.url):
            return False
        further = Outlinks(requests=[spec for spec in fetched.new_outlinks.requests if not spec.state.branch])
        later = islice(pages_after(self._work, fetched, further), _LONGEST_GAP)
        if any(page.has_entries and page.is_checked for page in later):
            return True
        size = self._size_of(fetched.list)
        return size.total >= size.found + len(fetched.old_entries) > 0 and size.total >= size.earlier_total

    def _yields(self, rows: Sequence[ItemRow], outlinks: Outlinks) -> dict[Output, Extracted]:
        pages = Counter(spec.page or "" for spec in entries_of(outlinks))
        found = {(FOLLOW, page): Extracted(1.0, links) for page, links in pages.items()}
        kinds = defaultdict(list)
        for row in rows:
            kinds[row.kind].append(row.data)
        for kind in kinds.keys() & self._columns.keys():
            total = len(kinds[kind])
            some: list[dict[str, Any]] = list(map(orjson.loads, kinds[kind][:: 1 + total // _ROWS_A_PAGE]))
            found[kind, ""] = Extracted(1.0, total)
            for name in (column.name for column in self._columns[kind]):
                if name in some[0]:
                    share = sum(not is_empty(values.get(name)) for values in some) / len(some)
                    found[kind, name] = Extracted(share, round(share * total))
        return found
