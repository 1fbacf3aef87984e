"""Finds the pages on which a template has stopped working, and keeps their last good results."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import ColumnElement, func, select

from webharvest.revisit.drift import ENOUGH, NOTHING, Fill, Sample, Yield
from webharvest.store.changes.refetched import Reading, entries_of, readings
from webharvest.store.changes.restoring import is_empty, restore
from webharvest.store.changes.work import Work, losses
from webharvest.store.codec import to_json
from webharvest.store.database import upsert
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import fills, list_pages, suspects
from webharvest.store.schema import contents, items, visits

# A thing is a record's field; or its rows, with no field; or a follow, named by the <page> that it leads to.
Thing = tuple[str, str]
Group = tuple[str, str]
FOLLOW = "<follow>"
NEXT_PAGE = (FOLLOW, "<next page>")

_FIRST_PAGES = 30
_ROWS_A_PAGE = 50
_PAGES_CUT_OFF = 3


@dataclass(frozen=True, slots=True)
class Alarm:
    """`kind` is a record's name, with no `field` if its rows are gone; or `<follow>`, with the page it led to."""

    kind: str
    field: str
    page_url: str
    message: str


def check_drift(work: Work, *, accept: bool) -> None:
    survey = _Survey(work)
    for batch in readings(work, survey.pages()):
        survey.add(batch)
    standing = select(visits.c.host, visits.c.rule, suspects.c.kind, suspects.c.field).distinct()
    rows = work.connection.execute(standing.join(visits, visits.c.key == suspects.c.visit))
    alarmed = {((host, rule), (kind, field)) for host, rule, kind, field in rows}
    read_again = select(visits.c.key).where(visits.c.key == suspects.c.visit, work.replaced).exists()
    work.connection.execute(suspects.delete() if accept else suspects.delete().where(read_again))
    for group, thing, page in survey.verdicts(alarmed):
        alarmed.add((group, thing))
        if not accept:
            _suspect(work, group, thing, page)
    if accept:
        survey.accept(alarmed)
    survey.save()
    restore(work)


def standing_alarms(work: Work) -> list[Alarm]:
    of_visit = visits.c.key == suspects.c.visit
    dead = select(visits.c.key).where(of_visit, ~visits.c.live).exists()
    work.connection.execute(suspects.delete().where(dead))
    groups = (suspects.c.kind, suspects.c.field, visits.c.host, visits.c.rule)
    query = select(*groups[:2], func.min(visits.c.url), func.count()).join(visits, of_visit).group_by(*groups)
    return [
        Alarm(kind, field, url, _message((kind, field), url, pages))
        for kind, field, url, pages in work.connection.execute(query.order_by(*groups))
    ]


def _message(thing: Thing, url: str, pages: int) -> str:
    kind, field = thing
    if thing == NEXT_PAGE:
        what = "the <follow> to a list's next page finds no link"
    elif kind == FOLLOW:
        what = f'the <follow> to page "{field}" finds no links' if field else "a <follow> finds no links"
    else:
        what = f'field "{field}" of record "{kind}" has gone empty' if field else f'record "{kind}" has no rows'
    where = url if pages == 1 else f"{pages:,} pages, such as {url}"
    remedy = "mend the template (`scrapy learn --repair` can), or accept this with -s WEBHARVEST_ALARMS=0"
    return f"{what} on {where}; earlier results are kept: {remedy}"


def _suspect(work: Work, group: Group, thing: Thing, page: str) -> None:
    names = ("host", "rule", "kind", "field", "page")
    match = (losses.c[name] == value for name, value in zip(names, (*group, *thing, page), strict=True))
    found = select(*losses.c["visit", "kind", "field"]).where(*match)
    work.connection.execute(suspects.insert().from_select(["visit", "kind", "field"], found))


class _Survey:
    """Compares what this run's pages yield with what they, and pages like them, yielded before."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._columns = {table.name: table.columns[1:] for table in work.run.plan.tables}
        self._fills: dict[Group, dict[Thing, Fill]] = {}
        self._samples: dict[Group, dict[Thing, Sample]] = defaultdict(lambda: defaultdict(Sample))
        self._cut_lists: set[Group] = set()

    def pages(self) -> ColumnElement[bool]:
        """A first run has nothing to compare with, and some of its pages are enough to start the history."""
        fresh = (visits.c.fetched_run > self._work.since) & ~visits.c.gone & self._work.reached
        if self._work.previous:
            return fresh
        rank = func.row_number().over(partition_by=visits.c["host", "rule"], order_by=visits.c.key)
        ranked = select(visits.c.key, rank.label("rank")).where(fresh, ~visits.c.file).subquery()
        return visits.c.key.in_(select(ranked.c.key).where(ranked.c.rank <= _FIRST_PAGES))

    def add(self, batch: list[Reading]) -> None:
        names = ("visit", "host", "rule", "kind", "field", "page")
        rows = [
            dict(zip(names, (reading.key, reading.host, reading.rule, *thing, page), strict=True))
            for reading in batch
            if not self._has_moved(reading)
            for thing, page in self._compare(reading)
        ]
        if rows:
            self._work.connection.execute(losses.insert(), rows)

    def verdicts(self, standing: set[tuple[Group, Thing]]) -> list[tuple[Group, Thing, str]]:
        """What is broken, and whether on the "known" or the "new" pages."""
        work = self._work
        not_modified = func.count().filter(work.checked & ~work.replaced)
        query = select(visits.c.host, visits.c.rule, not_modified, func.count()).where(work.reached, ~visits.c.gone)
        rows = work.connection.execute(query.group_by(visits.c.host, visits.c.rule)) if self._samples else ()
        sizes = {(host, rule): (unchanged, pages) for host, rule, unchanged, pages in rows}
        found = [(group, NEXT_PAGE, "known") for group in self._cut_lists]
        for group, samples in self._samples.items():
            for thing, sample in samples.items():
                fill = self._fills[group].setdefault(thing, Fill(*thing))
                unchanged, pages = sizes[group]
                # A list of values, such as attachments, is often empty: a few pages' loss of one is not drift.
                if any(column.many and column.name == thing[1] for column in self._columns.get(thing[0], ())):
                    pages = max(pages, 2 * ENOUGH)
                verdict = fill.judge(sample, unchanged, pages, standing=(group, thing) in standing)
                found += [(group, thing, page) for page, broken in verdict._asdict().items() if broken]
        return found

    def accept(self, alarmed: set[tuple[Group, Thing]]) -> None:
        for group, thing in alarmed:
            if fill := self._history(group).get(thing):
                fill.accept()

    def save(self) -> None:
        insert = upsert(self._work.connection, fills)
        rows = [
            {"host": host, "rule": rule, "fills": to_json(list(history.values()))}
            for (host, rule), history in self._fills.items()
            if history
        ]
        if rows:
            replace = insert.on_conflict_do_update(
                index_elements=["host", "rule"], set_={"fills": insert.excluded.fills}
            )
            self._work.connection.execute(replace, rows)

    def _history(self, group: Group) -> dict[Thing, Fill]:
        if group not in self._fills:
            query = select(fills.c.fills).where(fills.c.host == group[0], fills.c.rule == group[1])
            stored = self._work.connection.scalar(query) if self._work.previous else None
            self._fills[group] = {(f["kind"], f["field"]): Fill(**f) for f in orjson.loads(stored or b"[]")}
        return self._fills[group]

    def _compare(self, reading: Reading) -> Iterator[tuple[Thing, str]]:
        """Adds the page to the samples, and yields what looks broken on it."""
        group = (reading.host, reading.rule)
        history = self._history(group)
        after = self._yields(reading.new_rows, reading.new_trail)
        same = reading.known and reading.old_packed == reading.new_packed and reading.old_rows == reading.new_rows
        before = after if same else self._yields(reading.old_rows, reading.old_trail) if reading.known else {}
        if not same and self._cuts_list(reading):
            self._cut_lists.add(group)
            yield NEXT_PAGE, "known"
        for thing in {*history, *before, *after}:
            kind, field = thing
            if thing not in after and not self._could_yield(reading, thing):
                continue
            old, new = before.get(thing, NOTHING), after.get(thing, NOTHING)
            is_new = not reading.known or (reading.suspect and old.share < 0.5)
            whole = kind == FOLLOW or not field
            if whole and reading.part:
                # The last pages of a list come and go.
                if not (old.values or new.values):
                    continue
                old = Yield(old.share, 1)
            sample = self._samples[group][thing]
            if sample.add(None if is_new else old, new, history[thing].usual if thing in history else 0.0):
                sample.glaring |= whole and old.values >= ENOUGH
                yield thing, "new" if is_new else "known"
            elif not same or thing not in history:
                sample.pages += 1
                sample.filled += new.share

    def _has_moved(self, reading: Reading) -> bool:
        """Whether the page redirects to one that yields something, and not to a login form or an apology."""
        if not (landings := [spec.key for spec in reading.new_trail.requests if spec.redirected]):
            return False
        has_rows = select(items.c.visit).where(items.c.visit == contents.c.visit).exists()
        query = select(has_rows, contents.c.outlinks).where(contents.c.visit.in_(landings))
        landed = self._work.connection.execute(query).first() if reading.known else None
        return landed is None or landed[0] or bool(Outlinks.unpack(landed[1]).requests)

    def _could_yield(self, reading: Reading, thing: Thing) -> bool:
        """Whether the template still asks for something that the page has none of. A field needs a row to be in."""
        kind, field = thing
        if kind == FOLLOW:
            return not field or f"{reading.rule.rpartition('/')[0]}/{field}" in self._work.run.plan.rules
        return not field and kind in self._columns

    def _cuts_list(self, reading: Reading) -> bool:
        if any(spec.paging for spec in reading.new_trail.requests) or not any(
            spec.paging for spec in reading.old_trail.requests
        ):
            return False
        beyond = (list_pages.c.list == reading.list, list_pages.c.part > (reading.part or 0), ~visits.c.gone)
        query = select(func.count()).select_from(list_pages).join(visits, visits.c.key == list_pages.c.visit)
        return self._work.connection.execute(query.where(visits.c.live, *beyond)).scalar_one() >= _PAGES_CUT_OFF

    def _yields(self, rows: Sequence[ItemRow], trail: Outlinks) -> dict[Thing, Yield]:
        pages = Counter(target.page or "" for target in entries_of(trail))
        found = {(FOLLOW, page): Yield(1.0, links) for page, links in pages.items()}
        kinds = defaultdict(list)
        for row in rows:
            kinds[row.kind].append(row.data)
        for kind in kinds.keys() & self._columns.keys():
            total = len(kinds[kind])
            some: list[dict[str, Any]] = list(map(orjson.loads, kinds[kind][:: 1 + total // _ROWS_A_PAGE]))
            found[kind, ""] = Yield(1.0, total)
            for name in (column.name for column in self._columns[kind]):
                if name in some[0]:
                    share = sum(not is_empty(values.get(name)) for values in some) / len(some)
                    found[kind, name] = Yield(share, round(share * total))
        return found
