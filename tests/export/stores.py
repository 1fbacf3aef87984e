"""Fills a store directly, with values that would be slow or impossible to get from a page."""

import itertools
from dataclasses import asdict

from webharvest.export.outputs import export
from webharvest.items import File, Page
from webharvest.store import schema
from webharvest.store.codec import pack, to_json
from webharvest.store.database import Store
from webharvest.store.plan import Plan, Rule
from webharvest.template.model import ImageFilter, Revisit

NOW = "2026-03-05T09:00:00+00:00"


def link(url, text=""):
    return {"url": url, "text": text, "rel": ""}


def image(url, alt="", parent_text="", src=""):
    return {"url": url, "alt": alt, "parent_text": parent_text, "caption": alt, "src": src}


class Filled:
    """A store whose only run is still crawling."""

    def __init__(self, out, *tables, shared=None, image_filter=None, roots=(), spider="site"):
        out.mkdir(parents=True, exist_ok=True)
        self.out = out
        self.store = Store(out, spider, shared, create=True)
        self._positions = itertools.count()
        rules = {"site/any": Rule(Revisit(), False, image_filter or ImageFilter())}
        plan = Plan(spider, "", "", False, ("tsv",), tables, rules, roots)
        self.insert(schema.runs, {"id": 1, "state": "crawling", "started_at": 0, "plan": to_json(plan)})

    def insert(self, table, *rows):
        with self.store.write() as connection:
            connection.execute(table.insert(), rows)

    def execute(self, *statements):
        with self.store.write() as connection:
            for statement in statements:
                connection.execute(statement)

    def visit(self, url, identity=None, **columns):
        key = schema.key_of(identity or url)
        row = {"key": key, "url": url, "host": "", "file": False, "depth": 0, "source": "", "rule": "site/any"}
        state = {"position": next(self._positions), "live": True, "run": 1, "gone": False, "checked_at": 0}
        self.insert(schema.visits, row | state | columns)
        return key

    def page(self, url, title="", links=(), images=(), **columns):
        key = self.visit(url, **columns)
        page = Page(url, 200, title, NOW, list(links), list(images))
        self.insert(schema.contents, {"visit": key, "pages": pack([page]), "outlinks": b""})

    def file(self, url, path, width=None, height=None, **columns):
        file = File(url, path, "0" * 64, 3, "image/png", "a.png", width, height)
        key = self.visit(url, file=True, **columns)
        self.insert(schema.files, {"visit": key, "address": schema.key_of(url), **asdict(file)})

    def records(self, kind, records, url="http://a.test/"):
        """The records are keyed by their position."""
        found = {"visit": self.visit(url), "kind": kind, "label": b'""'}
        rows = [
            found | {"position": n, "key": schema.key_of(f"{kind}\n{n}"), "data": to_json({"page_url": url, **fields})}
            for n, fields in enumerate(records)
        ]
        self.insert(schema.item_rows, *rows)

    def export(self, *formats, db=None):
        try:
            return export(self.store, self.out, formats, db, self.out)
        finally:
            self.store.close()
