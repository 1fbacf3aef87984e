"""Numbers equal rows of different pages, where they have neither a key nor a link, so that each is a record.

They stay one record if their page is only another address of an earlier page, or if they are pinned to all the pages
of a list. While some of a list's pages are out of date, their rows may have moved. Only the other pages are counted
then, and the list keeps the numbers that it had.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

import orjson
from sqlalchemy import Row, func, select

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.changes import lists
from webharvest.store.changes.work import Work, touched
from webharvest.store.codec import to_json
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.history_schema import list_pages
from webharvest.store.item_rows import AT_PLACE, separate
from webharvest.store.record_keys import with_site_of
from webharvest.store.results.downloads import batched
from webharvest.store.schema import IS_RECORD, contents, item_rows, items, visits
from webharvest.web.url_families import numbers_of, shape_of

# A row at the top of all the pages of a list this long is pinned.
_PINNED_PAGES = 3

_Item = Row[*tuple[Any, ...]]
_LIVE = select(items).join(visits, visits.c.key == items.c.visit).where(visits.c.live, items.c.equal_key.is_not(None))
_REKEY = item_rows.update().where(AT_PLACE)


@dataclass(frozen=True, slots=True)
class _Page:
    items: list[_Item]
    # Whether an earlier page has exactly the same rows.
    is_copy: bool

    @property
    def first(self) -> _Item:
        return self.items[0]


class _Numbers:
    """Gives out the numbers of equal rows. Those of the `held` records go only to rows of their own lists."""

    def __init__(self, held: Iterable[_Item]) -> None:
        self._last: Counter[bytes] = Counter()
        self._held: set[tuple[bytes, int]] = set()
        self._of_list: defaultdict[tuple[str, bytes], list[int]] = defaultdict(list)
        for number, record in sorted(((_split_label(each)[1], each) for each in held), key=lambda pair: -pair[0]):
            self._held.add((record.equal_key, number))
            self._of_list[record.list, record.equal_key].append(number)

    def take(self, item: _Item) -> int:
        key = item.equal_key
        if own := self._of_list.get((item.list, key)):
            return own.pop()
        self._last[key] += 1
        while (key, self._last[key]) in self._held:
            self._last[key] += 1
        return self._last[key]


def number_equal_rows(work: Work) -> None:
    """Changes the keys in `items`, and adds their visits to `touched`."""
    if work.previous and work.connection.scalar(select(touched.c.key).limit(1)) is None:
        return
    if work.connection.execute(_LIVE.limit(1)).first() is None:
        return
    grouped = _LIVE.with_only_columns(items.c.equal_key).group_by(items.c.equal_key).correlate(None)
    shared = grouped.having(func.count(items.c.visit.distinct()) > 1)
    involved = _LIVE.with_only_columns(items.c.visit).correlate(None)
    involved = involved.where(items.c.equal_key.in_(shared) | (items.c.key != items.c.equal_key))
    query = (
        _LIVE.with_only_columns(*items.c["visit", "position", "kind", "key", "label", "equal_key"])
        .add_columns(*visits.c["url", "context"], list_pages.c.list)
        .outerjoin(list_pages, list_pages.c.visit == visits.c.key)
        .where(items.c.visit.in_(involved))
        .order_by(list_pages.c.list, list_pages.c.part, visits.c.first_run, visits.c.position, items.c.position)
    )
    unsure = set(work.connection.scalars(lists.unsynced_lists(work))) if work.previous else set()
    current = set(work.connection.scalars(lists.current_pages(work))) if unsure else set()
    held = (
        select(*item_rows.c["key", "label", "equal_key"], list_pages.c.list)
        .join(list_pages, list_pages.c.visit == item_rows.c.visit)
        .where(IS_RECORD, list_pages.c.list.in_(lists.unsynced_lists(work)))
        .where(item_rows.c.equal_key.in_(select(items.c.equal_key).where(items.c.visit.in_(involved))))
    )
    numbers = _Numbers(work.connection.execute(held) if unsure else ())
    found = (
        each for batch in work.batches(query) for each in batch if each.list not in unsure or each.visit in current
    )
    changes = []
    for _, group in groupby(_pages(found), key=lambda page: page.first.list or page.first.visit):
        pages = list(group)
        counted = _counted(work, pages)
        # The pages that are out of date may begin with the same rows too.
        pinned = _pinned(counted) if len(counted) >= _PINNED_PAGES or pages[0].first.list in unsure else set()
        own = {page.first.visit for page in counted}
        for page in pages:
            on_page: Counter[bytes] = Counter()
            for item in page.items:
                on_page[item.equal_key] += 1
                number = on_page[item.equal_key]
                if item.visit in own and (item.equal_key not in pinned or page is counted[0]):
                    number = numbers.take(item)
                if (change := _numbered(item, number))["key"] != item.key:
                    changes.append(change)
    if changes:
        changed = list(dict.fromkeys(change["page"] for change in changes))
        for some in batched(changed):
            separate(work.connection, item_rows.c.visit.in_(some))
        work.connection.execute(_REKEY, changes)
        work.add(touched, changed)


def _pages(found: Iterable[_Item]) -> Iterator[_Page]:
    seen: set[int] = set()
    for _, group in groupby(found, key=lambda item: item.visit):
        rows = list(group)
        content = hash(tuple(sorted(item.equal_key for item in rows)))
        yield _Page(rows, content in seen)
        seen.add(content)


def _counted(work: Work, pages: list[_Page]) -> list[_Page]:
    """Those of a list's pages, or a page that is in no list, whose rows are records of their own."""
    first = pages[0].first
    if first.list is None:
        if pages[0].is_copy:
            # Following every link comes to one page under many addresses.
            packed = work.connection.scalar(select(contents.c.outlinks).where(contents.c.visit == first.visit))
            return [] if Outlinks.unpack(packed).urls else pages
        return pages
    if not any(page.is_copy for page in pages):
        return pages
    # A copy is a page of its own if it has a page number, and the list later goes on with other rows.
    later = select(list_pages.c.visit, visits.c.url).join(visits, visits.c.key == list_pages.c.visit)
    later = later.where(list_pages.c.list == first.list, visits.c.live, visits.c.key.in_(select(items.c.visit)))
    copies, shapes, inner = {page.first.visit for page in pages if page.is_copy}, set(), set()
    for visit, url in work.connection.execute(later.order_by(list_pages.c.part.desc(), visits.c.position.desc())):
        if visit not in copies:
            shapes.add(shape_of(url))
        elif shape_of(url) in shapes:
            inner.add(visit)
    return [page for page in pages if not page.is_copy or (page.first.visit in inner and _number_of(page.first) > 1)]


def _pinned(pages: list[_Page]) -> set[bytes]:
    """The rows with which all the pages begin."""
    columns = zip(*([item.equal_key for item in page.items] for page in pages), strict=False)
    common = takewhile(lambda keys: len(set(keys)) == 1, columns)
    return {keys[0] for keys in common}


def _number_of(item: _Item) -> int:
    counters = RequestSpec.decode(item.visit, item.url, item.context).state.counters
    return [0, *numbers_of(item.url), *counters.values()][-1]


def _split_label(item: _Item) -> tuple[str, int]:
    label = orjson.loads(item.label)
    if item.key == item.equal_key:
        return label, 1
    plain, _, number = label.rpartition(" #")
    return plain, int(number)


def _numbered(item: _Item, number: int) -> dict[str, Any]:
    plain, _ = _split_label(item)
    label = plain if number == 1 else f"{plain} #{number}"
    key = with_site_of(item.kind, label, item.equal_key)
    return {"page": item.visit, "at": item.position, "key": key, "label": to_json(label)}
