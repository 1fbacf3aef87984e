"""Rules for official notices, whose bodies are often too short for the model: a sentence, a table or an attachment."""

import re
from collections.abc import Collection

from webharvest.extraction.automatic.article.datelines import is_dateline, is_labelled, is_only_date
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES
from webharvest.web.urls import is_document

# Where Chinese content management systems put what the editor typed: TRS, VSB, WebPlus, Hanweb, UCAP and WeChat.
_EDITOR_CONTENT = """
    .TRS_Editor, .TRS_UEDITOR, .trs_editor_view, .v_news_content, [id^=vsb_content], .wp_articlecontent, div#zoom,
    div#Zoom, td#zoom, #UCAP-CONTENT, #ivs_content, #js_content
"""
_AFTER_NOTICE = re.compile(
    r"\W*(?:[上下]一[篇条页则]|打印|关闭|返回|分享|扫一扫|相关(?:新闻|文章|链接|信息)|版权所有|©|copyright)",
    re.IGNORECASE,
)
_MISSING = re.compile(
    r"(?:页面|网页|信息|文章|内容|稿件)\w{0,4}(?:不存在|已被?删除)|ページ[はが]見つかりません"
    r"|\b(?:page|article)\b.{0,40}(?:not (?:be )?found|does not exist|no longer exists)",
    re.IGNORECASE,
)
_MISSING_SIZE = 250
_AROUND_NOTICE = ROLES["navigation"] | ROLES["footer"] | ROLES["social"] | ROLES["comment"] | ROLES["sidebar"]
# In bytes: the longest notice, the most that the model may have taken from outside it, and the longest button.
_NOTICE_SIZE, _STRAY_SIZE, _BUTTON_SIZE = 600, 300, 24
_SIGNATURE_LINES = 8


def editor_content(layout: Layout, headline: int) -> list[int] | None:
    """The lines of the one element that a content management system marks as the body. It may have none."""
    marked = layout.boxes[0].element.select(_EDITOR_CONTENT)
    if not marked or len(marked[0].select(_EDITOR_CONTENT)) != len(marked) - 1:
        return None
    # In other languages, "zoom" is the picture of a product.
    if marked[0].matches("#zoom, #Zoom") and layout.offsets[-1] < 1.3 * sum(len(line.text) for line in layout.lines):
        return None
    numbers = next((range(box.start, box.end) for box in layout.boxes if box.element == marked[0]), range(0))
    if numbers and numbers.stop <= headline:
        return None
    return [number for number in numbers if layout.lines[number].nodes]


def short_notice(layout: Layout, headline: range, likely: Collection[int]) -> list[int]:
    """The little that follows a dateline, or a headline's attachments, unless the `likely` lines show more."""
    lines, start = layout.lines, headline.stop
    dateline = next((n for n in range(start, min(len(lines), start + 6)) if is_dateline(lines[n])), None)
    if dateline is None or any(line.size > 60 for line in lines[start:dateline]):
        first = start if start < len(lines) and names_file(lines[start]) else None
    else:
        first = next((n for n in range(dateline + 1, min(len(lines), dateline + 12)) if _begins_text(lines[n])), None)
    if first is None:
        return []
    around = lines[first].box
    while around.parent and around.start > headline.start:
        around = around.parent
    found = []
    for number in range(first, around.end):
        line = lines[number]
        goes_on = number + 1 in likely and number > first
        if _AFTER_NOTICE.match(line.text) or not line.nodes or (_is_outside(line, around) and not goes_on):
            break
        if layout.offsets[number] - layout.offsets[first] > _NOTICE_SIZE:
            return []
        found.append(number)
    return found if sum(lines[number].size for number in set(likely).difference(found)) < _STRAY_SIZE else []


def with_greeting_and_signature(layout: Layout, numbers: list[int]) -> list[int]:
    """Adds the short lines with which a notice in the form of a letter begins and ends, and its attachments."""
    if not numbers:
        return numbers
    lines, first, last = layout.lines, numbers[0], numbers[-1]
    if first and lines[first - 1].text.endswith("：") and _begins_text(lines[first - 1]):
        numbers = [first - 1, *numbers] if _are_siblings(lines[first - 1], lines[first]) else numbers
    end = last + 1
    for number, line in enumerate(lines[last + 1 : last + 1 + _SIGNATURE_LINES], last + 1):
        if not _are_siblings(line, lines[last]) or not line.nodes or _AFTER_NOTICE.match(line.text):
            break
        if names_file(line) or ("年" in line.text and is_only_date(line.text)):
            end = number + 1
    return [*numbers, *range(last + 1, end)]


def says_missing(lines: list[Line]) -> bool:
    """Whether the lines are only a message that the page does not exist, which many sites send with status 200."""
    return sum(line.size for line in lines) < _MISSING_SIZE and any(_MISSING.search(line.text) for line in lines)


def names_file(line: Line) -> bool:
    """Whether a line links to an attachment."""
    links = (parent.closest("a") for node in line.nodes if line.linked and (parent := node.parent))
    names = (name.strip().lower() for link in links if link for name in (link.attr("href") or "", link.text))
    return any(is_document(f"file:///{name}") or "download" in name or "downfile" in name for name in names)


def _are_siblings(line: Line, other: Line) -> bool:
    return line.box is other.box or (line.box.parent is other.box.parent and line.box.tag == other.box.tag)


def _begins_text(line: Line) -> bool:
    """Whether a line is more than a detail of publication or a button, such as one for the size of the font."""
    if is_labelled(line) or is_only_date(line.text) or re.match(r"\W*(?:分享|打印|关闭)", line.text):
        return False
    is_table = line.box.tag in ("td", "th") and line.box.parent is not None and line.box.parent.end > line.box.end
    return line.size > _BUTTON_SIZE or line.text.endswith(("。", "：", ".")) or is_table or names_file(line)


def _is_outside(line: Line, around: Box) -> bool:
    box, roles = line.box, line.roles
    while box is not around and box.parent:
        box, roles = box.parent, roles | box.roles
    return bool(roles & _AROUND_NOTICE) or (line.linked > 0.7 and not names_file(line))
