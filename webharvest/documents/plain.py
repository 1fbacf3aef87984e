"""The text of files that are text themselves. Many a ".doc" or ".xls" on the web is really HTML or RTF."""

import email
import email.policy
import re
from collections.abc import Iterator

import orjson
from striprtf.striprtf import rtf_to_text

from webharvest.documents.text import Text
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import text_of, tidy
from webharvest.extraction.page.xml_tree import parse_xml
from webharvest.web.charsets import decode, detect_encoding
from webharvest.web.media_types import looks_like_html

_WEB_ARCHIVE = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,8}Content-Type:\s*multipart/related", re.IGNORECASE)
_XML_BLOCKS = frozenset({"p", "h", "Cell", "table-cell"})
_XML_SPACES = frozenset({"s", "tab", "line-break", "br"})


def read_plain(content: bytes) -> Text:
    head = content[:4096]
    if head.startswith(b"{\\rtf"):
        return Text(rtf_to_text(content.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]
    if _WEB_ARCHIVE.match(head):
        parts = email.message_from_bytes(content, policy=email.policy.default).walk()
        pages = ((part.get_payload(decode=True), part["Content-Type"]) for part in parts)
        html = (Document("", body, kind) for body, kind in pages if isinstance(body, bytes) and "html" in (kind or ""))
        return Text("\n".join(map(page_text, html)))
    if looks_like_html(head) or b"<?xml" in head[:16]:
        return Text(page_text(Document("", content)))
    return Text(decode(content, detect_encoding(content)))


def page_text(page: Document) -> str:
    """What a reader sees of an HTML page's body, or the values in XML or JSON."""
    if page.kind == "html":
        return tidy(text_of(page.tree.select_one("body") or page.tree), "lines")
    if page.kind == "xml":
        return xml_text(page.source)
    try:
        return "\n".join(texts_in(orjson.loads(page.source))) if page.kind == "json" else page.source
    except (ValueError, RecursionError):
        return page.source


def xml_text(source: str) -> str:
    """In a word processor's XML each paragraph is a line. In other XML each element is one."""
    root = parse_xml(source)
    elements = [(element, str(element.tag).rpartition("}")[2]) for element in root.iter("*")]
    has_paragraphs = any(name in _XML_BLOCKS for _, name in elements)
    for element, name in elements:
        if name in _XML_BLOCKS or name in _XML_SPACES or not has_paragraphs:
            element.tail = (" " if name in _XML_SPACES else "\n") + (element.tail or "")
    return tidy("".join(map(str, root.itertext())), "lines")


def texts_in(value: object) -> Iterator[str]:
    """The texts and numbers in a JSON value."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
