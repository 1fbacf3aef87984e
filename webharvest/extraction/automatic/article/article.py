"""The article on a page. Each part is worked out when first asked for."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from webharvest.extraction.automatic.article import main_text, notices, threads
from webharvest.extraction.automatic.article.authors import authors
from webharvest.extraction.automatic.article.datelines import is_entry_footer, is_labelled, is_lead_in
from webharvest.extraction.automatic.article.declared import Declared, declared_by
from webharvest.extraction.automatic.article.extras import without_extras
from webharvest.extraction.automatic.article.features import Features
from webharvest.extraction.automatic.article.findings import Finding, Nearby, lines_near, lines_of_post
from webharvest.extraction.automatic.article.layout import Layout, Line
from webharvest.extraction.automatic.article.pruning import pruned
from webharvest.extraction.automatic.article.published import published
from webharvest.extraction.automatic.article.strays import without_strays
from webharvest.extraction.automatic.article.title import Headlines
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData
from webharvest.web.dom import Element, Text, parse_fragment

_NO_TEXT = "no part of the page is clearly its main text; it may be a menu, only images, or built by scripts"
_PARAGRAPH_SIZE = 80


@dataclass(frozen=True, slots=True)
class Hints:
    """What the list that led to the page says about it."""

    title: str = ""
    date: str = ""


NO_HINTS = Hints()


class Article:
    """`model` replaces the shipped model of main text, so that training can test another."""

    def __init__(
        self, document: Document, data: StructuredData, hints: Hints = NO_HINTS, model: main_text.Model | None = None
    ) -> None:
        self._document = document
        self._data = data
        self._hints = hints
        self._model = model

    @cached_property
    def main(self) -> Finding[Element]:
        """An element with the main text and its markup, without the headline."""
        if notices.says_missing([self.layout.lines[number] for number in self.text_lines]):
            return Finding(None, "the site says that the page does not exist")
        if self.text_lines:
            return Finding(pruned(self.layout, self.text_lines))
        if "</" in self._declared.body:
            return Finding(parse_fragment(self._declared.body))
        if (body := self._document.source if self._document.kind == "text" else self._declared.body).strip():
            return Finding(Element("div", None, [Element("p", None, [Text(line)]) for line in body.splitlines()]))
        return Finding(None, _NO_TEXT)

    @cached_property
    def title(self) -> Finding[str]:
        title = self._headlines.title(self._headline)
        return Finding(title, None if title else "the page has no headline, and no title but the site's name")

    @cached_property
    def date(self) -> Finding[str]:
        return published(self._declared, self._nearby, self._hints.date)

    @cached_property
    def author(self) -> Finding[str]:
        return authors(self._declared, self._headlines.site_names, self.layout, self._nearby, self.text_lines)

    @cached_property
    def layout(self) -> Layout:
        return Layout(next(iter(self._document.select("body")), None) or Element("body"))

    @cached_property
    def features(self) -> Features:
        return Features(self.layout, self._headlines.best(), self._declared)

    @cached_property
    def text_lines(self) -> list[int]:
        """The numbers of the lines of the main text."""
        lines, kept, headline = self.layout.lines, self._likely_lines, self._headline_lines
        if self._posts:
            top = headline.stop if headline else 0
            return threads.text_of_thread(self.layout, self._posts, [number for number in kept if number >= top])
        if not self._editor_content:
            if headline:
                kept = [n for n in kept if n >= headline.start or lines[n].size > 2 * _PARAGRAPH_SIZE]
                kept = notices.short_notice(self.layout, headline, set(kept).difference(headline)) or kept
            kept = without_strays(self.layout, notices.with_greeting_and_signature(self.layout, kept), self._headline)
        kept = without_extras(self.layout, [number for number in kept if number not in (headline or ())])
        first_copies: dict[str, Line] = {}
        chosen: list[int] = []
        for place, number in enumerate(kept):
            line = lines[number]
            is_detail = (place < 4 and is_labelled(line)) or (not chosen and is_lead_in(line))
            is_detail = is_detail or (place >= len(kept) - 2 and is_entry_footer(line))
            if is_detail:
                continue
            if self._editor_content or not _is_other_version(line, first_copies.setdefault(line.text, line)):
                chosen.append(number)
        return chosen

    def text_sizes(self, elements: Set[Element]) -> tuple[int, int]:
        """In bytes: the main text inside these elements, and its paragraphs outside them."""
        inside = outside = 0
        for line in (self.layout.lines[number] for number in self.text_lines):
            if any(not elements.isdisjoint(node.ancestors) for node in line.nodes[:1]):
                inside += line.size
            elif line.size > _PARAGRAPH_SIZE and line.linked < 0.5:
                outside += line.size
        return inside, outside

    @cached_property
    def _editor_content(self) -> list[int] | None:
        return notices.editor_content(self.layout, self._headlines.best() or 0)

    @cached_property
    def _likely_lines(self) -> list[int]:
        if not self.layout.lines:
            return []
        if self._editor_content is not None:
            return self._editor_content
        chances = main_text.probabilities(self.features, self._model or main_text.shipped_model())
        return main_text.likely_lines(self.layout, chances)

    @cached_property
    def _posts(self) -> list[threads.Post]:
        return [] if self._editor_content else threads.posts_of(self.layout, self._declared, self._likely_lines)

    @cached_property
    def _declared(self) -> Declared:
        return declared_by(self._document, self._data)

    @cached_property
    def _headlines(self) -> Headlines:
        return Headlines(self.layout, self._declared, self._hints.title)

    @cached_property
    def _headline(self) -> int | None:
        return self._headlines.best(
            next((n for n in self._likely_lines if self.layout.lines[n].size > _PARAGRAPH_SIZE), None)
        )

    @cached_property
    def _headline_lines(self) -> range | None:
        return None if self._headline is None else self._headlines.span(self._headline)

    @cached_property
    def _nearby(self) -> list[Nearby]:
        if self._posts and not threads.has_question(self.layout, self._posts, self.text_lines):
            return lines_of_post(self.layout, self._posts[0])
        return lines_near(self.layout, self._headline_lines, self.text_lines)


def _is_other_version(line: Line, first: Line) -> bool:
    """Whether a paragraph is repeated in another part of the page, as for small screens, and not by its author."""
    if line.size <= _PARAGRAPH_SIZE or line.box.parent is first.box.parent:
        return False
    return line.box.element.closest("td, pre, li, blockquote") is None
