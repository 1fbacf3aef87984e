"""The posts of a forum thread, found by the markup that they repeat."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from webharvest.extraction.automatic.article.datelines import DATE, PARTIAL_DATE, is_brief
from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES

# What a forum says about the member beside each post.
_MEMBER = re.compile(r"(?:Posts|Messages|Joined|Join Date|Registered|Beiträge|帖子|积分|注册时间|投稿数)(?:$|[:： \d])")
_FEWEST_MEMBERS = 3
# The share of the likely text that the bodies of the posts must hold.
_MOST = 0.7
_PARAGRAPH_SIZE = 80
_CONTROL = ROLES["form"] | ROLES["social"] | ROLES["hidden"] | ROLES["promotion"] | ROLES["dialog"]


@dataclass(frozen=True, slots=True)
class Post:
    # With the member, the date and the buttons.
    whole: Box
    # What the member wrote.
    body: Box


def _shows_members(layout: Layout) -> bool:
    return sum(1 for line in layout.lines if line.size < 40 and _MEMBER.match(line.text)) >= _FEWEST_MEMBERS


def posts_of(layout: Layout, declared: Declared, likely: Sequence[int]) -> list[Post]:
    """The posts in their order; none if the page is no thread."""
    is_forum = declared.forum_signs > 1 or _shows_members(layout)
    posts = _repeated_posts(layout, likely) if is_forum or declared.forum_signs else []
    # An article can have a word such as "community" in its address, and a date between two parts of its text.
    is_named = any((post.whole.roles | post.body.roles) & ROLES["post"] for post in posts)
    return posts if is_forum or is_named or (len(posts) > 2 and not declared.article_signs) else []


def _repeated_posts(layout: Layout, likely: Sequence[int]) -> list[Post]:
    """The bodies are the innermost boxes of one kind that hold most of the `likely` text, with dates between them."""
    lines, chosen = layout.lines, set(likely)
    sizes = (line.size if n in chosen and line.size > _PARAGRAPH_SIZE else 0 for n, line in enumerate(lines))
    prose = [0, *accumulate(sizes)]
    dates = [0, *accumulate(map(_is_dated, lines))]
    kinds: defaultdict[tuple[str, ...], list[Box]] = defaultdict(list)
    for box in layout.boxes:
        if box.parent:
            alike = kinds[_kind(box) + _kind(box.parent)]
            # A post can quote another.
            if not alike or alike[-1].end <= box.start:
                alike.append(box)
    candidates = [
        boxes
        for boxes in kinds.values()
        if len(boxes) > 1
        and sum(prose[box.end] - prose[box.start] for box in boxes) > _MOST * prose[-1]
        and sum(dates[one.end] < dates[other.start] for one, other in pairwise(boxes)) >= 0.8 * (len(boxes) - 1)
    ]
    if not candidates:
        return []
    bodies = min(candidates, key=lambda boxes: sum(map(layout.size, boxes)))
    limits = zip([0, *(box.end for box in bodies)], [*(box.start for box in bodies[1:]), len(lines)], strict=False)
    return [Post(_widest(body, start, end), body) for body, (start, end) in zip(bodies, limits, strict=True)]


def text_of_thread(layout: Layout, posts: list[Post], likely: Sequence[int]) -> list[int]:
    """The lines of all bodies, and the `likely` paragraphs outside the posts, as of a question with other markup."""
    lines = layout.lines
    inside = {number for post in posts for number in range(post.whole.start, post.whole.end)}
    others = [n for n in likely if n not in inside and (n < posts[0].whole.start or not is_brief(lines[n]))]
    written: list[int] = []
    earlier = ""
    for post in posts:
        own = _own_lines(layout, post.body, earlier)
        written += own
        earlier += " ".join(lines[number].text for number in own)
    return sorted(others + written)


def has_question(layout: Layout, posts: list[Post], text: Sequence[int]) -> bool:
    """Whether the text begins with a post that has other markup than the replies."""
    before = (layout.lines[number] for number in text if number < posts[0].whole.start)
    return any(line.size > _PARAGRAPH_SIZE or line.text.endswith(("?", "？")) for line in before)


def _own_lines(layout: Layout, body: Box, earlier: str) -> list[int]:
    """A body's lines, without the forum's buttons and without quotations of the `earlier` posts."""
    lines, left_out, quotations = layout.lines, set(), set()
    for number in range(body.start, body.end):
        line = lines[number]
        roles, box = line.roles, line.box
        while box is not body and box.parent:
            if box.roles & ROLES["quote"]:
                quotations.add(box)
            roles, box = roles | box.roles, box.parent
        if not line.nodes or (line.size < _PARAGRAPH_SIZE and (roles & _CONTROL or _is_button(line))):
            left_out.add(number)
    for box in quotations:
        if 2 * sum(line.size for line in lines[box.start : box.end] if line.text[:60] in earlier) > layout.size(box):
            left_out.update(range(box.start, box.end))
    return [number for number in range(body.start, body.end) if number not in left_out]


def _kind(box: Box) -> tuple[str, str]:
    # Later classes tell odd from even, or staff from members.
    return box.tag, box.classes.strip().partition(" ")[0].rstrip("0123456789")


def _is_dated(line: Line) -> bool:
    return bool(line.roles & ROLES["date"]) or (
        len(line.text) < 130 and bool(DATE.search(line.text) or PARTIAL_DATE.search(line.text))
    )


def _widest(box: Box, start: int, end: int) -> Box:
    while box.parent and start <= box.parent.start and box.parent.end <= end:
        box = box.parent
    return box


def _is_button(line: Line) -> bool:
    holder = line.nodes[0].parent
    return holder is not None and holder.closest("button, [role=button]") is not None
