"""The text that a field of each type reads from a match."""

import copy
import re
from itertools import pairwise
from typing import TypeVar

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.paragraphs import paragraphs_of
from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.structured import label_of
from webharvest.extraction.page.text import BLOCKS, text_of
from webharvest.extraction.records import matches
from webharvest.extraction.records.matches import Capture, Match
from webharvest.template.rules import FieldRule
from webharvest.values.characters import SUPERSCRIPTS
from webharvest.values.tables import DATE_TYPES, NUMBER_TYPES
from webharvest.web import dom
from webharvest.web.dom import Element, Text
from webharvest.web.session_ids import without_session_ids

N = TypeVar("N", bound=dom.Node)

_STRUCK_OUT = "del, s, strike, [style*=line-through i]"
_MARKUP_OR_LINES = re.compile("[<&\n]")
_CENTS = re.compile(r"(?i)cents|fraction|decimal")
_RAISED = str.maketrans("0123456789-−", f"{SUPERSCRIPTS}⁻⁻")


def text_form(field: FieldRule) -> str:
    """The field's type, or "lines" for a text that keeps its paragraphs apart."""
    return "lines" if field.type == "text" and field.whitespace == "lines" else field.type


def field_texts(found: list[Match], kind: str, document: Document) -> list[str]:
    """`field_text` of each match. Most matches are plain words, which are taken as they are."""
    if kind in ("html", "markdown", "lines"):
        return [field_text(match, kind, document) for match in found]
    is_text = kind == "text"
    return [
        match.text
        if (
            type(match) is Element
            and match.select_one("*") is None
            and len(match)
            and (is_text or not (match.attr("datetime") or match.attr("content")))
        )
        or (type(match) is Capture and not _MARKUP_OR_LINES.search(match.text))
        else field_text(match, kind, document)
        for match in found
    ]


def field_text(match: Match, kind: str, document: Document) -> str:
    """Finished HTML or Markdown for those two types, and raw text for the others."""
    if kind == "html":
        return without_session_ids(matches.html(match).strip())
    if kind == "markdown":
        return _markdown(match, document)
    if isinstance(match, Element):
        if match.select_one("sup") is not None:
            match = _with_raised_digits(copy.deepcopy(match))
        if kind == "lines" and (lines := paragraphs_of(match)):
            return lines
        if kind in NUMBER_TYPES:
            return _number_text(match)
        text = text_of(match)
        stamp = match.attr("datetime") if kind in DATE_TYPES else None
        if stamp and (re.search(r"\d{4}", stamp) or not text.strip()):
            return stamp
        return text or _attribute_text(match)
    if isinstance(match, Json) and match.structured and isinstance(match.value, dict):
        return matches.text(Json(label_of(match.value)))
    return matches.text(match) if kind in ("url", "file") else without_session_ids(matches.text(match))


def _attribute_text(element: Element) -> str:
    """What stands for the text of an empty element."""
    names = ("content", "value", "alt") if element.tag in ("meta", "input", "img") else ("content",)
    return next(filter(None, map(element.attr, names)), "")


def _with_raised_digits(node: N) -> N:
    """Writes digits in a <sup> as superscripts where they follow a number, so that 30² does not read as 302."""
    for raised in node.select("sup"):
        before = next((text for each in raised.previous_siblings if (text := each.text)), "")
        if before[-1:].isdecimal() and (digits := re.match(r"[-−]?[0-9]+", raised.text)) and not raised.select("a"):
            raised.text = digits[0].translate(_RAISED) + raised.text[digits.end() :]
    return node


def _number_text(element: Element) -> str:
    """The text without a number that is struck out, and with the digits of different elements kept apart."""
    if (content := element.attr("content")) and element.attr("itemprop") and re.search(r"\d", content):
        return content
    if element.select_one("*") is None:
        return element.text or _attribute_text(element)
    shown = copy.deepcopy(element)
    texts = [node for node in shown.descendants if isinstance(node, Text) and node.data]
    for left, right in pairwise(texts):
        # A counter may put each digit in an element of its own.
        is_counter = len(left.data.strip()) == len(right.data.strip()) == 1
        if left.data[-1].isdecimal() and right.data[0].isdecimal() and left.parent != right.parent and not is_counter:
            holder = right.parent
            is_cents = isinstance(holder, Element) and (
                holder.closest("sup") or _CENTS.search(holder.attr("class") or "")
            )
            right.data = right.data.translate(_RAISED) if is_cents else f" | {right.data}"
    whole = text_of(shown)
    rest = text_of(shown.remove(_STRUCK_OUT))
    return rest if re.search(r"\d", rest) else whole


def _markdown(match: Match, document: Document) -> str:
    """Markdown whose links and images have whole URLs."""
    is_block = isinstance(match, Element) and match.tag in BLOCKS
    node = copy.deepcopy(matches.node(match)) if is_block else dom.parse(matches.html(match))
    document = matches.document_at(match, document)
    _with_raised_digits(node.remove("rt, rp"))
    for tag, attribute in (("img", "src"), ("a", "href")):
        for element in node.iter_elements(tag, include_self=True):
            if (tag == "img" or element.attr("href")) and (url := next(matches.addresses(element, document), None)):
                element.attrs[attribute] = url
    return node.to_markdown().strip()
