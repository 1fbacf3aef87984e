"""The title and the date that one row shows."""

import re

from webharvest.extraction.automatic.lists.layout import width
from webharvest.extraction.automatic.lists.row_dates import DATE, date_among, pieces_in
from webharvest.extraction.page.text import BREAK, text_of, tidy
from webharvest.web.dom import Element

# Words that say what a link does, not what it leads to.
ACTION = re.compile(
    r"\W*(?:(?:立即|点击|点此|點擊|免费|附件|文件|在线)?(?:下载|下載|查看|阅读|閱讀|浏览|预览|了解|进入)?(?:详情"
    r"|详细|詳情|詳細|全文|更多|附件)?"
    r"|詳しくはこちら|詳細はこちら|こちら|続きを読む|詳細を見る|もっと見る|ダウンロード|pdf|word|excel"
    r"|(?:read|view|learn|see|show)? ?(?:more|details?)?|download(?: now)?|continue reading|(?:click )?here"
    r"|weiterlesen)"
    r"\W*(?:[\d.,]+ ?[km]b\W*)?",
    re.I,
)
_TITLE_PARTS = "h1, h2, h3, h4, h5, h6, [class*=tit], [class*=Tit], [class*=ttl]"
_CUT = re.compile(r"\s*(?:\.{2,}|…+|。{3})$")
_BULLET = re.compile(r"^[·•・▪■◆●>»›\s]+")
_MIN_TITLE_WIDTH = 8


def label_of(link: Element) -> str:
    """The title that a link itself gives. The link may also wrap a date and a summary, or cut its text short."""
    text = text_of(link)
    if len(link) > 1 or BREAK in text:
        text = _title_part(link) or text
    text = _BULLET.sub("", tidy(text))
    whole = tidy(link.attr("title") or "")
    stem = "".join(_CUT.sub("", text).split())
    if whole and (is_action(text) or "".join(whole.split()).startswith(stem)) and not is_action(whole):
        return whole
    if not text and (image := link.select_one("img")) is not None:
        return tidy(image.attr("alt") or "")
    return text


def is_action(text: str) -> bool:
    return len(text) < 30 and ACTION.fullmatch(text) is not None


def title_of(row: Element, label: str) -> str:
    """The link's label; or, if that reads "Download" or is empty, the row's own heading or longest text."""
    if not is_action(label):
        return label
    return _BULLET.sub("", tidy(row.attr("title") or _title_part(row)))


def _title_part(element: Element) -> str:
    for part in element.select(_TITLE_PARTS)[:6]:
        if part.select_one(_TITLE_PARTS) is None and _is_wordy(text := tidy(text_of(part))):
            return _without_date(part, text)
    blocks = [text for block in text_of(element).split(BREAK) if _is_wordy(text := tidy(block))]
    first = next((text for text in blocks if width(text) >= 1.5 * _MIN_TITLE_WIDTH), max(blocks, key=len, default=""))
    return _without_date(element, first)


def _without_date(element: Element, text: str) -> str:
    """The text without a date or a word such as "Download" that stands at its edge in an element of its own."""
    pieces = pieces_in([element], 12)
    for piece in (*pieces[:3], *pieces[:-4:-1]) if len(pieces) > 1 else ():
        is_part = piece.isdecimal() and len(piece) <= 4 and date_among(pieces, year_first=True)
        if is_part or (not _is_wordy(piece) and len(piece) > 3 and not piece.isdecimal()) or piece in ("下载", "详情"):
            text = text.removeprefix(piece).removesuffix(piece).strip() or text
    return text


def _is_wordy(text: str) -> bool:
    return len(text) > 40 or (not is_action(text) and re.search(r"[^\W\d_年月日]", DATE.sub("", text)) is not None)


def date_of(row: Element, title: str, *, year_first: bool) -> str | None:
    """The row's date. One that is part of the title is not the day of publication."""
    if (time := row.select_one("time[datetime]")) is not None and DATE.match(written := time.attr("datetime") or ""):
        return written[:10]
    pieces = pieces_in([row])
    return date_among([piece for piece in pieces if not _is_of_title(piece, title)], year_first=year_first)


def _is_of_title(piece: str, title: str) -> bool:
    stem = _CUT.sub("", piece)
    return stem in title and (stem == title or _is_wordy(stem)) and len(stem) > 4
