"""Parses XML responses as forgivingly as feed readers do, without reading any entity from a DTD."""

import re

from lxml import etree

from webharvest.web import dom

XmlElement = etree._Element
XHTML = "http://www.w3.org/1999/xhtml"

_PROLOG = re.compile(r"\A(?:[^<]++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+", re.S | re.I)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A recovering parser would drop these from the text: HTML's entities, and a bare & or <.
_LOOSE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(?:#?\w+;)?|<(?=[\s\d=])", re.S)


def parse_xml(source: str) -> XmlElement:
    """The root element. Tags in a default namespace, or in the root's, lose it; other prefixes stay as written."""
    text = _LOOSE.sub(_escaped, _FORBIDDEN.sub("", _PROLOG.sub("", source, count=1)))
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True, huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace") or b"<empty/>", parser)
    if root is None:
        return etree.Element("empty")
    own = root.prefix if root.prefix != "rdf" else None
    for element in root.iter(etree.Element):
        if element.tag[0] == "{" and element.prefix in (None, own) and XHTML not in element.tag:
            element.tag = element.tag.rpartition("}")[2]
    return root


def _escaped(found: re.Match[str]) -> str:
    if found[0].startswith("<!"):
        return found[0]
    characters = _FORBIDDEN.sub("", dom.unescape(found[0]))
    return "".join(f"&#{ord(character)};" for character in characters)
