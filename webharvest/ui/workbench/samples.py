"""The template's examples: checking them, and keeping the open page as one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from webharvest.errors import HarvestError
from webharvest.extraction.expectations import check_example
from webharvest.extraction.page.document import Document
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.markup import Part
from webharvest.learning.writing import expects_for, read_page, sample_of
from webharvest.template.model import PageRule
from webharvest.template.rules import Example
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Trial
from webharvest.ui.workbench.folder import Folder
from webharvest.ui.workbench.pages import read_example

_SUFFIXES = {"html": ".html", "xml": ".xml", "json": ".json", "text": ".txt"}


@dataclass(frozen=True, slots=True)
class Failure:
    line: int | None
    cause: str


def failures_of(buffer: Buffer) -> Iterator[Failure]:
    """What `scrapy validate` would say of the examples."""
    for example in buffer.template.examples:
        is_own = example.template_file == buffer.label
        yield from (Failure(line if is_own else None, cause) for line, cause in _check(buffer, example))


def with_sample(trial: Trial, folder: Folder) -> str:
    """The text with the page as an <example>, which is written unless it is one already. No expectation changes."""
    buffer, document = trial.buffer, trial.page.document
    example = next((each for each in _own_examples(buffer) if _is_of(trial, each)), None)
    if example is None:
        file = folder.add_sample(buffer.name, sample_of(document), _SUFFIXES[document.kind])
        part = Part("example", {"page": trial.rule.name, "url": document.url, "file": file})
        buffer = buffer.with_text(editing.insert(buffer.text, editing.ROOT, part))
        example = _own_examples(buffer)[-1]
    return _completed(buffer, example)


def with_values_accepted(buffer: Buffer) -> str:
    """The text with each expectation of a record that fails replaced by what the template now gives."""
    for index in range(len(_own_examples(buffer))):
        example = _own_examples(buffer)[index]
        failing, text = {line for line, _ in _check(buffer, example)}, buffer.text
        for each in reversed(example.expectations):
            if each.line in failing and each.follow is None:
                text = editing.remove(text, Where("expect", line=each.line))
        if text != buffer.text:
            buffer = buffer.with_text(text)
            buffer = buffer.with_text(_completed(buffer, _own_examples(buffer)[index]))
    return buffer.text


def like_samples(trial: Trial) -> list[Document]:
    """The other pages of this kind, which show what is constant and what varies."""
    template = trial.buffer.template
    return [
        read_example(example, template)
        for example in template.examples
        if example.url != trial.page.document.url
        and _page_of(trial.buffer, example) is trial.rule
        and example.file.is_file()
    ]


def _own_examples(buffer: Buffer) -> list[Example]:
    return [example for example in buffer.template.examples if example.template_file == buffer.label]


def _check(buffer: Buffer, example: Example) -> list[tuple[int, str]]:
    try:
        return list(check_example(buffer.template, example, read_example(example, buffer.template)))
    except HarvestError as error:
        return [(example.line, str(error))]


def _page_of(buffer: Buffer, example: Example) -> PageRule | None:
    return buffer.template.pages[example.page] if example.page else buffer.template.page_for(example.url)


def _is_of(trial: Trial, example: Example) -> bool:
    document = trial.page.document
    with suppress(HarvestError):
        if example.url == document.url and _page_of(trial.buffer, example) is trial.rule:
            return read_example(example, trial.buffer.template).source == document.source
    return False


def _completed(buffer: Buffer, example: Example) -> str:
    """The text with an expectation for each count and field of which the example has none."""
    text, covered = buffer.text, {(each.record, each.field) for each in example.expectations}
    for expect in _expectations(buffer, example):
        if (expect.attributes["record"], expect.attributes.get("field")) not in covered:
            text = editing.insert(text, Where("example", line=example.line), expect)
    return text


def _expectations(buffer: Buffer, example: Example) -> Iterator[Part]:
    """The number of each record's rows, and the values of the first."""
    if (page := _page_of(buffer, example)) is None:
        return
    records = read_page(buffer.template, page, read_example(example, buffer.template)).records
    for rule in page.records:
        rows = [record for record in records if record.kind == rule.name]
        if rule.locators:
            yield Part("expect", {"record": rule.name, "count": str(len(rows))})
        for field in rule.fields if rows else ():
            place = {"record": rule.name, "field": field.name} | ({"row": "1"} if rule.locators else {})
            yield from expects_for(place, rows[0][field.name + "_url" * (field.type == "file")])[:1]
