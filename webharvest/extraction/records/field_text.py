"""The text that a field of each type reads from a match."""

import copy
import re

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.paragraphs import paragraphs_of
from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.structured import label_of
from webharvest.extraction.page.text import BLOCKS, text_of
from webharvest.extraction.records import matches
from webharvest.extraction.records.matches import Match
from webharvest.template.rules import FieldRule
from webharvest.values.tables import DATE_TYPES, NUMBER_TYPES
from webharvest.web import dom
from webharvest.web.dom import Element
from webharvest.web.session_ids import without_session_ids

_STRUCK_OUT = "del, s, strike"


def text_form(field: FieldRule) -> str:
    """The field's type, or "lines" for a text that keeps its paragraphs apart."""
    return "lines" if field.type == "text" and field.whitespace == "lines" else field.type


def field_text(match: Match, kind: str, document: Document) -> str:
    """Finished HTML or Markdown for those two types, and raw text for the others."""
    if kind == "html":
        return without_session_ids(matches.html(match).strip())
    if kind == "markdown":
        return _markdown(match, document)
    if isinstance(match, Element):
        if kind == "lines" and (lines := paragraphs_of(match)):
            return lines
        if kind in NUMBER_TYPES and len(match) > 1 and match.select_one(f"sup, {_STRUCK_OUT}") is not None:
            return _price_text(match)
        text = text_of(match)
        stamp = match.attr("datetime") if kind in DATE_TYPES else None
        if stamp and (re.search(r"\d{4}", stamp) or not text.strip()):
            return stamp
        if not text and match.tag in ("meta", "input", "img"):
            return match.attr("content") or match.attr("value") or match.attr("alt") or ""
        return text or match.attr("content") or ""
    if isinstance(match, Json) and match.structured and isinstance(match.value, dict):
        return matches.text(Json(label_of(match.value)))
    return matches.text(match) if kind in ("url", "file") else without_session_ids(matches.text(match))


def _price_text(element: Element) -> str:
    """The text without a price that is struck out, and with raised cents as decimals."""
    shown = copy.deepcopy(element)
    for cents in shown.select("sup"):
        before = cents.previous_sibling
        if re.fullmatch(r"\d\d", cents.text) and before is not None and before.text[-1:].isdecimal():
            cents.text = ("," if re.search(r"\.\d{3}$", before.text) else ".") + cents.text
    whole = text_of(shown)
    rest = text_of(shown.remove(_STRUCK_OUT))
    return rest if re.search(r"\d", rest) else whole


def _markdown(match: Match, document: Document) -> str:
    """Markdown whose links and images have whole URLs."""
    is_block = isinstance(match, Element) and match.tag in BLOCKS
    node = copy.deepcopy(matches.node(match)) if is_block else dom.parse(matches.html(match))
    node.remove("rt, rp")
    for tag, attribute in (("img", "src"), ("a", "href")):
        for element in node.iter_elements(tag, include_self=True):
            if (tag == "img" or element.attr("href")) and (url := next(matches.addresses(element, document), None)):
                element.attrs[attribute] = url
    return node.to_markdown().strip()
