"""Proposes the fields of a detail page: its title, its labelled and named values, its text, picture and files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from webharvest.extraction.records import matches
from webharvest.learning.evaluation import Scope
from webharvest.learning.fields import FieldProposal, propose
from webharvest.learning.occurrences import Occurrence, folded
from webharvest.learning.proposal.columns import Column, add_columns, texts_of
from webharvest.learning.proposal.varying import Sample, Value, values_of, varies
from webharvest.learning.selector_candidates import Hints
from webharvest.learning.tree import common_ancestor, contains, lineage, shown, texts_in
from webharvest.web.dom import Element

# The samples in which values are looked for. The others only help to choose locators and types.
_SEARCHED = 3
# A main text has at least this many bytes of UTF-8 that other pages lack.
_MIN_PROSE = 120
_ARTICLE_LENGTH = 1500
_BYLINE_TEXTS = 12
_PROPERTIES = 4
_LAST = 9999
_NUMBERED = re.compile(r"[一二三四五六七八九十]+、|[（(][一二三四五六七八九十]+[）)]")
_FORM_LINE = re.compile(rf"(?:{_NUMBERED.pattern})[^:：]{{2,14}}[:：][^，。；]{{1,40}}")
_PRICE = FieldProposal("price", {"from": "product", "json": "price", "type": "price"})
_DATE = FieldProposal("date", {"from": "date", "type": "date"})
_ATTACHMENTS = FieldProposal("attachments", {"from": "attachments", "type": "file", "many": "true"})
_AUTHOR = FieldProposal("author", {"from": "author"})


def detail_columns(scopes: Sequence[Scope]) -> list[Column]:
    """The columns for pages of one kind, the weightiest first. Their names may repeat."""
    samples = [Sample(scope) for scope in scopes]
    columns: list[Column] = []
    text = _text_column(samples)
    for index, sample in enumerate(samples[:_SEARCHED]):
        others = [each for each in samples if each is not sample]
        headline = _headline(sample, others)
        body = folded(text.texts[index]) if text else ""
        is_form = bool(others) and sum(bool(_FORM_LINE.fullmatch(shown(each))) for each in sample.texts) > 1
        values = values_of(sample, others, headline)
        values = [each for each in values if not _is_prose(each, body, others, is_form=is_form)]
        if not others or (text and len(text.texts[index]) > _ARTICLE_LENGTH):
            # Around a long text, what has no label and is not under the headline is most often about other pages.
            # Without a second page, it cannot be told from the site's own words.
            values = [each for each in values if each.label or each.is_named or -3 <= each.distance <= _BYLINE_TEXTS]
        if index:
            # Later samples add the labelled values that the first lacks.
            values = [each for each in values if each.label]
        elif headline is not None:
            add_columns(columns, samples, 0, list(_title_values(sample, headline)))
            columns = [replace(each, position=(0, number - 9)) for number, each in enumerate(columns)]
        add_columns(columns, samples, index, values)
    if text and not any(each.field.attributes.get("type") in ("date", "datetime") for each in columns):
        dates = texts_of(_DATE, scopes)
        columns += [Column(_DATE, dates, 8.0, (0, -1))] if 2 * sum(map(bool, dates)) > len(dates) else []
    if not any(each.field.attributes.get("type") == "price" for each in columns):
        # Shops write a price in several elements, or only in their structured data.
        prices = texts_of(_PRICE, scopes)
        if len(set(prices)) >= min(len(prices), 2) and all(prices):
            columns = [each for each in columns if each.label or _digits(each.texts) != _digits(prices)]
            columns.append(Column(_PRICE, prices, 7.0, (0, 0)))
    names = texts_of(_AUTHOR, scopes)
    authors = [each for each in columns if not each.label and each.texts == names]
    columns = [replace(each, field=replace(each.field, name="author")) if each in authors else each for each in columns]
    if text and all(names) and not any(each.field.name == "author" or each.texts[0] == names[0] for each in columns):
        columns.append(Column(_AUTHOR, names, 6.0, (0, -1)))
    columns += filter(None, (text, _image_column(samples)))
    # The next article may have files though these have none.
    is_article = bool(text) and not any(each.field.attributes.get("type") == "price" for each in columns)
    if is_article or any(texts_of(_ATTACHMENTS, scopes)):
        columns = with_attachments(columns)
    return sorted(columns, key=lambda each: -each.weight)


def _title_values(sample: Sample, headline: Element) -> Iterator[Value]:
    """The headline; its first part, if a year or a subtitle follows; and an <h1> that names a wider subject."""
    yield Value(Occurrence(shown(headline), headline), None, 9.0, False, "title")
    if (first := next(texts_in(headline), None)) and shown(first) != shown(headline) and len(shown(first)) > 2:
        yield Value(Occurrence(shown(first), first), None, 6.0, False, "name")
    for other in sample.scope.document.select("h1")[:1]:
        is_subject = shown(other) and folded(sample.scope.document.title).startswith(folded(shown(other)))
        if is_subject and not contains(other, headline):
            yield Value(Occurrence(shown(other), other), None, 5.0, False, "heading")


def _digits(texts: Sequence[str]) -> list[str]:
    return [re.sub(r"\D", "", text).rstrip("0") for text in texts]


def has_properties(scope: Scope, rows: Sequence[Element]) -> bool:
    """Whether several labelled values stand near the headline, outside these rows."""
    sample = Sample(scope)
    values = (each for each in values_of(sample, [], _headline(sample, [])) if each.label and each.weight > 2)
    nodes = ((each.label, each.occurrence.node) for each in values)
    return len({label for label, node in nodes if node and set(rows).isdisjoint(lineage(node))}) >= _PROPERTIES


def with_attachments(columns: Sequence[Column]) -> list[Column]:
    return [*(each for each in columns if each.field != _ATTACHMENTS), Column(_ATTACHMENTS, (), 8.0, (_LAST, 2))]


def _headline(sample: Sample, others: Sequence[Sample]) -> Element | None:
    """The element that shows the page's title."""
    title = next(iter(sample.scope.values({"from": "title"})), "")
    own = (each.node for each in sample.finder.occurrences(title) if each.node and not each.text and not each.attribute)
    elements = [lineage(node)[0] for node in own if not lineage(node)[0].closest("head, a")]
    headings = [each for each in elements if each.closest("h1, h2, h3")]
    found = (*headings, *sample.scope.document.select("h1"), *elements)
    varying = (each for each in found if any(varies(text, others) for text in texts_in(each)))
    # Pages about the variants of one thing share their headline, which then begins their <title>.
    page_title = folded(sample.scope.document.title)
    firsts = ((each, folded(text.data)) for each in found for text in islice(texts_in(each), 1))
    shared = (each for each, text in firsts if each.tag == "h1" and page_title.startswith(text))
    return next(varying, None) or next(shared, None)


def _text_column(samples: Sequence[Sample]) -> Column | None:
    """The main text, if most samples have one: by a selector where one reads just that, and else by detection."""
    detected = FieldProposal("text", {"from": "main"})
    texts = texts_of(detected, (each.scope for each in samples))
    prose = []
    for sample, text in zip(samples, texts, strict=True):
        body, others = folded(text), [each for each in samples if each is not sample]
        long = (each for each in sample.texts if len(each.data.strip().encode()) > 45 and folded(each.data) in body)
        prose.append([each for each in long if varies(each, others) and not lineage(each)[0].closest("a, h1")])
    sizes = [sum(len(each.data.strip().encode()) for each in found) for found in prose]
    if 2 * sum(size >= _MIN_PROSE for size in sizes) < len(samples):
        return None
    own = sizes.index(max(sizes))
    container, scopes = common_ancestor(prose[own]), [each.scope for each in samples]
    # The next page may have two paragraphs where this has one.
    container = lineage(container)[1] if container.tag == "p" else container
    rest = [each for each in scopes if each is not scopes[own]]
    field = propose([Occurrence(shown(container), container)], scopes[own], rest, Hints("content text body article"))
    if field and not field.fragile and "css" in field.locator:
        field = FieldProposal("text", field.locator, (detected.locator,))
        read = texts_of(field, scopes)
        if all(0.8 * len(text) <= len(each) <= 1.3 * len(text) + 40 for each, text in zip(read, texts, strict=True)):
            return Column(field, read, 8.5, (_LAST, 0))
    return Column(detected, texts, 8.5, (_LAST, 0))


def _is_prose(value: Value, body: str, others: Sequence[Sample], *, is_form: bool) -> bool:
    """Whether the value is a piece of the main text, and not a short one that has its label on all pages."""
    text = folded(value.occurrence.value)
    # A numbered paragraph is part of the text, unless the text is a form with several lines of label and value.
    line = value.occurrence.text or value.occurrence.value
    if text in body and _NUMBERED.match(line) and not (is_form and _FORM_LINE.fullmatch(line)):
        return True
    if value.label:
        is_long = (
            len(text) > 250 or (len(text) > 60 and body.startswith(text)) or (len(text) > 20 and text.endswith("。"))
        )
        return text in body and (is_long or not all(folded(value.label).rstrip(")）") in each.words for each in others))
    return text in body and len(text.encode()) > 45


def _image_column(samples: Sequence[Sample]) -> Column | None:
    """The page's own picture: the one that it declares, or else its first that has the page's title."""
    scopes = [each.scope for each in samples]
    first, *others = scopes
    title = "".join(first.values({"from": "title"}))
    field: FieldProposal | None = FieldProposal("image", {"meta": "og:image", "type": "url"})
    if field and len(set(texts_of(field, scopes)) - {""}) < len(scopes):
        images = (
            each
            for each in first.document.select("img[alt]")
            if title and folded(each.attr("alt") or "") == folded(title)
        )
        urls = ((each, url) for each in images for url in matches.addresses(each, first.document))
        found = [Occurrence(url, each, address=True) for each, url in urls]
        field = propose(found[:1], first, others, Hints("image", (title,)))
    texts = texts_of(field, scopes) if field else ()
    return Column(field, texts, 5.0, (_LAST, 1)) if field and len(set(texts) - {""}) == len(scopes) else None
