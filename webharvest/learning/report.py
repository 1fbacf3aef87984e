"""What a learned template extracts from the given pages, and what its user should check, as lines of text."""

from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.extraction.result import Extraction
from webharvest.learning.fields import FieldProposal
from webharvest.learning.induction import Lesson

_MAX_ROWS = 10
_MAX_PAGES = 10
_MAX_CELL = 100


def report(lesson: Lesson, pages: Sequence[tuple[Document, Extraction]]) -> Iterator[str]:
    names = [field.name for field in lesson.fields]
    for document, extraction in pages[:_MAX_PAGES]:
        cells = [[as_text(record[name]) for name in names] for record in extraction.records]
        if lesson.rows:
            yield f"{document.url}: {len(cells)} rows"
            yield from _table([names, *cells[:_MAX_ROWS]])
            yield from [f"  and {len(cells) - _MAX_ROWS} more"] * (len(cells) > _MAX_ROWS)
        else:
            yield document.url
            yield from _table([[name, cell] for row in cells for name, cell in zip(names, row, strict=True)])
        yield from (f"  next page: {target.url}" for target in extraction.targets)
        yield from (f"  problem: {problem}" for problem in extraction.problems[:_MAX_ROWS])
        yield ""
    records = [record for _, extraction in pages for record in extraction.records]
    for field in lesson.fields:
        if empty := sum(is_empty(record[field.name]) for record in records):
            yield f"Check {field.name}: it is empty in {empty} of {len(records)} {'rows' if lesson.rows else 'pages'}."
        yield from _doubts(field, confirmed=len(records) > 1)


def _doubts(field: FieldProposal, *, confirmed: bool) -> Iterator[str]:
    if field.fragile and not confirmed:
        yield f"Check {field.name}: only its position tells it; give more pages to confirm that."
    if field.has_more:
        yield f'Check {field.name}: it takes the first of several values; add many="true" to keep them all.'


def _table(rows: list[list[str]]) -> Iterator[str]:
    cells = [[clip(cell, _MAX_CELL) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "".join(
            f"  {cell}{' ' * (width - _width(cell))}" for cell, width in zip(row, widths, strict=True)
        ).rstrip()


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text)
