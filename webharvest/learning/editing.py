"""Changes one element in a template's text. Comments, layout and line ends stay as the user wrote them.

Each function returns the new text, and raises HarvestError if the XML is broken or the element is not there.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent

from webharvest.errors import HarvestError
from webharvest.learning.markup import Attributes, NewElement, Span, comments_in, quoted, scan
from webharvest.template.locators import LOCATOR_NAMES


@dataclass(frozen=True, slots=True)
class Where:
    """The first element with this tag, and with each of the other properties that is given."""

    tag: str
    name: str | None = None
    inside: "Where | None" = None
    # Any line of its start tag.
    line: int | None = None
    # For a <follow>: the page that it leads to, and its index among those that lead there.
    leads_to: tuple[str | None, int] | None = None


ROOT = Where("template")


def has(text: str, where: Where) -> bool:
    """Whether the text has that element."""
    return _search(text, where) is not None


def add_field(
    text: str,
    record: str,
    name: str,
    attributes: Attributes,
    *,
    page: str | None = None,
    fallbacks: Sequence[Attributes] = (),
) -> str:
    """Adds a field to the record, and the record to the page if it is missing."""
    where = Where("record", record, Where("page", page))
    if not has(text, where):
        text = add_record(text, record, {}, page=page)
    return insert(text, where, field_element(name, attributes, fallbacks), before=("record",))


def field_element(name: str, attributes: Attributes, fallbacks: Sequence[Attributes] = ()) -> NewElement:
    return NewElement(
        "field", {"name": name, **attributes}, tuple(NewElement("or", fallback) for fallback in fallbacks)
    )


def add_record(text: str, name: str, attributes: Attributes, *, page: str | None = None) -> str:
    return _add_to_page(text, page, NewElement("record", {"name": name, **attributes}))


def add_follow(text: str, attributes: Attributes, *, page: str | None = None) -> str:
    return _add_to_page(text, page, NewElement("follow", attributes))


def seed_element(url: str) -> NewElement:
    """A <seed> for exactly this URL: braces, which would make a range, are escaped."""
    return NewElement("seed", text=url.replace("{", "%7B").replace("}", "%7D"))


def add_seed(text: str, url: str) -> str:
    return insert(text, ROOT, seed_element(url), before=("tuning", "page", "example"))


def set_attributes(text: str, where: Where, attributes: Mapping[str, str | None]) -> str:
    """A value of None removes the attribute."""
    for name, value in attributes.items():
        span = _find(text, where)
        if old := span.attributes.get(name):
            start, end = old.span(0 if value is None else 2)
            text = text[:start] + ("" if value is None else quoted(value)) + text[end:]
        elif value is not None:
            text = f"{text[: span.attributes_end]} {name}={quoted(value)}{text[span.attributes_end :]}"
    return text


def set_locator(text: str, where: Where, attributes: Attributes) -> str:
    """Replaces the element's own locator, whether written as attributes or as children. Its <or>s stay."""
    for child in reversed(_find(text, where).children):
        if child.tag in LOCATOR_NAMES:
            text = _without(text, child)
    return set_attributes(text, where, {**attributes, **dict.fromkeys(sorted(LOCATOR_NAMES - attributes.keys()))})


def prefer_locator(text: str, where: Where, attributes: Attributes) -> str:
    """Makes this the element's own locator, and the one that it had the first of its <or>s."""
    span = _find(text, where)
    moved = "".join(f" {name}={found[2]}" for name, found in span.attributes.items() if name in LOCATOR_NAMES)
    inner = "".join(text[child.start : child.end] for child in span.children if child.tag in LOCATOR_NAMES)
    if moved or inner:
        text = _insert_lines(text, span, [f"<or{moved}>{inner}</or>" if inner else f"<or{moved}/>"], ("or",))
    return set_locator(text, where, attributes)


def insert(text: str, where: Where, part: NewElement, *, before: Sequence[str] = ()) -> str:
    """Adds a child: ahead of the first with a tag in `before`, or else last."""
    return _insert_lines(text, _find(text, where), part.lines(_indent_unit(text)), before)


def inherit(text: str, where: Where, bases: Sequence[str]) -> str:
    """Copies the element from the first of the `bases` that has it, with empty elements around it as needed.

    All <follow>s for the same page are copied, since a template's own replace all that it inherits.
    """
    base = next((each for each in bases if has(each, where)), "")
    span, outer = _find(base, where), where.inside or ROOT
    siblings = _find(base, outer).children if where.tag == "follow" else [span]
    copied = [each for each in siblings if (each.tag, each.get("page")) == (span.tag, span.get("page"))]
    lines = [dedent((_margin(base, each.start) or "") + base[each.start : each.end]) for each in copied]
    text = _with_element(text, outer)
    return _insert_lines(text, _find(text, outer), "\n".join(lines).splitlines(), ())


def numbered(text: str, follow: Where) -> Where:
    """The <follow> by `leads_to` instead of its line, which also finds its copy in another text."""
    span, outer = _find(text, follow), _find(text, follow.inside or ROOT)
    alike = [each for each in outer.children if each.tag == "follow" and each.get("page") == span.get("page")]
    return replace(follow, line=None, leads_to=(span.get("page"), alike.index(span)))


def _with_element(text: str, where: Where) -> str:
    if has(text, where):
        return text
    outer = where.inside or ROOT
    return insert(
        _with_element(text, outer), outer, NewElement(where.tag, {"name": where.name or ""}), before=("example",)
    )


def move_first(text: str, where: Where) -> str:
    """Puts the element ahead of the others of its tag, within the element that it is `inside`."""
    span = _find(text, where)
    text, moved = _without(text, span), text[span.start : span.end]
    return _insert_lines(text, _find(text, where.inside or ROOT), [moved], (where.tag,))


def remove(text: str, where: Where) -> str:
    """Removes the element. The comments inside it take its place."""
    span = _find(text, where)
    if comments := comments_in(text[span.start : span.end]):
        gap = ("\r\n" if "\r\n" in text else "\n") + (_margin(text, span.start) or "")
        return text[: span.start] + gap.join(comments) + text[span.end :]
    return _without(text, span)


def set_tag(text: str, where: Where, tag: str, attributes: Attributes) -> str:
    """Gives the element another tag, with these attributes ahead of its own. Its content stays."""
    span = _find(text, where)
    if not text.startswith("/>", span.closing):
        text = f"{text[: span.closing]}</{tag}>{text[span.end :]}"
    written = "".join(f" {name}={quoted(value)}" for name, value in attributes.items())
    return f"{text[: span.start]}<{tag}{written}{text[span.start + len(span.tag) + 1 :]}"


def replace_locators(text: str, where: Where, attributes: Attributes, fallbacks: Sequence[Attributes] = ()) -> str:
    """Replaces the element's locator and all its <or>s."""
    while has(text, Where("or", inside=where)):
        text = remove(text, Where("or", inside=where))
    text = set_locator(text, where, attributes)
    for fallback in fallbacks:
        text = insert(text, where, NewElement("or", fallback))
    span = _find(text, where)
    if text.startswith("/>", span.closing) or text[span.attributes_end : span.closing].strip() != ">":
        return text
    return f"{text[: span.attributes_end]}/>{text[span.end :]}"


def _add_to_page(text: str, page: str | None, part: NewElement) -> str:
    if not has(text, Where("page", page)):
        text = insert(text, ROOT, NewElement("page", {"name": page or "page"}), before=("example",))
    return insert(text, Where("page", page), part)


def _search(text: str, where: Where) -> Span | None:
    def matches(wanted: Where | None) -> list[Span]:
        if wanted is None:
            return [scan(text)]
        found = [
            span
            for outer in matches(wanted.inside)
            for span in outer.descendants()
            if span.tag == wanted.tag
            and wanted.name in (None, span.get("name") or span.tag)
            and (wanted.line is None or wanted.line in span.lines)
        ]
        if wanted.leads_to:
            page, index = wanted.leads_to
            return [span for span in found if span.get("page") == page][index : index + 1]
        return found

    return next(iter(matches(where)), None)


def _find(text: str, where: Where) -> Span:
    if span := _search(text, where):
        return span
    named = f' named "{where.name}"' if where.name else ""
    raise HarvestError(f"the template has no <{where.tag}>{named}; add it first")


def _indent_unit(text: str) -> str:
    first = re.search(r"^([ \t]+)<", text, re.MULTILINE)
    return first[1] if first else "  "


def _margin(text: str, position: int) -> str | None:
    """The white space before the position on its line, or None if more than that is there."""
    margin = text[text.rfind("\n", 0, position) + 1 : position]
    return None if margin.strip() else margin


def _insert_lines(text: str, parent: Span, lines: list[str], before: Sequence[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _margin(text, parent.start) or ""
    margins = (_margin(text, child.start) for child in parent.children)
    inner = next((margin for margin in margins if margin is not None), outer + _indent_unit(text))
    block = "".join(newline + inner + line for line in lines)
    if text.startswith("/>", parent.closing):
        return f"{text[: parent.attributes_end]}>{block}{newline}{outer}</{parent.tag}>{text[parent.end :]}"
    following = next((child for child in parent.children if child.tag in before), None)
    limit = following.start if following else parent.closing
    head = text[:limit].rstrip()
    # A comment on lines of its own belongs to the element below it.
    while following and head.endswith("-->") and _margin(head, head.rfind("<!--")) is not None:
        head = head[: head.rfind("<!--")].rstrip()
    gap = "" if "\n" in text[len(head) : limit] else newline + (inner if following else outer)
    return head + block + gap + text[len(head) :]


def _without(text: str, span: Span) -> str:
    margin, rest = _margin(text, span.start), re.compile(r"[ \t]*\r?\n").match(text, span.end)
    if margin is not None and rest:
        return text[: span.start - len(margin)] + text[rest.end() :]
    return text[: span.start] + text[span.end :]
