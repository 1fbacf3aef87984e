"""Captions that a page marks as such, with <figcaption> or with a class."""

import copy
import re
from collections.abc import Iterable
from itertools import islice

from webharvest.extraction.page.context_text import ContextTexts
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import BREAK, UNREAD, text_of
from webharvest.web.dom import Element, Node, Text

# What an author marked as a caption may be as long as a parent's text.
MARKED_LIMIT = 2000
# The start of a text that only says who made the picture.
CREDIT = re.compile(
    r"[\s(（\[]*(?:©|copyright\b|(?:photo(?:graph)?s?|foto|bild|image|picture|illustration|quelle|source|credit|fuente)"
    r"(?: credits?)?\s?:|(?:photo(?:graph)?|image) (?:by|courtesy)\b|(?:图片来源|圖片來源|摄影|撮影|写真提供)[:：])",
    re.IGNORECASE,
)

# Every element is tested with each alternative, so those that share some letters are tested for them first.
_MAY_BE_CAPTION = """
    figcaption, [class]:is(
        [class*=aption], [class*=cutline], [class*=bildunter], [class*=legend],
        [class*=xt]:is([class*=image-text], [class*=img-text], [class*=img_txt], [class*=pictext]),
        [class*=desc]:is([class*=-desc], [class*=_desc])
    )
"""
_CAPTION_CLASS = re.compile(
    r"(?<!has-)(?<!with-)(?<!no-)caption|cutline|bildunter|(?<![a-z])legende?(?![a-z])"
    r"|(?<![a-z])(?:image|img|photo|pic|picture|figure)[-_]{0,2}(?:text|txt|desc|description)(?![a-z])",
    re.IGNORECASE,
)
_CREDIT_CLASS = re.compile(r"credit|copyright|source|author|byline|photographer|attribution|sr-only|visually", re.I)
_COPYRIGHT = re.compile(r"(?<=[.!?。]) ?[(（]?©.{0,100}\Z")
_LEVELS = 5
_SIBLINGS = 6
# Such as "Enlarge" or "1 of 6", between an image and its caption.
_BUTTON_LENGTH = 25


class MarkedCaptions:
    def __init__(self, document: Document, contexts: ContextTexts) -> None:
        self._contexts = contexts
        self._figures: dict[Node | None, Element] = {}
        self._texts: dict[Element, str] = {}
        # The caption that each element is, or has just inside.
        self._held: dict[Node, Element] = {}
        for figcaption in document.select("figcaption"):
            self._figures.setdefault(figcaption.closest("figure") or figcaption.parent, figcaption)
        for element in document.select(_MAY_BE_CAPTION):
            is_marked = element.tag == "figcaption" or _CAPTION_CLASS.search(element.attr("class") or "")
            if is_marked and not _has_image(element):
                for holder in (element, *islice(element.ancestors, 2)):
                    self._held.setdefault(holder, element)
        self._parents = {holder.parent for holder in self._held}

    def of_figure(self, image: Element, parent: Node) -> str:
        """The caption of the nearest figure around the image that has one."""
        if not self._figures:
            return ""
        figure: Node | None = parent if parent in self._figures else image.closest("figure")
        while figure is not None:
            if (caption := self._figures.get(figure)) and self._contexts.has_words(caption):
                return self._text(caption)
            figure = figure.parent.closest("figure") if isinstance(figure.parent, Element) else None
        return ""

    def beside(self, image: Element) -> str:
        """The marked caption that follows the image, or else precedes it in a box that has nothing else."""
        if not self._parents or self._parents.isdisjoint(islice(image.ancestors, _LEVELS)):
            return ""
        for outer in (image, *islice(image.ancestors, _LEVELS - 1)):
            caption, goes_on = self._first_caption(outer.next_siblings)
            if goes_on:
                above, _ = self._first_caption(outer.previous_siblings)
                if above and outer.parent and not any(islice(outer.parent.iter_elements("img"), 1, 2)):
                    caption = above
            if caption or not goes_on:
                return self._text(caption) if caption else ""
        return ""

    def _first_caption(self, siblings: Iterable[Node]) -> tuple[Element | None, bool]:
        """The caption among the nodes, unless an image or other text comes first; and whether there was neither."""
        for node in islice(siblings, 2 * _SIBLINGS):
            if type(node) is Text and len(node.data.strip()) > _BUTTON_LENGTH:
                return None, False
            if type(node) is not Element or node.tag in UNREAD or node.tag == "noscript":
                continue
            if _has_image(node):
                return None, False
            caption, text = self._held.get(node), self._contexts.short_text(node)
            if text is None:
                return None, False
            if caption and self._contexts.has_words(caption):
                return caption, False
            if len(text.strip()) > _BUTTON_LENGTH and not CREDIT.match(text):
                return None, False
        return None, True

    def _text(self, caption: Element) -> str:
        """Raw text, without the caption's buttons and a credit that is an element of its own."""
        if caption not in self._texts:
            text = self._contexts.excerpt(caption, MARKED_LIMIT)
            if len(text) < MARKED_LIMIT and 0 < len(parts := caption.select("*")) < 50 and any(map(_is_extra, parts)):
                bare = copy.deepcopy(caption)
                for part in filter(_is_extra, bare.select("*")):
                    part.extract()
                text = rest if (rest := text_of(bare)).strip() else text
            self._texts[caption] = without_credit(text)
        return self._texts[caption]


def without_credit(text: str) -> str:
    """Raw text without the lines of credit at its end, or a copyright notice after its last sentence."""
    if ":" not in text and "©" not in text and "：" not in text:
        return text
    lines = [line for line in text.split(BREAK) if line.strip()]
    while len(lines) > 1 and CREDIT.match(lines[-1]):
        lines.pop()
    return _COPYRIGHT.sub("", BREAK.join(lines))


def _has_image(element: Element) -> bool:
    return any(element.iter_elements("img", include_self=True))


def _is_extra(part: Element) -> bool:
    if part.tag == "button" or _CREDIT_CLASS.search(part.attr("class") or ""):
        return part.select_one("[class*=caption i]:not([class*=credit i])") is None
    # A label such as <b>Photo:</b> may begin the caption itself.
    credit = CREDIT.match(text := part.text.strip())
    return credit is not None and credit.end() < len(text)
