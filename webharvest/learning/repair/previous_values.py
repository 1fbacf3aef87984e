"""What a template used to extract: from the store, from the kept versions of a page, and from its examples."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from webharvest.errors import HarvestError
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.extraction.request_spec import RequestSpec
from webharvest.extraction.result import Extraction
from webharvest.learning.evaluation import Scope
from webharvest.learning.examples import load_example, page_of
from webharvest.learning.occurrences import ValueFinder
from webharvest.learning.writing import read_page
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import Example, FieldRule

# One record: the texts of each field that has any.
Values = dict[str, list[str]]
# The stored records of a name, the oldest version of each first.
Stored = Callable[[str], Iterable[Mapping[str, Any]]]

_LIST_EVIDENCE = 0.6


def texts_of(value: Any) -> list[str]:
    """A stored or extracted value, as one text for each of its parts."""
    return [] if is_empty(value) else [as_text(each) for each in (value if isinstance(value, list) else [value])]


class PreviousValues:
    """Finds the earlier record that belongs to a page.

    `stored` gives the store's records of a name, and `versions` are earlier versions of the page, the newest first.
    """

    def __init__(self, template: Template, stored: Stored, versions: Sequence[Document] = ()) -> None:
        self._versions = versions
        self._template = template
        self._stored = stored

    def page_for(self, finder: ValueFinder) -> PageRule:
        """The <page> that read this address before, or else the one whose earlier values are most in evidence."""
        template, url = self._template, finder.scope.document.url
        by_url = template.page_for(url)
        if by_url and (by_url.url or url in template.seeds or len(template.pages) == 1):
            return by_url
        shown = (page_of(template, example) for example in template.examples if example.url == url)
        return next(filter(None, shown), None) or max(template.pages.values(), key=lambda p: self._evidence(p, finder))

    def _evidence(self, page: PageRule, finder: ValueFinder) -> float:
        shares = [0.0]
        for record in page.records:
            values = self.best(record.name, record.fields, finder, repeated=bool(record.locators))
            texts = [values[field.name][0] for field in record.fields if field.name in values and field.type == "text"]
            is_own = values.get("page_url") == [finder.scope.document.url]
            shares.append(is_own + sum(map(finder.mentions, texts)) / (len(texts) or 1))
        # A list shows some values of the pages that it leads to, and those may link to a few of their kind.
        targets = (self._template.pages[rule.page] for rule in page.follows if rule.page and rule.page != page.name)
        return max(shares + [_LIST_EVIDENCE for target in targets if self.link_to(target, (), finder)])

    def best(self, record: str, fields: Sequence[FieldRule], finder: ValueFinder, *, repeated: bool) -> Values:
        """The earlier record of which the page shows the most; empty if none is evidently this page's.

        The page may have been saved under another address. A `repeated` row may have moved to it from another page.
        """
        url = finder.scope.document.url
        examples = (values for _, values in self.samples(record, fields))
        best: Values = {}
        best_score = (False, 0, 0)
        for values in chain(examples, (_values(each, fields) for each in self._stored(record))):
            own = [(f, values[f.name][0]) for f in fields if f.name in values and f.source != "none"]
            shown = [value for field, value in own if finder.mentions(value, address=field.type in ("url", "file"))]
            texts = [value for field, value in own if not field.convert]
            is_own = not repeated and values.get("page_url") == [url]
            # The site's name or a category is on every page; a record is told by its longest text.
            if is_own or (shown and (max(texts, key=len, default=shown[0]) in shown or 2 * len(shown) >= len(own))):
                score = (is_own, len(shown), len(own))
                if score >= best_score if is_own else score > best_score:
                    best, best_score = values, score
        return best

    def samples(self, record: str, fields: Sequence[FieldRule]) -> Iterator[tuple[ValueFinder, Values]]:
        """The records of that name in the page's last good version and in the examples, each with its page."""
        for finder, extraction in self._last_good:
            yield from ((finder, _values(each, fields)) for each in extraction.records if each.kind == record)
        for finder, example, extraction in self._extracted:
            expected = {
                each.field: [each.text]
                for each in example.expectations
                if each.record == record and each.field and each.text and not each.contains and each.row in (None, 1)
            }
            rows = [_values(each, fields) for each in extraction.records if each.kind == record]
            # If the sample has been replaced by the changed page, only the <expect>s remember.
            for values in [{**expected, **rows[0]}, *rows[1:]] if rows else [expected]:
                yield finder, values

    def link_to(self, page: PageRule, fields: Sequence[FieldRule], finder: ValueFinder) -> Values:
        """The `page_url` and fields of a page of that kind to which this page links; empty if there is none."""
        stored = (_values(each, fields) for record in page.records for each in self._stored(record.name))
        followed = (
            _values({"page_url": target.url} | _carried(target), fields)
            for _, _, extraction in self._extracted
            for target in extraction.requests
            if target.page == page.name
        )
        shown = ({"page_url": [each.url]} for each in self._template.examples if each.page == page.name)
        known = chain(stored, followed, shown)
        return next((each for each in known if finder.mentions(each.get("page_url", [""])[0], address=True)), {})

    @cached_property
    def _last_good(self) -> list[tuple[ValueFinder, Extraction]]:
        """The newest of the versions in which the most fields have a value; none if no field has any."""
        template, best, most = self._template, [], 0
        for document in self._versions:
            for page in template.pages.values():
                extraction = read_page(template, page, document)
                filled = {(r.kind, n) for r in extraction.records for n in r if n != "page_url" and not is_empty(r[n])}
                if len(filled) > most:
                    best, most = [(ValueFinder(Scope.of(document)), extraction)], len(filled)
        return best

    @cached_property
    def _extracted(self) -> list[tuple[ValueFinder, Example, Extraction]]:
        template = self._template
        found = []
        for example in template.examples:
            if page := page_of(template, example):
                # Without its file, an example still has its expected values.
                document = Document(example.url, b"")
                with suppress(HarvestError):
                    document = load_example(template, example)
                found.append((ValueFinder(Scope.of(document)), example, read_page(template, page, document)))
        return found


def _carried(target: RequestSpec) -> dict[str, Any]:
    return {name: values for name, (_, *values) in target.state.fields.items()}


def _values(record: Mapping[str, Any], fields: Sequence[FieldRule]) -> Values:
    """The record's texts by field. A file field has the file's URL."""
    columns = {field.name: field.name + "_url" * (field.type == "file") for field in fields} | {"page_url": "page_url"}
    found = {name: texts_of(record.get(column)) for name, column in columns.items()}
    return {name: texts for name, texts in found.items() if texts}
