"""CSS and XPath with parsel's meaning, compiled for HTML and for XML trees."""

# ruff: noqa: SIM905
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cssselect
import regex
from lxml import etree
from parsel.csstranslator import GenericTranslator, HTMLTranslator

from webharvest.errors import suggest
from webharvest.template.anchors import split_xpath
from webharvest.template.patterns import time_limit
from webharvest.web import dom

Query = Callable[[Any], Any]

_FUNCTIONS = """
    last position count id local-name namespace-uri name string concat starts-with contains substring-before
    substring-after substring string-length normalize-space translate boolean not true false lang number sum floor
    ceiling round has-class re:test set:difference set:intersection text node comment processing-instruction
    """.split()
_LITERAL = re.compile(r"""("[^"]*"|'[^']*')""")
_CALL = re.compile(r"([^\W\d][\w-]*(?::[\w-]+)?)\s*\(")
_PREFIXED = re.compile(r"(?<![\w-])([^\W\d][\w.-]*:[^\W\d][\w.-]*+)(?!\s*\()")
# Selectors that mean the same to a browser's engine, which is many times faster than their translation to XPath.
_NAME = r"[^\W\d][\w-]*"
_ATTRIBUTE = r"class|id|href|src|name|title|alt|itemprop|property|content|role|data-[a-z-]+"
_FILTER = rf"""[.#]{_NAME}|\[(?:{_ATTRIBUTE})(?:[~^$*]?=(?:{_NAME}|"[^"\\\s,>]+"|'[^'\\\s,>]+'))?\]"""
_POSITION = r":(?:first|last)-child|:nth-(?:last-)?child\(\d+\)"
_COMPOUND = rf"(?:[a-z][a-z0-9]*|{_FILTER})(?:{_FILTER}|{_POSITION})*"
_PLAIN = re.compile(rf"({_COMPOUND})((?:(?:\s*>\s*|\s+){_COMPOUND})*)(?:::attr\(([a-z][a-z-]*)\))?")


@dataclass(frozen=True, slots=True)
class Selector:
    """Each query takes a node and gives a list of nodes and strings, or one string, number or boolean."""

    kind: str
    written: str
    html: Query
    # May stop after the first element.
    html_first: Query
    xml: Query
    # The same with the <tbody> that browsers add to tables, if it steps from something straight to a row.
    with_tbody: "Selector | None" = None
    # For an XPath that begins with //: the same, looking only inside the node.
    relative: "Selector | None" = None
    # For one that leaves the row: the same in parts, which takes less time for many rows.
    anchor: "Anchor | None" = None


@dataclass(frozen=True, slots=True, eq=False)
class Anchor:
    """A Split with its parts compiled."""

    axis: str
    position: int | None
    rest: Selector
    step: Selector
    empty: Selector
    start: Selector | None


def _anchor(html: str, xml: str, *, is_page_wide: bool = False) -> Anchor | None:
    """`html` and `xml` are one XPath, or the two translations of one CSS selector."""
    split, twin = (split_xpath(each, is_page_wide=is_page_wide) for each in (html, xml))
    if split is None or twin is None:
        return None

    def part(name: str) -> Selector:
        ours, theirs = getattr(split, name) or ".", getattr(twin, name) or "."
        for_html, for_xml = _queries(ours, theirs)
        inner = _anchor(ours, theirs, is_page_wide=split.axis == "root") if name in ("rest", "start") else None
        return Selector("xpath", ours, for_html, for_html, for_xml, anchor=inner)

    start = part("start") if split.start else None
    return Anchor(split.axis, split.position, part("rest"), part("step"), part("empty"), start)


def _string(value: Any) -> str:
    """XPath's string value of a function's argument."""
    if isinstance(value, list):
        value = value[0] if value else ""
    if isinstance(value, etree._Element):
        return "".join(map(str, value.itertext()))
    return value.text if isinstance(value, dom.Node) else str(value)


def _has_class(context: Any, *names: Any) -> bool:
    node = context.context_node
    written = node.attr("class") if isinstance(node, dom.Element) else getattr(node, "attrib", {}).get("class")
    return set(map(_string, names)) <= set((written or "").split())


def _test(context: Any, subject: Any, pattern: Any, flags: Any = "") -> bool:
    text = _string(subject)
    return bool(regex.search(_string(pattern), text, regex.I if "i" in flags else 0, timeout=time_limit(text)))


_EXTENSIONS: Any = {(None, "has-class"): _has_class, (None, "re-test"): _test}


def _rewrite(xpath: str) -> str:
    """An XPath that matches prefixes as the document writes them, and whose `re:test` has a time limit."""
    parts = _LITERAL.split(xpath)
    parts[::2] = [_PREFIXED.sub(r"*[name()='\1']", part).replace("re:test", "re-test") for part in parts[::2]]
    return "".join(parts)


def _queries(html: str, xml: str) -> tuple[Query, Query]:
    namespaces = {"set": "http://exslt.org/sets"}
    return (
        dom.XPath(_rewrite(html), extensions=_EXTENSIONS if re.search("has-class|re:test", html) else None),
        etree.XPath(_rewrite(xml), namespaces=namespaces, extensions=_EXTENSIONS),
    )


def compile_xpath(written: str) -> Selector:
    """Raises ValueError, with the cause and a remedy."""
    code = " ".join(_LITERAL.split(written)[::2])
    for name in _CALL.findall(code):
        if name not in (*_FUNCTIONS, "and", "or", "div", "mod"):
            raise ValueError(f"XPath 1.0 has no function {name}(); {suggest(name, _FUNCTIONS)}")
    if "$" in code:
        raise ValueError("templates have no XPath variables; write the value in quotes")
    try:
        for pattern in re.findall(rf"re:test\([^,]*,\s*{_LITERAL.pattern}", written):
            regex.compile(pattern[1:-1])
        html, xml = _queries(written, written)
        html(dom.parse(""))
    except (ValueError, TypeError, etree.XPathError, regex.error) as error:
        remedy = 'it looks like CSS, so write css="..."' if re.search(r"\w[#>]|^[.#]\w|::attr", code) else None
        raise ValueError(f"{error}; {remedy or 'close each bracket and quote'}") from None
    if re.fullmatch(r"(?:div|span|p|a|ul|ol|li|table|tr|td|h\d)\.[\w.-]+", written):
        raise ValueError('no tag has such a name; it looks like CSS, so write css="..."')
    repaired = re.sub(r"(?<=[^/])(?<!tbody)/tr\b", "/tbody/tr", written)
    with_tbody = None if repaired == written else compile_xpath(repaired)
    parts = _LITERAL.split(written)
    parts[::2] = [re.sub(r"(?<=\|)\s*//", " .//", part) for part in parts[::2]]
    relative = compile_xpath("." + "".join(parts)) if written.startswith("//") else None
    return Selector("xpath", written, html, html, xml, with_tbody, relative, _anchor(written, written))


def compile_css(written: str) -> Selector:
    """Raises ValueError, with the cause and a remedy."""
    # As in jQuery, `> a` and `+ dd` start from the row.
    whole = f":scope {written}" if written.startswith((">", "+", "~")) else written
    try:
        paths = [_stepwise(translator.css_to_xpath(whole)) for translator in (HTMLTranslator(), GenericTranslator())]
        html, xml = _queries(*paths)
    except (cssselect.SelectorError, ValueError, etree.XPathError, RecursionError) as error:
        remedy = "check its brackets and quotes; it can end in ::text or ::attr(NAME)"
        if re.match(r"\(?\.?/|@", written):
            remedy = 'it looks like XPath, so write xpath="..."'
        raise ValueError(f"{str(error).rstrip('.')}; {remedy}") from None
    plain = _PLAIN.fullmatch(written)
    every, first = _native(*plain.groups()) if plain else (html, html)
    anchor = _anchor(*paths)
    if not plain and "::" not in written and _PLAIN.fullmatch(re.sub("[+~](?!=)", ">", written)):
        # Over a whole page, the XPath for `dt ~ dd` takes quadratic time.
        every = first = lambda node: html(node) if isinstance(node, dom.Element) else node.select(written)
    repaired = re.sub(r"(?<=\S)(?<!tbody)\s*>\s*tr\b", " > tbody > tr", written)
    with_tbody = None if repaired == written else compile_css(repaired)
    return Selector("css", written, every, first, xml, with_tbody, anchor=anchor)


def _stepwise(xpath: str) -> str:
    """A translated selector with `:scope` and `+` as steps that can be split off."""
    xpath = re.sub(r"^descendant-or-self::\*\[position\(\) = 1\]/", "", xpath)
    xpath = xpath.replace("following-sibling::*[position() = 1]", "following-sibling::*[1]")
    adjacent = r"following-sibling::\*\[((?:[^\[\]]|\[[^\[\]]*\])*?) and \(position\(\) = 1\)\]"
    return re.sub(adjacent, r"following-sibling::*[1]/self::*[\1]", xpath)


def _native(head: str, tail: str, attribute: str | None) -> tuple[Query, Query]:
    """Queries for all matches and for the first. As in parsel, a match begins at the node or inside it."""
    whole = head + tail
    inside = f":scope {whole}, :scope:is({head}){tail}" if tail else whole

    def every(node: Any) -> list[Any]:
        if type(node) is not dom.Element:
            found: list[Any] = node.select(whole)
        else:
            found = node.select(inside)
            if not tail and node.matches(whole):
                found.insert(0, node)
        if attribute:
            return [value for element in found if (value := element.attr(attribute)) is not None]
        return found

    def first(node: Any) -> list[Any]:
        if type(node) is not dom.Element:
            found = node.select_one(whole)
        else:
            found = node if not tail and node.matches(whole) else node.select_one(inside)
        return [] if found is None else [found]

    return every, every if attribute else first
