"""Says what a downloaded file is, and what to call it."""

import re
import string
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from hashlib import sha256
from pathlib import PurePosixPath
from urllib.parse import quote, unquote_to_bytes

from webharvest.download.errors import RefusedError
from webharvest.web.charsets import decode, detect_encoding, encoding_named
from webharvest.web.media_types import (
    extension_for,
    is_text,
    is_unspecific,
    looks_like_html,
    media_type_for,
    media_type_of,
    signature_of,
)
from webharvest.web.urls import is_document

# Short names in GBK or EUC can be valid UTF-8. They then read as lone marks, or as letters of different scripts.
_ACCIDENTAL_UTF8 = re.compile(
    r"(?<![^\W\d])[\u0300-\u036f\u0591-\u05c7]|[\u0180-\u01bf\u0250-\u02af\u0700-\u07ff]"
    r"|[\xc0-\u017f][\u0370-\u06ff]|[\u0370-\u06ff][\xa1\xa2\xc0-\u017f]|[\u0370-\u03ff][\u0400-\u06ff]"
    r"|[\u0400-\u052f][\u0370-\u03ff\u0530-\u06ff]"
)
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u202a-\u202e\u2066-\u2069\s]+')
_EXTENSION = re.compile(r"\.[a-z0-9]{1,8}")
_SCRIPTS = (".php", ".asp", ".aspx", ".jsp", ".ashx", ".cgi", ".do", ".action", ".cfm", ".pl", ".html", ".htm")
_NEVER_TEXT = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".zip", ".rar", ".exe", ".docx", ".xlsx", ".pptx")
_LONGEST_STEM = 50


@dataclass(frozen=True, slots=True)
class FileType:
    """What a downloaded file is, and the name that it came with."""

    media_type: str
    extension: str
    name: str  # as the server or the URL gives it, without any folder

    def path(self, url: str, checksum: str) -> str:
        """The path inside the files folder. It changes with the content, so an earlier export's paths stay valid.

        An image is stored once however many URLs give it. A document keeps a name that people can read.
        """
        if self.media_type.startswith("image/"):
            return f"images/{checksum[:2]}/{checksum[:32]}{self.extension}"
        tag = sha256(f"{url} {checksum}".encode()).hexdigest()[:16]
        name = PurePosixPath(self.name)
        stem = _UNSAFE.sub("_", name.stem if _EXTENSION.fullmatch(name.suffix.lower()) else name.name)
        stem = stem.replace(".", "_")[:_LONGEST_STEM].strip("_-~") or "file"
        return f"documents/{tag[:2]}/{stem}-{tag}{self.extension}"


def identify(
    url: str,
    content_type: str | None,
    disposition: bytes | None,
    head: bytes,
    encoding: Callable[[], str | None] = lambda: None,
) -> FileType:
    """`head` is the start of the body. Raises RefusedError if that is not a file but, for example, a login page.

    `encoding` gives that of the page that links to the file. It is called only for a name that is not in UTF-8.
    """
    offered = _offered_name(disposition, encoding) if disposition else ""
    name = offered or _decode_name(
        unquote_to_bytes(url.partition("?")[0].rpartition("/")[2].partition(";")[0]), encoding
    )
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1].replace("\0", "")).strip()
    suffix = PurePosixPath(name).suffix.lower()
    suffix = suffix if _EXTENSION.fullmatch(suffix) and (offered or suffix not in _SCRIPTS) else ""
    declared = media_type_of(content_type)
    if not head:
        raise RefusedError("the file is empty")
    if known := signature_of(head):
        return FileType(known.media_type, suffix if suffix in known.extensions else known.extensions[0], name)
    if name.lower().endswith((".html", ".htm")) and looks_like_html(head):
        return FileType("text/html", ".html", name)
    is_default = is_unspecific(declared) or declared in ("text/html", "application/x-msdownload")
    media_type = "" if is_default else declared
    _refuse_error_page(head, declared, suffix, is_named=bool(offered or media_type))
    if not (suffix and (offered or is_document(f"http://x/x{suffix}"))):
        suffix = extension_for(media_type) or _extension_by_content(head) or suffix or ".bin"
    return FileType(media_type or media_type_for(suffix) or "application/octet-stream", suffix, name)


def _refuse_error_page(head: bytes, declared: str, suffix: str, *, is_named: bool) -> None:
    """Raises RefusedError for a login form or an error message that came, with status 200, in place of the file."""
    is_page = looks_like_html(head) or (declared == "text/html" and head.lstrip(b"\xef\xbb\xbf \r\n\t")[:1] == b"<")
    # Office opens HTML that is named .doc or .xls, and many sites export it so, declared as what it is named.
    exported = is_named and not declared.startswith(("image/", "application/pdf"))
    if is_page and b"<svg" not in head[:300] and (suffix in _NEVER_TEXT or not exported):
        raise RefusedError("the server sent a web page in place of the file; it may need a login")
    if suffix in _NEVER_TEXT and declared.startswith(("text/", "application/json")) and is_text(head):
        raise RefusedError(f"the server sent a message ({declared}) in place of the file")


def _extension_by_content(head: bytes) -> str:
    import puremagic

    try:
        suffix = puremagic.from_string(head)
    except (puremagic.PureError, ValueError):
        return ""
    # Its guess among the formats that are ZIP archives inside needs the whole file.
    if head.startswith(b"PK") and b"[Content_Types]" not in head:
        return ".zip"
    return suffix if _EXTENSION.fullmatch(suffix) else ""


def _offered_name(disposition: bytes, encoding: Callable[[], str | None]) -> str:
    message = Message()
    # Decoded first, because the second byte of a character may be a backslash. Non-ASCII is escaped for the parser.
    message["Content-Disposition"] = quote(_decode_name(disposition, encoding), safe=string.punctuation + " ")
    names = [value for name, value in message.get_params([], "Content-Disposition") if name == "filename"]
    for name in names:
        if isinstance(name, tuple):
            return _in_charset(name[2].encode("latin-1"), name[0], encoding)
    if names and names[0].startswith("=?"):
        with suppress(HeaderParseError):
            words = decode_header(names[0])
            return "".join(
                _in_charset(word, label, encoding) if isinstance(word, bytes) else word for word, label in words
            )
    return _decode_name(unquote_to_bytes(names[0]), encoding) if names else ""


def _in_charset(name: bytes, label: str | None, encoding: Callable[[], str | None]) -> str:
    return decode(name, named) if (named := encoding_named(label or "")) else _decode_name(name, encoding)


def _decode_name(name: bytes, encoding: Callable[[], str | None]) -> str:
    """Servers do not say which encoding a name is in. As in a browser, it is UTF-8, or else the linking page's."""
    text = decode(name, "UTF-8")
    if "\ufffd" not in text and not _ACCIDENTAL_UTF8.search(text):
        return text
    legacy = decode(name, encoding() or ("GBK" if "\ufffd" not in text else detect_encoding(name)))
    return legacy if "\ufffd" not in legacy else decode(name, detect_encoding(name))
