"""What sites put inside the box of an article's body: captions, links to other articles, and boxes at its end."""

import re
from collections.abc import Iterator

from webharvest.extraction.automatic.article.captions import captions
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES

_RELATED = (
    r"read (?:more|also|next)|also read|related(?: (?:stories|story|articles?|posts?|news|videos|coverage|reading))?"
    r"|you (?:may|might) also like|more stories|lesen sie auch|auch interessant|mehr zum thema|(?:à )?lire aussi"
    r"|lee también|leia também|leggi anche|lees ook|関連(?:記事|ニュース)|あわせて読みたい"
    r"|(?:相[关關]|推[荐薦]|延伸|热门)(?:[阅閱][读讀]|新[闻聞]|文章|视频|推荐)"
)
_RELATED_HEADING = re.compile(rf"\W*(?:{_RELATED})\W*$", re.IGNORECASE)
_RELATED_LABEL = re.compile(rf"\W*(?:{_RELATED})\s?[:：|>»】]", re.IGNORECASE)
# "Comments" alone can be a chapter of a manual.
_COMMENTS = (
    r"\d+ (?:comments?|responses?|kommentare?)|comments ?\(\d+\)|leave a (?:reply|comment)|コメント一覧"
    r"|(?:网友|網友|读者|最新|热门|全部|发表)(?:评论|評論|留言)[\W\d条]*"
)
_END = re.compile(
    rf"\W*(?:(?P<comments>{_COMMENTS})|about the authors?|über (?:den autor|die autorin)|作者简介"
    r"|著者(?:紹介|プロフィール)|この記事を書いた人|rate this \w+|.{0,12}(?:有帮助吗|役に立ちましたか)"
    r"|(?:was|is|did you find) this \w* ?(?:helpful|useful)\?.{0,30})\W*$",
    re.IGNORECASE,
)
_PAYWALL = re.compile(
    r"(?:subscribe|sign (?:in|up)|log in|register)\b.{0,30} to (?:continue|keep) reading|already a subscriber\?"
    r"|to (?:continue|keep) reading\b.{0,40}(?:subscri|sign |log in|register)"
    r"|this \w+ is (?:only )?for (?:paid )?subscribers"
    r"|.{0,6}(?:この記事は|ここから先は).{0,8}(?:会員|有料)|(?:订阅|付费|登录)后.{0,4}(?:阅读|查看)全文",
    re.IGNORECASE,
)
_END_BOX = re.compile(
    r"(?<![a-z])bio(?![a-z])|author[-_]*(?:bio|box|info|desc|card|profile)|about[-_]*(?:the[-_])?author"
    r"|feedback|helpful",
    re.IGNORECASE,
)
_LONGEST_LABEL, _LONGEST_NOTE, _LARGEST_BOX = 70, 300, 1200
_PARAGRAPH_SIZE, _TEASER_LINES = 80, 4


def without_extras(layout: Layout, numbers: list[int]) -> list[int]:
    """The numbers of the main text's lines, without such lines. All stay if no paragraph would be left."""
    lines = layout.lines
    first = next((number for number in numbers if lines[number].size > _PARAGRAPH_SIZE), None)
    if first is None:
        return numbers
    pictures = captions(layout, numbers)
    # The captions of a gallery are its text.
    if 2 * sum(lines[number].size for number in pictures) > sum(lines[number].size for number in numbers):
        pictures = set()
    extras = pictures.union(_related(layout, numbers))
    kept = [number for number in numbers if number not in extras]
    end = _end(layout, kept, first)
    kept = [number for number in kept if number < end]
    while kept and (start := _last_box(layout, kept[-1])) > first:
        kept = [number for number in kept if number < start]
    return kept if any(lines[number].size > _PARAGRAPH_SIZE for number in kept) else numbers


def _related(layout: Layout, numbers: list[int]) -> Iterator[int]:
    """Links to other articles, with the label before them or the heading above them."""
    lines = layout.lines
    for number in range(numbers[0], numbers[-1] + 1):
        line = lines[number]
        if line.linked > 0.4 and line.size < _LONGEST_NOTE and _RELATED_LABEL.match(line.text):
            yield number
        elif line.size < _LONGEST_LABEL and _RELATED_HEADING.match(line.text):
            yield number
            while (number := number + 1) < len(lines) and lines[number].linked > 0.6 and lines[number].box.tag != "h2":
                yield number


def _end(layout: Layout, kept: list[int], first: int) -> int:
    """The number of the line that begins the comments, the author's profile or the teasers after the article."""
    lines = layout.lines
    for number in range(first + 1, kept[-1] + 1 if kept else 0):
        line = lines[number]
        if line.size > _LONGEST_LABEL or not ((found := _END.match(line.text)) or _RELATED_HEADING.match(line.text)):
            continue
        before = [lines[n] for n in kept if n < number and lines[n].size > _PARAGRAPH_SIZE]
        after = [lines[n] for n in kept if n > number]
        # Such a line can also stand in the middle of the article, or below its summary.
        rest, kinds = sum(each.size for each in after), set(map(_kind, before))
        if not found:
            is_end = rest < _LARGEST_BOX and all(map(_is_beside_image, after)) and kinds.isdisjoint(map(_kind, after))
        elif rest < min(_LARGEST_BOX, sum(each.size for each in before)):
            is_end = line.linked < 0.5
        else:
            is_heading = line.box.tag[0] == "h" or line.box.roles & ROLES["title"]
            is_end = bool(found["comments"] and is_heading and len(before) > 1 and kinds.isdisjoint(map(_kind, after)))
        if before and is_end:
            return number
    return len(lines)


def _is_beside_image(line: Line) -> bool:
    """Whether a line is in a small box with an image, as a teaser is."""
    box = line.box
    while box.parent and box.parent.end - box.parent.start <= _TEASER_LINES:
        box = box.parent
    return box.images > 0


def _kind(line: Line) -> tuple[str, str, str]:
    parent = line.box.parent or line.box
    return line.box.tag, parent.tag, parent.classes


def _last_box(layout: Layout, number: int) -> int:
    """Where the profile, the feedback form or the paywall notice with this line begins; 0 if it is in none."""
    line = layout.lines[number]
    is_notice = line.size < _LONGEST_NOTE and _PAYWALL.match(line.text)
    start = number if is_notice else 0
    box: Box | None = line.box
    while box and layout.size(box) < _LARGEST_BOX:
        if _END_BOX.search(box.classes) or (box.roles & ROLES["promotion"] and _has_offer(layout, box)):
            start = box.start
        box = box.parent
    return start


def _has_offer(layout: Layout, box: Box) -> bool:
    """Whether a box asks the reader to subscribe. Sites also give the class "paywall" to the text behind one."""
    return any(_PAYWALL.match(line.text) for line in layout.lines[box.start : box.end])
