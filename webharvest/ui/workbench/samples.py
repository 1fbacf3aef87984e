"""The template's examples: checking them, and keeping the open page as one."""

from contextlib import suppress
from typing import Any

from webharvest.errors import HarvestError
from webharvest.extraction.explain import RuleResult
from webharvest.extraction.page.document import Document
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.examples import check_examples, load_example, page_of
from webharvest.learning.markup import NewElement
from webharvest.learning.writing import expectations_of, read_page, sample_of
from webharvest.template.rules import Example
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Evaluation
from webharvest.ui.workbench.folder import Folder

_SUFFIXES = {"html": ".html", "xml": ".xml", "json": ".json", "text": ".txt"}


def failures_of(buffer: Buffer) -> list[dict[str, Any]]:
    """The line and cause of each error in the examples. The line is None if it is in an extended template."""
    errors = check_examples(buffer.template)
    return [{"line": each.line if each.file == buffer.label else None, "cause": each.cause} for each in errors]


def with_sample(evaluation: Evaluation, folder: Folder) -> str:
    """The text with the page as an <example>, which is written unless it is one already. No expectation changes."""
    buffer, document = evaluation.buffer, evaluation.document
    example = next((each for each in _own_examples(buffer) if _is_of(evaluation, each)), None)
    if example is None:
        file = folder.add_sample(buffer.name, sample_of(document), _SUFFIXES[document.kind])
        part = NewElement("example", {"page": evaluation.page.name, "url": document.url, "file": file})
        buffer = buffer.with_text(editing.insert(buffer.text, editing.ROOT, part))
        example = _own_examples(buffer)[-1]
    return _completed(buffer, example)


def with_values_accepted(buffer: Buffer) -> str:
    """The text with each expectation of a record that fails replaced by what the template now gives."""
    for index in range(len(_own_examples(buffer))):
        example = _own_examples(buffer)[index]
        failing, text = {each.line for each in check_examples(buffer.template, [example])}, buffer.text
        for each in reversed(example.expectations):
            if each.line in failing and each.follow is None:
                text = editing.remove(text, Where("expect", line=each.line))
        if text != buffer.text:
            buffer = buffer.with_text(text)
            buffer = buffer.with_text(_completed(buffer, _own_examples(buffer)[index]))
    return buffer.text


def like_samples(evaluation: Evaluation) -> list[Document]:
    """The other pages of this kind, which show what is constant and what varies."""
    template = evaluation.buffer.template
    return [
        load_example(template, example)
        for example in template.examples
        if example.url != evaluation.document.url
        and page_of(evaluation.buffer.template, example) is evaluation.page
        and example.file.is_file()
    ]


def expects_of(buffer: Buffer, result: RuleResult) -> list[Where]:
    """The <expect>s of a record or of one of its fields."""
    if result.kind != "record":
        return []
    record = (result.owner or result).rule.name
    return [
        Where("expect", line=span.lines[0])
        for span in buffer.spans("expect")
        if span.get("record") in (record, None)
        and span.get("follow") is None
        and (result.owner is None or span.get("field") == result.rule.name)
    ]


def without_expects(buffer: Buffer, result: RuleResult) -> str:
    text = buffer.text
    # From the last line up, so that the lines of the others hold.
    for where in sorted(expects_of(buffer, result), key=lambda where: -(where.line or 0)):
        text = editing.remove(text, where)
    return text


def _own_examples(buffer: Buffer) -> list[Example]:
    return [example for example in buffer.template.examples if example.template_file == buffer.label]


def _is_of(evaluation: Evaluation, example: Example) -> bool:
    document = evaluation.document
    with suppress(HarvestError):
        if example.url == document.url and page_of(evaluation.buffer.template, example) is evaluation.page:
            return load_example(evaluation.buffer.template, example).source == document.source
    return False


def _completed(buffer: Buffer, example: Example) -> str:
    """The text with an expectation for each count and field of which the example has none."""
    text, covered = buffer.text, {(each.record, each.field) for each in example.expectations}
    if (page := page_of(buffer.template, example)) is None:
        return text
    for expect in expectations_of(page, read_page(buffer.template, page, load_example(buffer.template, example))):
        if (expect.attributes["record"], expect.attributes.get("field")) not in covered:
            text = editing.insert(text, Where("example", line=example.line), expect)
    return text
