"""Finds a list's archives: the pages that hold its entries of one year or month, or all its older entries."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlsplit

from webharvest.extraction.automatic.lists.clicks import Clicks, Submission, script_of
from webharvest.extraction.automatic.lists.layout import MENU_WEIGHT, Layout, parent_of
from webharvest.extraction.automatic.lists.margins import Margins
from webharvest.extraction.automatic.lists.pager import NextPage
from webharvest.extraction.automatic.lists.pager_words import bare
from webharvest.extraction.automatic.lists.rows import ListRow
from webharvest.values.characters import plain
from webharvest.web.dom import Element
from webharvest.web.urls import host_of, is_document, without_fragment

_ERAS = {"令和": 2018, "平成": 1988, "r": 2018, "h": 1988}
_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)|(令和|平成|\b[rh]) ?(\d\d?|元)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = rf"(?:{'|'.join(_MONTHS)})(?:[a-z]{{0,3}}(?:ry|ber)|ch|il|e|y|ust|t)?"
_MONTH = re.compile(rf"(?<!\d)(1[0-2]|0?[1-9])(?: ?[月월]|$)|\b({_MONTH_NAME})\b")
_ENTRIES = (
    r"(?:お知らせ|新着情報|報道発表|記者発表|資料|ニュース|プレス|リリース|トピックス|記事|記録|情報|一覧|通知|公告|新闻|信息"
    r"|news|press|releases|notices|posts|announcements)"
)
_PERIOD = re.compile(
    rf"(?:{_ENTRIES}\W*){{0,3}}(?:(?:fy ?)?(?:{_YEAR.pattern}) ?[年년]?度?\W{{0,2}}){{0,2}}"
    rf"(?:(?:1[0-2]|0?[1-9]) ?[月월]|(?<=\d[-/.])[01]?\d|{_MONTH_NAME}(?: \d{{4}})?)?"
    rf"(?:[\W分の]|以前|{_ENTRIES}|archives?){{0,8}}(?:(?<=\()\d+件?)?"
)
_OLDER = re.compile(
    rf"(?:{_ENTRIES}[ の]?){{0,3}}(?:アーカイブ|バックナンバー|archives?|archiv|归档)(?:一覧|はこちら|へ)?"
    rf"|(?:過去の|以前の|往期|往年|历史|历年|archived |past ){_ENTRIES}{{1,3}}(?:はこちら|へ|を見る)?"
    r"|前の?(?:年度?|月)へ?|昨年度?|上一?年度?|上个?月|previous (?:year|month)"
)
# A month's link may leave the year to its address, as in /202601.html.
_DATED_PATH = re.compile(r"[/_=]((?:19|20)\d\d)[-/]?[01]\d(?!\d)")
_MAX_LABEL = 40
# A fiscal year ends in March of the next year, and entries are sometimes added late.
_LATE = timedelta(days=31)


@dataclass(frozen=True, slots=True)
class Archive:
    """`year` is None where the link names none. `closed` is a day after which the archive gets no more entries."""

    page: NextPage
    year: int | None
    closed: date | None


class ArchiveFinder:
    """Reads the links and menu options of one page that name a period, or the older entries."""

    def __init__(self, layout: Layout, clicks: Clicks) -> None:
        self._layout = layout
        self._clicks = clicks
        self._url = without_fragment(clicks.document.url)
        self.all = list(self._named())

    def of_list(self, rows: Sequence[ListRow], margins: Margins) -> list[Archive]:
        """The archives that can be followed, and belong to this list by their address or by their place."""
        beside, taken = {*margins.above, *margins.below}, {row.element for row in rows}
        path = urlsplit(self._url).path
        folder = re.sub(r"/(?:[^/]*\d\d[^/]*/)*(?:[^/]*[.\d][^/]*)?$", "", path) + "/"
        own: list[Archive] = []
        for archive in self.all:
            element, url = archive.page.element, archive.page.url
            assert element is not None
            if not (url or archive.page.submission) or url == self._url or not taken.isdisjoint(element.ancestors):
                continue
            other = urlsplit(url or self._url).path
            is_below = f"{other}/".startswith(folder) if folder != "/" else _stem(other) == _stem(path) != ""
            # A menu's "Archive" is a section of the site.
            is_section = archive.year is None and self._layout.weight(element) == MENU_WEIGHT
            if archive.year is None and rows and not any(row.date for row in rows):
                continue
            if element not in taken and (element in beside or (is_below and not is_section)):
                own.append(archive)
        return own

    def is_older_period(self) -> bool:
        """Whether this page is itself the archive of a period, and not of the newest."""
        own = next((each.closed for each in self.all if each.page.url == self._url), None)
        return own is not None and any(each.closed and each.closed > own for each in self.all)

    def older_than(self, years: Collection[int]) -> NextPage | None:
        """One of several archives from before these years."""
        older = [each for each in self.all if each.year and years and each.year < min(years)]
        return older[0].page if older and sum(bool(each.year) for each in self.all) > 1 else None

    def _named(self) -> Iterator[Archive]:
        for element in self._layout.root.select("a, option, button"):
            text = element.text.strip() if self._layout.size(element) <= 4 else ""
            if not 0 < len(text) <= _MAX_LABEL:
                continue
            label = bare(plain(" ".join(text.split())).lower())
            is_period = _PERIOD.fullmatch(label) and (_YEAR.search(label) or _MONTH.search(label))
            if not (is_period or _OLDER.fullmatch(label)) or (page := self._way(element)) is None:
                continue
            if is_period and not _YEAR.search(label) and (dated := _DATED_PATH.search(page.url or "")):
                label = f"{dated[1]}年{label}"
            years = years_in(label)
            yield Archive(page, years[0] if years else None, _closed(years[0], label) if years else None)

    def _way(self, element: Element) -> NextPage | None:
        """None for a link to a file, to another host or to a place in this page."""
        if url := self._clicks.url(element):
            return NextPage(element, url) if host_of(url) == host_of(self._url) and not is_document(url) else None
        menu, form = parent_of(element), element.closest("form")
        if element.tag == "option" and menu is not None and form is not None and (name := menu.attr("name")):
            is_sent = "submit" in (menu.attr("onchange") or "") or form.select("[type=submit], button:not([type])")
            if is_sent and len(form.select("select")) == 1 and (form.attr("method") or "get").lower() == "get":
                value = element.attr("value") or element.text.strip()
                return NextPage(element, submission=Submission(form, ((name, value),)))
        is_jump = len(element.attr("href") or "") > 1 and not script_of(element)
        return None if is_jump else NextPage(element)


def years_in(text: str) -> list[int]:
    return [
        int(found[1]) if found[1] else _ERAS[found[2]] + int(found[3].replace("元", "1"))
        for found in _YEAR.finditer(text)
    ]


def _closed(year: int, label: str) -> date:
    month = _MONTH.search(_YEAR.sub("", label)) if _YEAR.search(label) and "度" not in label else None
    if month is None:
        return date(year + 1, 4, 1) + _LATE
    return date(year, int(month[1]) if month[1] else _MONTHS.index(month[2][:3]) + 1, 28) + _LATE


def _stem(path: str) -> str:
    """The letters that a path begins with, as `news` for `/news_2025.html`."""
    return re.sub(r"^/(?:index\b)?([a-z]*).*", r"\1", path, flags=re.I)
