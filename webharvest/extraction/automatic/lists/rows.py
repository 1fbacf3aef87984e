"""Finds the main list of a page.

Links that stand at the same place in the markup form a group, and the largest element around each link that holds no
other link of the group is its row. The group whose rows look most like entries wins: long titles, dates, a pager
beside them, and no menu around them.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from math import prod
from statistics import fmean

from webharvest.extraction.automatic.lists.clicks import CLICKABLE, Clicks, script_of
from webharvest.extraction.automatic.lists.layout import Layout, elements_among, parent_of, width
from webharvest.extraction.automatic.lists.row_dates import Surroundings, in_one_order, pieces_in
from webharvest.extraction.automatic.lists.row_values import date_of, is_action, label_of, title_of
from webharvest.web.dom import Element, Text
from webharvest.web.urls import host_of, is_image, without_fragment

# The classes of these tags tell the states of rows apart, not different kinds of element.
_ROW_TAGS = frozenset({"li", "tr", "article", "dl", "dd", "dt"})
_STATE = re.compile(
    r"odd|even|first|last|active|current|cur$|on$|hover|clear|cf$|alt$|sticky|top$|new$|hidden|hide|show|select|wow|fade|anim",
    re.I,
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5"})
_PERIOD = re.compile(r"\W*(?:(?:令和|平成)?[\d元]+年度?(?:\d+月)?|\d+月|\w{3,9} \d{4}|[\d\W]+)[\d\W]*")
_NOT_AN_ENTRY = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|users?|members?|profile|login|share|sharer|cart|wishlist)(?:[/.?]|$)"
    r"|/(?:index|list|default|main)\.\w+$",
    re.I,
)
_EXTRA = re.compile(
    r"(?:热点|热门|熱門|推荐|推薦|相关|相關|点击排行|阅读排行|友情链接|猜你喜欢|人気|関連|おすすめ|アクセスランキング)\w{0,5}"
    r"|(?:most (?:read|popular|viewed)|popular|related|recommended|trending|you (?:may|might) also)[\w ]{0,12}:?",
    re.I,
)
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7a3]")
_MAX_ROW_ELEMENTS = 400
_MAX_GROUPS = 14
_TITLE_WIDTH = 16
_SAMPLE = 6
_PAGER_BELOW = 3.5
_PAGER_NEAR = 1.5
_LINKS_IN_A_ROW = 4


@dataclass(frozen=True, slots=True)
class ListRow:
    """One entry of a list. `url` is None if the link is a script that only a browser can follow."""

    element: Element
    link: Element
    url: str | None
    title: str
    date: str | None


@dataclass(frozen=True, slots=True)
class _Link:
    element: Element
    url: str | None
    # The URL, or else the script.
    target: str
    text: str


@dataclass(frozen=True, slots=True)
class Candidate:
    """A list, and how much it looks like the main one. `paged` says that a pager stands beside it."""

    rows: list[ListRow]
    score: float
    paged: bool
    # Whether its heading calls it popular, related or the like.
    is_extra: bool
    # The first title of another list of dated entries in the page's content.
    other: str | None = None


class RowFinder:
    """`pagers` are the elements that show where the page has a pager."""

    def __init__(self, layout: Layout, clicks: Clicks, pagers: Iterable[Element]) -> None:
        self._layout = layout
        self._page_url = without_fragment(clicks.document.url)
        self._year_first = _CJK.search(clicks.document.title or clicks.document.source[:5000]) is not None
        controls = {each for each in pagers if each in layout.order}
        self._pagers = sorted(layout.order[each] for each in controls)
        self._places: dict[Element | None, int] = {None: 0}
        self._place_numbers: dict[tuple[int, str, str], int] = {}
        self._columns: dict[Element, int] = {}
        found = (self._link(each, clicks) for each in layout.root.select(CLICKABLE) if each not in controls)
        self._links = [link for link in found if link]
        self._positions = [layout.order[link.element] for link in self._links]
        self._titled = [layout.order[link.element] for link in self._links if width(link.text) >= _TITLE_WIDTH]

    def best(self, *, extras: bool = True) -> Candidate | None:
        """Without `extras`, lists headed "Popular", "Related" or the like are passed over."""
        groups = sorted(self._groups(), key=self._promise, reverse=True)
        lists = [self._with_siblings(self._rows(group)) for group in groups[:_MAX_GROUPS]]
        lists = [rows for rows in lists if extras or not _is_extra(next(iter(rows)))]
        if not lists:
            return None
        score, rows = max(((self._score(rows), rows) for rows in lists), key=lambda pair: pair[0])
        paged = self._paging(next(iter(rows)), next(reversed(rows))) == _PAGER_BELOW
        rows = self._with_neighbours(rows, groups)
        entries = self._without_strays(self._described(rows, list(rows)))
        dates = in_one_order([row.date for row in entries])
        entries = [replace(row, date=date) for row, date in zip(entries, dates, strict=True)]
        other = None if paged else self._other_title(lists, {link.target for link in rows.values()})
        return Candidate(entries, score, paged, _is_extra(next(iter(rows))), other)

    def _other_title(self, lists: Iterable[dict[Element, _Link]], taken: Set[str]) -> str | None:
        for rows in lists:
            own = [row for row, link in rows.items() if link.target not in taken and width(link.text) >= _TITLE_WIDTH]
            if len(own) >= max(3, len(rows) / 2) and self._layout.weight(own[0]) == 1 and not _is_extra(own[0]):
                sample = self._described(rows, own[:3])
                if all(row.date and not taken & self._targets(row) for row in sample):
                    return sample[0].title
        return None

    def _targets(self, row: ListRow) -> set[str]:
        return {link.target for link in self._links_in(row.element)}

    def _link(self, element: Element, clicks: Clicks) -> _Link | None:
        url = clicks.url(element)
        target = url or script_of(element)
        if not target or url == self._page_url or (url is None and not re.search(r"\(.*\d", target)):
            return None
        text = " ".join(element.text.split()) if self._layout.size(element) < _MAX_ROW_ELEMENTS else ""
        if url and is_image(url) and not text:
            return None
        return _Link(element, url, target, text or element.attr("title") or "")

    def _groups(self) -> list[list[_Link]]:
        by_parent = defaultdict(list)
        for link in self._links:
            by_parent[parent_of(link.element)].append(link)
        groups = defaultdict(list)
        for parent, links in by_parent.items():
            # A row may hold a link to its category or to a file, beside that of its title.
            in_one_row = 1 < len(links) <= _LINKS_IN_A_ROW and parent is not None and _is_one_row(parent)
            longest = max(links, key=lambda link: len(link.text))
            for link in links:
                groups[self._place(link.element), in_one_row and link is not longest].append(link)
        return [sorted(group, key=lambda link: self._layout.order[link.element]) for group in groups.values()]

    def _place(self, element: Element | None) -> int:
        """A number that elements share if the tags and classes on the way down to them are the same."""
        if element not in self._places:
            assert element is not None
            parent, tag = parent_of(element), element.tag
            if tag == "td" and parent is not None:
                if element not in self._columns:
                    self._columns.update((cell, n) for n, cell in enumerate(elements_among(iter(parent))))
                kind = str(self._columns[element])
            else:
                kind = "" if tag in _ROW_TAGS else _kind(element.attr("class") or "")
            key = (self._place(parent), tag, kind)
            self._places[element] = self._place_numbers.setdefault(key, len(self._place_numbers) + 1)
        return self._places[element]

    def _promise(self, group: Sequence[_Link]) -> float:
        """A quick estimate of the score, to choose the groups that are worth a closer look."""
        texts = {link.target: link.text for link in group}
        size = fmean(20 if is_action(text) else min(width(text), 50) for text in list(texts.values())[:20])
        paged = self._paging(group[0].element, group[-1].element)
        return float(min(len(texts), 30) ** 0.7 * size**1.5 * self._layout.weight(group[0].element) * paged**1.5)

    def _paging(self, first: Element, last: Element) -> float:
        """How much it speaks for a list that a pager follows or precedes it, with no other titles between them."""
        start, end = self._layout.order[first], self._layout.end(last)
        index = bisect_left(self._pagers, end)
        if index < len(self._pagers) and self._are_close(end, self._pagers[index], 2):
            # The titles between them may be a short list of their own.
            return _PAGER_BELOW if self._are_close(end, self._pagers[index], 0) else _PAGER_NEAR
        index = bisect_left(self._pagers, start)
        return _PAGER_NEAR if index and self._are_close(self._pagers[index - 1], start, 0) else 1.0

    def _are_close(self, start: int, end: int, titles: int) -> bool:
        between = bisect_left(self._titled, end) - bisect_left(self._titled, start)
        return between <= titles and end - start < 80

    def _rows(self, group: Sequence[_Link]) -> dict[Element, _Link]:
        owners: dict[Element, str | None] = {}
        for link in group:
            element: Element | None = link.element
            while element is not None and owners.get(element, "") not in (None, link.target):
                owners[element] = None if element in owners else link.target
                element = parent_of(element)
        alone = len({link.target for link in group}) == 1
        rows: dict[Element, _Link] = {}
        for link in group:
            path = [link.element]
            while (parent := parent_of(path[-1])) is not None and owners[parent] and parent in self._layout.order:
                if self._layout.size(parent) > _MAX_ROW_ELEMENTS or (alone and self._holds_more(parent, link)):
                    break
                path.append(parent)
            # A list with only one item is not itself the row.
            items = (each for each in path[:-1] if (alone and each.tag in ("tr", "article")) or _is_item(each, alone))
            rows.setdefault(next(items, path[-1]), link)
        return rows

    def _holds_more(self, element: Element, link: _Link) -> bool:
        """Whether the element holds a pager or another entry, and so is more than the link's row."""
        others = [other for other in self._links_in(element) if other.target != link.target]
        start, end = self._layout.order[element], self._layout.end(element)
        if bisect_left(self._pagers, start) < bisect_left(self._pagers, end):
            return True
        return len(others) > 2 * _LINKS_IN_A_ROW or any(width(other.text) >= _TITLE_WIDTH for other in others)

    def _links_in(self, element: Element) -> list[_Link]:
        start, end = self._layout.order[element], self._layout.end(element)
        return self._links[bisect_left(self._positions, start) : bisect_left(self._positions, end)]

    def _with_siblings(self, rows: dict[Element, _Link]) -> dict[Element, _Link]:
        """Adds the rows that differ a little from the others, as a pinned or highlighted one does."""
        shapes = {_shape(link.target) for link in rows.values()}
        paths = {_path(link.element, row) for row, link in rows.items()}
        tags, targets = {row.tag for row in rows}, {link.target for link in rows.values()}
        kinds = {_kind(row.attr("class") or "") for row in rows}
        added = {}
        for parent in dict.fromkeys(map(parent_of, rows)):
            for sibling in () if parent is None else elements_among(iter(parent)):
                if sibling in rows or sibling.tag not in tags or self._layout.size(sibling) > _MAX_ROW_ELEMENTS:
                    continue
                links = [link for link in self._links_in(sibling) if not _PERIOD.fullmatch(link.text)]
                is_row = sibling.tag in _ROW_TAGS or _kind(sibling.attr("class") or "") in kinds
                shaped = [link for link in links if _shape(link.target) in shapes]
                placed = [link for link in links if _path(link.element, sibling) in paths]
                fitting = [link for link in shaped if link in placed]
                if is_row and len(rows) > 1:
                    fitting = fitting or shaped or [link for link in placed if width(link.text) >= _TITLE_WIDTH]
                if 0 < len({link.target for link in fitting}) <= (2 if is_row else 1) and targets.isdisjoint(
                    link.target for link in fitting
                ):
                    added[sibling] = max(fitting, key=lambda link: len(link.text))
        return self._in_order(rows | added)

    def _described(self, rows: dict[Element, _Link], chosen: Sequence[Element]) -> list[ListRow]:
        """The chosen rows with their titles and dates."""
        around = Surroundings(rows, year_first=self._year_first)
        described = []
        for row in chosen:
            link = rows[row]
            labels = (
                label_of(each.element)
                for each in self._links_in(row)
                if each.target == link.target and each is not link
            )
            label = label_of(link.element)
            if is_action(label) or _PERIOD.fullmatch(label) or not link.element.text.strip():
                label = max((label, *labels), key=lambda text: (not is_action(text), len(text)))
            title = title_of(row, label)
            described.append(
                ListRow(row, link.element, link.url, title, date_of(row, title, year_first=self._year_first))
            )
        if 2 * sum(row.date is None for row in described) > len(described):
            elements = list(rows)
            follows = around.after(elements[-1]) and not around.above(elements[0])
            outside = around.after if follows else around.above
            described = [replace(row, date=row.date or outside(row.element)) for row in described]
        return [replace(row, date=around.with_year(row.date, row.element)) if row.date else row for row in described]

    def _score(self, rows: dict[Element, _Link]) -> float:
        """The product of what speaks for the rows as a list's entries, and of what speaks against them."""
        elements, links = list(rows), list(rows.values())
        sample = self._described(rows, elements[:: -(-len(elements) // _SAMPLE)])
        count = len({link.target for link in links})
        titles = fmean(0.1 if _PERIOD.fullmatch(row.title) else min(width(row.title), 44) / 44 for row in sample)
        distinct = len({row.title for row in sample}) / len(sample)
        dated = fmean(row.date is not None for row in sample)
        headed = fmean(_is_heading(row.link) for row in sample)
        pictured = fmean(row.element.select_one("img") is not None for row in sample)
        details = fmean(min(sum(map(width, pieces_in([row.element], 20))) - width(row.title), 150) for row in sample)
        paging = self._paging(elements[0], elements[-1])
        place = fmean(self._layout.weight(parent_of(row.element)) for row in sample)
        sections = fmean(_NOT_AN_ENTRY.search(link.target) is not None for link in links)
        elsewhere = fmean(not link.url or host_of(link.url) != host_of(self._page_url) for link in links)
        texts = [rows[row.element].text for row in sample]
        factors = (
            min(count, 40) ** 0.6 * (0.3 if count < 3 and not dated else 1),
            # Beside a date, a short title is enough.
            max(titles, 0.35 if dated > 0.8 and titles > 0.11 and distinct == 1 else 0) ** 1.3,
            # Nothing but a few words in each row: a menu.
            0.2 if titles < 0.3 and details < 4 and not (dated or pictured) and paging == 1 else 1,
            # A few links in each of many boxes are the tags or variants of other rows.
            0.7 if not dated and len(set(map(parent_of, elements))) > max(5, len(elements) / 6) else 1,
            0.5 if _is_extra(elements[0]) else 1,
            1 + 2.5 * dated,
            1 + 0.6 * headed + 0.4 * pictured + max(details, 0) / 125,
            paging,
            place**0.5 if paging == _PAGER_BELOW or dated > 0.8 else place,
            # Links to authors and categories repeat, while a tab repeats the whole list.
            min(1, 0.3 + count / len(links)),
            0.4 + 0.6 * distinct,
            1 if dated > 0.8 and titles > 0.5 else 1 - 0.7 * sections,
            1 - 0.5 * elsewhere,
            1 - 0.3 * fmean(is_action(text) or _PERIOD.fullmatch(text) is not None for text in texts),
            0.6 + 0.4 * Counter(_shape(link.target) for link in links).most_common(1)[0][1] / len(links),
        )
        return prod(factors)

    def _with_neighbours(self, rows: dict[Element, _Link], groups: Iterable[list[_Link]]) -> dict[Element, _Link]:
        """Adds rows of the same make from a box right before or after the list, where sites keep pinned entries."""

        def make(link: _Link) -> tuple[str, bool, tuple[str, ...]]:
            around = (link.element, *islice(elements_among(link.element.ancestors), 3))
            names = tuple(f"{each.tag}.{_kind(each.attr('class') or '')}" for each in around if each.attr("class"))
            return _shape(link.target), self._layout.weight(link.element) == 1, names

        elements = list(rows)
        start, end = self._layout.order[elements[0]], self._layout.end(elements[-1])
        wanted = make(rows[elements[len(elements) // 2]])
        for group in groups if len(wanted[2]) > 1 else ():
            first, last = self._layout.order[group[0].element], self._layout.end(group[-1].element)
            is_beside = (last <= start and start - last < 80) or (first >= end and first - end < 80)
            if is_beside and all(make(link) == wanted for link in group):
                rows = rows | self._rows(group)
        return self._in_order(rows)

    def _in_order(self, rows: dict[Element, _Link]) -> dict[Element, _Link]:
        return dict(sorted(rows.items(), key=lambda pair: self._layout.order[pair[0]]))

    def _without_strays(self, rows: list[ListRow]) -> list[ListRow]:
        """Each entry once, and without a menu that happens to be built like the list."""
        dated = sum(row.date is not None for row in rows)
        shapes = {_shape(row.url or "") for row in rows if row.date}

        def is_stray(row: ListRow) -> bool:
            return not row.date and width(row.title) < _TITLE_WIDTH and _shape(row.url or "") not in shapes

        if dated >= 3 or 2 * dated >= len(rows):
            rows = [row for row in rows if not is_stray(row)]
        distinct: dict[str, ListRow] = {}
        for row in rows:
            distinct.setdefault(row.url or script_of(row.link), row)
        return list(distinct.values())


@lru_cache(maxsize=4096)
def _kind(classes: str) -> str:
    """The first class that names what an element is, without its numbers."""
    return next((re.sub(r"\d+", "", name) for name in classes.split() if not _STATE.match(name)), "")


def _shape(url: str) -> str:
    """What the URLs of one list's entries have in common: site, first folder, depth and the query's names."""
    address, _, query = url.partition("?")
    parts = address.rstrip("/").split("/")
    folder = re.sub(r"\d+", "0", parts[3]) if len(parts) > 4 else ""
    ending = re.sub(r"^.*?(\d?)(\.\w+)?$", lambda found: f"{bool(found[1])}{found[2]}", parts[-1][-12:])
    return f"{parts[2:3]} {folder} {len(parts)} {ending} {re.findall(r'([^&=]+)=', query)[:2]}"


def _path(link: Element, row: Element) -> tuple[str, ...]:
    tags = []
    element: Element | None = link
    while element is not None and element != row:
        tags.append(element.tag)
        element = parent_of(element)
    return tuple(tags)


def _is_extra(first_row: Element) -> bool:
    texts = (node.text.strip() for node in islice(first_row.preceding, 20) if type(node) is Text)
    return any(map(_EXTRA.fullmatch, islice(filter(None, texts), 2)))


def _is_item(element: Element, alone: bool) -> bool:
    siblings = chain(element.previous_siblings, element.next_siblings)
    return element.tag == "li" and (alone or next(elements_among(siblings), None) is None)


def _is_one_row(element: Element) -> bool:
    return element.tag not in ("div", "ul", "section", "body") and element.select_one("br, a div, a p") is None


def _is_heading(link: Element) -> bool:
    parent = parent_of(link)
    return (parent is not None and parent.tag in _HEADINGS) or link.select_one("h1, h2, h3, h4, h5") is not None
