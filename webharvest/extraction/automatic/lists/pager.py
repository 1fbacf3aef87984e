"""Finds the control that leads to a list's next page.

Each control earns points for what speaks for it: its words, its names, the page number before it and its URL. Controls
with the same destination add up.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from webharvest.extraction.automatic.lists import pager_words
from webharvest.extraction.automatic.lists.clicks import Clicks, Submission, script_of
from webharvest.extraction.automatic.lists.layout import Layout, elements_among, parent_of, words_in_names
from webharvest.extraction.automatic.lists.margins import Margins, is_shown
from webharvest.extraction.automatic.lists.page_numbers import (
    NUMBER,
    PAGE_NUMBER,
    SECOND_FILE,
    lowered,
    numbers_before,
    pages_ahead,
    span_of,
    without_number,
)
from webharvest.extraction.automatic.lists.pager_words import bare
from webharvest.extraction.automatic.lists.row_dates import pieces_in
from webharvest.extraction.automatic.lists.script_pagers import script_pager
from webharvest.extraction.automatic.lists.signs import counted, script_sign
from webharvest.values.characters import plain
from webharvest.web.dom import Element, Node, Text, parse_fragment
from webharvest.web.url_families import shape_of
from webharvest.web.urls import host_of, is_document, registered_domain, without_fragment

_CONTROLS = """
    a, area, button, link[rel~=next], input[type=submit], input[type=button], input[type=image], [onclick],
    [data-next], [data-next-url], [hx-get],
    :is(div, span, p):is([class*=more], [id*=more], [class*=btn]):not(a *, button *, :has(a, button))
"""
_WIDGET_NAME = re.compile(r"calendar|datepicker|carousel|slider?|slick|swiper|owl|gallery|lightbox")
_CURRENT_NAMES = frozenset({"current", "active", "cur", "curr", "on", "selected", "now", "this", "act", "hover"})
_NAMED_PAGE = re.compile(r"[?&/]page(?:_?n\w*|index)?[=/-]\d", re.I)
_CONTINUES = re.compile(r"[?&](?:page|p|next|after|before|offset|start|cursor)=\w", re.I)
_QUOTED_PAGE = re.compile(r"""["']((?:https?:|\\?/|\?)[^"'\s<>]{0,300}[?&/](?:page|pg|p)[=/]\d+[^"'\s<>]{0,200})["']""")
_PAGE_OF = re.compile(r"(?<![\d/])(\d{1,6}) ?(?:[页頁] ?)?(?:/|of|[,，]? ?共) ?共? ?(\d{1,6})(?![\d/])(?! ?[条條件])")
_SAYS_PAGE = re.compile("[页頁]|ページ|page|seite|p[áa]gina", re.I)
_ENOUGH = 3.0
_BELOW_LIST = 1.5
_YEARS = range(1900, 2100)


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
    # Whether it shows that only if it stands right below the rows.
    is_button: bool = False


class Pager:
    """The controls of one page that may turn it."""

    def __init__(self, layout: Layout, clicks: Clicks, pages_before: int = 0) -> None:
        self._layout = layout
        self._clicks = clicks
        self._pages_before = pages_before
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
        controls = [each for each in self._controls if not any(box in rows for box in each.element.ancestors)]
        if found := self._best(controls):
            return found
        if scripted := self._scripted:
            return NextPage(scripted.script, scripted.url) if scripted.more else None
        margins = Margins.around(rows, self._layout)
        below = set(margins.below)
        # Right below the rows, less evidence is enough.
        placed = [replace(each, points=each.points + _BELOW_LIST) for each in controls if each.element in below]
        if found := self._best(placed) or self._named_in_script() or self._written():
            return found
        for control in controls:
            element = control.element
            way = self._clicks.submission(element) or self._clicks.url(element)
            promises = control.promises or (control.is_button and element in below)
            if promises and (way is None or (way == self._url and script_of(element))):
                return NextPage(element)
        elsewhere = (each.element for each in placed if each.points >= 5 + _BELOW_LIST)
        if link := next((each for each in elsewhere if not self._is_near(self._clicks.url(each) or self._url)), None):
            return NextPage(link)
        return self._last_resort(margins, len(rows)) if margins.above or margins.below else None

    def _best(self, controls: Iterable[_Control]) -> NextPage | None:
        points: dict[str | Submission, float] = defaultdict(float)
        best: dict[str | Submission, _Control] = {}
        for control in controls:
            way = self._clicks.submission(control.element) or self._clicks.url(control.element)
            if isinstance(way, Submission) or (way and way != self._url and self._is_near(way)):
                known = best.setdefault(way, control)
                low, high = sorted((points[way], control.points))
                points[way] = high + min(low, 2) / 2
                best[way] = max(known, control, key=lambda each: (each.element.tag != "link", each.points))
        way = max(points, key=points.__getitem__, default=None)
        if way is None or points[way] < _ENOUGH:
            return None
        element = best[way].element
        return NextPage(element, url=way) if isinstance(way, str) else NextPage(element, submission=way)

    def _written(self) -> NextPage | None:
        """The next page in a pager that the page prints with `document.write`."""
        if "href" not in (html := "".join(self._clicks.scripts.written_html)):
            return None
        pager = Pager(Layout(parse_fragment(html, "template")), self._clicks, self._pages_before)
        found = pager._best(pager._controls)
        return found and replace(found, element=None)

    def _named_in_script(self) -> NextPage | None:
        """A pager that a script builds may have its URLs in the script's data."""
        for script in self._clicks.scripts.elements:
            for found in islice(_QUOTED_PAGE.finditer(script.text), 50):
                url = self._clicks.document.resolve(found[1].replace("\\/", "/").replace("\\u0026", "&"))
                if url and pages_ahead(url, self._url) == 1 and self._is_near(url):
                    return NextPage(script, url)
        return None

    def whole_list(self, rows: Collection[Element]) -> str | None:
        """The URL of a link such as "More" that shares a box with the rows, as on a front page."""
        boxes = {box for row in rows for box in islice(elements_among(row.ancestors), 4)}
        starts = sorted(self._layout.order[row] for row in rows)
        for link in self._layout.root.select("a[href]"):
            labels = (bare(link.text.lower()), *_hidden_labels(link)) if self._layout.size(link) <= 8 else ()
            if not any(map(pager_words.WHOLE_LIST.fullmatch, labels)) or not (url := self._clicks.url(link)):
                continue
            around = [link, *islice(elements_among(link.ancestors), 4)]
            box = next((each for each in around if each in boxes or each in rows), None)
            if box is None or box in rows or without_number(url) == without_number(self._url):
                continue
            held = bisect_left(starts, self._layout.end(box)) - bisect_left(starts, self._layout.order[box])
            others = (each for each in box.select("a[href]") if not any(up in rows for up in (each, *each.ancestors)))
            if held > 1 and self._is_near(url) and len(list(islice(others, 4))) < 4:
                return url
        return None

    def _last_resort(self, margins: Margins, rows: int) -> NextPage | None:
        """What shows that the list goes on, where no control leads on."""
        if count := counted(margins, rows, self._pages_before):
            if count[1]:
                return NextPage(count[0])
            if not self._pages_before:
                return None
        texts = [node for node in margins.below if type(node) is Text and is_shown(node)]
        numbered = [(node, span[0]) for node in texts if (span := span_of(node.data)) and span[0] not in _YEARS]
        numbered = [pair for pair in numbered if not self._is_in_widget(next(elements_among(pair[0].ancestors)))]
        for (before, low), (node, high) in list(pairwise(numbered))[-1:]:
            # The highest number is this page's if it alone looks so.
            is_last = self._is_current(node) and not self._is_current(before)
            if max(low, self._pages_before + 1) < high and not is_last and (low + 1 == high or len(numbered) > 2):
                return NextPage(next(elements_among(node.ancestors)))
        if self._pages_before or (self._is_on_later_page and self.marks):
            return None
        for element in elements_among(iter(margins.below)):
            text = element.text.strip().lower() if element.tag == "a" and not self._is_in_widget(element) else ""
            is_last = text in (">>", "»") or pager_words.LAST.fullmatch(bare(text)) is not None
            if is_last and not numbered and self._clicks.url(element) not in (None, self._url):
                return NextPage(element)
        sign = None if count else script_sign(margins, self._clicks)
        return None if sign is None else NextPage(sign)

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
            # The rest may be an explanation for screen readers.
            unseen = element.select_one("[class*=sr-only], [class*=hidden]")
            text = text if unseen is None else text.replace(" ".join(unseen.text.lower().split()), "").strip()
            if not 0 < len(text) <= 20:
                return
        if span := span_of(text):
            self._judge_number(element, *span)
            return
        if text in ("...", "…") and (before := next(numbers_before(element), None)):
            # After the last number of a block of pages, the dots open the first page of the next block.
            self._judge_number(element, before[1] + 1, before[1] + 1)
            return
        labels = [bare(text), *_hidden_labels(element)]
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
        href = element.attr("href") or element.attr("hx-get") or ""
        is_numbered = _NAMED_PAGE.search(href) or (SECOND_FILE.search(href) and len(text) < 12)
        is_named = is_named or bool(element.attr("data-next") or element.attr("data-next-url"))
        if not (is_rel or is_arrow or is_named or is_page or is_next or is_more or is_icon or is_numbered):
            return
        if _is_disabled(element):
            self.marks += [element] if is_page else []
            return
        if any(map(pager_words.OTHER_UNIT.search, labels)) or (not is_page and self._is_in_widget(element)):
            return
        in_pager, url = self._is_in_pager(element), self._clicks.url(element)
        step = pages_ahead(url, self._url)
        points = max(5.0 * is_page, 3.0 * is_next, 2.5 * is_rel, 1.5 * is_named, 1.5 * is_arrow, 1.0 * is_icon, 0.5)
        points += 0.5 * (is_rel + is_named) + 1.5 * in_pager + {None: 0.0, 1: 2.5}.get(step, -1.5)
        points -= 0.25 * (is_arrow and text not in tuple(">›→"))  # beside a single arrow, a double one is the last page
        if url and step is None:
            is_same_list = bool(PAGE_NUMBER.search(url)) and without_number(url) == without_number(self._url)
            points += 2.5 * bool(is_more and (is_same_list or _CONTINUES.search(url)))
            points += 1.5 * (is_named and is_same_list)
            # "More" beside a front page's newest rows opens another list.
            is_load = is_more and not pager_words.WHOLE_LIST.fullmatch(labels[0])
            points = max(points, _BELOW_LIST * (is_load and url.startswith(self._url.rpartition("/")[0])))
        elif is_more and self._clicks.submission(element):
            points = max(points, _BELOW_LIST)
        promises = ((is_page or in_pager) and points >= _ENOUGH and self._has_more(element)) or bool(
            pager_words.LOAD_MORE.fullmatch(labels[0])
        )
        is_live = bool(script_of(element)) or not (self.marks or self._pages_before or in_pager)
        is_button = is_more or ((is_next or is_arrow or is_page) and is_live and self._has_more(element, live=True))
        self._controls.append(_Control(element, points, promises, is_button))
        if points >= _ENOUGH or promises:
            self.marks.append(element)

    def _judge_menu(self, first: Element) -> None:
        """A drop-down menu of the page numbers. The option after the chosen one is the next page."""
        options = [first, *elements_among(first.next_siblings)]
        numbers = (NUMBER.fullmatch(plain(each.text.strip().lower()).partition("/")[0]) for each in options)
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

    def _judge_number(self, element: Element, number: int, last: int) -> None:
        """`last` differs from `number` if the control names a range of entries."""
        if number == 1 and self._is_on_later_page and self._is_in_pager(element):
            self.marks.append(element)
        before = list(islice(numbers_before(element), 2))
        follows = bool(before) and before[0][1] == number - 1
        # Some pagers leave out the number of the page that is shown.
        is_second = number == 2 or (number < last and number == last - number + 2)
        url = self._clicks.url(element)
        step = pages_ahead(url, self._url) or (1 if url and lowered(url, number) == self._url else None)
        if not (follows or step == 1 or (is_second and not self._pages_before)) or self._is_in_widget(element):
            return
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
        elif is_second and not self._is_current(element) and not (url and shape_of(url) == shape_of(self._url)):
            self._controls.append(_Control(element, _BELOW_LIST + 0.25, False, is_button=not self._pages_before))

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

    def _is_in_pager(self, element: Element) -> bool:
        for box in (element, *islice(elements_among(element.ancestors), 4)):
            if self._layout.size(box) > 120:
                break
            words = (*words_in_names(box), *(box.attr("aria-label") or "").lower().split())
            if any(map(pager_words.PAGER_NAME.fullmatch, words)) or (
                box != element and "page" in words and self._layout.size(box) < 40
            ):
                return True
            numbers = [int(found[1]) for piece in pieces_in([box], 40) if (found := NUMBER.fullmatch(piece))]
            if any(b == a + 1 for a, b in pairwise(numbers)):
                return True
        return False

    def _is_in_widget(self, element: Element) -> bool:
        boxes = (
            box for box in (element, *islice(elements_among(element.ancestors), 5)) if self._layout.size(box) < 200
        )
        return any(_WIDGET_NAME.fullmatch(word) for box in boxes for word in words_in_names(box))

    def _has_more(self, element: Element, *, live: bool = False) -> bool:
        """Whether a control that says "next" is live. On the last page many sites keep it, and let it do nothing."""
        for box in islice(elements_among(element.ancestors), 3):
            if self._layout.size(box) < 120 and (found := _PAGE_OF.search(plain(" ".join(pieces_in([box]))))):
                return int(found[1]) < int(found[2])
        names_page = (
            element.attr("data-page") or element.attr("paged") or re.match(r"#.*\d", element.attr("href") or "")
        )
        return bool(script_of(element) or element.tag == "button" or names_page or (live and element.attr("class")))


def _hidden_labels(element: Element) -> list[str]:
    image = element.select_one("img") if len(element) else None
    labels = (
        each.attr(name) for each in (element, image) if each is not None for name in ("title", "aria-label", "alt")
    )
    return [bare(label.lower()) for label in labels if label and len(label) < 80]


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
