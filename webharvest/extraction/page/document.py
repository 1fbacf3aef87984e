"""A response as a browser reads it: decoded once, parsed once."""

import copy
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from propcache.api import cached_property

from webharvest.extraction.page.nesting import is_too_deep, with_rows_closed
from webharvest.web import dom, urls
from webharvest.web.charsets import decode, detect_encoding, encoding_named, marked_encoding, xml_label
from webharvest.web.dom import Element, Namespace
from webharvest.web.media_types import Kind, content_kind, media_type_of
from webharvest.web.session_ids import session_id_of, without_session_id

# A page that waits longer before it moves on is meant to be read, or is timing out a session.
MAX_REFRESH_SECONDS = 30

_SNIFFED_BYTES = 4096
# Sites that cut texts by bytes lose a character here and there. A wrong encoding loses a share of all beyond ASCII.
_FEW_LOST, _LOST_SHARE = 4, 0.05
_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
_LANGUAGE = re.compile(rb"""(?:<(?:html|feed)\b[^>]*?lang=["']?|language>\s*)([A-Za-z]{2}(?:-[A-Za-z]+)?)\b""")
_ENCODING_LANGUAGES = {"GBK": "zh", "gb18030": "zh", "Big5": "zh", "Shift_JIS": "ja", "EUC-JP": "ja", "EUC-KR": "ko"}
_REFRESH = re.compile(
    r"""\s*(?P<seconds>\d++)[\d.]*+(?=$|[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?P<quote>["']?)(?P<href>.*)""",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
# A legacy text may happen to be valid UTF-8, as 通知 in GBK is, but it then reads as other scripts.
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7a3]{2}")
_SELF_CLOSED = re.compile(
    r"""<(?!br\b)([a-z][a-z0-9]*+)((?:\s++[^\s<>="'/]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+)\s*+/>"""
)


class Document:
    """One page. It is decoded and parsed on first use.

    `content_type` is the header as sent. `encoding` is the template's, and yields only to a byte order mark; after it
    come the header, the page's own declaration and detection. A label that browsers do not know is ignored.
    `fetched_at` has a zone. Without it, dates such as "yesterday" cannot be read.
    """

    def __init__(
        self,
        url: str,
        body: bytes,
        content_type: str = "",
        encoding: str | None = None,
        fetched_at: datetime | None = None,
    ) -> None:
        self.url = without_session_id(url)
        # The URLs in which `resolve` found a session id, with that id.
        self.session_links: list[str] = []
        self.fetched_at = fetched_at
        # In a crawl whose template reads them: the seed that led here, and its label in the seed list.
        self.seed = self.seed_name = ""
        self._body = body
        self._media_type = media_type_of(content_type)
        self._mark = marked_encoding(body)
        header = _CHARSET.search(content_type)
        self._given = self._mark or encoding_named(encoding or "") or encoding_named(header[1] if header else "")
        self._sent_as = header and header[1]
        self._resolved: dict[str, str | None] = {}

    @cached_property
    def kind(self) -> Kind:
        """What the page is, which for feeds, sitemaps and JSON is often not what the server says."""
        head = self._body[:_SNIFFED_BYTES]
        return content_kind(self._media_type, decode(head, self._mark).encode() if self._mark else head, self._is_json)

    @cached_property
    def encoding(self) -> str:
        """The encoding's name in the WHATWG standard."""
        if self._given:
            return self._given
        if self.kind == "html" and not self._is_xhtml:
            # Only the parser finds a <meta> far down the page.
            return self.tree.encoding or "UTF-8"
        return encoding_named(xml_label(self._body)) or detect_encoding(self._body)

    @cached_property
    def language(self) -> str:
        """The language tag that the page declares or that its encoding implies, in lower case. May be empty."""
        head = self._body[:_SNIFFED_BYTES]
        declared = _LANGUAGE.search(head) if b"lang" in head else None
        return _ENCODING_LANGUAGES.get(self.encoding) or (declared[1].decode().lower() if declared else "")

    @cached_property
    def source(self) -> str:
        # A site in a legacy encoding often has an API in UTF-8, whose header is then right.
        if self._media_type.endswith("json") and encoding_named(self._sent_as or "") == "UTF-8" and not self._mark:
            with suppress(UnicodeDecodeError):
                if _CJK.search(text := self._body.decode()):
                    return text
        return decode(self._body, self.encoding)

    @cached_property
    def tree(self) -> dom.Tree:
        """The page as a browser with scripts off builds it."""
        if self._is_xhtml:
            # Read as HTML, <script/> or <title/> would swallow the rest of the page.
            return dom.parse(_SELF_CLOSED.sub(r"<\1\2></\1>", self.source), positions=False)
        if self.kind != "html":
            return dom.parse(self.source, positions=False)
        tree = dom.parse(self._body, encoding=self._given, detect_encoding=True, positions=False)
        declared = encoding_named(xml_label(self._body))
        if tree.encoding_confidence != "certain" and declared not in (None, tree.encoding):
            return dom.parse(self._body, encoding=declared, positions=False)
        return tree

    @cached_property
    def base_url(self) -> str:
        for base in self.select("base"):
            if (href := base.attr("href")) is not None:
                url = urls.resolve(href, self.url, self.encoding)
                return url if url and not url.startswith(("data:", "javascript:")) else self.url
        return self.url

    @cached_property
    def title(self) -> str:
        """`document.title`, with its white space as in the source."""
        titles = self.select("title")
        return titles[0].text if titles else ""

    @cached_property
    def refresh(self) -> str | None:
        """The other page that a <meta> refresh soon leads to. One in <noscript> is not meant for a visitor."""
        metas = (meta for meta in self.select("meta") if (meta.attr("http-equiv") or "").lower() == "refresh")
        contents = (meta.attr("content") or "" for meta in metas if not meta.closest("noscript"))
        return self.refreshes_to(contents)

    def refreshes_to(self, contents: Iterable[str]) -> str | None:
        """Where the first well-formed of these values of a Refresh header, or of its <meta>, soon leads."""
        found = next(filter(None, map(_REFRESH.match, contents)), None)
        if not found or float(found["seconds"]) > MAX_REFRESH_SECONDS:
            return None
        href = found["href"].partition(found["quote"])[0] if found["quote"] else found["href"]
        url = self.resolve(href) if href.strip() else None
        if not url or not url.startswith(urls.FETCHABLE):
            return None
        return url if urls.without_fragment(url) != urls.without_fragment(self.url) else None

    def with_base(self, href: str | None) -> "Document":
        """The page as it resolves links inside an XML element whose `xml:base` is `href`."""
        if not href or not (base := self.resolve(href)):
            return self
        inner = copy.copy(self)
        inner.base_url, inner._resolved = base, {}
        return inner

    def close_unclosed_rows(self) -> bool:
        """Parses again if unclosed elements nest past the parser's limit. Returns whether the page now fits it."""
        if self.kind != "html" or not is_too_deep(self.tree):
            return True
        self.tree = dom.parse(with_rows_closed(self.source), positions=False)
        self.__dict__.pop("_outside_dom", None)
        return not is_too_deep(self.tree)

    def decoding_problem(self) -> str | None:
        """A message if many of the page's characters are not valid in its encoding."""
        if self._body.isascii() or (lost := self.source.count("\ufffd")) < _FEW_LOST:
            return None
        if lost < _LOST_SHARE * (len(self.source) - len(self.source.encode("ascii", "ignore"))):
            return None
        # Without the tags, so that the page's own wrong declaration is not believed again.
        likely = detect_encoding(re.sub(rb"<[^<>]*>", b" ", self._body))
        remedy = f'set encoding="{likely}" in the template' if likely != self.encoding else "the site sends it damaged"
        return f"{lost:,} characters cannot be read as {self.encoding}; {remedy}"

    def resolve(self, href: str) -> str | None:
        """The URL that `href` means on this page, without any session id, or None if it is no URL."""
        url = self._resolved.get(href)
        if url is None:
            url = urls.resolve(href, self.base_url, self.encoding)
            if url and "=" in url and session_id_of(url) is not None:
                self.session_links.append(urls.without_fragment(url))
                url = without_session_id(url)
            self._resolved[href] = url
        return url

    def select(self, selector: str, regions: Sequence[Element] | None = None) -> list[Element]:
        """The HTML elements that match, each once, in the whole page or else at and inside the regions.

        As in a browser's collections, SVG elements and the contents of a <template> are not among them.
        """
        if self.kind != "html":
            return []
        if regions is None:
            found = self.tree.select(selector)
        else:
            inside = (([region] if region.matches(selector) else []) + region.select(selector) for region in regions)
            found = list(dict.fromkeys(element for elements in inside for element in elements))
        if found and self._outside_dom:
            return [element for element in found if element not in self._outside_dom]
        return found

    @cached_property
    def _outside_dom(self) -> set[Element]:
        inert = {element for template in self.tree.select("template") for element in template.iter_elements()}
        roots = self.tree.select("svg") + self.tree.select("math")
        drawn = (element for root in roots for element in root.iter_elements())
        return inert.union(element for element in drawn if element.namespace is not Namespace.HTML)

    @property
    def _is_xhtml(self) -> bool:
        return self._media_type.endswith("xml") and self.kind == "html"

    def _is_json(self) -> bool:
        try:
            json.loads(decode(self._body, self._given or detect_encoding(self._body)), strict=False)
        except (ValueError, RecursionError):
            return False
        return True
