"""HTML in which every plain string is text. A template engine would add to the start-up of every crawl."""

from collections.abc import Iterable
from html import escape

_VOID = frozenset({"img", "meta"})


class Markup(str):
    """HTML that is safe as it stands."""

    __slots__ = ()


def tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> Markup:
    """Underscores in an attribute's name become hyphens, and a final one is dropped, as in `class_`."""
    written = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(v))}"' for key, v in attributes.items())
    if name in _VOID:
        return Markup(f"<{name}{written}>")
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    content = "".join(part if isinstance(part, Markup) else escape(part, quote=False) for part in parts)
    return Markup(f"<{name}{written}>{content}</{name}>")
