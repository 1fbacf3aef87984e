"""Reads the stored version of one page, to compare a doubtful response with."""

import orjson
from sqlalchemy import Connection, select

from webharvest.extraction.error_pages import EarlierPage, Outline, values_of
from webharvest.store.codec import unpack
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.schema import contents, items, visits

_MOST_ROWS = 200


def earlier_page(connection: Connection, key: bytes) -> EarlierPage | None:
    query = select(visits.c.outline, *contents.c["pages", "outlinks"])
    row = connection.execute(query.join(contents, contents.c.visit == visits.c.key).where(visits.c.key == key)).first()
    if row is None or not (pages := unpack(row.pages)):
        return None
    outlinks = Outlinks.unpack(row.outlinks)
    links = {*outlinks.urls, *(spec.url for spec in outlinks.requests), *(link["url"] for link in pages[0]["links"])}
    rows = connection.scalars(select(items.c.data).where(items.c.visit == key).limit(_MOST_ROWS))
    outline = Outline(*orjson.loads(row.outline)) if row.outline else None
    return EarlierPage(pages[0]["title"], outline, frozenset(links), values_of(map(orjson.loads, rows)))
