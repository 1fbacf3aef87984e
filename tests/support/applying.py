"""Applies a template written in a test to a page written in it."""

from pathlib import Path

from webharvest.extraction.extract import extract
from webharvest.extraction.page.document import Document
from webharvest.extraction.request_spec import NO_STATE, RequestSpec
from webharvest.template.library import Library

URL = "http://site.test/d/p.html"
LIBRARY = Library(Path(__file__).parent)


def template_of(rules, root=""):
    pages = rules if rules.lstrip().startswith("<page") else f'<page name="p">{rules}</page>'
    return LIBRARY.parse(f"<template {root}>{pages}</template>")


def document_of(body, url=URL):
    return Document(url, body if isinstance(body, bytes) else body.encode(), encoding=None)


def apply(rules, body, root="", url=URL, whitespace="collapse", **options):
    template = template_of(rules, root)
    return extract(document_of(body, url), template, template.page_for(url), whitespace=whitespace, **options)


def rows(extraction):
    return [tuple(record.values())[1:] for record in extraction.records]


def field(attributes, body, children="", **options):
    """The value of one field, which must cause no problem."""
    found = apply(f'<record name="r"><field name="f" {attributes}>{children}</field></record>', body, **options)
    assert found.problems == []
    return found.records[0]["f"]


def walk(rules, answer, limit=200):
    """The distinct records, requests and problems of a crawl from URL, on which `answer(url, body)` gives the pages."""
    template = template_of(rules)
    waiting, asked, records, problems = [(URL, None, template.page_for(URL).name, NO_STATE)], [], [], []
    while waiting:
        url, body, page, state = waiting.pop(0)
        if (url, body) in asked:
            continue
        asked.append((url, body))
        assert len(asked) < limit, "the crawl does not end"
        found = None
        while found is None or found.continuation:
            if found:
                url, body = found.continuation.url, found.continuation.body
            document = document_of(answer(url, body), url)
            found = extract(document, template, template.pages[page], whitespace="collapse", state=state, earlier=found)
            waiting += [(t.url, t.body, t.page, RequestSpec.decode(b"", "", t.encode()).state) for t in found.requests]
            problems += found.problems
        known = {(record.kind, record.key) for record in records}
        records += [record for record in found.records if (record.kind, record.key) not in known]
    return records, asked, problems
