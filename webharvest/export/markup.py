"""HTML in which every plain string is text. A template engine would add to the start-up of every crawl."""

from collections.abc import Iterable
from html import escape

_VOID = frozenset({"img", "input", "link", "meta"})


class Markup(str):
    """HTML that is safe as it stands."""

    __slots__ = ()


def tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> Markup:
    """Underscores in an attribute's name become hyphens, and a final one is dropped, as in `class_`.

    An attribute that is None is left out.
    """
    given = ((key.rstrip("_").replace("_", "-"), value) for key, value in attributes.items() if value is not None)
    written = "".join(f' {key}="{escape(str(value))}"' for key, value in given)
    if name in _VOID:
        return Markup(f"<{name}{written}>")
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    content = "".join(part if isinstance(part, Markup) else escape(part, quote=False) for part in parts)
    return Markup(f"<{name}{written}>{content}</{name}>")


def document(title: str, head: Iterable[Markup], body: Iterable[Markup]) -> str:
    """A whole page, which fits the width of a phone."""
    viewport = tag("meta", name="viewport", content="width=device-width, initial-scale=1")
    start = tag("head", tag("meta", charset="utf-8"), viewport, tag("title", title), head)
    return f"<!doctype html>\n{tag('html', start, tag('body', body), lang='en')}\n"
