"""A response as a browser reads it: decoded once, parsed once."""

import re
from functools import cached_property
from typing import Literal

import turbohtml

from webharvest import urls
from webharvest.charsets import decode, encoding_named

Kind = Literal["html", "xml", "json", "text"]

_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


class Document:
    def __init__(self, url: str, body: bytes, content_type: str = "", encoding: str | None = None) -> None:
        self.url = url
        self._body = body
        self._content_type = content_type
        header = _CHARSET.search(content_type)
        self._given = (encoding and encoding_named(encoding)) or (header and encoding_named(header[1])) or None
        self._resolved: dict[str, str | None] = {}

    @cached_property
    def kind(self) -> Kind:
        start = self._body[:1024].lstrip(b"\xef\xbb\xbf \r\n\t").lower()
        if start[:1] in (b"{", b"["):
            return "json"
        return "xml" if start.startswith(b"<?xml") and b"<html" not in start else "html"

    @cached_property
    def tree(self) -> turbohtml.Document:
        declared = _XML_ENCODING.match(self._body)
        encoding = self._given or (declared and encoding_named(declared[1].decode())) or None
        return turbohtml.parse(self._body, encoding=encoding, detect_encoding=True, positions=False)

    @cached_property
    def encoding(self) -> str:
        return self.tree.encoding or "UTF-8"

    @cached_property
    def source(self) -> str:
        return decode(self._body, self.encoding)

    @cached_property
    def base_url(self) -> str:
        base = self.tree.select_one("base[href]")
        return (base and urls.resolve(base.attr("href") or "", self.url, self.encoding)) or self.url

    @cached_property
    def title(self) -> str:
        title = self.tree.select_one("title")
        return title.text if title else ""

    @cached_property
    def refresh(self) -> str | None:
        return None

    def resolve(self, href: str) -> str | None:
        if href not in self._resolved:
            self._resolved[href] = urls.resolve(href, self.base_url, self.encoding)
        return self._resolved[href]
