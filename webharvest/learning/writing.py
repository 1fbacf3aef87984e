"""Writes a learned record as a template, with its first page as an <example>."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from webharvest.errors import ArgumentError, TemplateError
from webharvest.extraction.explain import Explanation
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.extraction.result import Extraction
from webharvest.learning.editing import field_element, seed_element
from webharvest.learning.fields import FieldProposal
from webharvest.learning.induction import LearnedRecord
from webharvest.learning.markup import NewElement, is_writable
from webharvest.template.library import Library
from webharvest.template.model import PageRule, Template

_MAX_EXPECTED = 200
_DECLARED = re.compile(r"""\A(\s*<\?xml[^>]*?encoding\s*=\s*["'])(?!(?i:utf-8))[\w.:-]+""")


@dataclass(frozen=True, slots=True)
class Draft:
    """A template for a learned record. Its one page is called `list` or `item`."""

    learned: LearnedRecord
    record: str
    hosts: Sequence[str] = ()
    seeds: Sequence[str] = ()

    @property
    def page(self) -> str:
        return "list" if self.learned.rows else "item"

    def text(self, *examples: NewElement) -> str:
        rows = self.learned.rows
        fields = tuple(field_element(field.name, field.attributes, field.fallbacks) for field in self.learned.fields)
        rules = [NewElement("record", {"name": self.record, **(rows.attributes if rows else {})}, fields)]
        if rows and rows.follow:
            rules.append(NewElement("follow", {"page": self.page, **rows.follow}))
        return template_text([NewElement("page", {"name": self.page}, tuple(rules)), *examples], self.hosts, self.seeds)

    def example(self, library: Library, sample: bytes, file: str, url: str | None) -> NewElement:
        """An <example> that expects what the template extracts from the sample, in the row of the given values."""
        example = NewElement("example", {"page": self.page, **({"url": url} if url else {}), "file": file})
        template, row = library.parse(self.text(example)), self.learned.row
        records = read_page(template, template.pages[self.page], Document(template.examples[0].url, sample)).records
        expects = [NewElement("expect", {"record": self.record, "count": str(len(records))})] if row else []
        for record in records[(row or 1) - 1 :][:1]:
            for field in self.learned.fields:
                place = {"record": self.record, "field": field.name, **({"row": str(row)} if row else {})}
                expects += expects_for(place, record[field.name])
        return replace(example, children=tuple(expects))


def template_text(parts: Iterable[NewElement], hosts: Sequence[str] = (), seeds: Sequence[str] = ()) -> str:
    """A template with these <page>s and <example>s."""
    root = NewElement("template", {"hosts": " ".join(hosts)} if hosts else {}, (*map(seed_element, seeds), *parts))
    return "\n".join(root.lines()) + "\n"


def expectations_of(page: PageRule, extraction: Extraction) -> Iterator[NewElement]:
    """An <expect> for the number of each record's rows, and one for each value of the first."""
    for rule in page.records:
        rows = [record for record in extraction.records if record.kind == rule.name]
        if rule.locators:
            yield NewElement("expect", {"record": rule.name, "count": str(len(rows))})
        for field in rule.fields if rows else ():
            place = {"record": rule.name, "field": field.name} | ({"row": "1"} if rule.locators else {})
            yield from expects_for(place, rows[0][f"{field.name}_url" if field.type == "file" else field.name])[:1]


def check_names(library: Library, record: str, fields: Iterable[str]) -> None:
    """Raises ArgumentError for a name that a template cannot have."""
    learned = LearnedRecord(tuple(FieldProposal(name, {"css": "p"}) for name in fields), None, None, ())
    try:
        library.parse(Draft(learned, record).text())
    except TemplateError as error:
        raise ArgumentError(re.sub(r"^line \d+ also has", "there is already", error.cause)) from None


def expects_for(place: dict[str, str], value: Any) -> list[NewElement]:
    """One <expect> with these attributes for each of a field's values."""
    texts = [] if is_empty(value) else map(as_text, value if isinstance(value, list) else [value])
    partial = {**place, "contains": "true"}
    pairs = ((partial if len(text) > _MAX_EXPECTED else place, text) for text in texts if is_writable(text))
    return [NewElement("expect", attributes, text=text[:_MAX_EXPECTED]) for attributes, text in pairs]


def sample_of(document: Document) -> bytes:
    """The page as UTF-8 with a byte order mark, which overrides any charset that the page declares."""
    return document.source.encode("utf-8-sig", errors="replace")


def read_page(template: Template, page: PageRule, document: Document) -> Extraction:
    """What the <page> extracts from the document, as if no further part followed."""
    return Explanation(document, template, page).extraction


def sample_path(template: Path, content: bytes) -> Path:
    """A place beside the template that is free, or that already has this content."""
    paths = (template.parent / "samples" / template.stem / f"{number}.html" for number in count(1))
    return next(path for path in paths if not path.exists() or (path.is_file() and path.read_bytes() == content))


def encode_template(text: str) -> bytes:
    """The template in UTF-8, and declared as such, since another encoding may lack a character of the new locators."""
    return _DECLARED.sub(r"\1UTF-8", text).encode()
