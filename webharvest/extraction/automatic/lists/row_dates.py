"""The date of a list's row: in the row, beside it, or in the headings above it.

A date is given as text for a field to convert. One that the page splits or shortens is put together as `2026-09-28`.
"""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import islice, takewhile

from webharvest.extraction.automatic.lists.layout import parent_of
from webharvest.extraction.page.text import UNREAD
from webharvest.values.characters import plain
from webharvest.values.dates import to_date
from webharvest.web.dom import Element, Node, Text

_YEAR = r"(?:(?:19|20)\d\d|(?:令和|平成|昭和|民[国國]|\b[RH]) ?(?:\d{1,3}|元))"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_NAME = (
    r"\b(?:j[aä]n|f[eé][bv]|m[aä]r|a[pvb]r|ma[yi]|ju[nli]|a[uo][gû]|sep|o[ck]t|nov|d[eéi][cz]|ene|ago"
    r"|янв|фев|мар|апр|ма[йя]|ию[нл]|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
_WHOLE = (
    rf"{_YEAR} ?(?:年? ?\([^()]{{2,8}}\) ?年?|[-/.年년]) ?{_MONTH} ?[-/.月월] ?{_DAY}(?:日|(?=\d\d:)|(?!\d))"
    rf"|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|{_DAY}(?:st|nd|rd|th|\.)?[ -](?:de )?{_NAME},?[ -](?:de )?\d{{4}}"
    rf"|{_NAME} {_DAY}(?:st|nd|rd|th)?,? \d{{4}}"
)
_SHORT_YEAR = r"\d\d[-/.]\d\d[-/.]\d\d(?![\d.])"
_NO_YEAR = (
    rf"{_MONTH}月 ?{_DAY}日|(?:0[1-9]|1[0-2])[-/](?:3[01]|[12]\d|0[1-9])(?![-/\d])"
    rf"|{_NAME} {_DAY}\b|{_DAY} {_NAME}"
)
_RELATIVE = (
    r"\d+ ?(?:分钟|分鐘|分|小时|小時|時間|天|日)前|[今昨前]天|(?:\d+|an?) (?:min|hour|day|week|month|year)\w* ago"
    r"|^(?:yesterday|today)\b"
)
DATE = re.compile(
    rf"(?<![\d.])(?:(?P<whole>{_WHOLE})|(?P<short>{_SHORT_YEAR})|(?P<yearless>{_NO_YEAR})|{_RELATIVE})", re.I
)
# The two or three parts of a calendar leaf, joined by spaces.
_LEAVES = tuple(
    re.compile(form.format(y=r"(?P<y>(?:19|20)\d\d)年?", m=rf"(?P<m>{_MONTH})月?", d=rf"(?P<d>{_DAY})日?", s="[-/.]?"))
    for form in (
        "{d} {s} ?{y}{s}{m}",
        "{y}{s}{m}{s} {s}{d}",
        "{m}{s}{d} {s} ?{y}",
        "{y}{s} {s}{m}{s} ?{d}",
        "{d} {m}[-/. ]{y}",
    )
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_HEADING_YEAR = re.compile(rf"(?<!\d)({_YEAR}) ?(?:\([^()]*\))?(?:年(度)?|$)")
_BESIDE_YEAR = re.compile(r"(?:[\W\d月分の]|お知らせ|報道発表|資料|新着情報|ニュース|プレス|リリース|一覧|news)*", re.I)
_HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary", "caption", "th"})
_OTHER_DAY = re.compile(r"截止|截至|締切|期限|deadline|closes|due", re.I)
_MAX_PIECE = 80
_MAX_HEADING = 40
_MAX_HEADING_LEVELS = 4


def pieces_in(nodes: Iterable[Node], limit: int = 60) -> list[str]:
    """The first texts that a reader sees in the nodes, one for each text node."""
    inside = (each for node in nodes for each in ((node,) if type(node) is Text else node.descendants))
    shown = (each for each in inside if type(each) is Text and not each.data.isspace())
    texts = (" ".join(each.data.split()) for each in shown if getattr(each.parent, "tag", "") not in UNREAD)
    return list(islice(texts, limit))


def date_among(pieces: Sequence[str], *, year_first: bool) -> str | None:
    """The date that stands most alone. `year_first` says that `26-09-28` begins with the year."""
    short = [plain(piece) for piece in pieces if len(piece) <= _MAX_PIECE]
    for start, piece in enumerate(short):
        if len(piece) <= 9 and not (piece.isalpha() and len(piece) < 3):
            for count in (3, 2):
                if leaf := _leaf(short[start : start + count]):
                    return leaf
    found = [match for piece in short if (match := DATE.search(piece))]
    # A date without a year inside a sentence is what the sentence is about.
    found = [match for match in found if len(match.string) - len(match[0]) <= (60 if match["whole"] else 14)]
    if not found:
        return None
    best = min(found, key=lambda m: (bool(_OTHER_DAY.search(m.string)), len(m.string) - len(m[0]) > 16, not m["whole"]))
    return "20" + re.sub(r"\D", "-", best[0]) if best["short"] and year_first else best[0]


def in_one_order(dates: Sequence[str | None]) -> list[str | None]:
    """The dates of one list. `03/04/2026` is put in order if another, such as `25/03/2026`, shows which is the day."""
    found = [_YEAR_LAST.fullmatch(date or "") for date in dates]
    days = {place for match in filter(None, found) for place in (1, 2) if int(match[place]) > 12}
    if len(days) != 1:
        return list(dates)
    day = days.pop()
    return [f"{m[3]}-{m[3 - day]:0>2}-{m[day]:0>2}" if m else date for m, date in zip(found, dates, strict=True)]


def _leaf(parts: Sequence[str]) -> str | None:
    text = " ".join(parts)
    if len(parts) < 2 or len(text) > 20:
        return None
    for form in _LEAVES:
        if found := form.fullmatch(text):
            return f"{found['y']}-{found['m']:0>2}-{found['d']:0>2}"
    whole = DATE.fullmatch(text)
    return text if whole and whole["whole"] else None


class Surroundings:
    """The dates that stand outside the rows of one list."""

    def __init__(self, rows: Container[Node], *, year_first: bool) -> None:
        self._rows = rows
        self._year_first = year_first
        self._days: dict[Node, str | None] = {}
        self._years: dict[Node, re.Match[str] | None] = {}

    def after(self, row: Element) -> str | None:
        """The date between this row and the next."""
        between = takewhile(lambda node: node not in self._rows, islice(row.next_siblings, 6))
        pieces = pieces_in(between, 12)
        return date_among([piece for piece in pieces if len(piece) <= _MAX_HEADING], year_first=self._year_first)

    def above(self, row: Element) -> str | None:
        """The date of the nearest heading, or other short text before the row, that is only a date."""
        element: Element | None = row
        for _ in range(_MAX_HEADING_LEVELS):
            if element is None:
                break
            if day := self._day_before(element):
                return day
            element = parent_of(element)
        return None

    def with_year(self, date: str, row: Element) -> str:
        """The date, with the year of a heading above the row if it has none of its own."""
        found = DATE.fullmatch(date)
        numbers = re.findall(r"\d+", date)
        if not (found and found["yearless"] and len(numbers) == 2 and (heading := self._year_before(row))):
            return date
        month, day = map(int, numbers)
        # Japan's fiscal year, 年度, runs from April to March.
        year = to_date(f"{heading[1]}年1月1日").year + (bool(heading[2]) and month < 4)
        return f"{year}-{month:02}-{day:02}"

    def _day_before(self, element: Element) -> str | None:
        day = None
        passed: list[Node] = [element]
        for node in element.previous_siblings:
            pieces = [] if node in self._rows or type(node) not in (Element, Text) else pieces_in([node], 5)
            if 0 < sum(map(len, pieces)) <= _MAX_HEADING and len(pieces) < 5:
                day = date_among(pieces, year_first=self._year_first)
                is_own = day and not re.search(r"更新|今天|现在|現在|updated|today", " ".join(pieces), re.I)
                if is_own or getattr(node, "tag", "") in _HEADING_TAGS:
                    day = day if is_own else None
                    break
                day = None
            if node in self._days:
                day = self._days[node]
                break
            passed.append(node)
        self._days.update(dict.fromkeys(passed, day))
        return day

    def _year_before(self, row: Element) -> re.Match[str] | None:
        year, passed = None, []
        node: Node | None = row
        while node is not None and node not in self._years:
            passed.append(node)
            before = node.previous_sibling
            node = node.parent if before is None else before
            if type(before) is Element and before not in self._rows and (year := _year_in(before)):
                break
        if year is None and node is not None:
            year = self._years[node]
        self._years.update(dict.fromkeys(passed, year))
        return year


def _year_in(element: Element) -> re.Match[str] | None:
    """The year that a heading names. The element is the heading, or a box around it alone."""
    pieces = pieces_in([element], 4)
    if len(pieces) > 3 or not (element.tag in _HEADING_TAGS or element.select_one("h1, h2, h3, h4") is not None):
        return None
    text = plain("".join(pieces))
    found = _HEADING_YEAR.search(text) if len(text) <= _MAX_HEADING else None
    # In other words around it, the year may be the subject of the list and not its time.
    return found if found and _BESIDE_YEAR.fullmatch(text.replace(found[0], "")) else None
