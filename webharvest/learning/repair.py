"""Proposes new locators for the rules of a template that a changed page has broken."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from turbohtml import Element, Node

from webharvest.extraction.document import Document
from webharvest.extraction.reading import clip
from webharvest.learning import editing
from webharvest.learning.editing import Attributes, Where
from webharvest.learning.fields import propose
from webharvest.learning.listing import find_listing
from webharvest.learning.markup import Part
from webharvest.learning.memory import Memory, Values, texts_of
from webharvest.learning.pager import next_link
from webharvest.learning.ranking import likeness
from webharvest.learning.recall import spots_of, successor
from webharvest.learning.rows import locate_rows, trail_of
from webharvest.learning.spots import Finder, Spot, within
from webharvest.learning.trial import Scope, locator_for
from webharvest.learning.ways import Hints
from webharvest.template.model import Template
from webharvest.template.rules import FieldRule, FollowRule, RecordRule

# Stands for a <follow>'s link among its fields: it is the `page_url` of the records that it leads to.
_LINK = FieldRule("page_url", 0, "url")


class Repair:
    """Mends one <page> of a template for one document.

    `text` is the template's new text. `notes` has a line for each change, and `failures` for each rule still broken.
    """

    def __init__(self, text: str, template: Template, document: Document, memory: Memory, page: str | None) -> None:
        self.notes: list[str] = []
        self.failures: list[str] = []
        self._finder = Finder(Scope.of(document))
        self._page = self._finder.scope
        self._memory = memory
        self._edits: list[tuple[Where, Attributes, bool]] = []
        self.text = text
        rule = template.pages[page] if page else memory.page_for(self._finder)
        self.page = rule.name
        inside = Where("page", rule.name)
        rows = [row for record in rule.records for row in self._record(record, inside, [self._page])]
        for follow in rule.follows:
            if follow.locators and not follow.request:
                where = Where("follow", None, inside, follow.line)
                if follow.page is None or follow.page == rule.name:
                    self._paging(follow, where, rows)
                else:
                    known = memory.link_to(template.pages[follow.page], follow.fields, self._finder)
                    self._rows(follow, where, [self._page], (*follow.fields, _LINK), known)
        # From the bottom up and from the inside out, so that each element is still at its line.
        for where, locator, outranks in sorted(self._edits, key=lambda edit: edit[0].line or 0)[::-1]:
            if outranks:
                self.text = editing.prefer_locator(self.text, where, locator)
            else:
                self.text = editing.insert(self.text, where, Part("or", locator), before=("field", "record"))

    def _change(self, where: Where, locator: Attributes, shows: str, *, outranks: bool) -> None:
        """The old locator stays, for the examples and for unchanged pages: behind a new one that `outranks` it."""
        if editing.has(self.text, where):
            self._edits.append((where, locator, outranks))
            self.notes.append(f"{_describe(where)} would read {shows}")
        else:
            self.failures.append(f"{_describe(where)} is in a template that this one extends; repair that one")

    def _record(self, rule: RecordRule, outer: Where, scopes: list[Scope]) -> list[Element]:
        """Mends the record and those inside it. Gives its rows."""
        where = Where("record", rule.name, outer, rule.line)
        known = self._memory.best(rule.name, rule.fields, self._finder, repeated=bool(rule.locators))
        if rule.locators:
            scopes = self._rows(rule, where, scopes, rule.fields, known)
        else:
            self._fields(rule.fields, where, scopes, known)
        for child in rule.children if scopes else ():
            self._record(child, where, scopes)
        return [scope.row for scope in scopes if scope.row is not None]

    def _paging(self, rule: FollowRule, where: Where, rows: list[Element]) -> None:
        # The last page of a list has no such link, so finding none is no failure.
        if not self._page.matches(rule) and (locator := next_link(self._page, rows)):
            self._change(where, locator, self._page.values(locator, "url")[0], outranks=False)

    def _rows(
        self,
        rule: RecordRule | FollowRule,
        where: Where,
        outer: list[Scope],
        fields: Sequence[FieldRule],
        known: Values,
    ) -> list[Scope]:
        found = [hit for scope in outer for hit in scope.matches(rule)]
        if any(field.source == "group" for field in fields) or not all(isinstance(hit, Element) for hit in found):
            if not found:
                self._fail(where, "its pattern matches nothing; correct the pattern, or learn the page anew")
            return []
        spots = {f.name: s for f in fields if f.name in known and (s := spots_of(self._finder, f, known[f.name][0]))}
        held = max((sum(bool(within(s, trail_of(row, found))) for s in spots.values()) for row in found), default=0)
        listing = find_listing(self._page, spots, _hints(known), sure=True) if held < len(spots) else None
        if listing and len(listing.spots) > 2 * held and outer == [self._page]:
            proposal = locate_rows(self._page, listing.rows, (), listing.row)
            self._change(where, proposal.attributes, f"{len(proposal.rows)} rows", outranks=bool(found))
            found = list(proposal.rows)
        elif not found:
            self._fail(where, "none of its earlier rows is on this page; give a page that still shows one")
        scopes = [self._page.at(row) for row in found]
        self._fields([field for field in fields if field is not _LINK], where, scopes, known)
        return scopes

    def _fields(self, fields: Sequence[FieldRule], outer: Where, scopes: list[Scope], known: Values) -> None:
        fields = [field for field in fields if field.source == "match" and scopes]
        spots = {f.name: [spots_of(self._finder, f, value) for value in known.get(f.name, ())] for f in fields}
        rows = [scope.row for scope in scopes if scope.row is not None]

        def near(scope: Scope, found: list[Spot]) -> list[Spot]:
            nodes: list[Node] = [] if scope.row is None else trail_of(scope.row, rows)
            return within(found, nodes) if nodes else found

        firsts = [found[0] for found in spots.values() if found]
        scope = max(scopes, key=lambda each: sum(bool(near(each, found)) for found in firsts), default=self._page)
        for field in fields:
            where = Where("field", field.name, outer, field.line)
            whole_page = any(locator.origin for locator in field.locators)
            place, others = (self._page, []) if whole_page else (scope, [each for each in scopes if each != scope])
            located = list(filter(None, (near(place, found) for found in spots[field.name])))
            now = texts_of(place.read(field))
            if now and not (located and _is_displaced(field, now, known)):
                continue
            if not now and any(texts_of(other.read(field)) for other in others) and not located:
                continue
            if not located and place.row is None:
                located = self._by_samples(field, outer.name or "")
            if not (located and self._mend(field, where, located, place, others, known, outranks=bool(now))):
                earlier = f'"{clip(known[field.name][0], 60)}"' if field.name in known else None
                self._fail(where, f"its earlier value {earlier} is not to be found" if earlier else "no value is known")

    def _by_samples(self, field: FieldRule, record: str) -> list[list[Spot]]:
        for before, values in self._memory.samples(record, [field]):
            if field.name in values and (spots := successor(before, self._finder, field, values[field.name][0])):
                return [spots]
        return []

    def _mend(
        self,
        field: FieldRule,
        where: Where,
        located: list[list[Spot]],
        scope: Scope,
        others: list[Scope],
        known: Values,
        *,
        outranks: bool,
    ) -> bool:
        further = [spots[0].value for spots in located[1:]]
        proposal = propose(located[0], scope, others, replace(_hints(known), name=field.name), further)
        if proposal is None:
            return False
        is_in_row = scope.row is None and any(locator.origin for locator in field.locators)
        locator = (proposal.from_page() if is_in_row else proposal).locator
        compiled = locator_for(locator)
        if not compiled or not (values := texts_of(scope.read(replace(field, locators=(compiled,))))):
            return False
        self._change(where, locator, f'"{clip(", ".join(values), 60)}"', outranks=outranks)
        return True

    def _fail(self, where: Where, cause: str) -> None:
        self.failures.append(f"{_describe(where)} finds nothing, and {cause}")


def _describe(where: Where) -> str:
    return f'{where.tag} "{where.name}"' if where.name else f"{where.tag} on line {where.line}"


def _hints(known: Values) -> Hints:
    return Hints(values=tuple(value for values in known.values() for value in values))


def _is_displaced(field: FieldRule, now: list[str], known: Mapping[str, list[str]]) -> bool:
    """Whether a field reads something else, though its earlier value is still on the page.

    A number or a date is expected to change, and its earlier value to be somewhere by chance.
    """
    before = known[field.name]
    if set(before) & set(now) or field.volatile or field.continued:
        return False
    if any(now == values for values in known.values()):
        return True
    return not field.convert and (likeness(before[0], now[0]) < 0.9 or not any(map(str.isdigit, before[0])))
