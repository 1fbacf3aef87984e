"""Where a rule looks: selectors, patterns and paths, compiled once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.parser import ParsedResult

from webharvest.errors import suggest
from webharvest.template.like import compile_like
from webharvest.template.node import Node
from webharvest.template.patterns import Pattern, compile_regex
from webharvest.template.selectors import Selector, compile_css, compile_xpath
from webharvest.template.steps import Step, steps_of

T = TypeVar("T")

LOCATOR_NAMES = frozenset({"css", "xpath", "regex", "like", "json", "meta", "label", "from"})


@dataclass(frozen=True, slots=True)
class Label:
    """`pattern` matches a text that is the label, or that begins with it and a colon. Such a text has `start`.

    `loose` also finds it after a bullet, a number or another label's value, in brackets, and with a unit.
    """

    written: str
    start: str
    pattern: re.Pattern[str]
    loose: re.Pattern[str]


@dataclass(frozen=True, slots=True)
class Locator:
    """Applied in this order: `origin`, `selector` or `meta`, `label`, `pattern`; `json` as soon as there is JSON."""

    written: str
    line: int
    origin: str | None = None
    selector: Selector | None = None
    meta: str | None = None
    pattern: Pattern | None = None
    json: ParsedResult | None = None
    # Of an <or>: they run before the field's own.
    steps: tuple[Step, ...] = ()
    label: Label | None = None
    # The selector of the parts that the pattern must not see.
    dropped: str = ""

    @property
    def is_plain_css(self) -> bool:
        """Whether it is only a CSS selector, and one that stays in the row."""
        is_css = self.selector is not None and self.selector.kind == "css" and not self.selector.anchor
        return is_css and not (self.origin or self.pattern or self.json or self.label)


def compile_attribute(node: Node, kind: str, written: str, compiler: Callable[[str], T]) -> T:
    """What the compiler makes of the text, or an error that names its place."""
    if not written.strip():
        raise node.error(f"{kind} is empty; fill it in or remove it")
    try:
        return compiler(written if kind == "regex" else written.strip())
    except ValueError as error:
        shown = " ".join(written.split())
        raise node.error(f'{kind} "{shown[:80]}" is not valid: {" ".join(str(error).split())}') from None


def pattern_of(node: Node, attribute: str) -> Pattern | None:
    written = node.get(attribute)
    return None if written is None else compile_attribute(node, f"{attribute} pattern", written, compile_regex)


def css_locator(node: Node, attribute: str) -> Locator | None:
    if (written := node.get(attribute)) is None:
        return None
    selector = compile_attribute(node, attribute, written, compile_css)
    return Locator(f'{attribute}="{written}"', node.line, selector=selector)


def locators_of(node: Node) -> tuple[Locator, ...]:
    """The element's own locator, then its fallbacks. Empty if it has neither."""
    found = []
    for place in (node, *node.all("or")):
        if locator := _locator(place):
            steps = (*locator.steps, *steps_of(node)) if locator.pattern else ()
            found.append(replace(locator, dropped=", ".join(s.subject or "" for s in steps if s.kind == "drop")))
        elif place is not node:
            raise place.error('<or> has no locator; add one, such as css="..."')
    return tuple(found)


def _locator(node: Node) -> Locator | None:
    given = {name: (node, text) for name, text in node.attributes.items() if name in LOCATOR_NAMES}
    for child in node.children:
        if child.tag in LOCATOR_NAMES:
            if child.tag in given:
                raise child.error(f"<{node.tag}> has {child.tag} twice; put the second in an <or>")
            given[child.tag] = (child, child.text)
    if not given:
        return None
    for exclusive in (("css", "xpath", "meta"), ("regex", "like")):
        if len(both := [name for name in exclusive if name in given]) > 1:
            raise node.error(f"<{node.tag}> has both {both[0]} and {both[1]}; keep one, and put the other in an <or>")

    def part(kind: str, compiler: Callable[[str], T]) -> T | None:
        return compile_attribute(given[kind][0], kind, given[kind][1], compiler) if kind in given else None

    return Locator(
        " ".join(f'{name}="{" ".join(text.split())}"' for name, (_, text) in given.items()),
        node.line,
        origin=node.get("from"),
        selector=part("css", compile_css) or part("xpath", compile_xpath),
        meta=part("meta", _compile_meta),
        label=part("label", compile_label),
        pattern=part("regex", compile_regex) or part("like", compile_like),
        json=part("json", _compile_json),
        steps=steps_of(node) if node.tag == "or" else (),
    )


def compile_label(written: str) -> Label:
    """A label that also matches with spaces between its letters, as in 文　号. Raises ValueError."""
    if not (letters := "".join(written.rstrip(":：").split())):
        raise ValueError('write the words before the value, as in label="Price"')
    spaced = r"\s*".join(map(re.escape, letters))
    start = re.match(r"[!-~]+|.", written.strip().rstrip(":："))
    # A single space parts labels only in scripts that have none between words.
    gap = r"\s\s|[|｜]\s?" if letters.isascii() else r"[\s|｜]"
    before = rf"^\W*+(?:[\d一二三四五六七八九十]{{1,3}}[.．、)）]\s*+)?|{gap}"
    noted = rf"{spaced}\s*+(?:[(（][^()（）]*+[)）]\s*+)?"
    loose = rf"(?:{before}){noted}[:：]|^\W*+{noted}\Z|[【\[]{noted}[】\]][:：]?"
    return Label(written, start[0] if start else "", re.compile(rf"\s*{spaced}\s*(?:[:：]|\Z)"), re.compile(loose))


def _compile_meta(written: str) -> str:
    if re.search(r"[\s\[\]]|\.\.|\.$", written):
        raise ValueError("write a path such as Product.offers.price, or a name such as og:title")
    return written


def _compile_json(written: str) -> ParsedResult:
    known = list(Functions.FUNCTION_TABLE)
    for name in re.findall(r"(\w+)\(", re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", "", written)):
        if name not in known:
            raise ValueError(f"JMESPath has no function {name}(); {suggest(name, known)}")
    try:
        return jmespath.compile(written)
    except (JMESPathError, RecursionError) as error:
        remedy = 'write a JMESPath such as data.items[*].name, with "quotes" around keys like "标题" or "a-b"'
        if written.startswith("$"):
            remedy = 'JMESPath is not JSONPath, so leave out the "$."'
        raise ValueError(f"{str(error).splitlines()[0].rstrip(':')}; {remedy}") from None
