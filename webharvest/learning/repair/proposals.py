"""Proposes new locators for the rules of a template that a changed page has broken."""

from collections.abc import Sequence
from dataclasses import replace

from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.evaluation import Scope
from webharvest.learning.listing import find_listing
from webharvest.learning.markup import Attributes, NewElement
from webharvest.learning.occurrences import ValueFinder, within
from webharvest.learning.pager import next_link
from webharvest.learning.repair.locators import FieldRepairer, hints_of
from webharvest.learning.repair.previous_values import PreviousValues, Values
from webharvest.learning.repair.relocate import occurrences_of
from webharvest.learning.rows import RowsProposal, locate_rows, row_extent, similar_rows
from webharvest.template.model import Template
from webharvest.template.rules import FieldRule, FollowRule, RecordRule
from webharvest.web.dom import Element

# Stands for a <follow>'s link among its fields: it is the `page_url` of the records that it leads to.
_LINK = FieldRule("page_url", 0, "url")
_CHILDREN = ("field", "record")
_NO_ROWS = "none of its earlier rows is on this page; give a page that still shows one"


class Repair:
    """Repairs one <page> of a template for one document.

    `texts` are those of the template and of the ones that it extends. Only the first changes, and `text` is the result.
    `notes` has a line for each change, and `failures` for each rule that is still broken.
    """

    def __init__(
        self, texts: Sequence[str], template: Template, document: Document, previous: PreviousValues, page: str | None
    ) -> None:
        if document.kind != "html":
            raise HarvestError(f"{document.url} is {document.kind.upper()}, and only rules for HTML are repaired")
        self.text, *self._bases = texts
        self.notes: list[str] = []
        self.failures: list[str] = []
        self._finder = ValueFinder(Scope.of(document))
        self._page = self._finder.scope
        self._previous = previous
        self._template = template
        chosen = template.pages[page] if page else previous.page_for(self._finder)
        self.page = chosen.name
        inside = Where("page", chosen.name)
        rules: list[tuple[RecordRule | FollowRule, Where]] = []
        rules += ((rule, Where("record", rule.name, inside, rule.line)) for rule in chosen.records)
        rules += ((rule, Where("follow", None, inside, rule.line)) for rule in chosen.follows)
        # From the bottom up, so that each is still at its line, and then those that are inherited.
        for rule, where in sorted(rules, key=lambda pair: (not editing.has(self.text, pair[1]), -pair[0].line)):
            if isinstance(rule, RecordRule):
                self._record(rule, where, [self._page])
            elif rule.locators and not rule.request:
                self._follow(rule, where)

    def _record(self, rule: RecordRule, where: Where, scopes: list[Scope]) -> None:
        known = self._previous.best(rule.name, rule.fields, self._finder, repeated=bool(rule.locators))
        if any(field.source == "group" for field in rule.fields):
            if not any(scope.matches(rule) for scope in scopes):
                self._replace_pattern(rule, where, known)
            return
        if rule.required is False and not known:
            return
        if rule.locators:
            scopes = self._rows(rule, where, scopes, rule.fields, known)
        self._fields(rule.fields, where, scopes, known)
        for child in rule.children if scopes else ():
            self._record(child, Where("record", child.name, where), scopes)

    def _follow(self, rule: FollowRule, where: Where) -> None:
        if rule.page is not None and rule.page != self.page:
            known = self._previous.link_to(self._template.pages[rule.page], rule.fields, self._finder)
            self._fields(rule.fields, where, self._rows(rule, where, [self._page], (*rule.fields, _LINK), known), known)
        # The last page of a list has no next one, so finding none is no failure.
        elif not self._page.matches(rule) and (locator := next_link(self._page)):
            self._change(where, locator, "".join(self._page.values(locator, "url")), goes_first=False)

    def _rows(
        self,
        rule: RecordRule | FollowRule,
        where: Where,
        outer: list[Scope],
        fields: Sequence[FieldRule],
        known: Values,
    ) -> list[Scope]:
        """The rule's rows, after repairing its locator if need be. Matches that are no elements give none."""
        matches = [match for scope in outer for match in scope.matches(rule)]
        found = [match for match in matches if isinstance(match, Element)]
        if len(found) < len(matches):
            return []
        has_groups = any(field.source == "group" for field in fields)
        if outer == [self._page] and not has_groups and (proposal := self._better_rows(found, fields, known)):
            self._change(where, proposal.attributes, f"{len(proposal.rows)} rows", goes_first=bool(found))
            found = list(proposal.rows)
        elif not found:
            self._fail(where, "its pattern has groups; correct it by hand" if has_groups else _NO_ROWS)
        return [self._page.at(row) for row in found]

    def _better_rows(self, found: list[Element], fields: Sequence[FieldRule], known: Values) -> RowsProposal | None:
        """Rows that hold far more of the known values than any of those `found`."""
        earlier = {f.name: occurrences_of(self._finder, f, known[f.name][0]) for f in fields if f.name in known}
        by_field, rows = {name: each for name, each in earlier.items() if each}, set(found)
        extents = [row_extent(row, rows) for row in found]
        held = max((sum(bool(within(each, nodes)) for each in by_field.values()) for nodes in extents), default=0)
        listing = find_listing(self._page, by_field, hints_of(known), sure=True) if 2 * held < len(by_field) else None
        if listing is None or len(listing.occurrences) <= 2 * held:
            return None
        # A <follow> takes the link inside its match, so the <dd> is its row and not the <dt>.
        links = listing.occurrences.get(_LINK.name, ())
        row = next((n for n in listing.extent if isinstance(n, Element) and within(links, [n])), listing.row)
        return locate_rows(self._page, similar_rows(row), (), row)

    def _fields(self, fields: Sequence[FieldRule], outer: Where, scopes: list[Scope], known: Values) -> None:
        repairer = FieldRepairer(self._finder, self._previous, outer.name or "", known, scopes)
        for repair in repairer.repairs([field for field in fields if field.source == "match"]) if scopes else ():
            where = Where("field", repair.field.name, outer)
            if repair.locator:
                self._change(where, repair.locator, repair.detail, goes_first=repair.goes_first)
            else:
                self._fail(where, repair.detail)

    def _replace_pattern(self, rule: RecordRule, where: Where, known: Values) -> None:
        """Rows by selector in place of a pattern with groups, which cannot be each other's fallbacks."""
        fields = [field for field in rule.fields if field.source == "group"]
        rows = self._better_rows([], fields, known)
        if rows is None:
            self._fail(where, _NO_ROWS)
            return
        repairer = FieldRepairer(
            self._finder, self._previous, rule.name, known, [self._page.at(row) for row in rows.rows]
        )
        locators = {repair.field.name: repair.locator for repair in repairer.repairs(fields) if repair.locator}
        if lost := [field.name for field in fields if field.name not in locators]:
            self._fail(where, f'its rows show no earlier value of "{lost[0]}"; correct the pattern by hand')
            return
        where = self._own(where)
        # Backwards, and each to the front: the groups' order is that of the columns.
        for name, locator in reversed(locators.items()):
            if not editing.has(self.text, field := Where("field", name, where)):
                self.text = editing.insert(self.text, where, NewElement("field", {"name": name}), before=_CHILDREN)
            self.text = editing.move_first(editing.set_locator(self.text, field, locator), field)
        self.text = editing.set_locator(self.text, where, rows.attributes)
        cost = "its pattern is replaced, so examples of the old layout must be too"
        self.notes.append(f"{_describe(where)} would read {len(rows.rows)} rows; {cost}")

    def _change(self, where: Where, locator: Attributes, shows: str, *, goes_first: bool) -> None:
        """Adds the locator. The old one stays for unchanged pages; it becomes a fallback if the new `goes_first`."""
        where = self._own(where)
        if goes_first:
            self.text = editing.prefer_locator(self.text, where, locator)
        else:
            self.text = editing.insert(self.text, where, NewElement("or", locator), before=_CHILDREN)
        self.notes.append(f"{_describe(where)} would read {shows}")

    def _own(self, where: Where) -> Where:
        """The rule's place in this template. An inherited rule is copied there, so that its base stays as it is."""
        if editing.has(self.text, where):
            return where
        if where.tag == "follow":
            base = next(each for each in self._bases if editing.has(each, where))
            own = editing.numbered(base, where)
            if not editing.has(self.text, own):
                self.text = editing.inherit(self.text, where, self._bases)
            return own
        outer = where.inside
        if outer and outer.tag == "follow":
            return replace(where, inside=self._own(outer))
        where = _without_lines(where)
        if not editing.has(self.text, where):
            self.text = editing.inherit(self.text, where, self._bases)
        return where

    def _fail(self, where: Where, cause: str) -> None:
        self.failures.append(f"{_describe(where)} finds nothing, and {cause}")


def _without_lines(where: Where) -> Where:
    return replace(where, line=None, inside=where.inside and _without_lines(where.inside))


def _describe(where: Where) -> str:
    return (
        f'{where.tag} "{where.name}"'
        if where.name
        else f"{where.tag} on line {where.line}"
        if where.line
        else f"the inherited {where.tag}"
    )
