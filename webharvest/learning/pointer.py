"""Which value a user means by a click or a selection."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from webharvest.errors import HarvestError
from webharvest.extraction.page.text import BLOCKS, tidy
from webharvest.extraction.records import matches
from webharvest.learning.doubts import is_struck_out
from webharvest.learning.evaluation import Scope
from webharvest.learning.labels import label_of
from webharvest.learning.occurrences import Occurrence, folded, is_whole
from webharvest.learning.proposal.varying import Sample, labelled_parts
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import (
    children_of,
    contains,
    lineage,
    shown,
    texts_beside,
    texts_in,
    wrappers_of,
)
from webharvest.learning.type_inference import is_price
from webharvest.web.dom import Element, Node, Text

# A longer text is a sentence, and not one value among several.
_MAX_VALUE_BYTES = 90
_MIN_PARAGRAPH_BYTES = 45
_LABEL = re.compile(r"[^:：]{1,30}[:：]")
_HEADINGS = "h1, h2, h3, h4, a"


@dataclass(frozen=True, slots=True)
class Pointer:
    """A place in a page. Without `text`, it means the whole element."""

    element: Element
    # The text node under the mouse, with the number of its characters before the mouse. Or else the `selected` text.
    text: str = ""
    offset: int = 0
    selected: bool = False
    # The link's or picture's address is meant.
    address: bool = False


def value_at(scope: Scope, pointer: Pointer, others: Sequence[Scope] = ()) -> tuple[Occurrence, str | None]:
    """The value that is meant, and its label if the text has one. Raises HarvestError if there is nothing to read.

    `others` are other rows or pages. They show which words are labels.
    """
    element = pointer.element
    if pointer.address or not shown(element):
        if url := next(matches.addresses(element, scope.document), None):
            return Occurrence(url, element, address=True), None
        raise HarvestError(f"this <{element.tag}> has no text, link or image; choose another element")
    if pointer.selected:
        return _selected(element, tidy(pointer.text)), None
    node = next((each for each in texts_in(element) if shown(each) == tidy(pointer.text)), None)
    if node is None:
        return _whole(_box_around(scope, element) or element), None
    offset = len(tidy(pointer.text[: pointer.offset]))
    if _LABEL.fullmatch(shown(node)) and (beside := next(texts_beside(node, after=True), None)):
        node, offset = beside, 0
    return _clicked(scope, node, offset, others)


def is_main_text(scope: Scope, text: str) -> bool:
    """Whether the text is the page's main text, or a large part of it."""
    main, own = _main_text(scope), folded(text)
    return bool(main and own) and (main in own or (own[:40] in main and 3 * len(own) > len(main)))


def _whole(node: Node) -> Occurrence:
    parent = lineage(node)[0]
    return Occurrence(shown(node), parent if shown(parent) == shown(node) else node)


def _selected(element: Element, text: str) -> Occurrence:
    node = next((each for each in texts_in(element) if text in shown(each)), element)
    lines = matches.lines(node.data if isinstance(node, Text) else matches.text(node))
    spans = [found.span() for found in re.finditer(re.escape(text), lines)]
    if not text or not spans:
        return _whole(element)
    start, end = next((span for span in spans if is_whole(lines, *span)), spans[0])
    # A selection made with a mouse often ends a letter too early.
    while not is_whole(lines, start, start):
        start -= 1
    while not is_whole(lines, end, end):
        end += 1
    return _whole(node) if lines[start:end] == shown(node) else Occurrence(lines[start:end], node, text=lines)


def _clicked(scope: Scope, node: Text, offset: int, others: Sequence[Scope]) -> tuple[Occurrence, str | None]:
    element, text = lineage(node)[0], shown(node)
    if element.closest(_HEADINGS):
        return _whole(element), None
    # A title may have a colon too.
    parts = () if text in scope.document.title else labelled_parts(node, [Sample(each) for each in others[:3]])
    for part, label in parts:
        is_short = len(part.value.encode()) < _MAX_VALUE_BYTES and not part.value.endswith("。")
        if part.text and is_short and part.text.rfind(part.value) + len(part.value) >= offset:
            return part, label
    if _stands_apart(node, element) and not (label_of(node, Hints()) is None and is_in_paragraph(scope, element)):
        return _whole(node), None
    return _whole(_main_text_around(scope, element) or _box_around(scope, element) or element), None


def _stands_apart(node: Text, element: Element) -> bool:
    """Whether the text is one of several values that share the element."""
    if (label := label_of(node, Hints())) is not None and contains(element, label):
        return True
    is_short = all(len(each.data.strip().encode()) < _MAX_VALUE_BYTES for each in element if isinstance(each, Text))
    return is_short and any(child.tag in ("a", "br") or child.tag in BLOCKS for child in children_of(element))


def _box_around(scope: Scope, element: Element) -> Element | None:
    """An element of the row with the same text, which is safer to read."""
    inside = [each for each in wrappers_of(element) if scope.row in lineage(each)[1:]]
    # When the thing goes on sale, this box holds both prices, and the type `price` skips the struck-out one.
    boxes = [each for each in inside if "price" in (each.attr("class") or "").lower()]
    if boxes and is_price([shown(element)]) and not is_struck_out(element):
        return boxes[-1]
    # Other cells may style their text in the same way.
    cells = (each for each in inside if each.tag == "td" and each.parent == scope.row)
    return None if element.closest("a") or element.attr("class") else next(cells, None)


def is_in_paragraph(scope: Scope, element: Element) -> bool:
    """Whether the element is in a paragraph of the main text. One with a class of its own is a summary or a note."""
    paragraph = None if element.closest("a") else element.closest("p")
    if scope.row is not None or paragraph is None or len(shown(paragraph).encode()) < _MIN_PARAGRAPH_BYTES:
        return False
    name = paragraph.attr("class")
    if name and sum(each.attr("class") == name for each in scope.document.select("p[class]")) < 2:
        return False
    return folded(shown(paragraph)) in _main_text(scope)


def _main_text(scope: Scope) -> str:
    return folded("".join(scope.values({"from": "main"})))


def _main_text_around(scope: Scope, element: Element) -> Element | None:
    """The box that holds all paragraphs of an article, if the element is in one of them."""
    if not is_in_paragraph(scope, element):
        return None
    length = len(_main_text(scope))
    boxes = (each for each in lineage(element)[:5] if not each.closest("p") and not each.select_one("h1"))
    return next((each for each in boxes if 0.8 * length <= len(folded(shown(each))) <= 1.5 * length + 40), None)
