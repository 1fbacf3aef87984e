"""Where a locator can start: the values of `from="..."`.

To add one, give it an entry in ORIGINS and a value in the type `origin` of template.xsd. Work that several origins
share belongs in a cached property of ParsedPage.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json, parse_json
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.xml_tree import XmlElement, parse_xml
from webharvest.extraction.records.matches import Match


class ParsedPage:
    """A document with the other forms in which it can be read. Each is made on first use."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @cached_property
    def xml(self) -> XmlElement:
        return parse_xml(self.document.source)

    @cached_property
    def json(self) -> Json | None:
        return parse_json(self.document.source)

    @cached_property
    def structured(self) -> StructuredData:
        return StructuredData(self.document)


@dataclass(frozen=True, slots=True)
class Origin:
    """`find` runs at most once for a page. `missing` tells the user why it found nothing."""

    find: Callable[[ParsedPage], Sequence[Match]]
    missing: str = ""


def _main(page: ParsedPage) -> list[Match]:
    main = page.document.tree.main_content() if page.document.kind == "html" else None
    return [main] if main else []


ORIGINS = {
    "page": Origin(lambda page: [page.document]),
    "url": Origin(lambda page: [page.document.url]),
    "main": Origin(_main, "nothing on the page reads as its main text"),
}
