"""Tells what a response is from its Content-Type and its first bytes, because servers often name the wrong type."""

import mimetypes
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

Kind = Literal["html", "xml", "json", "text"]


class Signature(NamedTuple):
    """The first bytes of a file format. The first extension is the usual one."""

    start: bytes
    media_type: str
    extensions: tuple[str, ...]


# These formats are common, and their first bytes are surer than the server's word.
_SIGNATURES = (
    Signature(b"%PDF-", "application/pdf", (".pdf", ".ai")),
    Signature(b"\x89PNG\r\n", "image/png", (".png", ".apng")),
    Signature(b"\xff\xd8\xff", "image/jpeg", (".jpg", ".jpeg")),
    Signature(b"GIF87a", "image/gif", (".gif",)),
    Signature(b"GIF89a", "image/gif", (".gif",)),
)
_FILE_STARTS = (*(s.start for s in _SIGNATURES), b"{\\rtf", b"%!PS", b"PK\x03\x04", b"Rar!", b"MZ\x90\0", b"MZP\0")
# The bytes that no text has, by the MIME Sniffing Standard.
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_ROOT = re.compile(rb"\s*(<\?xml)?(?(1)[^>]*>)(?>\s+|<\?[^>]*>|<!--.*?-->)*+<(?:!doctype\s+)?([\w:.-]+)", re.DOTALL)
_TAG = re.compile(rb"<[a-z!]")
_FEED_ROOTS = frozenset(b"rss feed rdf:rdf urlset sitemapindex opml".split())
_HTML_ROOTS = frozenset(b"html head body title meta link script style div p table h1 ul a center frameset".split())
_UNSPECIFIC = re.compile(r"(?:application|binary|unknown)/(?:octet-stream|unknown|(?:x-|force-)?download)|\*/\*|")
_PLAIN = ("", "text/plain", "text/javascript", "application/javascript", "application/x-javascript")
# Python lacks some of these, and on Windows it takes them from the registry, where any program may have changed them.
_OFFICE = "application/vnd.openxmlformats-officedocument"
_BY_EXTENSION = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".xls": "application/vnd.ms-excel",
    ".csv": "text/csv",
    ".zip": "application/zip",
    ".webp": "image/webp",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".json": "application/json",
}
_UTF8_MARK = b"\xef\xbb\xbf"


def media_type_of(content_type: str | None) -> str:
    """The header's value in lower case, without parameters."""
    return (content_type or "").partition(";")[0].strip().lower()


def is_unspecific(media_type: str) -> bool:
    """Whether the type is missing or says nothing, as application/octet-stream does."""
    return bool(_UNSPECIFIC.fullmatch(media_type))


def media_type_for(extension: str) -> str:
    """The media type of files with this extension, such as ".pdf". Empty if it is unknown."""
    return _BY_EXTENSION.get(extension.lower()) or mimetypes.guess_type(f"x{extension}")[0] or ""


def extension_for(media_type: str) -> str:
    """The usual extension for a media type. Empty if it is unknown."""
    known = (extension for extension, each in _BY_EXTENSION.items() if each == media_type)
    return next(known, None) or mimetypes.guess_extension(media_type) or ""


def signature_of(head: bytes) -> Signature | None:
    return next((signature for signature in _SIGNATURES if head.startswith(signature.start)), None)


def is_text(head: bytes) -> bool:
    return head.startswith((b"\xff\xfe", b"\xfe\xff")) or not _CONTROL.search(head)


def looks_like_html(head: bytes) -> bool:
    root = _root(head.removeprefix(_UTF8_MARK).lower())[1]
    return root in _HTML_ROOTS or root in (b"form", b"b", b"br")


def page_kind(media_type: str, head: bytes) -> Kind | None:
    """The kind of page that a download is declared as, or seems to be. None if it is a file and not a page."""
    if head.startswith(_FILE_STARTS):
        return None
    if media_type in ("text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml"):
        return "html"
    if media_type.endswith(("/json", "+json")):
        return "json"
    if media_type.endswith(("/xml", "+xml")) and not media_type.startswith("image/"):
        return "xml"
    if is_unspecific(media_type) and looks_like_html(head):
        return "html"
    is_data = head.lstrip(_UTF8_MARK + b" \r\n\t").startswith((b"<?xml", b"<rss", b"<feed", b"{", b"["))
    return "text" if is_text(head) and (media_type in _PLAIN or (is_unspecific(media_type) and is_data)) else None


def content_kind(media_type: str, head: bytes, is_json: Callable[[], bool]) -> Kind:
    """How to parse a page. For feeds, sitemaps and JSON this is often not what the server declares.

    `is_json` checks the whole body, and is only called for one that begins as JSON does.
    """
    head = head.lstrip().lower()
    has_prolog, root = _root(head)
    if root == b"html" and media_type != "text/plain":
        return "html"
    if root in _FEED_ROOTS or (has_prolog and root not in _HTML_ROOTS):
        return "xml"
    if media_type.endswith("json"):
        return "html" if root else "json"
    if head.startswith((b"{", b"[")) and is_json():
        return "json"
    if "html" in media_type:
        return "html"
    if media_type.endswith("xml"):
        return "xml"
    is_other_text = media_type.startswith("text/") or media_type.endswith("script")
    return "html" if _TAG.search(head) and not is_other_text else "text"


def _root(head: bytes) -> tuple[bool, bytes | None]:
    """Whether markup has an XML declaration, and the name of its first element."""
    found = _ROOT.match(head)
    return (bool(found[1]), found[2]) if found else (False, None)
