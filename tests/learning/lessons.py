"""Teaches with pages given as text, and reads pages with the template that results."""

from pathlib import Path

from webharvest.extraction.page.document import Document
from webharvest.extraction.records.values import as_text
from webharvest.learning.induction import learn
from webharvest.learning.writing import Draft, read_page
from webharvest.template.library import Library

LIBRARY = Library(Path("nowhere"))


def document(html, url="https://site.example/a/1.html"):
    return Document(url, html.encode(), "text/html; charset=utf-8")


class Taught:
    def __init__(self, *pages, rows=None, **values):
        given = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
        self.learned = learn([document(page) for page in pages], given, rows=rows)
        self.fields = {field.name: field for field in self.learned.fields}

    def extract(self, html):
        draft = Draft(self.learned, "items")
        template = LIBRARY.parse(draft.text())
        return read_page(template, template.pages[draft.page], document(html))

    def rows(self, html):
        """Each record's values as a tuple of texts. The page must give no problem."""
        extraction = self.extract(html)
        assert extraction.problems == []
        return [tuple(as_text(record[name]) for name in self.fields) for record in extraction.records]

    def values(self, html):
        (row,) = self.rows(html)
        return row
