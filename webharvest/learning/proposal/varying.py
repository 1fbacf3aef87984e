"""Finds the texts that are a page's own values, by comparing it with other pages of its kind."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from webharvest.extraction.automatic.lists.attachments import leads_to_file
from webharvest.extraction.page.text import BLOCKS
from webharvest.learning.evaluation import Scope
from webharvest.learning.labels import EVIDENT, column_heading, label_cost, label_of
from webharvest.learning.occurrences import Occurrence, ValueFinder, block_of, folded
from webharvest.learning.paths import names_of
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import (
    child_names,
    children_of,
    contains,
    lineage,
    parent_of,
    shown,
    texts_beside,
    texts_in,
)
from webharvest.web.dom import Element, Node, Text

_NO_HINTS = Hints()
_SIDE = re.compile(
    r"(?i)foot|menu|related|recent|similar|recommend|\bnav|aside|\bads?\b|advert|crumb|comment|share|social|cookie"
    r"|popular|ranking|reviews?\b"
)
_UNSEEN = "head, select, button, textarea, noscript, [hidden], [style*='display:none'], [style*='display: none']"
# A label inside a text: up to eight Chinese or Japanese characters, or up to four words.
_LABEL = re.compile(
    r"(?:^|(?<=[\s|｜\d])|(?<=[一二三四五六七八九十\d][、）)．.]))[【\[]?"
    r"([\u3040-\u9fff]{2,8}(?:[（(]\w{1,6}[）)])?|[\u3040-\u9fff](?: [\u3040-\u9fff]){1,3}"
    r"|(?:^|(?<=\| ))[^\W\d_][\w.'()/-]*(?: [\w#()/-]+){0,3}"
    r"|(?<=[\d,;.\"')/•·] )[A-Z][A-Za-z]+(?: [A-Za-z]+)?)"
    r" ?[:：】](?!//)(?<!\d:)\s*"
)
_NAVIGATION = re.compile(
    r"(?i)[上下前后後]一[篇条條页頁]|[前次]の記事|^(?:previous|next|share)\b|分享|字[号体體]|位置|打印"
)
_COLONS = ":： "
_MAX_LABELLED = 300
_MAX_CONSTANT = 40
_MAX_NAMED = 60
_MAX_LINK = 36
_MAX_TEXTS = 4000
# The most that a table cell or a bold word costs as a label.
_STRESSED = 1.7
_PLAIN = 2.3


@dataclass(frozen=True, slots=True)
class Value:
    """A text that may be worth a field. The higher its `weight`, the more likely; below 0 it is not."""

    occurrence: Occurrence
    label: str | None
    weight: float
    # False if the other pages have the same text in the same kind of element.
    varies: bool
    # The field's name, if it is known.
    name: str = ""
    # How many texts after the headline it is.
    distance: int = 0
    # Whether every page has just one element with its class or id.
    is_named: bool = False


class Sample:
    """One page, or one row of a list."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._repeated: dict[Element, bool] = {}

    @cached_property
    def finder(self) -> ValueFinder:
        return ValueFinder(self.scope)

    @cached_property
    def texts(self) -> list[Text]:
        worded = (each for each in texts_in(self.scope.root) if re.search(r"\w", each.data))
        return [each for each in islice(worded, _MAX_TEXTS) if not lineage(each)[0].closest(_UNSEEN)]

    @cached_property
    def places(self) -> Counter[tuple[str, str]]:
        """How often each text is in each kind of element."""
        return Counter(map(_place, self.texts))

    @cached_property
    def words(self) -> str:
        """The whole text, folded."""
        return folded("".join(each.data for each in self.texts))

    @cached_property
    def names(self) -> Counter[str]:
        """How many texts are in each kind of element that has a class or an id."""
        return Counter(filter(None, map(_own_name, self.texts)))

    def is_repeated(self, element: Element) -> bool:
        """Whether the element has two or more siblings with its classes and structure."""
        if element not in self._repeated:
            siblings = [element, *(each for each in children_of(parent_of(element)) if each.tag == element.tag)]
            kinds = {each: (_row_class(each), *child_names(each)) for each in siblings}
            counts = Counter(kinds.values())
            self._repeated.update({each: counts[kind] > 2 for each, kind in kinds.items()})
        return self._repeated[element]


def varies(text: Text, others: Sequence[Sample]) -> bool:
    """Whether some other sample lacks the text, or there is none to compare with."""
    return not others or any(_place(text) not in each.places for each in others)


def values_of(sample: Sample, others: Sequence[Sample], headline: Element | None) -> list[Value]:
    """The sample's texts that differ from the others', have a label or follow the headline, in the page's order."""
    varying = [varies(text, others) for text in sample.texts]
    in_headline = (number for number, text in enumerate(sample.texts) if headline and contains(headline, text))
    origin = next(in_headline, varying.index(True) if True in varying else 0)
    # The parts of the <title> before the site's name are the page's subject and its section.
    titled = set(map(folded, re.split(r" [-–|»:] |[_|｜]", sample.scope.document.title)[:-1]))
    titled |= {folded(shown(each)) for each in islice(texts_in(headline), 1)} if headline else set()
    found = []
    for number, text in enumerate(sample.texts):
        if _is_label(text, others):
            continue
        distance = min(abs(number - origin) / (60 if number >= origin else 15), 2.0)
        is_named = bool(others) and all(each.names[_own_name(text)] == 1 for each in (sample, *others))
        is_named = is_named and len(text.data.strip()) < _MAX_NAMED and not lineage(text)[0].closest("h2, h3, h4")
        for occurrence, label in labelled_parts(text, others):
            if varying[number]:
                weight = 3.0 - distance if label else 1.0 - min(distance, 1.0 if is_named else 2.0)
            elif len(occurrence.value) >= _MAX_CONSTANT or sample.scope.row is not None:
                continue
            elif label and _has_marked_label(occurrence):
                # Three pages can have the same value by chance.
                is_among_values = 0 < number - origin < 20 or any(varying[max(number - 6, 0) : number + 7])
                weight = 2.2 - distance if is_among_values else -9.0
            elif folded(occurrence.value) in titled and abs(number - origin) < 40:
                titled.remove(folded(occurrence.value))
                found.append(Value(occurrence, None, 1.0, False))
                continue
            else:
                continue
            if weight > -1 and not _NAVIGATION.search(label or occurrence.value[:6]):
                around = _surroundings(sample, text, label, headline)
                weight += around if varying[number] or around > 0 else 3 * around
                found.append(Value(occurrence, label, weight, varying[number], "", number - origin, is_named))
    return found


def _has_marked_label(occurrence: Occurrence) -> bool:
    """Whether the value is no link, and its label has a colon or is a heading cell."""
    assert occurrence.node is not None
    label = label_of(occurrence.node, _NO_HINTS)
    is_marked = label is not None and (label_of(occurrence.node, _NO_HINTS, 1.0) or lineage(label)[0].closest("th, dt"))
    is_control = lineage(occurrence.node)[0].closest(
        "a[href^='#'], a[href^=javascript], [onclick], [class*=btn], [class*=button]"
    )
    return bool(occurrence.text or is_marked) and not is_control


def _row_class(element: Element) -> frozenset[str]:
    return frozenset(names_of(element))


def _place(text: Text) -> tuple[str, str]:
    parent = lineage(text)[0]
    return f"{parent.tag} {' '.join(sorted(names_of(parent)))}", folded(text.data)


def _own_name(text: Text) -> str:
    parent = lineage(text)[0]
    names = " ".join(filter(None, (parent.attr("id"), *sorted(names_of(parent)))))
    return names and f"{parent.tag} {names}"


def _heads_value(text: Text, others: Sequence[Sample]) -> bool:
    """Whether a few words without any mark stand before a value, as in `<span>Born</span> 1990`."""
    own = lineage(text)[0]
    value = next(texts_beside(text, after=True), None)
    if value is None or not others or own.closest("a") or shown(own) != shown(text) or re.search(r"\d", text.data):
        return False
    if not contains(parent_of(own) or own, value) or len(shown(value)) > _MAX_NAMED or not varies(value, others):
        return False
    if not varies(text, others):
        return len(shown(text).split()) <= 3
    # A label that other pages lack begins its item as those of all pages begin theirs.
    item = parent_of(own)
    if item is None or next(texts_in(item)) != text:
        return False
    alike = (each for each in children_of(parent_of(item))[:20] if child_names(each) == child_names(item))
    heads = (head for each in alike if each != item for head in islice(texts_in(each), 1))
    return sum(not varies(head, others) and _heads_value(head, others) for head in heads) > 1


def _is_label(text: Text, others: Sequence[Sample]) -> bool:
    """Whether the text is marked as a label, or is a cell or a bold word that all pages have and that has no label."""
    cost = label_cost(text, _NO_HINTS)
    if cost is None or cost > _STRESSED:
        return cost is not None and cost <= _PLAIN and _heads_value(text, others)
    if cost < 1 or (cost <= EVIDENT and lineage(text)[0].closest("th, dt, label")):
        return True
    if varies(text, others) or label_of(text, _NO_HINTS, 1.0):
        return False
    cell = lineage(text)[0].closest("td")
    return (
        cell is None
        or children_of(parent_of(cell)).index(cell) % 2 == 0
        or not contains(cell, text)
        or shown(cell) != shown(text)
    )


def labelled_parts(text: Text, others: Sequence[Sample]) -> Iterator[tuple[Occurrence, str | None]]:
    """The values in one text node, each with its label."""
    whole, element = shown(text), lineage(text)[0]
    labels = list(_LABEL.finditer(whole)) if len(whole) < _MAX_LABELLED and not element.closest("a, h1") else []
    # Words before a colon that no other page has are part of a title or a sentence.
    labels = [each for each in labels if not others or any(folded(each[0]) in other.words for other in others)]
    for each, following in zip(labels, [*labels[1:], None], strict=False):
        if (
            value := whole[each.end() : following.start() if following else None]
            .removesuffix(" / ")
            .strip(" |｜,，;；•·")
        ):
            yield Occurrence(value, text, text=whole), each[1].replace(" ", "") if not each[1].isascii() else each[1]
    if labels or (node := _sentence(text)) is None:
        return
    label = label_of(text, _NO_HINTS, _PLAIN)
    if (
        label is None
        or not _is_label(label, others)
        or (lineage(label)[0].closest("h1, h2, h3, a") and not (label_of(text, _NO_HINTS) or _is_section(text)))
    ):
        table = element.closest("table")
        label = (
            column_heading(text)
            if table and (len(table.select("tr")) == 2 or (others[:1] and others[0].scope.row))
            else None
        )
    name = _heading_before(text, others) if label is None else shown(label).strip(_COLONS)
    value = shown(node)
    bare = value.lstrip(_COLONS)
    yield Occurrence(bare, node, text=None if bare == value else value), name


def _is_section(text: Text) -> bool:
    """Whether the text is short, and is all that stands between two headings of one level."""
    block = block_of(text)
    sides = (block.previous_siblings, block.next_siblings)
    before, after = (next((each for each in side if isinstance(each, Element)), None) for side in sides)
    is_between = before is not None and before.tag in ("h2", "h3") and (after is None or after.tag == before.tag)
    return is_between and shown(block) == shown(text) and len(shown(text)) < _MAX_NAMED


def _heading_before(text: Text, others: Sequence[Sample]) -> str | None:
    """The words of a small heading that stands right before the text, on all pages."""
    heading = next((each for each in text.previous_siblings if isinstance(each, Element) or shown(each)), None)
    if not (others and isinstance(heading, Element) and heading.tag in ("h4", "h5", "h6", "b", "strong")):
        return None
    is_shared = not any(varies(each, others) for each in islice(texts_in(heading), 5) if re.search(r"\w", each.data))
    return shown(heading) if is_shared and 1 < len(shown(heading)) < _MAX_CONSTANT else None


def _sentence(text: Text) -> Node | None:
    """The text; or, if it begins a paragraph with links or stress in it, that paragraph. None for its later parts."""
    block = block_of(text)
    pieces = list(islice(texts_in(block), 60))
    is_running = len(pieces) > 1 and any(len(each.data.strip()) > 80 for each in pieces)
    if not is_running or block.select_one("br, div, table, p, h4, h5, h6") or label_of(text, _NO_HINTS, 1.0):
        return text
    return block if pieces[0] == text else None


def _surroundings(sample: Sample, text: Text, label: str | None, headline: Element | None) -> float:
    """What the elements around a text add to its weight. Menus and lists of other things take from it."""
    shared = set(lineage(headline) if headline else ()) | set(lineage(sample.scope.root))
    around = [each for each in lineage(text) if each not in shared and each.tag != "body"]
    names = (f"{each.tag} {each.attr('id') or ''} {each.attr('class') or ''}" for each in around)
    weight = 0.5 * any(names_of(each) or each.attr("id") for each in around[:2])
    weight -= (1.5 if label else 2.5) * any(map(_SIDE.search, names))
    link = next((each for each in around if each.tag == "a" and each.attr("href")), None)
    if sample.scope.row is None and link and leads_to_file(link.attr("href") or "", shown(link)):
        # The name of an attachment.
        return -9.0
    if sample.scope.row is None and link and len(shown(link).encode()) > _MAX_LINK and not label_of(text, _NO_HINTS):
        # The title of another page.
        weight -= 3.0
    weight -= 3.0 * any(each.tag in ("figure", "figcaption") for each in around)
    if sample.scope.row is None and _is_in_long_table(text):
        return -9.0
    items = [each for each in around[:6] if each.tag in BLOCKS and each.tag != "td" and sample.is_repeated(each)]
    if label:
        # The rows of a list have the same labels, and those of a table of properties each have their own.
        return weight - 4.0 * any(label in shown(each) and _neighbour_has(each, label) for each in items)
    return weight - 3.0 * bool(items and (items[-1].select_one("a, td") or len(children_of(parent_of(items[-1]))) > 5))


def _is_in_long_table(text: Text) -> bool:
    """Whether the text is in a table with a row of headings and several rows of values below it."""
    row = lineage(text)[0].closest("tr")
    table = row and row.closest("table")
    rows = table.select("tr")[:3] if table else []
    cells = [children_of(each) for each in rows]
    is_even = len(rows) == 3 and len({len(each) for each in cells}) == 1 and len(cells[0]) > 2
    return is_even and all(each.tag == "th" for each in cells[0]) and all(each[-1].tag == "td" for each in cells[1:])


def _neighbour_has(item: Element, label: str) -> bool:
    sides = (item.previous_siblings, item.next_siblings)
    neighbours = (next((each for each in side if isinstance(each, Element)), None) for side in sides)
    texts = (shown(text) for each in neighbours if each is not None for text in islice(texts_in(each), 40))
    return any(re.match(rf"{re.escape(label)} ?(?:[:：]|$)", text) for text in texts)
