"""The article's title: the line that looks like a headline, agrees with the page's titles and leads to the text."""

import re
import unicodedata
from itertools import accumulate

from webharvest.extraction.automatic.article.datelines import DATE, is_dateline
from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.layout import Layout, Line
from webharvest.extraction.automatic.article.roles import ROLES
from webharvest.extraction.page.text import tidy

_NO_LETTERS = re.compile(r"[\W_]+")
_SEPARATOR = re.compile(
    r"\s+[-–—·•»:/]+\s+|\s*(?:[|｜_]+|--+|——|::|>>)\s*|(?<=[\u3040-\u9fff）”》])[-－–—]|[-－](?=[\u3040-\u9fff])"
)
_HEADINGS = {"h1": 3.0, "h2": 1.6, "h3": 1.3, "h4": 1.0, "h5": 0.6, "h6": 0.6}
_ELSEWHERE = ROLES["navigation"] | ROLES["footer"] | ROLES["hidden"] | ROLES["dialog"]
_SECTIONS = frozenset(
    {"通知公告", "公示公告", "新闻动态", "新闻中心", "工作动态", "信息公开", "お知らせ", "新着情報", "news"}
)
_LONGEST = 300
_ENOUGH = 2.2
_LINKS_IN_MENU = 8
# In bytes: the longest name of a site or a section, and the shortest paragraph.
_NAME_SIZE, _PARAGRAPH_SIZE = 48, 120
_FARTHEST = 150


def letters(text: str) -> str:
    """The text without case, spaces and punctuation, for comparing."""
    return _NO_LETTERS.sub("", unicodedata.normalize("NFKC", text).lower())


class Headlines:
    """The lines of a page that may be its headline. `hint` is the title under which another page linked here."""

    def __init__(self, layout: Layout, declared: Declared, hint: str) -> None:
        self._lines = layout.lines
        self._declared = declared
        self._hint = hint
        self._declared_sites = {letters(name) for name in declared.site_names}
        self._page_titles = [self._without_site(title) for title in declared.page_titles]
        self._certain = [key for key in map(letters, (hint, *declared.headlines)) if key]
        self._keys = [key for key in dict.fromkeys([*self._certain, *map(letters, self._page_titles)]) if key]
        last_parts = map(letters, _SEPARATOR.split(declared.page_titles[-1])[1:][-1:])
        # As `letters` gives them.
        self.site_names = self._declared_sites.union(last_parts).difference(self._keys)
        self._whole_keys = [*self._keys, *filter(None, map(letters, declared.page_titles))]
        # Lists cut long titles short.
        self._hint_start = letters(hint)[:12] if len(letters(hint)) >= 6 else None
        written = " ".join([hint, *declared.headlines, *declared.page_titles]).lower()
        self._scores = {
            number: self._score(number)
            for number, line in enumerate(self._lines)
            if 1 < len(line.text) <= _LONGEST
            and (line.text[:6].lower() in written or _prominence(line) > (2 if line.linked > 0.5 else 0))
        }

    def best(self, text_start: int | None = None) -> int | None:
        """The number of the headline. `text_start` is that of the main text's first paragraph, once it is known."""
        scores = self._scores
        if text_start is not None:
            scores = {number: score + self._nearness(number, text_start) for number, score in scores.items()}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < _ENOUGH:
            return None
        return self._below_masthead(best) if self._may_be_masthead(best) else best

    def span(self, number: int) -> range:
        """The lines of the headline, which may be broken over several."""
        lines, box = self._lines, self._lines[number].box
        start, end = number, number + 1
        if box.tag in _HEADINGS and box.end - box.start <= 3 and not self._is_in_title(start, end):
            own = [n for n in range(box.start, box.end) if lines[n].box is box and not is_dateline(lines[n])]
            return range(min([number, *own]), max([number, *own]) + 1)
        while end < min(len(lines), number + 3) and self._continues(start, end + 1, lines[end]):
            end += 1
        while start > max(0, number - 2) and self._continues(start - 1, end, lines[start - 1]):
            start -= 1
        return range(start, end)

    def title(self, number: int | None) -> str | None:
        """The headline as the page shows it; for want of one, the best title that it declares."""
        titles = [*self._declared.headlines, *self._page_titles]
        if number is None:
            titles = [title for title in titles if letters(title) not in ("", *self._declared_sites)]
            agreeing = [title for title in titles if self._hint_start and self._hint_start in letters(title)]
            return next(filter(None, [*agreeing, *self._declared.headlines, self._hint.strip(), *titles]), None)
        span = self.span(number)
        shown = self._text(span)
        # A style sheet sets a topic apart from the headline. In a declared title, a colon does.
        shown = next(
            (each for each in titles if ":" in each and ":" not in shown and letters(each) == letters(shown)), shown
        )
        # If the structured data, Open Graph and <title> all agree, a heading that differs is a teaser's wording.
        if len(titles) >= 3 and self._declared.headlines and len(set(map(letters, titles))) == 1 and not self._hint:
            return shown if letters(titles[0]) in ("", letters(shown), *self._declared_sites) else titles[0]
        # A heading can also hold a topic or a date. A declared title tells which part is the title.
        for title in sorted(titles, key=len):
            if 2 * len(letters(title)) <= len(letters(shown)):
                continue
            if shown.endswith(title) and title[0] != ":" and _is_topic(shown.removesuffix(title), self._lines[span[0]]):
                return title
            if shown.startswith(title) and re.match(r"\W*\d{4}[-/.年]\d", shown.removeprefix(title)):
                return title
        return shown

    def _may_be_masthead(self, number: int) -> bool:
        """Many sites have their own name, or a section's, as the main heading and the title of every page."""
        line, key = self._lines[number], letters(self._lines[number].text)
        is_vouched_for = any((key in title and 2 * len(key) > len(title)) or title in key for title in self._certain)
        return line.size <= _NAME_SIZE and not is_vouched_for and not any(map(is_dateline, self._after(number, 1)))

    def _below_masthead(self, number: int) -> int | None:
        """The later heading that has a dateline, if a menu or nothing at all parts it from this short line."""
        first, links = self._lines[number], 0
        is_section = len(first.text) <= 6 and not first.text.isascii()
        for later, line in enumerate(self._after(number, _FARTHEST), number + 1):
            if later in self._scores and line.linked < 0.5 and not is_dateline(line):
                is_longer = is_section and line.size > first.size
                if (links >= 3 or is_longer) and any(
                    DATE.search(each.text[:40]) for each in self._after(later, 2) if is_dateline(each)
                ):
                    return later
            if line.linked < 0.5 and line.size > _PARAGRAPH_SIZE:
                break
            links += _links(line)
        key = letters(first.text)
        has_better = key in self.site_names or (self._certain and not self._declared.article_signs)
        return None if has_better and links >= 3 else number

    def _after(self, number: int, count: int) -> list[Line]:
        return self._lines[number + 1 : number + 1 + count]

    def _text(self, numbers: range) -> str:
        return tidy("\n".join(self._lines[number].text for number in numbers))

    def _is_in_title(self, start: int, end: int) -> bool:
        key = letters(self._text(range(start, end)))
        return any(key in title for title in self._keys)

    def _continues(self, start: int, end: int, added: Line) -> bool:
        alike = len({line.box.tag for line in self._lines[start:end]}) == 1
        return alike and bool(letters(added.text)) and not added.linked and self._is_in_title(start, end)

    def _without_site(self, title: str) -> str:
        """The part of a page's title that is no site's or section's name."""
        cuts = list(_SEPARATOR.finditer(title))
        if not cuts:
            return title
        if letters(title[: cuts[0].start()]) in self._declared_sites:
            return title[cuts[0].end() :]
        if letters(title[cuts[-1].end() :]) in self._declared_sites and len(cuts) == 1:
            return title[: cuts[0].start()]
        starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(title)]
        longest = max(range(len(starts)), key=lambda n: (ends[n] - starts[n]) * (1 if n else 1.6))
        return title[starts[longest] : ends[longest]]

    def _agreement(self, key: str) -> float:
        lengths = [sorted((len(key), len(title))) for title in self._whole_keys if key in title or title in key]
        return max([shorter / longer for shorter, longer in lengths], default=0)

    def _score(self, number: int) -> float:
        line = self._lines[number]
        key, outer = letters(line.text), line.box.parent or line.box
        agreement = self._agreement(key)
        score = _prominence(line) + 3.5 * agreement + min(line.size, 45) / 45 - 0.8 * line.linked
        if self._hint_start and key.startswith(self._hint_start):
            score += 3
        if score > 1.2 and any(map(is_dateline, self._after(number, 3))):
            score += 1.2
        if (line.roles | line.box.roles | outer.roles) & _ELSEWHERE:
            score -= 1
        if key in self._declared_sites or "logo" in f"{line.box.classes} {outer.classes}".lower():
            score -= 4
        elif key in self.site_names or key in _SECTIONS:
            score -= 1
        if not key or (not agreement and line.size < 40 and is_dateline(line)):
            score -= 3
        return score

    def _nearness(self, number: int, text_start: int) -> float:
        if number > text_start + 1:
            return -1.5 if number < text_start + 6 else -3
        between = self._lines[max(number + 1, text_start - 60) : text_start]
        return 1.2 - min(3.0, 0.03 * len(between) + 0.12 * sum(map(_links, between)))


def _links(line: Line) -> int:
    return line.linked > 0.6 if line.nodes else _LINKS_IN_MENU


def _is_topic(start: str, line: Line) -> bool:
    """Whether the start of a heading is only a sign, or is set apart from the rest as an element of its own."""
    return letters(start) in ("", *accumulate(letters(node.data) for node in line.nodes))


def _prominence(line: Line) -> float:
    """How much a line is marked up as a title."""
    box, outer = line.box, line.box.parent or line.box
    heading = _HEADINGS.get(box.tag) or _HEADINGS.get(outer.tag, 0)
    named = (line.roles | (box.roles if box.end - box.start < 4 else 0)) & ROLES["title"]
    return heading + (0.8 if named else 0) + (0.5 if line.bold > 0.8 and not heading else 0)
