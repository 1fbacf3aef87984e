"""A page's structured data as one set of typed items, whether JSON-LD, microdata or RDFa, and its <meta> tags."""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json, WrittenFloat, parse_json
from webharvest.web import dom

Item = dict[str, Any]

_OPENERS = re.compile(r"\A(?:\s|<!--|//|/\*|\*/|<!\[CDATA\[)+")
# The group matches an escape, or a quote that begins or ends a string.
_QUOTE = re.compile(r'''(\\.|[{\[,:]\s*+"|"(?=\s*+[,:}\]]))|"''')
_WITH_CONTENT = '[itemprop][content]:not(meta, [itemscope], [content=""])'
_ARTICLES = r"\w*Article|\w*Posting(?<!JobPosting)|Report"
# The schema.org types that also count as the more general one.
_SUBTYPES = {
    "Article": re.compile(_ARTICLES),
    "Product": re.compile("Product(?:Group|Model)?|IndividualProduct|Vehicle|Car"),
    "Offer": re.compile("(?:Aggregate)?Offer"),
    "Event": re.compile(r"\w*Event|Festival"),
    "Organization": re.compile(r"\w*Organization|Corporation|LocalBusiness|Store|Restaurant"),
}


class StructuredData:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._by_path: dict[str, list[Json]] = {}

    def find(self, path: str, scope: Any = None) -> list[Json]:
        """The values at `Type.property.property`, or else of the <meta> tags with that name.

        Given an item as `scope`, a path that begins with a property or with the item's type stays inside the item.
        """
        head, *rest = path.split(".")
        if isinstance(scope, dict) and ":" not in head and (head[0].islower() or _is_a(scope, head)):
            return self._walk([scope], [head, *rest] if head[0].islower() else rest)
        if head[0].isupper():
            if path not in self._by_path:
                found = self._walk(_of_type(self._json_ld, head), rest)
                self._by_path[path] = found or self._walk(_of_type(self._in_markup, head), rest)
            if self._by_path[path]:
                return self._by_path[path]
        name = re.sub(r"^og\.", "og:", path.lower())
        return [Json(value) for value in self.tags.get(name, ())]

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        tags: dict[str, list[str]] = {}
        for meta in self._document.select("meta"):
            if content := meta.attr("content"):
                names = (meta.attr(name) for name in ("property", "name", "itemprop", "http-equiv"))
                for name in {name.strip().lower() for name in names if name}:
                    tags.setdefault(name, []).append(content)
        return tags

    @cached_property
    def currency(self) -> str | None:
        """The currency of the page's prices, if it names just one."""
        named = [item.get("priceCurrency") for item in _items([self._json_ld, self._in_markup])]
        named += [*self.tags.get("product:price:currency", ()), *self.tags.get("og:price:currency", ())]
        codes = {code.strip().upper() for code in named if isinstance(code, str)}
        return codes.pop() if len(codes) == 1 else None

    @property
    def roots(self) -> list[Any]:
        """The JSON-LD blocks, and then the outermost items of microdata and RDFa in the same form."""
        return [*self._json_ld, *self._in_markup]

    @property
    def types(self) -> list[str]:
        return sorted({name for item in _items([self._json_ld, self._in_markup]) for name in _types(item)})

    @cached_property
    def _json_ld(self) -> list[Any]:
        blocks = (script.text for script in self._document.select('script[type*="ld+json" i]'))
        return [value for block in blocks for value in _values_in(block)]

    @cached_property
    def _in_markup(self) -> list[Any]:
        if self._document.kind == "html":
            tree = self._document.tree
            if tree.select_one(_WITH_CONTENT):
                # The standard reads `content` only on <meta>, but sites and search engines use it on any element.
                tree = copy.deepcopy(tree)
                for element in tree.select(_WITH_CONTENT):
                    element.tag = "meta"
            with suppress(RecursionError):
                return [_plain(item) for item in (*tree.microdata(), *self._document.tree.rdfa())]
        return []

    @cached_property
    def _by_id(self) -> dict[str, Item]:
        typed = filter(_types, _items(self._json_ld))
        return {item["@id"]: item for item in typed if isinstance(item.get("@id"), str)}

    def _walk(self, values: list[Any], path: list[str]) -> list[Json]:
        for name in path:
            reached: list[Any] = []
            for value in values:
                # `author.name` is asked of pages that give the author as a name.
                found = value.get(name) if isinstance(value, dict) else value if name in ("name", "url") else None
                reached += found if isinstance(found, list) else [found]
            values = [self._referenced(value) for value in reached if value not in (None, "")]
        return [Json(dom.unescape(v) if isinstance(v, str) and ";" in v else v, True) for v in values]

    def _referenced(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "@value" in value:
            return value["@value"]
        return self._by_id.get(str(value.get("@id")), value) if value.keys() <= {"@id", "@type"} else value


def _values_in(block: str) -> list[Any]:
    """A block's JSON. It may be several objects, stand in a comment or a CDATA section, or have unescaped quotes."""
    text = _OPENERS.sub("", block)
    if text.startswith("{") and (several := parse_json(f"[{text.rstrip().rstrip(';')}]")):
        return list(several.value)
    one = parse_json(block) or parse_json(text) or parse_json(_QUOTE.sub(lambda found: found[1] or r"\"", text))
    return [one.value] if one else []


def label_of(item: Item) -> Any:
    """The value to show for a whole item, such as an author's name or an image's URL."""
    labels = (item.get(name) for name in ("name", "url", "contentUrl", "@id"))
    label = next(filter(None, labels), item)
    return label[0] if isinstance(label, list) else label


def is_standard_number(match: Json) -> bool:
    """Whether it is a number as JSON and schema.org write it: with a decimal point, in any language."""
    if isinstance(match.value, str):
        return match.structured and bool(re.fullmatch(r"\d+\.\d+", match.value)) and type(match.value) is not _Shown
    return type(match.value) in (int, float, WrittenFloat)


class _Shown(str):
    """A value from the page's markup, which may be written for people."""


def _short(name: str) -> str:
    return re.split("[/#:]", name)[-1]


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return _Shown(value)
    types = value.type.split() if isinstance(value.type, str) else value.type
    properties = {_short(name): [*map(_plain, values)] for name, values in value.properties.items()}
    single = {name: found[0] for name, found in properties.items() if len(found) == 1}
    return {"@type": types or [], **properties, **single}


def _types(item: Item) -> list[str]:
    written = item.get("@type", [])
    return [_short(name) for name in (written if isinstance(written, list) else [written]) if isinstance(name, str)]


def _is_a(item: Item, wanted: str) -> bool:
    family = _SUBTYPES.get(wanted)
    return any(name.lower() == wanted.lower() or (family and family.fullmatch(name)) for name in _types(item))


def _children(values: list[Any]) -> list[Any]:
    inside = (value.values() if isinstance(value, dict) else value for value in values)
    return [child for children in inside for child in children if isinstance(child, dict | list)]


def _items(values: list[Any]) -> Iterator[Item]:
    while values:
        yield from (value for value in values if isinstance(value, dict))
        values = _children(values)


def _of_type(values: list[Any], wanted: str) -> list[Item]:
    """The outermost items of the type. Deeper ones, such as a product's accessories, are about other things."""
    while values:
        while any(isinstance(value, list) or "@graph" in value for value in values):
            nested = ([v] if isinstance(v, dict) and "@graph" not in v else _children([v]) for v in values)
            values = [value for inner in nested for value in inner]
        if found := [value for value in values if _is_a(value, wanted)]:
            return found
        # An article names the subscription that it is part of as a product.
        values = _children([{**value, "isPartOf": None} for value in values] if wanted == "Product" else values)
    return []
