"""A template's XML as text: how new elements are written, and where the existing ones are."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from webharvest.errors import HarvestError

Attributes = Mapping[str, str]

_TOKEN = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[?!][^>]*>"""
    r"""|<(?P<closes>/?)(?P<tag>[^\s<>/]+)(?P<attributes>(?:\s+[^\s<>=/]+\s*=\s*(?:"[^"]*"|'[^']*'))*)"""
    r"""\s*(?P<empty>/?)>""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# As references, so that they can be seen, and so that a parser neither refuses them nor turns them into spaces.
_UNSEEN = re.compile("[\t\n\r\x7f-\xa0\u200b-\u200f\u2028\u2029\ufeff\ufffd]")


def is_writable(text: str) -> bool:
    """Whether XML 1.0 can hold all of the text's characters."""
    return not _NOT_XML.search(text)


def escaped(text: str) -> str:
    """The text as XML content, without the characters that XML cannot hold."""
    text = _NOT_XML.sub("", text).replace("&", "&amp;").replace("<", "&lt;").replace("]]>", "]]&gt;")
    return _UNSEEN.sub(lambda found: f"&#{ord(found[0])};", text)


def quoted(value: str) -> str:
    """The value as an XML attribute value, with its quotes."""
    value = escaped(value)
    return f"'{value}'" if '"' in value and "'" not in value else '"' + value.replace('"', "&quot;") + '"'


@dataclass(frozen=True, slots=True)
class NewElement:
    """An element to be written."""

    tag: str
    attributes: Attributes = field(default_factory=dict)
    children: tuple["NewElement", ...] = ()
    text: str = ""

    def lines(self, indent: str = "  ") -> list[str]:
        opening = " ".join([self.tag, *(f"{name}={quoted(value)}" for name, value in self.attributes.items())])
        if self.children:
            inside = (indent + line for child in self.children for line in child.lines(indent))
            return [f"<{opening}>", *inside, f"</{self.tag}>"]
        return [f"<{opening}>{escaped(self.text)}</{self.tag}>" if self.text else f"<{opening}/>"]


@dataclass(slots=True)
class Span:
    """An element of the text. `closing` is where its end tag, or the `/>` of an empty one, begins."""

    tag: str
    start: int
    attributes_end: int
    # Each with the white space before it; the second group is the value in its quotes.
    attributes: dict[str, re.Match[str]]
    closing: int
    end: int
    # The numbers of the lines that its start tag is on.
    lines: range
    children: list["Span"] = field(default_factory=list)

    def get(self, name: str) -> str | None:
        return self.attributes[name][2][1:-1].strip() if name in self.attributes else None

    def descendants(self) -> Iterator["Span"]:
        """The nearest first."""
        level = self.children
        while level:
            yield from level
            level = [child for span in level for child in span.children]


def comments_in(text: str) -> list[str]:
    return [token[0] for token in _TOKEN.finditer(text) if token[0].startswith("<!--")]


@lru_cache(maxsize=8)
def scan(text: str) -> Span:
    """A span for the whole text, whose child is the root element. Raises HarvestError if the tags do not pair."""
    open_spans = [Span("", 0, 0, {}, len(text), len(text), range(0))]
    line, position = 1, 0
    for token in _TOKEN.finditer(text):
        if token["closes"]:
            span = open_spans.pop()
            if span.tag != token["tag"]:
                raise _unpaired(text, token.start(), f"/{token['tag']}")
            span.closing, span.end = token.span()
        elif token["tag"]:
            attributes = {found[1]: found for found in _ATTRIBUTE.finditer(text, *token.span("attributes"))}
            line, position = line + text.count("\n", position, token.start()), token.start()
            lines, end = range(line, line + token[0].count("\n") + 1), token.end()
            span = Span(token["tag"], position, token.end("attributes"), attributes, end - 2, end, lines)
            open_spans[-1].children.append(span)
            if not token["empty"]:
                open_spans.append(span)
    if len(open_spans) > 1:
        raise _unpaired(text, open_spans[-1].start, open_spans[-1].tag)
    return open_spans[0]


def _unpaired(text: str, position: int, tag: str) -> HarvestError:
    line = text.count("\n", 0, position) + 1
    return HarvestError(f"line {line}: <{tag}> has no partner; correct the template's XML first")
