"""Closes elements that a page opens again and again without closing them.

The parser, like a browser's, nests at most 512 elements. Past that it leaves each element empty, and puts its contents
after it. A list whose rows are unclosed <div>s would lose all later rows.
"""

import re
from collections import Counter

from webharvest.web import dom
from webharvest.web.dom import Element

MAX_DEPTH = 512

# Few pages are this deep, and a short path is quicker to follow.
_DEEP = dom.XPath("/*" * 48)
_DEEPEST = dom.XPath("/*" * MAX_DEPTH)
# An element that is left open this often is a row or a style, and not a wrapper of the page.
_REPEATS = 20
# These need no end tag, so they do not nest.
_NEVER_OPEN = re.compile(r"area|br|col|embed|hr|img|input|link|meta|param|source|track|wbr|p|a|li|d[dt]|t[dhr]|option")


def is_too_deep(tree: dom.Tree) -> bool:
    """Whether the parser reached its limit."""
    return bool(_DEEP(tree) and _DEEPEST(tree))


def with_rows_closed(source: str) -> str:
    """The source with end tags added, so that each repeated, unclosed element ends where the next one begins."""
    source = source.replace("\r\n", "\n")
    tree = dom.parse(source, source_locations=True)
    found = _DEEPEST(tree)
    deepest = [node for node in found if isinstance(node, Element)] if isinstance(found, list) else []
    nested = {outer for element in deepest[:1] + deepest[-1:] for outer in element.ancestors}
    unclosed = [
        (element.tag, _signature(element), place.start_tag.start_offset)
        for element in tree.iter_elements()
        if (place := element.source_location) and not _NEVER_OPEN.fullmatch(element.tag)
        if place.end_tag is None or element in nested
    ]
    counts = Counter(signature for _, signature, _ in unclosed)
    pieces, done = [], 0
    still_open: dict[str, str] = {}
    for tag, signature, start in unclosed:
        if counts[signature] >= _REPEATS and start >= done:
            pieces.append(source[done:start])
            done = start
            while signature in still_open:
                pieces.append(f"</{still_open.popitem()[1]}>")
            still_open[signature] = tag
    return "".join(pieces) + source[done:]


def _signature(element: Element) -> str:
    """What the rows of one list have in common: their tag and their first class, without numbers."""
    return " ".join([element.tag, *re.sub(r"\d+", "", element.attr("class") or "").split()[:1]])
