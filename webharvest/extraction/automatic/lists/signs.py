"""Signs that a list goes on although no request for its next page is known."""

import re
from collections.abc import Iterator, Sequence

from webharvest.extraction.automatic.lists.clicks import Clicks
from webharvest.extraction.automatic.lists.layout import elements_among, parent_of, words_in_names
from webharvest.extraction.automatic.lists.margins import Margins, is_shown
from webharvest.values.characters import plain
from webharvest.web.dom import Element, Node, Text

_N = r"(\d{1,7})"
_SAYS = r"(?:[页頁]|ページ|페이지|pages?|seiten?|p[áa]ginas?)"
# Each gives how far the reader has come and where the list ends.
_POSITIONS = (
    re.compile(rf"{_SAYS}[次码数]?\W{{0,3}}{_N} ?(?:/|of|von|sur|de|di) ?{_N}(?![\d/])(?! ?[条條件])"),
    re.compile(rf"(?<![\d/]){_N} ?{_SAYS}?\W{{0,3}}(?:/|of|共) ?共? ?{_N} ?{_SAYS}"),
    re.compile(rf"\d ?(?:[-–~〜]|to|bis) ?{_N} ?[条件]? ?(?:/|of|von|sur|de|共) ?[全共]? ?{_N}(?![\d/]| ?{_SAYS})"),
    re.compile(rf"^{_N} ?/ ?{_N}$|[条條录] {_N} ?/ ?{_N}(?![\d/])"),
)
_TOTAL_THEN_RANGE = re.compile(rf"{_N} ?件中\D{{0,3}}\d+\D{{1,5}}{_N} ?件")
_PAGES = re.compile(rf"(?:[共全]|总页数|總頁數)\W{{0,3}}{_N} ?{_SAYS}|(?:总页数|總頁數|total pages)\W{{0,3}}{_N}")
_ENTRIES = re.compile(
    rf"(?:[共全총]|总计|找到)[有计計]?\W{{0,3}}{_N} ?[条條件篇筆笔项건]|{_N} ?(?:件中|件[見み]つかり|件あり|[条條]记录)"
    rf"|(?:记录总?数|总条数|总数|件数|\btotal)\W{{0,3}}{_N}(?![\d.]| ?{_SAYS})"
    rf"|(?<![\d.]){_N} (?:results|items|entries|records|ergebnisse|treffer|résultats|resultados)\b"
    r"(?! (?:per|pro|par|/))"
)
_ASKS_FOR_PAGE = re.compile(
    r"(?:[转跳]到|跳转至?|跳至) ?第? ?[页頁]|加载中|[拉滑]\w{0,2}加载更多|読み込み中|^loading\W*$"
)
_PAGES_NAME = re.compile(r"(?:data)?(?:totalpages?|pagecount|countpage|pagetotal|maxpages?|lastpage|pages)")
_ENTRIES_NAME = re.compile(r"(?:data)?(?:total(?:count|records?|num|items)?|recordcount|rowcount)")
_SETTING = re.compile(r"""(?<!\w)(\w++)["']?\s*+[:=]\s*+["']?(\d+)""")
_BOX_NAME = re.compile(
    r"(?:\w{0,4}pag(?:er|ing|ina\w+)|page(?:s|nav\w*|list|bar|box|div|info)?|fenye|fy|(?:lay|j)page)"
)
_NOT_A_BOX = frozenset({"top", "footer", "foot", "bottom", "header", "end", "break", "swiper", "overlay", "id", "view"})
_LOADER_NAME = re.compile(r"load ?more|show ?more|infinite|endless")
_PAGER_CODE = re.compile(r"(?<![\w$])(?!\w*(?:view|track|load))\w*(?:pag(?:e|ing|inat)|fenye)[\w.]*\s*\([^()]*\d", re.I)
_PAGER_FILE = re.compile(r"(?:^|[/._-])(?:\w{0,6}pag(?:er?|ing|ination)|fenye)[\w.]{0,8}\.(?:js|s?html?)\b", re.I)
_LOADS_ON_SCROLL = re.compile(r"scroll.{0,400}?page\w*\s*(?:\+\+|\+= ?1)", re.I | re.S)
_INLINE = frozenset({"a", "b", "strong", "span", "em", "i", "font", "label", "u", "small"})
# No list is taken to have more rows than this on its earlier pages.
_LONG_PAGE = 50


def counted(margins: Margins, rows: int, pages_before: int) -> tuple[Element, bool] | None:
    """The element that counts the list's pages or entries, and whether they are more than were read."""
    read = (pages_before + 1) * max(rows, _LONG_PAGE) if pages_before else rows
    lines = [*_lines(margins.below), *_lines(margins.above)]
    for element, text in lines:
        if found := _TOTAL_THEN_RANGE.search(text):
            return element, int(found[2]) < int(found[1])
        for found in filter(None, (pattern.search(text) for pattern in _POSITIONS)):
            reached, last = map(int, filter(None, found.groups()))
            # A bare "3/12" may be a date.
            if found[0] != text or found.re is not _POSITIONS[-1] or text.startswith(f"{pages_before + 1}/"):
                return element, 0 < reached < last
    for pattern, names, most in ((_PAGES, _PAGES_NAME, pages_before + 1), (_ENTRIES, _ENTRIES_NAME, read)):
        for element, text in lines:
            if found := pattern.search(text):
                return element, int(found[found.lastindex or 0]) > most
        for element in elements_among(iter((*margins.below, *margins.above))):
            given = {element.attr("id") or element.attr("name") or "": element.attr("value"), **element.attrs}
            given |= dict(_SETTING.findall(element.text[:2000])) if element.tag == "script" else {}
            for name, value in given.items():
                if names.fullmatch(re.sub(r"[-_]", "", name.lower())) and re.fullmatch(r"[0-9]{1,7}", str(value)):
                    return element, int(str(value)) > most
    return None


def script_sign(margins: Margins, clicks: Clicks) -> Element | None:
    """An element below the list that a script turns into a pager, or uses to load more rows."""
    for element, text in _lines(margins.below):
        if _ASKS_FOR_PAGE.search(text):
            return element
    for element in elements_among(iter(margins.below)):
        if element.tag in ("script", "iframe"):
            is_call = len(element.text) < 300 and _PAGER_CODE.search(element.text)
            if is_call or _PAGER_FILE.search(element.attr("src") or ""):
                return element
        elif clicks.scripts.elements and _is_empty_pager(element):
            return element
    scripts = (each for each in clicks.scripts.elements if len(each.text) < 5000)
    return next((each for each in scripts if _LOADS_ON_SCROLL.search(each.text)), None)


def _is_empty_pager(element: Element) -> bool:
    words = (*words_in_names(element), *element.tag.split("-"))
    is_named = any(map(_BOX_NAME.fullmatch, words)) or _LOADER_NAME.search(" ".join(words))
    if not is_named or not _NOT_A_BOX.isdisjoint(words) or element.tag in ("input", "img", "a", "li", "span"):
        return False
    texts = (node for node in element.descendants if type(node) is Text and is_shown(node))
    return "disabled" not in element.attrs and next(texts, None) is None and not element.select("a")


def _lines(nodes: Sequence[Node]) -> Iterator[tuple[Element, str]]:
    """The texts of the nodes, in lower case. Those of inline elements are joined, as a reader sees them."""
    lines: dict[Element, list[str]] = {}
    for node in nodes:
        if type(node) is Text and is_shown(node):
            holder = next(elements_among(node.ancestors))
            while holder.tag in _INLINE and (parent := parent_of(holder)) is not None:
                holder = parent
            lines.setdefault(holder, []).append(node.data)
    for holder, parts in lines.items():
        yield holder, re.sub(r"(?<=\d),(?=\d{3})", "", plain(" ".join(" ".join(parts).split())).lower())
