"""Recognises the short lines that say when and by whom an article was published."""

import re
from collections.abc import Sequence
from itertools import chain, product

from webharvest.extraction.automatic.article.layout import Line

# What may be a whole date. values.dates decides whether it is one.
DATE = re.compile(
    r"(?<!\d)(?:19|20)\d\d ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?"
    r"|(?:令和|平成|民[国國]) ?(?:\d{1,3}|元) ?年 ?\d\d? ?月 ?\d\d?"
    r"|二[〇○零O0].{2}年.{1,2}月.{1,3}日"
    r"|(?<![\d.])\d\d?[-/.] ?\d\d?[-/.] ?(?:19|20)\d\d(?!\d)"
    r"|(?<!\d)\d\d?(?:st|nd|rd|th|\.|er)? (?:de |of )?[^\W\d_]{3,10}\.?,? (?:de )?(?:19|20)\d\d(?!\d)"
    r"|(?<![A-Za-z])[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? (?:19|20)\d\d(?!\d)"
    r"|(?<!\d)\d\d?月 ?\d\d?日?, ?(?:19|20)\d\d"
)
# Dates that need the day of the visit. The field's conversion knows it, and keeps them steady from run to run.
PARTIAL_DATE = re.compile(
    r"\d+ ?(?:分钟|小时|分鐘|小時|時間|天)前|[今昨前]天 ?\d\d?:\d\d|\b\d+ (?:minute|hour|day)s? ago"
    r"|(?<![\d/.年-])\d\d?[-月]\d\d?日? \d\d?:\d\d"
)
# An article may be of any year, so these are named in a problem, and not read.
_MONTH_NAME = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:r?uary|ch|il|[ey]|ust|t|t?ember|ober)?\b"
WITHOUT_YEAR = re.compile(
    rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH_NAME}|\b{_MONTH_NAME}\.? \d\d?(?:st|nd|rd|th)?\b|\d\d?[月월] ?\d\d?[日일]"
    r"|(?<![^\s:：])[01]\d[-/][0-3]\d(?!\S)"
)
_YEAR, _DAY, _MONTH = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th|\.|日)?", r"(?:[^\W\d_]{3,10}\.?|\d\d?月)"
_SPLIT_DATE = re.compile(
    rf"(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}|\d\d?[-/. ]\d\d?),? {_YEAR}年?|{_DAY} {_YEAR}[-/.]\d\d?"
    rf"|(?P<numbers>{_YEAR}年? \d\d?月?[-/. ]?(?<!\d)\d\d?日?)"
    rf"|(?P<last>{_YEAR}) (?P<words>{_MONTH} {_DAY}|{_DAY} {_MONTH})"
)
_ENTRY_FOOTER = re.compile(
    r"This (?:entry|post|article) was (?:posted|published) |Dieser Beitrag wurde |(?:Posted|Published) (?:on|in|by) "
)
_LABEL = re.compile(
    r"(?:[发發][布佈表稿](?:[时時][间間]|日期|者|人|机构|单位)|[来來]源|作者|(?:浏览|瀏覽|点击|阅读|访问)(?:次数|[量数數率])?"
    r"|字[号體体]|(?:公開|掲載|投稿|更新)日時?|[责責]任?[编編][辑輯]?)\s?[:：]"
)
# Sentences have long runs of characters, and words that tie a date to an event.
_CJK_SENTENCE = re.compile(
    r"[\u3040-\u309f\u4e00-\u9fff，、]{18}|(?<![布表新建辑])[请請于於自至截]\s?\d{4}年|日(?:前|起|止|まで|から|[，、])"
)
# Today's date in the page's header, and links to other articles.
_ELSEWHERE = re.compile("今天是|[上下]一[篇条则]|[前次]の記事")
_BYLINE = re.compile(r"By [A-Z]\S+ [A-Z]|(?:Published|Posted|Updated)\b.*\d")
# The time of an event is written with 年, 月 and 日, or has an hour after it.
_DATE_LABEL = re.compile(r"^(?:[时時][间間]|日期) ?[:：] ?(?=\d{4}-)")
_LONGEST = 130


def is_brief(line: Line) -> bool:
    """Whether a line is short and no sentence, so that a date or a name in it may be about the article."""
    text = line.text
    if len(text) > _LONGEST or "。" in text or _ELSEWHERE.search(text) or text.count("，") > 1:
        return False
    if not text.isascii() and _CJK_SENTENCE.search(text) and not _LABEL.search(text):
        return False
    return not (text.endswith(".") and text.count(" ") > 9 and not text.endswith(".m."))


def is_dateline(line: Line) -> bool:
    # A date beside a long link is that of a row in a list.
    if line.linked > 0.6 and line.size > 45:
        return False
    return len(line.text) <= _LONGEST and bool(_LABEL.search(line.text) or DATE.search(line.text)) and is_brief(line)


def is_entry_footer(line: Line) -> bool:
    """Whether a line is the sentence with which a blog says when an entry was posted, and where it is filed."""
    return len(line.text) < 4 * _LONGEST and bool(_ENTRY_FOOTER.match(line.text) and DATE.search(line.text))


def split_date(lines: Sequence[Line]) -> str:
    """The date that begins in the first line and is spread over several elements, as on the leaf of a calendar."""
    own, *later = ([piece for node in line.nodes[:12] if (piece := node.data.strip().strip(",/|"))] for line in lines)
    pieces = [*own, *chain.from_iterable(later)]
    for start, count in product(range(len(own)), (3, 2)):
        text = " ".join(pieces[start : start + count])
        if len(text) < 24 and (found := _SPLIT_DATE.fullmatch(text)):
            if found["last"]:
                return f"{found['words']} {found['last']}"
            return "-".join(re.findall(r"\d+", text)) if found["numbers"] else text
    return ""


def is_only_date(text: str) -> bool:
    text = text[:40].replace(" ", "")
    found = DATE.match(text)
    return found is not None and len(text) - found.end() <= 1


def is_lead_in(line: Line) -> bool:
    """Whether a line cannot begin a text: it is a date, a byline or a button for the size of the font."""
    is_byline = _BYLINE.match(line.text) and len(line.text) < 80 and not line.text.endswith((".", "?", "!", ":"))
    is_date = is_only_date(_DATE_LABEL.sub("", line.text))
    return bool(is_byline) or is_date or (line.linked == 1 and len(line.text) < 3)


def is_labelled(line: Line) -> bool:
    """Whether a line gives details of publication under their Chinese or Japanese labels."""
    return bool(_LABEL.search(line.text[:_LONGEST])) and is_brief(line)
