"""The numbers from which the model judges whether a line is main text. Changing them needs a new training run.

The model has two stages. The first sees a line and its context, which neighbouring lines share. The second corrects
the first by what that made of the other lines.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate

from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.exclusions import excluded_lines
from webharvest.extraction.automatic.article.layout import Box, Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES

Row = tuple[float, ...]

# The features in their order. A sign says that a larger value can only raise (+) or only lower (-) the probability.
_AWAY = "navigation footer sidebar related social promotion dialog caption author date hidden aside_tag form comment"
_FIRST = """
    group_prose group_links- group_lines group_line_size+ group_images outer_prose outer_links outer_lines
    outer_line_size outer_images outermost_prose own_prose+ depth densest_prose most_path_prose article forum product
    size+ linked- bold italic tag box_lines ending digits site_words- repeats in_description+ in_body+ size_before
    linked_before size_after linked_after tag_after path_prose+ path_lines path_line_size+ prose_before lines_to_end
    from_densest from_headline prose_from_headline links_from_headline headline_box_prose headline_box_links
    headline_with_densest
"""
_SECOND = """
    size linked tag ending article forum product chance relative_chance+ chance_before+ chance_after+ mean_before+
    mean_after+ group_mean+ outer_mean+ group_mass+ outer_mass+ path_mean+ path_mass+ mass_before mass_after
    enclosed_in_group+ enclosed_in_outer+ from_core from_wide depth_in_core core_mean core_mass
"""
FIRST_STAGE = [f"{role}+" if role in _AWAY.split() else role for role in ROLES] + _FIRST.split()
SECOND_STAGE = _SECOND.split()

_TAG_ORDER = "p blockquote pre li dd dt td th h1 h2 h3 h4 h5 h6 div"
_TAG_NUMBERS = {tag: number for number, tag in enumerate(_TAG_ORDER.split())}
_ENDINGS = (
    dict.fromkeys(".。．।", 5) | dict.fromkeys('!?！？"”“»」』)）;；', 4) | dict.fromkeys(":：", 3) | {"…": 1, "]": 1}
)
_SITE_WORD_LIST = """
    abo advertisement affiliate anzeige artikel aussi browser click comments commission contributed cookie cookies
    copyright credit e-mail editing email facebook follow foto getty image inbox javascript leer lees leggi leia lesen
    lire login newsletter newsletters photo posted privacy publicidad publicité published quelle read related
    reporting reserved share sign subscribe subscriber subscription tags también teilen twitter updated whatsapp ©
"""
_SITE_WORDS = frozenset(_SITE_WORD_LIST.split())
_SITE_PHRASES = re.compile(
    "[责責]任?[编編]|[编編][辑輯][:：]|[来來]源[:：]|版[权權]|[转轉][载載]|分享|[扫掃][一码碼描]|[上下]一[篇条页則]|打印|关闭"
    "|[点點][击擊]|浏览|相[关關][阅新文閱]|延伸|推[荐薦]|免责|声明|ICP|登录|[评評][论論]|関連|無断|著作権|ログイン|シェア|こちら"
)
_NO_ROLES = (2.0,) * len(ROLES)
_LONG = 80


@dataclass(slots=True, eq=False)
class _Place:
    """What a box inherits from the boxes around it."""

    # For each role, the share of the page's prose in the nearest box that has it; 2 if none has.
    roles: Row
    # Equal for boxes that are reached through the same tags and classes.
    path: int
    # The nearest box, this one included, with more than one line; and the nearest larger one around that.
    group: Box
    outer: Box
    depth: int
    # The smallest box around this one that holds the headline.
    with_headline: Box


class Features:
    """The features of one page. `headline` is the number of the line that repeats the page's title, if one does."""

    def __init__(self, layout: Layout, headline: int | None, declared: Declared) -> None:
        self._layout = layout
        self._headline = headline
        self._declared = declared
        lines = self._lines = layout.lines
        # Prose is the text of longer lines that is not in links.
        prose = [line.size * (1 - line.linked) * (1 if line.size > _LONG else 0.1) for line in lines]
        self._excluded = excluded_lines(layout, headline, declared)
        for number in self._excluded:
            prose[number] = 0
        self._prose = [0.0, *accumulate(prose)]
        self._all_prose = self._prose[-1] + 1
        self._linked = [0.0, *accumulate([line.size * line.linked for line in lines])]
        self._linked_lines = [0, *accumulate([line.linked > 0.9 for line in lines])]
        self._places = self._inherit()
        self._line_places = [self._places[line.box] for line in lines]
        self._path_prose: defaultdict[int, float] = defaultdict(float)
        self._own_prose: defaultdict[Box, float] = defaultdict(float)
        for place, amount in zip(self._line_places, prose, strict=True):
            self._path_prose[place.path] += amount
            self._own_prose[place.group] += amount
        self._path_lines = Counter([place.path for place in self._line_places])
        self._repeats = Counter([line.text for line in lines])
        self._densest = max(self._own_prose, key=self._own_prose.__getitem__)
        self._most_path_prose = max(self._path_prose.values()) + 1
        self._contexts: dict[tuple[Box, Row], Row] = {}
        # In a run of links the first stands for all: most lines of most pages are such menus.
        self.judged = [n for n in range(len(lines)) if n not in self._excluded and not self._continues_menu(n)]

    def spread(self, judged: dict[int, float]) -> list[float]:
        """The probabilities of all lines, from those of the judged ones."""
        chances = [0.0] * len(self._lines)
        for number in range(len(chances)):
            if number not in self._excluded:
                chances[number] = judged.get(number, chances[number - 1])
        return chances

    def first_stage(self) -> list[tuple[Row, Row]]:
        """For each judged line, the features of its context and its own."""
        return [(self._context(number), self._own(number)) for number in self.judged]

    def second_stage(self, chances: list[float], numbers: list[int]) -> list[Row]:
        """The features of some lines, from the first stage's probabilities for all lines."""
        offsets, last = self._layout.offsets, len(chances) - 1
        amounts = [chance * line.size for chance, line in zip(chances, self._lines, strict=True)]
        mass = [0.0, *accumulate(amounts)]
        total = mass[-1] + 1
        by_path: defaultdict[int, float] = defaultdict(float)
        path_sizes: defaultdict[int, int] = defaultdict(int)
        for place, amount, line in zip(self._line_places, amounts, self._lines, strict=True):
            by_path[place.path] += amount
            path_sizes[place.path] += line.size
        sure = [0.0, *accumulate([amount * (chance > 0.5) for amount, chance in zip(amounts, chances, strict=True)])]
        core = wide = self._layout.boxes[0]
        for box in self._layout.boxes:
            if (held := sure[box.end] - sure[box.start]) > 0.6 * sure[-1] and box.end - box.start > 1:
                core = box
                if held > 0.9 * sure[-1]:
                    wide = box
        best = max(chances) or 1

        def mean(start: int, end: int, without: int = -1) -> float:
            amount, size = mass[end] - mass[start], offsets[end] - offsets[start]
            if without >= 0:
                amount, size = amount - amounts[without], size - self._lines[without].size
            return amount / size if size else -1

        kinds = self._declared.article_signs, self._declared.forum_signs, self._declared.product_signs
        rows: list[Row] = []
        for n in numbers:
            place, line = self._line_places[n], self._lines[n]
            size = line.size
            group, outer, others = place.group, place.outer, path_sizes[place.path] - size
            rows.append(
                (
                    size,
                    line.linked,
                    _TAG_NUMBERS.get(line.box.tag, len(_TAG_NUMBERS)),
                    _ending(line),
                    *kinds,
                    chances[n],
                    chances[n] / best,
                    chances[n - 1] if n else 0,
                    chances[n + 1] if n < last else 0,
                    mean(max(0, n - 4), n),
                    mean(n + 1, min(last + 1, n + 5)),
                    mean(group.start, group.end, n),
                    mean(outer.start, outer.end, n),
                    (mass[group.end] - mass[group.start]) / total,
                    (mass[outer.end] - mass[outer.start]) / total,
                    (by_path[place.path] - amounts[n]) / others if others else -1,
                    by_path[place.path] / total,
                    sure[n] / (sure[-1] + 1),
                    (sure[-1] - sure[n + 1]) / (sure[-1] + 1),
                    min(sure[n] - sure[group.start], sure[group.end] - sure[n + 1]) / total,
                    min(sure[n] - sure[outer.start], sure[outer.end] - sure[n + 1]) / total,
                    _distance(n, core),
                    _distance(n, wide),
                    place.depth - self._places[core].depth,
                    mean(core.start, core.end),
                    (mass[core.end] - mass[core.start]) / total,
                )
            )
        return rows

    def _inherit(self) -> dict[Box, _Place]:
        root, *boxes = self._layout.boxes
        places = {root: _Place(_NO_ROLES, 0, root, root, 0, root)}
        paths: dict[tuple[int, str, str], int] = {}
        headline = -1 if self._headline is None else self._headline
        for box in boxes:
            above = places[box.parent or root]
            roles, group, outer, depth = above.roles, above.group, above.outer, above.depth
            if box.roles:
                roles = _with_roles(roles, box.roles, 1.5 if box.start <= headline < box.end else self._share(box))
            if 1 < box.end - box.start < group.end - group.start:
                group, outer, depth = box, group, depth + 1
            # The end of a class often counts the rows, or names the odd and the even ones.
            path = paths.setdefault((above.path, box.tag, box.classes[:6]), len(paths) + 1)
            with_headline = box if box.start <= headline < box.end else above.with_headline
            places[box] = _Place(roles, path, group, outer, depth, with_headline)
        return places

    def _continues_menu(self, number: int) -> bool:
        line, before = self._lines[number], self._lines[number - 1]
        if not number or line.linked < 0.9 or before.linked < 0.9 or self._headline in (number, number - 1):
            return False
        place = self._line_places[number]
        around = place.outer if place.group.start == number else place.group
        return around.start < number and self._link_share(around) > 0.8

    def _share(self, box: Box) -> float:
        return (self._prose[box.end] - self._prose[box.start]) / self._all_prose

    def _link_share(self, box: Box) -> float:
        return (self._linked[box.end] - self._linked[box.start]) / self._layout.size(box)

    def _context(self, number: int) -> Row:
        line, place = self._lines[number], self._line_places[number]
        roles = _with_roles(place.roles, line.roles, 0) if line.roles else place.roles
        key = place.group, roles
        if (row := self._contexts.get(key)) is None:
            group, outer = place.group, place.outer
            row = self._contexts[key] = (
                *roles,
                *self._of_box(group),
                *self._of_box(outer),
                self._share(self._places[outer].outer),
                self._own_prose[group] / (self._own_prose[self._densest] + 1),
                place.depth - self._places[self._densest].depth,
                self._own_prose[self._densest] / self._all_prose,
                self._most_path_prose / self._all_prose,
                self._declared.article_signs,
                self._declared.forum_signs,
                self._declared.product_signs,
            )
        return row

    def _of_box(self, box: Box) -> Row:
        count = box.end - box.start
        return self._share(box), self._link_share(box), count, self._layout.size(box) / count, box.images / count

    def _own(self, number: int) -> Row:
        lines, place, headline = self._lines, self._line_places[number], self._headline
        line, before, after = lines[number], lines[max(0, number - 1)], lines[min(len(lines) - 1, number + 1)]
        text, prose = line.text, self._prose
        opening = text[:60]
        return (
            line.size,
            line.linked,
            line.bold,
            line.italic,
            _TAG_NUMBERS.get(line.box.tag, len(_TAG_NUMBERS)),
            line.box.end - line.box.start,
            _ending(line),
            sum(map(opening.count, "012/|")) / len(opening),
            _site_words(line),
            self._repeats[text],
            len(opening) > 20 and opening[:40] in self._declared.description,
            (opening[:30] in self._declared.body) if self._declared.body and len(text) > 30 else 0.5,
            before.size,
            before.linked,
            after.size,
            after.linked,
            _TAG_NUMBERS.get(after.box.tag, len(_TAG_NUMBERS)),
            self._path_prose[place.path] / self._most_path_prose,
            self._path_lines[place.path],
            self._path_prose[place.path] / self._path_lines[place.path],
            prose[number] / self._all_prose,
            place.group.end - number,
            _distance(number, self._densest),
            -9999 if headline is None else number - headline,
            -2 if headline is None else (prose[number] - prose[headline]) / self._all_prose,
            -1 if headline is None else self._linked_lines[number] - self._linked_lines[headline],
            -1 if headline is None else self._share(place.with_headline),
            -1 if headline is None else self._link_share(place.with_headline),
            _distance(self._densest.start, place.with_headline) == 0,
        )


def _with_roles(inherited: Row, roles: int, share: float) -> Row:
    shares = [*inherited]
    while roles:
        highest = roles.bit_length() - 1
        shares[highest] = share
        roles ^= 1 << highest
    return tuple(shares)


def _distance(number: int, box: Box) -> int:
    """How many lines a line is before (negative) or after the box."""
    return number - box.start if number < box.start else number - box.end + 1 if number >= box.end else 0


def _ending(line: Line) -> int:
    return 1 if line.text.endswith("...") else _ENDINGS.get(line.text[-1], 2)


def _site_words(line: Line) -> int:
    """How many words near the line's start are typical of what a site says around its content."""
    opening = line.text[:100]
    if line.size > 2 * len(line.text):
        return len(_SITE_PHRASES.findall(opening[:30]))
    return len(_SITE_WORDS.intersection(opening.lower().replace(":", " ").split()))
