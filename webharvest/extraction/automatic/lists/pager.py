"""Finds the control that leads to a list's next page.

Each control earns points for what speaks for it: its words, its names, the page number before it and its URL. Controls
with the same destination add up.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from urllib.parse import unquote

from webharvest.extraction.automatic.lists import pager_words
from webharvest.extraction.automatic.lists.clicks import Clicks, Submission, script_of
from webharvest.extraction.automatic.lists.layout import Layout, elements_among, parent_of, words_in_names
from webharvest.extraction.automatic.lists.row_dates import pieces_in
from webharvest.extraction.automatic.lists.script_pagers import script_pager
from webharvest.values.characters import plain
from webharvest.web.dom import Element, Node, Text
from webharvest.web.urls import host_of, is_document, registered_domain, without_fragment

_CONTROLS = """
    a, button, link[rel~=next], input[type=submit], input[type=button], input[type=image], [onclick],
    div[class*=more]:not(a *, button *, :has(a, button))
"""
_PAGER_NAME = re.compile(r"pag(?:er|ing|ina\w+|enav\w*|es|elist|ebar|elinks?)|fenye|fy")
_WIDGET_NAME = re.compile(r"calendar|datepicker|carousel|slider?|slick|swiper|owl|gallery|lightbox")
_CURRENT_NAMES = frozenset({"current", "active", "cur", "curr", "on", "selected", "now", "this", "act", "hover"})
_PAGE_NUMBER = re.compile(
    r"(?:[?&;](?:\w*page\w*|p|pg|pn|pno|seite|pagina)=|/(?:page|seite|pagina|p)[-_/]?|(?:index|list|default)[-_]?)(\d{1,6})(?=$|[&/.])",
    re.I,
)
_NAMED_PAGE = re.compile(r"[?&/]page(?:_?n\w*|index)?[=/-]\d", re.I)
_CONTINUES = re.compile(r"[?&](?:page|p|next|after|before|offset|start|cursor)=\w", re.I)
_QUOTED_PAGE = re.compile(r"""["']((?:https?:|\\?/|\?)[^"'\s<>]{0,300}[?&/](?:page|pg|p)[=/]\d+[^"'\s<>]{0,200})["']""")
_PAGE_OF = re.compile(r"(?<![\d/])(\d{1,6}) ?(?:[页頁] ?)?(?:/|of|[,，]? ?共) ?共? ?(\d{1,6})(?![\d/])(?! ?[条條件])")
_NUMBER = re.compile(r"\W*(?:page |第)?(\d{1,6})(?: ?[页頁]|ページ)?\W*")
_TOTAL = re.compile(r"[共全]有? ?(\d{1,7}) ?[条條件篇]|(?<!\d)(\d{1,7}) ?件中|\b1 ?(?:[-–]|to) ?\d+ of (\d{1,7})")
_SAYS_PAGE = re.compile("[页頁]|ページ|page|seite|p[áa]gina", re.I)
_ENOUGH = 3.0


@dataclass(frozen=True, slots=True)
class NextPage:
    """The way to the next page: a URL, or a form to submit. With neither, only a browser can follow the pager.

    `element` is the control or the script that shows it, or None if the page is not HTML.
    """

    element: Element | None
    url: str | None = None
    submission: Submission | None = None


@dataclass(frozen=True, slots=True)
class _Control:
    element: Element
    points: float
    # Whether it shows that there is a next page, even if it leads nowhere without a browser.
    promises: bool


class Pager:
    """The controls of one page that may turn it."""

    def __init__(self, layout: Layout, clicks: Clicks, pages_before: int = 0) -> None:
        self._layout = layout
        self._clicks = clicks
        self._url = without_fragment(clicks.document.url)
        self._is_on_later_page = re.search(r"(?<![\d%])\d{1,3}(?:\.\w+|/|&.*)?$", self._url) is not None
        self._is_first = not (pages_before or self._is_on_later_page)
        self._controls: list[_Control] = []
        # The controls that surely belong to a pager, also those that lead back.
        self.marks: list[Element] = []
        for element in layout.root.select(_CONTROLS):
            if layout.size(element) <= 8:
                self._judge(element)
        for option in layout.root.select("select > option:first-child"):
            self._judge_menu(option)
        self._scripted = script_pager(clicks.document, clicks.scripts, pages_before)
        if self._scripted:
            self.marks.append(self._scripted.script)

    def next_page(self, rows: Collection[Element]) -> NextPage | None:
        """Controls inside the rows turn the pages of those entries, and are left out."""
        points: dict[str | Submission, float] = defaultdict(float)
        best: dict[str | Submission, _Control] = {}
        stuck = None
        for control in self._controls:
            element = control.element
            if any(each in rows for each in element.ancestors):
                continue
            way = self._clicks.submission(element) or self._clicks.url(element)
            if way is None or way == self._url:
                if control.promises and (way is None or script_of(element)):
                    stuck = NextPage(element)
            elif isinstance(way, Submission) or self._is_near(way):
                known = best.setdefault(way, control)
                low, high = sorted((points[way], control.points))
                points[way] = high + min(low, 2) / 2
                best[way] = max(known, control, key=lambda each: (each.element.tag != "link", each.points))
        way = max(points, key=points.__getitem__, default=None)
        if way is None or points[way] < _ENOUGH:
            if scripted := self._scripted:
                return NextPage(scripted.script, scripted.url) if scripted.more else None
            return self._named_in_script() or stuck or self._counted(rows)
        element = best[way].element
        return NextPage(element, url=way) if isinstance(way, str) else NextPage(element, submission=way)

    def _named_in_script(self) -> NextPage | None:
        """A pager that a script builds may have its URLs in the script's data."""
        for script in self._clicks.scripts.elements:
            for found in islice(_QUOTED_PAGE.finditer(script.text), 50):
                url = self._clicks.document.resolve(found[1].replace("\\/", "/").replace("\\u0026", "&"))
                if url and self._step(url) == 1 and self._is_near(url):
                    return NextPage(script, url)
        return None

    def whole_list(self, rows: Collection[Element]) -> str | None:
        """The URL of a link such as "More" that shares a box with the rows, as on a front page."""
        boxes = {box for row in rows for box in islice(elements_among(row.ancestors), 4)}
        starts = sorted(self._layout.order[row] for row in rows)
        for link in self._layout.root.select("a[href]"):
            labels = (_bare(link.text.lower()), *_hidden_labels(link)) if self._layout.size(link) <= 8 else ()
            if not any(map(pager_words.WHOLE_LIST.fullmatch, labels)) or not (url := self._clicks.url(link)):
                continue
            around = [link, *islice(elements_among(link.ancestors), 4)]
            box = next((each for each in around if each in boxes or each in rows), None)
            if box is None or box in rows or _without_number(url) == _without_number(self._url):
                continue
            held = bisect_left(starts, self._layout.end(box)) - bisect_left(starts, self._layout.order[box])
            others = (each for each in box.select("a[href]") if not any(up in rows for up in (each, *each.ancestors)))
            if held > 1 and self._is_near(url) and len(list(islice(others, 4))) < 4:
                return url
        return None

    def _counted(self, rows: Collection[Element]) -> NextPage | None:
        """Words such as "Page 1 of 3" or "120 entries" after the rows show that the list goes on."""
        end = max(map(self._layout.end, rows), default=None) if all(row in self._layout.order for row in rows) else None
        for element in () if end is None else islice(self._layout.order, end, end + 12):
            text = plain(" ".join(pieces_in([element]))) if self._layout.size(element) < 40 else ""
            if (found := _PAGE_OF.search(text)) and _SAYS_PAGE.search(text, max(found.start() - 6, 0), found.end() + 4):
                return NextPage(element) if 0 < int(found[1]) < int(found[2]) else None
            total = _TOTAL.search(text.replace(",", "")) if self._is_first and len(text) < 80 else None
            if total and int(total[total.lastindex or 0]) > 1.2 * len(rows):
                return NextPage(element)
        return None

    def _is_near(self, url: str) -> bool:
        """Whether the URL is a page of the same site, perhaps under another top-level domain."""
        hosts = {host_of(url), host_of(self._url)}
        is_same = len(hosts) == 1 or len({registered_domain(host).partition(".")[0] for host in hosts}) == 1
        return is_same and not is_document(url)

    def _judge(self, element: Element) -> None:
        text = plain(
            " ".join((element.attr("value") or "" if element.tag == "input" else element.text).split())
        ).lower()
        if len(text) > 50:
            return
        if number := _NUMBER.fullmatch(text):
            self._judge_number(element, int(number[1]))
            return
        labels = [_bare(text), *_hidden_labels(element)]
        if any(map(pager_words.BACK.fullmatch, labels)) or any(map(pager_words.LAST.fullmatch, labels)):
            if not self._is_in_widget(element) and (
                re.search("[页頁]|page|ページ", " ".join(labels))
                or self._is_on_later_page
                or self._is_in_pager(element)
            ):
                self.marks.append(element)
            return
        names = _names(element, self._layout)
        is_rel = "next" in (element.attr("rel") or "").lower().split()
        is_arrow = bool(text) and pager_words.ARROWS.issuperset(text.replace(" ", "").replace("-", ""))
        is_named = (
            "next" in names or "nextpage" in names or "nextpostslink" in names or "older" in names
        ) and "last" not in names
        is_page = any(map(pager_words.NEXT_PAGE.fullmatch, labels))
        is_next, is_more = any(map(pager_words.NEXT.fullmatch, labels)), bool(pager_words.MORE.fullmatch(labels[0]))
        is_icon = not text and not {"right", "forward"}.isdisjoint(names)
        is_numbered = _NAMED_PAGE.search(element.attr("href") or "") is not None
        if not (is_rel or is_arrow or is_named or is_page or is_next or is_more or is_icon or is_numbered):
            return
        if _is_disabled(element):
            self.marks += [element] if is_page else []
            return
        if any(map(pager_words.OTHER_UNIT.search, labels)) or (not is_page and self._is_in_widget(element)):
            return
        in_pager, url = self._is_in_pager(element), self._clicks.url(element)
        step = self._step(url)
        points = max(5.0 * is_page, 3.0 * is_next, 2.5 * is_rel, 1.5 * is_named, 1.5 * is_arrow, 1.0 * is_icon, 0.5)
        points += 0.5 * (is_rel + is_named) + 1.5 * in_pager + {None: 0.0, 1: 2.5}.get(step, -1.5)
        points -= 0.25 * (is_arrow and text not in tuple(">›→"))  # beside a single arrow, a double one is the last page
        if url and step is None:
            is_same_list = bool(_PAGE_NUMBER.search(url)) and _without_number(url) == _without_number(self._url)
            points += 2.5 * bool(is_more and (is_same_list or _CONTINUES.search(url)))
            points += 1.5 * (is_named and is_same_list)
        promises = ((is_page or in_pager) and points >= _ENOUGH and self._has_more(element)) or bool(
            pager_words.LOAD_MORE.fullmatch(labels[0])
        )
        self._controls.append(_Control(element, points, promises))
        if points >= _ENOUGH or promises:
            self.marks.append(element)

    def _judge_menu(self, first: Element) -> None:
        """A drop-down menu of the page numbers. The option after the chosen one is the next page."""
        options = [first, *elements_among(first.next_siblings)]
        numbers = (_NUMBER.fullmatch(plain(each.text.strip().lower()).partition("/")[0]) for each in options)
        if len(options) < 2 or not all(found and int(found[1]) == place for place, found in enumerate(numbers, 1)):
            return
        urls = [self._clicks.url(each) for each in options]
        menu = parent_of(first)
        if menu is None or not (all(urls) or _SAYS_PAGE.search(f"{first.text} {menu.attr('name')} {menu.attr('id')}")):
            return
        self.marks.append(menu)
        chosen = (place for place, each in enumerate(options) if "selected" in each.attrs)
        current = urls.index(self._url) if self._url in urls else next(chosen, 0)
        self._controls += [_Control(each, _ENOUGH, promises=True) for each in options[current + 1 : current + 2]]

    def _judge_number(self, element: Element, number: int) -> None:
        if number == 1 and self._is_on_later_page and self._is_in_pager(element):
            self.marks.append(element)
        before = list(islice(_numbers_before(element), 2))
        follows = bool(before) and before[0][1] == number - 1
        # Some pagers leave out the number of the first page while it is shown.
        if not (follows or (number == 2 and self._is_first)) or self._is_in_widget(element):
            return
        url = self._clicks.url(element)
        step = self._step(url)
        is_next = follows and self._is_current(before[0][0]) and not self._is_current(element)
        # The days of a calendar have no links either, where nothing happened.
        if (
            is_next
            and step != 1
            and (
                (before[1:] and before[1][1] == number - 2 and self._is_current(before[1][0]))
                or re.search(r"20\d\d[-/]?[01]\d[-/]?[0-3]\d\W*$", url or "")
            )
        ):
            return
        if is_next or step == 1:
            points = 3.0 * is_next + 1.0 * self._is_in_pager(element) + {None: 0.0, 1: 3.0}.get(step, -0.5)
            self._controls.append(
                _Control(element, points, is_next and points >= 4 and bool(url is None or script_of(element)))
            )
            self.marks.append(element)

    def _is_current(self, node: Node) -> bool:
        """Whether a page number is shown as that of this page."""
        around = list(islice(elements_among(iter((node, *islice(node.ancestors, 3)))), 3))
        own = [each for each in around if len(pieces_in([each], 3)) <= 2 and self._layout.size(each) <= 4]
        if any(each.attr("aria-current") or not _CURRENT_NAMES.isdisjoint(words_in_names(each)) for each in own):
            return True
        link = next((each for each in around if each.tag in ("a", "button") or each.attr("onclick")), None)
        if link is None or (link.tag == "a" and link.attr("href") is None and not link.attr("onclick")):
            return True
        return not script_of(link) and self._clicks.url(link) == self._url

    def _step(self, url: str | None) -> int | None:
        """By how many pages the URL is ahead of this page's, if both tell."""
        if url is None or not (found := _PAGE_NUMBER.search(url)):
            return None
        number, rest = int(found[1]), _without_number(url)
        own = _PAGE_NUMBER.search(self._url)
        if own and rest == _without_number(self._url):
            return number - int(own[1])
        # The first page has no number, and the second is 1 or 2.
        is_same = rest == _without_number(self._url) or url.partition("?")[0] == self._url
        if not own and is_same and number > 1:
            return number - 1
        return None

    def _is_in_pager(self, element: Element) -> bool:
        for box in (element, *islice(elements_among(element.ancestors), 4)):
            if self._layout.size(box) > 120:
                break
            words = (*words_in_names(box), *(box.attr("aria-label") or "").lower().split())
            if any(map(_PAGER_NAME.fullmatch, words)) or (
                box != element and "page" in words and self._layout.size(box) < 40
            ):
                return True
            numbers = [int(found[1]) for piece in pieces_in([box], 40) if (found := _NUMBER.fullmatch(piece))]
            if any(b == a + 1 for a, b in pairwise(numbers)):
                return True
        return False

    def _is_in_widget(self, element: Element) -> bool:
        boxes = (
            box for box in (element, *islice(elements_among(element.ancestors), 5)) if self._layout.size(box) < 200
        )
        return any(_WIDGET_NAME.fullmatch(word) for box in boxes for word in words_in_names(box))

    def _has_more(self, element: Element) -> bool:
        """Whether a control that says "next" is live. On the last page many sites keep it, and let it do nothing."""
        for box in islice(elements_among(element.ancestors), 3):
            if self._layout.size(box) < 120 and (found := _PAGE_OF.search(plain(" ".join(pieces_in([box]))))):
                return int(found[1]) < int(found[2])
        names_page = (
            element.attr("data-page") or element.attr("paged") or re.match(r"#.*\d", element.attr("href") or "")
        )
        return bool(script_of(element) or element.tag == "button" or names_page)


def _bare(text: str) -> str:
    return re.sub(r"^[\W_]+|[\W_]+$", "", re.sub(r"(?<=[^\x00-\u2e7f]) (?=[^\x00-\u2e7f\uac00-\ud7a3])", "", text))


def _hidden_labels(element: Element) -> list[str]:
    image = element.select_one("img") if len(element) else None
    labels = (
        each.attr(name) for each in (element, image) if each is not None for name in ("title", "aria-label", "alt")
    )
    return [_bare(label.lower()) for label in labels if label and len(label) < 80]


def _names(element: Element, layout: Layout) -> set[str]:
    """The words in the names of the control, of its icon, and of a box around it alone."""
    parent = parent_of(element)
    around = [parent] if parent is not None and layout.size(parent) == layout.size(element) + 1 else []
    names = {word for each in (*around, element, *element.iter_elements()) for word in words_in_names(each)}
    for each in (element, *element.iter_elements("img")):
        if source := each.attr("src"):
            names.update(re.findall(r"[a-z]+", source.rpartition("/")[2].lower()))
    return names


def _is_disabled(element: Element) -> bool:
    around = (each for each in (element, parent_of(element)) if each is not None)
    return any(
        "disabled" in each.attrs or each.attr("aria-disabled") == "true" or "disabled" in words_in_names(each)
        for each in around
    )


def _numbers_before(element: Element) -> Iterator[tuple[Node, int]]:
    """The numbers that directly precede the element, nearest first."""
    for node in islice(element.preceding, 40):
        if (
            type(node) is Text
            and re.search(r"\w", node.data)
            and not re.fullmatch(r"\W*(?:page|current|\(current\))\W*", node.data, re.I)
        ):
            if not (found := re.search(r"(?<![\d/.:-])(\d{1,6})\W*$", node.data.rstrip()[-40:])):
                return
            yield node, int(found[1])


def _without_number(url: str) -> str:
    address = _PAGE_NUMBER.sub("", unquote(url).partition("://")[2].removeprefix("www."), count=1)
    return re.sub(r"(?:index|default)?\.\w{3,5}\b|\W", "", address[address.find("/") :] if "/" in address else "")
