"""Makes a copy of a page that looks the same, runs no script and makes no request of its own.

The frame's sandbox and content policy would stop a page by themselves; this is a second defence.
Every `<` in the copy begins a tag written here, so a browser that builds another tree finds no removed tag.
"""

import re
from collections.abc import Iterator, Mapping
from html import escape
from urllib.parse import quote

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import image_source
from webharvest.web import urls
from webharvest.web.dom import Doctype, Element, Node, Text

# The attribute that gives each element's number in the crawler's tree.
NUMBER = "data-webharvest"

_LEFT_OUT = re.compile(r"script|meta|base|template|title|noembed|noframes|frame|source|track|param|animate\w*|set")
_RENAMED = {"xmp": "pre", "plaintext": "pre", "frameset": "body", "embed": "img", "object": "span", "applet": "span"}
_VOID = frozenset(["area", "br", "col", "hr", "img", "input", "link", "wbr"])
_NAME = re.compile(r"[a-zA-Z][\w:.-]*")
# A `name` would hide the document's or a form's own property of that name from the workbench's script.
_ACTIVE_ATTRIBUTE = re.compile(
    r"on.*|(?:xlink:)?href|(?:image)?src(?:set|doc)?|(?:form)?action|background|poster|data|ping|target|download|name|"
    rf"attributionsrc|manifest|integrity|crossorigin|referrerpolicy|autofocus|autoplay|contenteditable|{NUMBER}"
)
_CSS_ADDRESS = re.compile(
    r"""url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"'()]*+))\s*+\)|(?P<rule>@import\s*+)["']([^"'\n]*+)["']""", re.I
)


def asset_address(url: str | None, assets: str) -> str:
    """Where the browser asks for `url`. `assets` is the page's folder on the workbench's server."""
    if url and url.startswith("data:"):
        return url
    if not url or not url.startswith(urls.FETCHABLE):
        return "data:,"
    address, mark, fragment = url.partition("#")
    return f"{assets}asset?url={quote(address, safe='')}{mark}{quote(fragment)}"


def sanitize_css(css: str, base_url: str, assets: str) -> str:
    """The style sheet, with its images, fonts and imports led through the workbench."""

    def rerouted(found: re.Match[str]) -> str:
        written = found[1] or found[2] or found[3] or found[5] or ""
        if written.startswith(("data:", "#")) or not written:
            return found[0]
        return f"{found['rule'] or ''} url({asset_address(urls.resolve(written, base_url), assets)})"

    return _CSS_ADDRESS.sub(rerouted, css)


def sanitize_html(document: Document, numbers: Mapping[Element, int], assets: str) -> str:
    """The page without scripts or addresses of its own. Each element has its number from `numbers`."""
    parts = []
    pending: list[Node | str] = list(reversed(document.tree.children))
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif isinstance(node, Text):
            parts.append(escape(node.data, quote=False))
        elif isinstance(node, Doctype):
            # It decides whether the page is laid out in quirks mode.
            parts.append(f"<!{re.sub('[<>]', '', node.html[2:])}>")
        elif isinstance(node, Element) and _is_shown(node):
            tag = _RENAMED.get(node.tag, node.tag if _NAME.fullmatch(node.tag) else "span")
            attributes = "".join(f' {name}="{escape(value)}"' for name, value in _attributes(node, document, assets))
            parts.append(f'<{tag} {NUMBER}="{numbers[node]}"{attributes}>')
            if tag not in _VOID:
                pending.append(f"</{tag}>")
            if tag == "style":
                parts.append(
                    sanitize_css(node.text, document.base_url, assets).replace("<!--", "").replace("<", r"\3c ")
                )
            elif tag != "iframe":
                pending.extend(reversed(node.children))
    return "".join(parts)


def _is_shown(element: Element) -> bool:
    if element.tag == "link":
        return "stylesheet" in (element.attr("rel") or "").lower().split()
    return not _LEFT_OUT.fullmatch(element.tag.lower())


def _attributes(element: Element, document: Document, assets: str) -> Iterator[tuple[str, str]]:
    """A browser keeps the first of two attributes of one name."""
    tag = element.tag
    href = element.attr("href") or element.attr("xlink:href")
    if tag == "img":
        yield "src", asset_address(image_source(element, document), assets)
    elif tag == "link":
        yield "rel", "alternate stylesheet" if "alternate" in (element.attr("rel") or "").lower() else "stylesheet"
    if href and tag in ("link", "image"):
        yield "href", asset_address(document.resolve(href), assets)
    elif href is not None:
        yield "href", href if href.startswith("#") else "#"
    for name in element.attrs:
        value = element.attr(name) or ""
        if name in ("background", "poster") and value:
            yield name, asset_address(document.resolve(value), assets)
        elif name == "style":
            yield name, sanitize_css(value, document.base_url, assets)
        elif _NAME.fullmatch(name) and not _ACTIVE_ATTRIBUTE.fullmatch(name.lower()):
            yield name, value
