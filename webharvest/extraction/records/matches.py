"""What locators find, and how each kind of match reads as text, as HTML and as a link."""

import copy
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

from lxml import etree
from msgspec import Struct

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import image_source
from webharvest.extraction.page.relaxed_json import Json, WrittenFloat
from webharvest.extraction.page.text import BREAK, UNREAD, text_of, tidy
from webharvest.extraction.page.xml_tree import XHTML, XmlElement
from webharvest.extraction.request_spec import RequestSpec
from webharvest.template.patterns import Pattern, RegexMatch
from webharvest.web import dom
from webharvest.web.dom import Element

_CLOSED_ENTITY = re.compile(r"&#?\w+;")
# A cut-out piece of a page may close elements that it never opened, which a parser would pass over.
_BOUNDARY = re.compile(r"</?(?:t[dhr]|li|d[dt]|div|h\d)\b", re.I)
# In `?a=1&copy=2` there is no entity.
_PARAMETER = re.compile(r"&(?=\w+=)")
_WHOLE_ADDRESS = re.compile(r"\s*(?:https?:|\.{0,2}/)")
_ADDRESS_LIKE = re.compile(r"\S*(?:[/?]\S|\w\.\w)")
_SCRIPT_CALL = re.compile(r"""\((?!0\))[^)]*[\d/]|location[\w.]*\s*=""")
_OWN_URL_ATTRIBUTES = {"meta": ("content",), "option": ("value",)}
_URL_ATTRIBUTES = ("href", "src", "data", "url", "data-href", "data-url")


class Capture(Struct):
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
        """The group with that name or number. None if the pattern lacks it, or if it took no part."""
        number = name if isinstance(name, int) else self.pattern.groups.get(name)
        text = None if number is None or number > self.match.re.groups else self.match[number]
        return None if text is None else Capture(text, self.markup, self.match, self.pattern, self.holder)


@dataclass(frozen=True, slots=True)
class Detected:
    """A row, a pager's control or an attachment that was found without a selector. It reads as its `content`.

    `request` is where it leads. A field without a locator takes the one of `values` that has the field's name.
    """

    content: dom.Node | str
    request: RequestSpec | None
    values: Mapping[str, str] = field(default_factory=dict)


Match = Document | dom.Node | XmlElement | str | Capture | Json | Detected


def content(match: Match) -> Match:
    return match.content if isinstance(match, Detected) else match


def json_items(value: Any, parent: Json) -> list[Match]:
    """A match for each item of a list, or for a single value. A null is no match."""
    items = value if isinstance(value, list) else [value]
    return [Json(item, parent.structured) for item in items if item is not None]


def node(match: Match) -> dom.Node:
    """The HTML node that selectors and labels search for this match."""
    match = content(match)
    if isinstance(match, dom.Node):
        return match
    if isinstance(match, Capture) and match.holder:
        return match.holder
    return match.tree if isinstance(match, Document) else fragment(html(match))


def fragment(markup: str) -> Element:
    """The markup parsed inside a <template>, where rows and cells need no table around them."""
    return dom.parse_fragment(markup, "template")


def without(match: Match, selector: str) -> Element:
    """A copy of the match that lacks what the selector matches."""
    element = copy.deepcopy(match) if isinstance(match, Element) else dom.parse_fragment(html(match))
    element.remove(selector)
    return element


def markup_text(markup: str) -> str:
    if "<" in markup:
        return text_of(fragment(_BOUNDARY.sub(rf"{BREAK}\g<0>", markup)))
    return dom.unescape(_PARAMETER.sub("&amp;", markup)) if "&" in markup else markup


def wrapped_html(match: Match) -> str | None:
    """The HTML that an XML element holds as text, as the rows of many lists and the summaries of feeds do."""
    if not isinstance(match, XmlElement) or len(match) or _is_plain_text(match):
        return None
    return match.text if "<" in (match.text or "") else None


def _is_plain_text(element: XmlElement) -> bool:
    """Whether Atom's `type` says that the element holds no markup."""
    return element.get("type") in ("text", "text/plain")


def text(match: Match) -> str:
    """Raw text, with BREAK between blocks."""
    if isinstance(match, Element):
        return text_of(match)
    if isinstance(match, Capture):
        if match.markup:
            return markup_text(match.text)
        # The pattern saw a line for each block.
        has_blocks = "\n" in match.text and match.holder and match.holder.tag not in UNREAD
        return match.text.replace("\n", BREAK) if has_blocks else match.text
    if isinstance(match, str):
        # lxml's strings hold on to their tree.
        return str(match)
    if isinstance(match, Json):
        return _json_text(match.value)
    if isinstance(match, Document):
        return text_of(match.tree) if match.kind == "html" else match.source
    if isinstance(match, XmlElement):
        return _xml_text(match) if len(match) else match.text or ""
    if isinstance(match, Detected):
        return text(match.content)
    return str(getattr(match, "data", None) or match.text)


def _json_text(value: Any) -> str:
    if isinstance(value, WrittenFloat):
        return str(value.text)
    written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Half of an escaped emoji, as servers that cut texts leave it, cannot be stored.
    return written if written.isascii() else written.encode(errors="replace").decode()


def lines(raw: str) -> str:
    """One tidy line for each block."""
    return "\n".join(filter(None, map(tidy, raw.split(BREAK))))


def _xml_text(element: XmlElement) -> str:
    """Atom's XHTML reads as HTML does. Elements that hold only other elements part their words."""
    if element.find(f"{{{XHTML}}}*") is not None:
        return markup_text(_inner_xml(element))
    return ("" if (element.text or "").strip() else " ").join(map(str, element.itertext()))


def _inner_xml(element: XmlElement) -> str:
    children = "".join(etree.tostring(child, encoding="unicode") for child in element)
    return escape(element.text or "", quote=False) + re.sub(r' xmlns(?::\w+)?="[^"]*"', "", children)


def source(match: Match) -> str:
    """What a pattern for markup sees."""
    match = content(match)
    if isinstance(match, Document):
        return match.source
    if isinstance(match, dom.Node):
        return match.html
    if isinstance(match, XmlElement):
        return etree.tostring(match, encoding="unicode", with_tail=False)
    return match.text if isinstance(match, Capture) else text(match)


def html(match: Match) -> str:
    """An HTML element with its own tags, or the HTML that an XML element or a JSON string holds."""
    if isinstance(match, XmlElement):
        return _inner_xml(match) if len(match) or _is_plain_text(match) else match.text or ""
    return source(match)


def document_at(match: Match, document: Document) -> Document:
    """The document as it resolves the links of this match, which in XML depends on `xml:base`."""
    element = match.getparent() if isinstance(match, str) and hasattr(match, "getparent") else match
    return document.with_base(element.base) if isinstance(element, XmlElement) else document


def addresses(match: Match, document: Document) -> Iterator[str]:
    """The match's own URL; or else those of the links inside it; or else those of its images and other media."""
    if isinstance(match, XmlElement):
        match = _xml_link(match)
    if document.kind == "xml":
        document = document_at(match, document)
    if isinstance(match, Capture) and match.markup and "<" in match.text:
        match = fragment(match.text)
    elif isinstance(match, Capture) and match.region and (links := _links_named(match)) is not None:
        yield from filter(None, (next(addresses(link, document), None) for link in links))
        return
    elif isinstance(match, XmlElement) and not any(map(match.get, _URL_ATTRIBUTES)) and (markup := wrapped_html(match)):
        match = fragment(markup)
    if isinstance(match, Document):
        yield match.url
    elif isinstance(match, Detected):
        yield from [match.request.url] if match.request else []
    elif not isinstance(match, Element):
        if url := _resolved(_written_address(match), document):
            yield url
    elif url := own_address(match, document):
        yield url
    else:
        for selector in ("a, area", "img, [src], object"):
            found = False
            for element in match.select(selector):
                if url := own_address(element, document):
                    found = True
                    yield url
            if found:
                return
        if link := match.closest("a"):
            yield from filter(None, [own_address(link, document)])
        elif re.fullmatch(r"\s*https?://\S+\s*", match.text):
            yield from filter(None, [document.resolve(match.text)])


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
    """Each text once for its region. Words that choose links find all of them the first time."""
    if not found or type(found[0]) is not Capture or not found[0].region or found[0].match.re.groups:
        return found
    return list({(id(each.region), each.text): each for each in found if isinstance(each, Capture)}.values())


def script_link(match: Match) -> str | None:
    """The script that stands in for an address, if it looks as if it led somewhere."""
    match = content(match)
    if isinstance(match, Capture):
        match = match.region or match
    for element in (match, *match.select("a, [onclick]")) if isinstance(match, Element) else ():
        href = element.attr("href") or ""
        for script in (href if href.lower().startswith("javascript:") else "", element.attr("onclick") or ""):
            if _SCRIPT_CALL.search(script):
                return script
    return None


def _xml_link(entry: XmlElement) -> XmlElement:
    """The element that gives the entry's address: itself, or its <link> or <loc>."""
    links = (link for link in entry.iterchildren("link", "loc") if link.get("rel", "alternate") == "alternate")
    return next(filter(_written_address, (entry, *links)), entry)


def _written_address(match: Match) -> str:
    if isinstance(match, Capture):
        # `?a=1&copy=2` holds no entity, and a script writes `/` as `\/`.
        written = match.text.replace("\\/", "/")
        has_entities = match.markup and "&" in written
        return _CLOSED_ENTITY.sub(lambda found: dom.unescape(found[0]), written) if has_entities else written
    if isinstance(match, XmlElement):
        return next(filter(None, map(match.get, _URL_ATTRIBUTES)), None) or (match.text or "").strip()
    if isinstance(match, Json) and not isinstance(match.value, str | int):
        inner = match.value if isinstance(match.value, dict) else {}
        return next((inner[key] for key in ("url", "link", "href") if isinstance(inner.get(key), str)), "")
    return text(match)


def direct_address(match: Match, document: Document) -> str | None:
    """The first of `addresses` for a match that is itself a link or an address, as most are. Else None."""
    if type(match) is Capture and match.region is None and "<" not in match.text:
        return _resolved(_written_address(match), document)
    return own_address(match, document) if type(match) is Element else None


def own_address(element: Element, document: Document) -> str | None:
    tag = element.tag
    if tag == "img":
        return image_source(element, document)
    for attribute in _OWN_URL_ATTRIBUTES.get(tag, _URL_ATTRIBUTES):
        if url := _resolved(element.attr(attribute), document):
            return url
    return None


def _resolved(written: str | None, document: Document) -> str | None:
    if not written or written.strip() in ("", "#"):
        return None
    url = document.resolve(written)
    return None if url is None or url.startswith("javascript:") else url
