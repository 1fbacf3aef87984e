"""Names a field after its label, its element or its type."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from webharvest.learning.labels import column_heading, label_of
from webharvest.learning.paths import naming_steps
from webharvest.learning.selector_candidates import Hints, words_of
from webharvest.learning.tree import lineage, shown, wrappers_of
from webharvest.web.dom import Element, Node

_MAX_NAME = 19
_MAX_LABEL_BYTES = 36
_TAG_NAMES = {"img": "image", "time": "date", "a": "title", "h1": "title", "h2": "title", "h3": "title", "h4": "title"}
_TYPE_NAMES = {"date": "date", "datetime": "date", "int": "number", "decimal": "number", "url": "link", "file": "file"}


def name_for(node: Node, kind: str, rows: Sequence[Element]) -> str:
    """A name for the field of that type which reads the node, in one of these rows or in the whole page."""
    names = filter(None, map(as_name, _names(node, kind, rows)))
    return next(name for name in names if name != "link" or kind in ("url", "file"))


def label_name(label: str) -> str:
    """A field name from a label's first three words, or "" if they make none."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[\u3040-\u9fff])\s+", "", label).lower())
    name = "_".join(words[:3]).encode()[:_MAX_LABEL_BYTES].decode(errors="ignore")
    return name if name[:1].isalpha() and name != "page_url" else ""


def unused(name: str, taken: Collection[str]) -> str:
    """The name, with a number added if it is taken."""
    lowered = {each.lower() for each in taken}
    return next(each for number in count(1) if (each := name + f"_{number}" * (number > 1)).lower() not in lowered)


def _names(node: Node, kind: str, rows: Sequence[Element]) -> Iterator[str]:
    element = lineage(node)[0]
    yield element.attr("itemprop") or ""
    label = label_of(node, Hints())
    # What stands before the element in one row only is another value.
    if label is not None and (len(rows) < 2 or sum(label.data in row.text for row in rows[:20]) > 1):
        yield shown(label)
    if (heading := column_heading(element)) is not None:
        yield shown(heading)
    if element.tag in ("h1", "img"):
        yield _TAG_NAMES[element.tag]
    wrappers = wrappers_of(node)
    for wrapper in wrappers:
        for mark in naming_steps(wrapper, Hints()):
            named = re.search(r"[.#]([\w-]+)$", mark.css or "")
            if mark.cost < 2 and named and (kind != "price" or "price" in named[1].lower()):
                yield re.split("__|--", named[1])[-1]
    yield "price" if kind == "price" else _TYPE_NAMES.get(kind, "")
    yield from (_TAG_NAMES.get(wrapper.tag, "") for wrapper in wrappers)
    yield "text"


def as_name(text: str) -> str:
    """The words as a valid field name, or "" if they make none."""
    words = words_of(text) if text.isascii() else re.findall(r"[^\W_]+", "".join(text.split()).lower())
    name = "_".join(words)
    return name if name[:1].isalpha() and len(name) <= _MAX_NAME and name != "page_url" else ""
