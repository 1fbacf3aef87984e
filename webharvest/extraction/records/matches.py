"""What locators find, and how each kind of find reads as text, as HTML and as a link.

A hit is a Document, a node of its HTML or XML tree, a plain string, a Capture or a Json value.
"""

import copy
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

from lxml import etree

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import image_source
from webharvest.extraction.page.relaxed_json import WrittenFloat, decode_json
from webharvest.extraction.page.text import BREAK, UNREAD, text_of, tidy
from webharvest.template.patterns import Pattern, RegexMatch
from webharvest.web import dom
from webharvest.web.dom import Element

Match = Any
XmlElement = etree._Element

_CLOSED_ENTITY = re.compile(r"&#?\w+;")
# A cut-out piece of a page may close elements that it never opened, which a parser would pass over.
_BOUNDARY = re.compile(r"</?(?:t[dhr]|li|d[dt]|div|h\d)\b", re.I)
# In `?a=1&copy=2` there is no entity.
_PARAMETER = re.compile(r"&(?=\w+=)")
_WHOLE_ADDRESS = re.compile(r"\s*(?:https?:|\.{0,2}/)")
_ADDRESS_LIKE = re.compile(r"\S*(?:[/?]\S|\w\.\w)")
_SCRIPT_CALL = re.compile(r"""\((?!0\))[^)]*[\d/]|location[\w.]*\s*=""")
_ADDRESS_ATTRIBUTES = ("href", "src", "data", "url", "data-href", "data-url")
_XHTML = "{http://www.w3.org/1999/xhtml}"


@dataclass(slots=True)
class Capture:
    """What a pattern matched: a piece of HTML if `markup`, else plain text."""

    text: str
    markup: bool
    match: RegexMatch
    pattern: Pattern
    # The element in whose text it was found.
    holder: Element | None = None
    # The element or page that the pattern searched, as text or as markup.
    region: Element | Document | None = None

    def group(self, name: str | int) -> "Capture | None":
        """Of a name that the pattern lacks, or of a group that took no part, there is none."""
        if isinstance(name, int):
            text = self.match[name] if name <= self.match.re.groups else None
        else:
            text = self.match[self.pattern.groups[name]] if name in self.pattern.groups else None
        return None if text is None else Capture(text, self.markup, self.match, self.pattern, self.holder)


@dataclass(slots=True)
class Json:
    value: Any
    # From the page's structured data, where a `meta` path goes on from it.
    structured: bool = False


def parse_json(text: str) -> Json | None:
    return None if (value := decode_json(text)) is None else Json(value)


def fragment(markup: str) -> Element:
    """A <template> around the markup: only there do rows and cells parse outside a table."""
    return dom.parse_fragment(markup, "template")


def without(hit: Match, selector: str) -> Element:
    """A copy of the hit that lacks what the selector matches."""
    element = copy.deepcopy(hit) if type(hit) is Element else dom.parse_fragment(html(hit))
    element.remove(selector)
    return element


def markup_text(markup: str) -> str:
    if "<" in markup:
        return text_of(fragment(_BOUNDARY.sub(rf"{BREAK}\g<0>", markup)))
    return dom.unescape(_PARAMETER.sub("&amp;", markup)) if "&" in markup else markup


def wrapped_html(hit: Match) -> str | None:
    """The HTML that an XML element holds as text, as the rows of many lists and the summaries of feeds do."""
    return hit.text if isinstance(hit, XmlElement) and not len(hit) and "<" in (hit.text or "") else None


def text(hit: Match) -> str:
    """Raw text, with BREAK between blocks."""
    kind = type(hit)
    if kind is Element:
        return text_of(hit)
    if kind is Capture:
        if hit.markup:
            return markup_text(hit.text)
        # The pattern saw a line for each block.
        has_blocks = "\n" in hit.text and hit.holder and hit.holder.tag not in UNREAD
        return str(hit.text.replace("\n", BREAK)) if has_blocks else hit.text
    if isinstance(hit, str):
        return hit
    if kind is Json:
        return _json_text(hit.value)
    if kind is Document:
        return text_of(hit.tree) if hit.kind == "html" else hit.source
    if isinstance(hit, XmlElement):
        return _xml_text(hit) if len(hit) else hit.text or ""
    return str(getattr(hit, "data", None) or hit.text)


def _json_text(value: Any) -> str:
    if type(value) is WrittenFloat:
        return str(value.text)
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Half of an escaped emoji, as servers that cut texts leave it, cannot be stored.
    return written if written.isascii() else written.encode(errors="replace").decode()


def lines(raw: str) -> str:
    """One tidy line for each block."""
    return "\n".join(filter(None, map(tidy, raw.split(BREAK))))


def _xml_text(element: XmlElement) -> str:
    """Atom's XHTML reads as HTML does. Elements that hold only other elements part their words."""
    if element.find(f"{_XHTML}*") is not None:
        return markup_text(inner_xml(element))
    return ("" if (element.text or "").strip() else " ").join(map(str, element.itertext()))


def inner_xml(element: XmlElement) -> str:
    children = "".join(etree.tostring(child, encoding="unicode") for child in element)
    return escape(element.text or "", quote=False) + re.sub(r' xmlns(?::\w+)?="[^"]*"', "", children)


def source(hit: Match) -> str:
    """What a pattern for markup sees."""
    if type(hit) is Document:
        return hit.source
    if isinstance(hit, dom.Node):
        return hit.html
    if isinstance(hit, XmlElement):
        return etree.tostring(hit, encoding="unicode", with_tail=False)
    return hit.text if type(hit) is Capture else text(hit)


def html(hit: Match) -> str:
    """An element with its own tags. In XML and JSON, HTML comes as a string."""
    if isinstance(hit, XmlElement):
        return inner_xml(hit) if len(hit) else hit.text or ""
    return source(hit)


def addresses(hit: Match, document: Document) -> Iterator[str]:
    """The hit's own URL; or else those of the links inside it; or else those of its images and other media."""
    if type(hit) is Capture and hit.markup and "<" in hit.text:
        hit = fragment(hit.text)
    elif type(hit) is Capture and hit.region and (links := _links_named(hit)) is not None:
        yield from filter(None, (next(addresses(link, document), None) for link in links))
        return
    elif type(hit) is XmlElement and (markup := wrapped_html(hit)) and not any(map(hit.get, _ADDRESS_ATTRIBUTES)):
        hit = fragment(markup)
    if type(hit) is Document:
        yield hit.url
    elif type(hit) is not Element:
        if url := _resolved(_written_address(hit), document):
            yield url
    elif url := _own_address(hit, document):
        yield url
    else:
        for selector in ("a, area", "img, [src], object"):
            found = False
            for element in hit.select(selector):
                if url := _own_address(element, document):
                    found = True
                    yield url
            if found:
                return
        if link := hit.closest("a"):
            yield from filter(None, [_own_address(link, document)])
        elif re.fullmatch(r"\s*https?://\S+\s*", hit.text):
            yield from filter(None, [document.resolve(hit.text)])


def _links_named(words: Capture) -> list[Element] | None:
    """The links that a pattern chose by their words. None if it matched an address itself."""
    region, written = words.region, words.text.strip()
    if region is None or _WHOLE_ADDRESS.match(written):
        return None
    is_address = _ADDRESS_LIKE.match(written)
    if not words.holder and (is_address or words.match.re.groups):
        return None
    links = region.select("a") if isinstance(region, Document) else [*filter(None, [region.closest("a")])]
    links = links or region.select("a")
    named = [link for link in links if written in (link.html if words.markup else tidy(text_of(link)))]
    if named or is_address:
        return named or None
    # The words may stand beside a row's link.
    return [words.holder] if words.holder else []


def without_repeated_words(found: list[Match]) -> list[Match]:
    """Words choose all the links of their region that have them, so their second match there adds nothing."""
    if not found or type(found[0]) is not Capture or not found[0].region or found[0].match.re.groups:
        return found
    return list({(id(hit.region), hit.text): hit for hit in found}.values())


def script_link(hit: Match) -> str | None:
    """The script that stands in for an address, if it looks as if it led somewhere."""
    if type(hit) is Capture:
        hit = hit.region
    for element in (hit, *hit.select("a, [onclick]")) if type(hit) is Element else ():
        href = element.attr("href") or ""
        for script in (href if href.lower().startswith("javascript:") else "", element.attr("onclick") or ""):
            if _SCRIPT_CALL.search(script):
                return script
    return None


def _written_address(hit: Match) -> str:
    if isinstance(hit, XmlElement):
        for element in (hit, *hit.iterchildren("link", "loc")):
            written = next(filter(None, map(element.get, _ADDRESS_ATTRIBUTES)), None) or (element.text or "").strip()
            if written and (element is hit or element.get("rel", "alternate") == "alternate"):
                return written
        return ""
    if type(hit) is Capture:
        # `?a=1&copy=2` holds no entity, and a script writes `/` as `\/`.
        written = hit.text.replace("\\/", "/")
        return _CLOSED_ENTITY.sub(lambda found: dom.unescape(found[0]), written) if hit.markup else written
    if type(hit) is Json and not isinstance(hit.value, str | int):
        inner = hit.value if isinstance(hit.value, dict) else {}
        return next((inner[key] for key in ("url", "link", "href") if isinstance(inner.get(key), str)), "")
    return text(hit)


def _own_address(element: Element, document: Document) -> str | None:
    tag = element.tag
    if tag == "img":
        return image_source(element, document)
    for attribute in {"meta": ("content",), "option": ("value",)}.get(tag, _ADDRESS_ATTRIBUTES):
        if url := _resolved(element.attr(attribute), document):
            return url
    return None


def _resolved(written: str | None, document: Document) -> str | None:
    if not written or written.strip() in ("", "#"):
        return None
    url = document.resolve(written)
    return None if url is None or url.startswith("javascript:") else url
