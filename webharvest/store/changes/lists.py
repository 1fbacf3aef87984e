"""Lists that run over several pages. Their entries shift from page to page, so no one page can say that one is gone."""

import re

from sqlalchemy import Select, case, func, select

from webharvest.store.changes.refetched import SHORTEST_LIST, Reading, entries_of
from webharvest.store.changes.work import Work, dropped, pending
from webharvest.store.database import upsert
from webharvest.store.frontier.entries import Outlinks, page_key
from webharvest.store.history_schema import evidence, holds, list_pages, suspects
from webharvest.store.schema import contents, items, visits

_NUMBER = re.compile(r"(^[^/]*//[^/]*)|[0-9]+")
# What tells a list's pages apart in /page/2/, ?page=2 and index_2.html, and the name of a folder's own page.
_PAGE_NUMBER = re.compile(
    r"(?<=[/?&_-])(?:page_?(?:d|no|num|index)?|pg|pn|index|list|start|offset)[=/_-]?[0-9]+\b|(?<=/)(?:index|list)\b",
    re.IGNORECASE,
)
_FILLING = re.compile(r"\.(?:s?html?|php|aspx?|jsp)\b|[/?&_-]", re.IGNORECASE)


def number_pages(work: Work) -> None:
    """Gives each page its list. A page is always found before the one that it leads to."""
    paged = [name for name, rule in work.run.plan.rules.items() if rule.paged]
    has_rows = (
        select(items.c.visit).where(items.c.visit == visits.c.key, items.c.position == SHORTEST_LIST - 1).exists()
    )
    query = (
        select(*visits.c["key", "url", "rule"], visits.c.source == "", has_rows, contents.c.outlinks)
        .join(contents, contents.c.visit == visits.c.key)
        .where(visits.c.fetched_run > work.since, visits.c.rule.in_(paged) | (visits.c.source == ""))
        .order_by(visits.c.first_run, visits.c.position)
    )
    for batch in work.batches(query):
        stored = select(list_pages).where(list_pages.c.visit.in_([row.key for row in batch]))
        places = {visit: (name, part) for visit, name, part in work.connection.execute(stored)}
        for key, url, rule, is_seed, lists_rows, packed in batch:
            trail = Outlinks.unpack(packed)
            onward = [spec for spec in trail.requests if spec.paging]
            if is_seed and not onward and (lists_rows or len(entries_of(trail)) >= SHORTEST_LIST):
                # Seeds that differ only in their numbers, as those of a range do, may be the pages of one list.
                places.setdefault(key, (_NUMBER.sub(r"\1#", url), 0))
            elif rule in paged:
                name, part = places.setdefault(key, (url, 0))
                for target in onward:
                    places.setdefault(target.key, (name, part + 1))
        if not places:
            continue
        rows = [{"visit": key, "list": name, "part": part} for key, (name, part) in places.items()]
        work.connection.execute(upsert(work.connection, list_pages).on_conflict_do_nothing(), rows)


def list_by_address(work: Work, reading: Reading) -> str | None:
    """The list that the page's links show it to be part of, where no <follow> says which link is the next page."""
    urls = {*reading.old_trail.urls, *reading.new_trail.urls} - {reading.url}
    if not _PAGE_NUMBER.search(reading.url):
        urls = set(filter(_PAGE_NUMBER.search, urls))
    stem = _stem(reading.url)
    if not (pages := {page_key(url): url for url in urls if _stem(url) == stem}):
        return reading.list
    name = reading.list or stem
    rows = [
        {"visit": key, "list": name, "part": int(any(map(str.isdigit, "".join(_PAGE_NUMBER.findall(url)))))}
        for key, url in {**pages, reading.key: reading.url}.items()
    ]
    work.connection.execute(upsert(work.connection, list_pages).on_conflict_do_nothing(), rows)
    return name


def _stem(url: str) -> str:
    return _FILLING.sub("", _PAGE_NUMBER.sub("", url))


def out_of_step(work: Work) -> Select[str]:
    """The lists of which some page was last read before another last changed."""
    unread = visits.c.key.in_(select(suspects.c.visit)) | visits.c.checked_run.is_(None)
    return (
        select(list_pages.c.list)
        .join(visits, visits.c.key == list_pages.c.visit)
        .join(evidence, evidence.c.visit == list_pages.c.visit)
        .where(work.reached)
        .group_by(list_pages.c.list)
        .having(
            func.min(case((unread, 0), else_=visits.c.checked_run))
            < func.max(func.coalesce(evidence.c.changed_run, visits.c.first_run))
        )
    )


def hold(work: Work, keys: list[tuple[bytes, str]]) -> None:
    """Keeps these records or visits current for as long as their lists are out of step."""
    if keys:
        rows = [{"key": key, "list": name} for key, name in keys]
        work.connection.execute(upsert(work.connection, holds).on_conflict_do_nothing(), rows)


def release(work: Work) -> None:
    """Leaves what the lists that are in step have held to the later steps, to be found elsewhere or removed."""
    in_step = holds.c.list.not_in(out_of_step(work))
    for table in (dropped, pending):
        work.collect(table, select(holds.c.key).where(in_step))
    work.connection.execute(holds.delete().where(in_step))
