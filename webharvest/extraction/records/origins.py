"""Where a locator can start: the values of `from="..."`.

To add one, give it an entry in ORIGINS and a value in the type `origin` of template.xsd. Work that several origins
share belongs in a cached property of ParsedPage.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from propcache.api import cached_property

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json, parse_json
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.xml_tree import XmlElement, parse_xml
from webharvest.extraction.records import detected
from webharvest.extraction.records.matches import Match
from webharvest.template.locators import Locator
from webharvest.web.dom import Element

# The detectors are loaded on first use: their patterns take a while to compile, and most templates do not need them.
if TYPE_CHECKING:
    from webharvest.extraction.automatic.article.article import Article
    from webharvest.extraction.automatic.article.findings import Finding
    from webharvest.extraction.automatic.lists.listing import Listing


class ParsedPage:
    """A document with the other forms in which it can be read. Each is made on first use."""

    def __init__(self, document: Document) -> None:
        self.document = document
        # The fields that a <follow> passed to this page, each as its type and then its values.
        self.inherited: Mapping[str, Sequence[Any]] = {}
        # Whether the page's records download files.
        self.takes_files = False
        # How many pages of the same list led to this one.
        self.pages_before = 0

    def reuse(self, other: "ParsedPage") -> None:
        """Takes the forms that `other` has made of the same document."""
        forms = (name for name, value in vars(ParsedPage).items() if isinstance(value, cached_property))
        vars(self).update({name: vars(other)[name] for name in forms if name in vars(other)})

    @cached_property
    def xml(self) -> XmlElement:
        return parse_xml(self.document.source)

    @cached_property
    def json(self) -> Json | None:
        return parse_json(self.document.source)

    @cached_property
    def structured(self) -> StructuredData:
        return StructuredData(self.document)

    @cached_property
    def listing(self) -> "Listing":
        from webharvest.extraction.automatic.lists.listing import find_listing

        return find_listing(self.document, self.pages_before)

    @cached_property
    def attachments(self) -> list[Match]:
        return detected.attachments(self.document)

    @cached_property
    def article(self) -> "Article":
        from webharvest.extraction.automatic.article.article import Article, Hints

        title, date = ("".join(map(str, self.inherited.get(name, ())[1:2])) for name in ("title", "date"))
        return Article(self.document, self.structured, Hints(title, date))

    @cached_property
    def is_sub_list(self) -> bool:
        """Whether a list's row led here, and the page's main text is only a further list."""
        from webharvest.extraction.automatic.lists.listing import is_only_list

        return "title" in self.inherited and is_only_list(self.article, lambda: self.listing)

    @cached_property
    def product(self) -> tuple[dict[str, Any], dict[str, str]]:
        from webharvest.extraction.automatic.product.detect import product_of

        return product_of(self.document, self.structured)


@dataclass(frozen=True, slots=True)
class Origin:
    """`find` runs at most once for a page. `missing` tells the user why it found nothing."""

    find: Callable[[ParsedPage], Sequence[Match]]
    missing: str = ""
    # If the page may have a value, but the evidence was too weak: the reason, for errors.tsv.
    doubt: Callable[[ParsedPage, Locator], str | None] = lambda page, locator: None


def _of_article(part: "Callable[[Article], Finding[Element] | Finding[str]]", missing: str) -> Origin:
    def find(page: ParsedPage) -> list[Match]:
        value = part(page.article).value
        return [] if value is None else [value]

    return Origin(find, missing, lambda page, _: part(page.article).doubt)


def _main(page: ParsedPage) -> list[Match]:
    main = page.article.main.value
    return [] if main is None or page.is_sub_list else [main]


def _main_doubt(page: ParsedPage, locator: Locator) -> str | None:
    if page.is_sub_list:
        return f"the page is itself a list, of {len(page.listing.rows)} entries; to get them, add it to the seeds"
    # A notice may consist of a document alone.
    return None if page.takes_files and page.attachments else page.article.main.doubt


def _product(page: ParsedPage) -> list[Match]:
    return [Json(page.product[0], structured=True)]


def _product_doubt(page: ParsedPage, locator: Locator) -> str | None:
    return page.product[1].get(locator.json.expression) if locator.json else None


ORIGINS = {
    "page": Origin(lambda page: [page.document]),
    "product": Origin(_product, doubt=_product_doubt),
    "url": Origin(lambda page: [page.document.url]),
    "seed": Origin(lambda page: [page.document.seed or page.document.url]),
    "seed_name": Origin(lambda page: list(filter(None, [page.document.seed_name])), "no seed list names its seed"),
    "main": Origin(_main, "nothing on the page reads as its main text", _main_doubt),
    "title": _of_article(lambda article: article.title, "the page has no headline"),
    "date": _of_article(lambda article: article.date, "the page gives no date of publication"),
    "author": _of_article(lambda article: article.author, "the page names no author"),
    "rows": Origin(
        lambda page: detected.rows(page.listing),
        "nothing on the page reads as a list",
        lambda page, _: detected.why_no_rows(page.document, page.listing),
    ),
    "next": Origin(
        lambda page: detected.next_pages(page.document, page.listing),
        "no pager leads to a next page",
        lambda page, _: detected.why_no_next_page(page.document, page.listing),
    ),
    "next-part": Origin(lambda page: detected.next_part(page.document), "no pager leads to a further part"),
    "attachments": Origin(lambda page: page.attachments, "the page links to no files"),
}
