"""Lists that run over several pages.

An entry that leaves one page may only have moved to another. It is held until all pages of the list were read again.
"""

import re

from sqlalchemy import Select, Subquery, case, func, select

from webharvest.store.changes.refetched import SHORTEST_LIST, Refetched, entries_of
from webharvest.store.changes.work import Work, dropped, pending
from webharvest.store.database import upsert
from webharvest.store.frontier.entries import Outlinks, page_key
from webharvest.store.history_schema import alarmed_visits, held_keys, list_pages, visit_history
from webharvest.store.schema import contents, items, visits
from webharvest.web.url_families import PAGE_NUMBER, stem_of

_NUMBER = re.compile(r"(^[^/]*//[^/]*)|[0-9]+")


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
            outlinks = Outlinks.unpack(packed)
            next_pages = [spec for spec in outlinks.requests if spec.paging]
            if is_seed and not next_pages and (lists_rows or len(entries_of(outlinks)) >= SHORTEST_LIST):
                # Seeds that differ only in their numbers, as those of a range do, may be the pages of one list.
                places.setdefault(key, (_NUMBER.sub(r"\1#", url), 0))
            elif rule in paged:
                name, part = places.setdefault(key, (url, 0))
                for spec in next_pages:
                    places.setdefault(spec.key, (name, part + 1))
        if not places:
            continue
        rows = [{"visit": key, "list": name, "part": part} for key, (name, part) in places.items()]
        work.connection.execute(upsert(work.connection, list_pages).on_conflict_do_nothing(), rows)


def list_by_address(work: Work, fetched: Refetched) -> str | None:
    """The list that the page's links show it to be part of, where no <follow> says which link is the next page."""
    urls = {*fetched.old_outlinks.urls, *fetched.new_outlinks.urls} - {fetched.url}
    if not PAGE_NUMBER.search(fetched.url):
        urls = set(filter(PAGE_NUMBER.search, urls))
    stem = stem_of(fetched.url)
    if not (pages := {page_key(url): url for url in urls if stem_of(url) == stem}):
        return fetched.list
    name = fetched.list or stem
    rows = [
        {"visit": key, "list": name, "part": int(any(map(str.isdigit, "".join(PAGE_NUMBER.findall(url)))))}
        for key, url in {**pages, fetched.key: fetched.url}.items()
    ]
    work.connection.execute(upsert(work.connection, list_pages).on_conflict_do_nothing(), rows)
    return name


def unsynced_lists(work: Work) -> Select[str]:
    """The lists of which some page was last read before another last changed."""
    pages = _reached_pages(work)
    return select(pages.c.list).where(pages.c.read < pages.c.changed).distinct()


def current_pages(work: Work) -> Select[bytes]:
    """The pages that were read when their list last changed, or since."""
    pages = _reached_pages(work)
    return select(pages.c.visit).where(pages.c.read >= pages.c.changed)


def _reached_pages(work: Work) -> Subquery:
    """Each page of a list, with the run that last read it and the run in which its list last changed."""
    unread = visits.c.key.in_(select(alarmed_visits.c.visit)) | visits.c.checked_run.is_(None)
    changed = func.max(func.coalesce(visit_history.c.changed_run, visits.c.first_run))
    return (
        select(*list_pages.c["visit", "list"], case((unread, 0), else_=visits.c.checked_run).label("read"))
        .add_columns(changed.over(partition_by=list_pages.c.list).label("changed"))
        .join(visits, visits.c.key == list_pages.c.visit)
        .join(visit_history, visit_history.c.visit == list_pages.c.visit)
        .where(work.reached)
        .subquery()
    )


def hold(work: Work, keys: list[tuple[bytes, str]]) -> None:
    """Keeps these records or visits current while their lists are unsynced. Each pair is a key and a list's name."""
    if keys:
        rows = [{"key": key, "list": name} for key, name in keys]
        work.connection.execute(upsert(work.connection, held_keys).on_conflict_do_nothing(), rows)


def release(work: Work) -> None:
    """Ends the holds of synced lists and of pages that are gone. Later steps find them elsewhere, or remove them."""
    is_gone = select(visits.c.key).where(visits.c.key == held_keys.c.key, visits.c.gone).exists()
    ended = held_keys.c.list.not_in(unsynced_lists(work)) | is_gone
    for table in (dropped, pending):
        work.collect(table, select(held_keys.c.key).where(ended))
    work.connection.execute(held_keys.delete().where(ended))
