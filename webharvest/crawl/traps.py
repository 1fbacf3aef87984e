"""Ends URL spaces that have no end: calendars, combinations of filters, unknown session ids and growing paths.

Pages that lead to each other by such URLs are a family. When many of a family's pages in a row have given nothing new,
the requests that stay within the family are refused. A link from any other page is always followed.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain
from urllib.parse import unquote

from webharvest.crawl.novelty import LONG_TEXT, Novelty, words_of, yield_of
from webharvest.crawl.visit import Visit
from webharvest.extraction.page.document import Document
from webharvest.extraction.result import Extraction
from webharvest.store.results.left_families import LEFT_FAMILY
from webharvest.web.url_families import adds_to_path, is_dated, is_filtered_view, shape_of, turns_page, without_tokens
from webharvest.web.urls import origin_of

MOST_SEGMENT_REPEATS = 4
MOST_NESTED_COPIES = 3
# The limit of a calendar's other views, such as its weeks, once one view has been cut.
MOST_EMPTY_VIEWS = 100
# Numbered pages that are nearer to a seed than this form a tree, which ends by itself.
_CHAIN_DEPTH = 12
_MOST_REMEMBERED = 200_000

_RAISE_LIMIT = 'to go further, set a larger <follow max-empty="...">'
_AS_SEED = "to fetch it, give it as a seed"


class Kind(Enum):
    """A kind of family: how its URLs differ, and how many of its pages in a row may give nothing new."""

    DATES = "dates", 400
    FILTERS = "filters", 200
    TOKENS = "random parts", 25
    NUMBERS = "numbers", 1000


@dataclass(slots=True, eq=False)
class _Family:
    kind: Kind
    pages: int = 0
    # How many of the last pages gave nothing new.
    empty: int = 0
    # The other views of the same calendar.
    views: set["_Family"] = field(default_factory=set)


def repeats_itself(url: str) -> str | None:
    """The reason to refuse a URL that relative links have grown, if they have."""
    if url.count("/") + url.count("&") <= MOST_SEGMENT_REPEATS + 2:
        return None
    parts = Counter(part for part in re.split(r"[/?&]", url) if part and not part.isdigit())
    part, count = parts.most_common(1)[0]
    # Single characters are how some sites spread their files over folders.
    if count > MOST_SEGMENT_REPEATS * (1 if len(part) > 1 else 3):
        return f'endless URL space: "{part[:60]}" repeats {count} times; {_AS_SEED}'
    return None


class Traps:
    """What one process has learnt of the families of its pages."""

    def __init__(self) -> None:
        self._families: dict[tuple[Kind, str], _Family] = {}
        self._novelty = Novelty()
        # The pages that say `noindex`, or name another page as canonical.
        self._variants: set[str] = set()
        # Hashes of the URLs that were read and are not among a family's empty pages.
        self._trusted: set[int] = set()
        self._folder_contents: set[int] = set()

    def refusal(self, visit: Visit) -> str | None:
        """The reason not to fetch the visit's page, if there is one. A page that has results is never refused."""
        lease = visit.lease
        if lease.known or not (self._families or lease.error) or not (name := self._family_name(visit)):
            return None
        kind, family = name[0], self._families.get(name) or _Family(name[0])
        limit = _max_empty(visit) or kind.value[1]
        reason = (
            f"{LEFT_FAMILY} that differ in their {kind.value[0]} gave nothing new"
            f" (the limit is {limit:,}); {_RAISE_LIMIT}"
        )
        # Otherwise each run would go as far again.
        if lease.error == reason and (family.empty or family.pages < 2):
            return reason
        if not _max_empty(visit) and any(view.empty >= limit for view in family.views):
            limit = MOST_EMPTY_VIEWS
        return reason if family.empty >= limit and hash(lease.entry.source) not in self._trusted else None

    def observe(self, visit: Visit, document: Document, found: Extraction, new: list[str]) -> set[str]:
        """Counts the page for its family. Returns those of its `new` links that are not to be followed.

        If there are any, this page or an earlier one of its site has a problem that says so.
        """
        if document.url.startswith("file:"):
            return set()
        for remembered in (self._families, self._variants, self._trusted, self._folder_contents):
            if len(remembered) > _MOST_REMEMBERED:
                remembered.clear()
        self._trusted.add(hash(visit.url))
        is_variant = bool(new) and not visit.is_seed and _is_variant(document)
        if is_variant:
            self._variants.add(visit.url)
        name = self._family_name(visit)
        filters = _filters(document, new) if is_variant and not _max_empty(visit) else []
        kind = name[0] if name else Kind.FILTERS
        is_new = not (name or filters) or self._gives_news(visit, document, found, new, kind)
        if name and not is_new:
            self._trusted.discard(hash(visit.url))
        # A page that offers no further filters, such as list?category=1&item=2, does not make its family grow.
        leads = chain(new, (spec.url for spec in found.requests))
        if name and (is_new or kind is not Kind.FILTERS or any(self._relation(url, visit.url) for url in leads)):
            self._count(name, visit.lease.entry.source, is_new)
        if filters and not is_new:
            cause = "further filters were left on pages that are noindex or not canonical, and gave nothing new"
            if self._novelty.any_new([("reported", origin_of(visit.url))]):
                visit.report(f'{cause}; to follow them, set <follow max-empty="...">', filters[0])
            return set(filters)
        if inward := self._growing_paths(document, new):
            cause = "endless URL space: this same page is in the folders above, so links further in were left"
            visit.report(f"{cause}; {_AS_SEED}", inward[0])
        return set(inward)

    def _family_name(self, visit: Visit) -> tuple[Kind, str] | None:
        entry = visit.lease.entry
        if entry.file or entry.spec.as_seed or entry.spec.custom or entry.spec.body is not None or not entry.source:
            return None
        return self._relation(entry.url, entry.source, by_numbers=entry.depth >= _CHAIN_DEPTH)

    def _relation(self, url: str, source: str, *, by_numbers: bool = True) -> tuple[Kind, str] | None:
        """The family that a link from `source` to `url` stays within. What is known of `source` is usually cached."""
        if is_dated(source) and is_dated(url):
            return Kind.DATES, shape_of(without_tokens(url))
        if without_tokens(source) != source and (plain := without_tokens(url)) != url:
            return Kind.TOKENS, plain
        if is_filtered_view(url, source):
            return Kind.FILTERS, url.partition("?")[0]
        if source in self._variants and adds_to_path(url, source):
            return Kind.FILTERS, "/".join(url.split("/")[:3])
        return (Kind.NUMBERS, shape) if by_numbers and (shape := shape_of(url)) == shape_of(source) else None

    def _gives_news(self, visit: Visit, document: Document, found: Extraction, new: list[str], kind: Kind) -> bool:
        url, dated = visit.url, kind is Kind.DATES
        if self._novelty.any_new(yield_of(found, visit.site.template, url if dated else None)):
            return True
        things = []
        # A link such as /login?next=THIS differs on every page.
        itself = unquote(url.partition("?")[2] or url.split("/", 3)[-1])
        links = [*new, *(spec.url for spec in found.requests)]
        links = [link for link in links if not turns_page(link, url) and self._novelty.any_new([("link", link)])]
        for link in links:
            relation = self._relation(link, url)
            if (not relation or relation[0] is Kind.TOKENS) and not (itself and f"{itself}\n" in f"{unquote(link)}\n"):
                things.append(without_tokens(link) if relation else link)
        if not dated:
            things += [word for link in found.links for word in words_of(link["text"])]
        least = LONG_TEXT if kind in (Kind.DATES, Kind.FILTERS) else 1
        return self._novelty.any_new(things) or self._novelty.has_new_text(document, least)

    def _count(self, name: tuple[Kind, str], source: str, is_new: bool) -> None:
        family = self._families.setdefault(name, _Family(name[0]))
        family.pages += 1
        family.empty = 0 if is_new else family.empty + 1
        if family.kind is Kind.DATES and (other := self._families.get((Kind.DATES, shape_of(without_tokens(source))))):
            if is_new:
                # An archive's months give nothing but links to its posts.
                other.empty = 0
            elif other is not family:
                family.views.add(other)
                other.views.add(family)

    def _growing_paths(self, document: Document, new: list[str]) -> list[str]:
        """A server that gives one page for any path makes its relative links grow."""
        folder = document.url.partition("?")[0].rpartition("/")[0]
        start = len(folder) + 1
        inward = [url for url in new if url.find("/", start) > 0 and url.startswith(folder + "/")]
        if not inward or document.kind != "html":
            return []
        content = hash(document.source)
        self._folder_contents.add(hash((folder, content)))
        above = (folder[:end] for end, character in enumerate(folder) if character == "/")
        copies = sum(hash((outer, content)) in self._folder_contents for outer in above)
        return inward if copies >= MOST_NESTED_COPIES else []


def _filters(document: Document, new: list[str]) -> list[str]:
    """The links that change the page's filters. One that does so by its path must say `nofollow`."""
    marked = {document.resolve(anchor.attr("href") or "") for anchor in document.select("a[rel~=nofollow i]")}
    url = document.url
    filters = (link for link in new if is_filtered_view(link, url) or (link in marked and adds_to_path(link, url)))
    return [link for link in filters if not turns_page(link, url)]


def _max_empty(visit: Visit) -> int:
    """The largest `max-empty` of the page's rules, or 0."""
    return max((rule.max_empty or 0 for rule in visit.page.follows), default=0) if visit.page else 0


def _is_variant(document: Document) -> bool:
    """Whether the page says `noindex`, or names another page as canonical."""
    for meta in document.select("meta"):
        if (meta.attr("name") or "").lower() == "robots" and re.search(r"(?i)noindex|none", meta.attr("content") or ""):
            return True
    canonical = (link for link in document.select("link") if (link.attr("rel") or "").lower() == "canonical")
    return any(document.resolve(link.attr("href") or "") != document.url for link in canonical)
