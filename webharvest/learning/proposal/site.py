"""Proposes a whole template for a site: rows, pager, follow, key and fields."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from webharvest.errors import HarvestError
from webharvest.extraction.automatic.lists.attachments import leads_to_file
from webharvest.extraction.automatic.lists.listing import Listing
from webharvest.extraction.page.document import Document
from webharvest.learning.editing import field_element
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal
from webharvest.learning.markup import NewElement
from webharvest.learning.naming import unused
from webharvest.learning.occurrences import folded
from webharvest.learning.pager import next_link
from webharvest.learning.paths import names_of
from webharvest.learning.proposal.columns import Column
from webharvest.learning.proposal.details import detail_columns, has_properties, with_attachments
from webharvest.learning.proposal.lists import propose_rows
from webharvest.learning.tree import shown
from webharvest.web.urls import host_of, without_fragment

# Gives, for each URL that a page links to, its document or the reason why it has none.
Fetch = Callable[[Sequence[str]], Mapping[str, Document | str]]

LIST, ITEM = "list", "item"
MAX_FIELDS = 40

_SAMPLED_DETAILS = 5
_MAIN_SHARE = 0.25
# The share of their kinds of element that two pages with the same layout have in common.
_SAME_LAYOUT = 0.45


@dataclass(frozen=True, slots=True)
class Proposal:
    """The <page>s of a template. `notes` has a sentence for each thing that the user should check or add."""

    pages: tuple[NewElement, ...]
    seeds: tuple[str, ...]
    # The documents that it was made from, each with the name of the <page> that reads it.
    samples: tuple[tuple[str, Document], ...]
    notes: tuple[str, ...]


def propose_template(
    documents: Sequence[Document], fetch: Fetch | None = None, *, record: str = "items", rows: bool | None = None
) -> Proposal:
    """A template for the site of these pages: a list page with any of its detail pages, or only detail pages.

    `fetch` is asked for up to six more. `rows` settles whether the first is a list. Raises HarvestError if the pages
    are not HTML or have nothing to take.
    """
    for document in documents:
        if document.kind != "html":
            raise HarvestError(f"{document.url} is {document.kind.upper()}; only HTML is learned from")
    proposer = _Proposer(fetch, record)
    scopes = [Scope.of(each) for each in documents]
    if rows and not scopes[0].evaluator.listing.rows:
        raise HarvestError(f"{documents[0].url} has no list of links; give one row's values with --field")
    return proposer.from_list(scopes) if (_is_list(scopes) if rows is None else rows) else proposer.from_details(scopes)


def _is_list(scopes: Sequence[Scope]) -> bool:
    """Whether the first page is a list. Detail pages have lists too, such as those of related items."""
    first, *others = scopes
    listing = first.evaluator.listing
    if not listing.rows:
        return False
    # A "Show more" button or a count, without a further page, is common under reviews too.
    is_paged = bool(listing.next_page and (listing.next_page.url or listing.next_page.submission))
    if not others:
        return is_paged or not (first.values({"from": "product", "json": "price"}) or _is_item(first, listing))
    linked = {row.url for row in listing.rows} | {listing.next_page and listing.next_page.url}
    if not any(has_same_layout(first, other) for other in others):
        return True
    if not all(has_same_layout(first, other) for other in others):
        return any(other.document.url in linked for other in others)
    titles = {re.sub(r"\d+", "", each.document.title) for each in scopes}
    return all(each.evaluator.listing.rows for each in others) and (is_paged or len(titles) == 1)


def _is_item(scope: Scope, listing: Listing) -> bool:
    """Whether the rows are a small part of a page that describes one thing."""
    rows = [row.element for row in listing.rows]
    is_small = sum(len(shown(row)) for row in rows) < _MAIN_SHARE * len(shown(scope.root))
    return is_small and has_properties(scope, rows)


def _layout(scope: Scope) -> set[str]:
    return {f"{each.tag}.{name}" for each in scope.root.select("body *")[:5000] for name in names_of(each) or [""]}


def _likeness(first: set[str], second: set[str]) -> float:
    return len(first & second) / (len(first | second) or 1)


def has_same_layout(first: Scope, second: Scope) -> bool:
    return _likeness(_layout(first), _layout(second)) >= _SAME_LAYOUT


class _Proposer:
    def __init__(self, fetch: Fetch | None, record: str) -> None:
        self._fetch = fetch
        self._record = record
        self._notes: list[str] = []

    def from_details(self, scopes: Sequence[Scope]) -> Proposal:
        first = scopes[0]
        similar = self._get(_similar_links(first.document)[:2]) if len(scopes) == 1 else []
        samples = [*scopes, *(each for each in similar if has_same_layout(first, each))]
        self._notes.append("The template reads only its seeds. To cover the whole site, learn from a list page.")
        page = self._item_page(samples, self._detail_columns(samples))
        return self._proposal([page], scopes, [], samples)

    def from_list(self, scopes: Sequence[Scope]) -> Proposal:
        first, listing = scopes[0], scopes[0].evaluator.listing
        urls = [row.url for row in listing.rows]
        lists = [each for each in scopes if each is first or self._is_further_list(first, each)]
        seeds, details = list(lists), [each for each in scopes if each not in lists]
        pages = list(dict.fromkeys(url for url in urls if url and not leads_to_file(url)))
        if len(lists) == 1 and listing.next_page and listing.next_page.url:
            lists += [each for each in self._get([listing.next_page.url]) if each.evaluator.listing.rows]
        if not details and 2 * len(pages) >= len(set(urls)):
            details = self._same_layout(self._get(_spread(pages, first.document.url)))
        chosen = [urls.index(each.document.url) for each in details if each.document.url in urls]
        locator, in_rows = propose_rows(lists, chosen, needs_title=not details or len(pages) < len(set(urls)))
        pager = self._pager(first, listing)
        if None in urls:
            self._notes.append(
                f'{urls.count(None)} rows have a link that only a browser can follow; add render="true".'
            )
        if not details:
            if pages:
                self._notes.append("No detail page was read, so only the rows are kept. Give some after the list page.")
            rule = self._rows_record(locator, in_rows, are_files=not pages and any(urls))
            return self._proposal([NewElement("page", {"name": LIST}, (rule, *pager))], seeds, lists, [])
        columns = self._detail_columns(details)
        passed = [
            each
            for each in in_rows
            if not _is_on_details(each, columns, len(details), are_rows_known=len(chosen) == len(details))
        ]
        if len(pages) < len(set(urls) - {None}):
            # A row that links straight to a file has no page to take its title from.
            passed = [each for each in in_rows if each in passed or each.field.name in ("title", "date")]
            columns = with_attachments(columns)
        # A passed field of the same name fills the page's own where that is empty.
        taken = [each.field.name for each in columns if each.field.name not in ("title", "date")]
        fields = self._fields(passed, taken)
        follow = NewElement("follow", {"page": ITEM, **locator}, fields)
        list_page = NewElement("page", {"name": LIST}, (follow, *pager))
        return self._proposal([list_page, self._item_page(details, columns)], seeds, lists, details)

    def _is_further_list(self, first: Scope, other: Scope) -> bool:
        if not other.evaluator.listing.rows or other.document.url in {row.url for row in first.evaluator.listing.rows}:
            return False
        kinds = (
            {(row.element.tag, *sorted(names_of(row.element))) for row in each.evaluator.listing.rows}
            for each in (first, other)
        )
        return has_same_layout(first, other) and bool(set.intersection(*kinds))

    def _get(self, urls: Sequence[str]) -> list[Scope]:
        """The HTML pages at the URLs. Each of the others gets a note."""
        scopes = []
        for url, answer in self._fetch(urls).items() if self._fetch and urls else ():
            if isinstance(answer, str) or answer.kind != "html":
                self._notes.append(f"{url} was not used: {answer if isinstance(answer, str) else 'it is not HTML'}.")
            else:
                scopes.append(Scope.of(answer))
        return scopes

    def _same_layout(self, scopes: list[Scope]) -> list[Scope]:
        """The pages that are laid out as most are."""
        layouts = [_layout(each) for each in scopes]
        usual = max(layouts, key=lambda own: fmean(_likeness(own, other) for other in layouts), default=set())
        kept = [each for each, own in zip(scopes, layouts, strict=True) if _likeness(own, usual) >= _SAME_LAYOUT]
        for each in scopes:
            if each not in kept:
                self._notes.append(f"{each.document.url} has another layout, and may need a <page> of its own.")
        return kept

    def _pager(self, scope: Scope, listing: Listing) -> list[NewElement]:
        if listing.next_page is None:
            self._notes.append("No link to a next page was found. If the list has more pages, add a <follow> for them.")
        elif not (listing.next_page.url or listing.next_page.submission):
            self._notes.append("Only a browser can follow the list's pager, so the template reads its first page.")
        elif locator := next_link(scope):
            return [NewElement("follow", {"page": LIST, **locator})]
        return []

    def _detail_columns(self, scopes: Sequence[Scope]) -> list[Column]:
        if not (columns := detail_columns(scopes)):
            raise HarvestError(
                f"{scopes[0].document.url} shows no list and no value of its own; if scripts write them, write a "
                'template with render="true", and otherwise give the values with --field'
            )
        if len(scopes) < 3:
            self._notes.append(
                f"Only {len(scopes)} of the detail pages were compared. Give three, to show what varies."
            )
        return columns

    def _item_page(self, scopes: Sequence[Scope], columns: Sequence[Column]) -> NewElement:
        has_parts = any(each.locate({"from": "next-part"}) for each in scopes)
        if has_parts:
            columns = [_continued(each) if each.field.name == "text" and each.weight > 8 else each for each in columns]
        record = NewElement("record", {"name": self._record, "key": "page_url"}, self._fields(columns))
        rules = (NewElement("continue", {"from": "next-part"}), record) if has_parts else (record,)
        return NewElement("page", {"name": ITEM}, rules)

    def _rows_record(self, locator: dict[str, str], columns: Sequence[Column], *, are_files: bool) -> NewElement:
        link = field_element("link", {"type": "file" if are_files else "url"})
        fields = (*self._fields(columns, taken=["link", "link_url"]), link)
        return NewElement("record", {"name": self._record, **locator, "key": "link"}, fields)

    def _fields(self, columns: Sequence[Column], taken: Sequence[str] = ()) -> tuple[NewElement, ...]:
        """The <field>s for the weightiest columns, in the page's order, with names that differ."""
        named: list[Column] = []
        names = [*taken]
        for column in sorted(columns, key=lambda each: -each.weight):
            names.append(unused(column.field.name, [*names, *(f"{each}_url" for each in names)]))
            named.append(replace(column, field=replace(column.field, name=names[-1])))
        if left_out := [each.field.name for each in named[MAX_FIELDS:]]:
            self._notes.append(f"These values were left out to keep the template short: {', '.join(left_out)}.")
        fields = [each.field for each in sorted(named[:MAX_FIELDS], key=lambda each: each.position)]
        if fragile := [each.name for each in fields if each.fragile]:
            self._notes.append(f"These are found only by their position, so check them: {', '.join(fragile)}.")
        if several := [each.name for each in fields if each.has_more]:
            self._notes.append(f'These take the first of several values; many="true" keeps all: {", ".join(several)}.')
        return tuple(field_element(each.name, each.attributes, each.fallbacks) for each in fields)

    def _proposal(
        self, pages: Sequence[NewElement], seeds: Sequence[Scope], lists: Sequence[Scope], details: Sequence[Scope]
    ) -> Proposal:
        samples = [(LIST, each.document) for each in lists] + [(ITEM, each.document) for each in details]
        return Proposal(tuple(pages), tuple(each.document.url for each in seeds), tuple(samples), tuple(self._notes))


def _continued(column: Column) -> Column:
    field: FieldProposal = column.field
    return replace(column, field=replace(field, attributes=field.attributes | {"continued": "true"}))


def _is_on_details(column: Column, details: Sequence[Column], count: int, *, are_rows_known: bool) -> bool:
    """Whether a row's value is also in a column of the `count` detail pages, so that the <follow> need not pass it."""
    if column.field.name == "title" or not are_rows_known:
        return any(each.field.name == column.field.name for each in details)
    own = [_bare(text) for text in column.texts[:count]]
    short = (each.texts for each in details if each.texts and (each.field.name != "text" or len(own[0]) > 20))
    return any(all(text and text in _bare(other) for text, other in zip(own, texts, strict=False)) for texts in short)


def _bare(text: str) -> str:
    """Letters and digits only, without the zeros that pad a date."""
    return re.sub(r"(?<!\d)0|[\W年月日]", "", folded(text))


def _spread(urls: Sequence[str], list_url: str) -> list[str]:
    """A few of the URLs from all over the list, those on the list's own host if there are enough."""
    own = [url for url in urls if host_of(url) == host_of(list_url)]
    urls = own if 2 * len(own) >= len(urls) else urls
    return list(urls[:: max(len(urls) // _SAMPLED_DETAILS, 1)][:_SAMPLED_DETAILS])


def _similar_links(document: Document) -> list[str]:
    """The page's links whose URL differs from its own only in numbers, or in its last part."""
    own = without_fragment(document.url)
    links = (document.resolve(each.attr("href") or "") for each in document.select("a[href]"))
    urls = [url for url in dict.fromkeys(map(without_fragment, filter(None, links))) if url != own]
    shape, folder = re.sub(r"\d+", "0", own), own.rstrip("/").rpartition("/")[0]
    numbered = [url for url in urls if re.sub(r"\d+", "0", url) == shape]
    return numbered or [url for url in urls if folder.count("/") > 2 and url.rstrip("/").rpartition("/")[0] == folder]
