"""The `_key` of each row in a result database."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import orjson
import sqlalchemy as sql

from webharvest.export.database_schema import KEY
from webharvest.store.frontier.entries import page_key
from webharvest.store.plan import Plan
from webharvest.store.record_keys import SITE_BYTES, site_name, site_part, without_site
from webharvest.store.results.snapshot import TableBatch
from webharvest.values.tables import IMAGES, LINKS

# How many leading columns tell apart the rows of one page. Any other table has one row for each owner.
_IDENTIFYING = {LINKS.name: 3, IMAGES.name: 2}


def row_keys(batch: TableBatch, spider: str) -> list[str]:
    """A link or image keeps its key when others come or go, and a page's keys sort together."""
    width = _IDENTIFYING.get(batch.table.name)
    if width is None:
        return [_digest(spider.encode() + owner, 16) for owner in batch.owners]
    pages = {owner: _digest(spider.encode() + owner, 8) for owner in set(batch.owners)}
    seen: Counter[str] = Counter()
    keys = []
    for owner, row in zip(batch.owners, batch.rows, strict=True):
        key = pages[owner] + _digest(orjson.dumps(row[1:width]), 8)
        repeats = seen[key] = seen.get(key, 0) + 1
        keys.append(key if repeats == 1 else pages[owner] + _digest(f"{key} {repeats}".encode(), 8))
    return keys


class OldKeys:
    """Finds the records of one table whose `_key` was made without their site, as release 0.1.0 made it.

    Such a row keeps its key, because users' own columns and tables may depend on it. It belongs to the site of its
    `page_url`; a record of another site gets a new row.
    """

    def __init__(self, connection: sql.Connection, table: str, url_column: str, plan: Plan) -> None:
        self._connection, self._plan = connection, plan
        key, url = (sql.column(sql.quoted_name(name, quote=True), sql.Text) for name in (KEY, url_column))
        rows = sql.select(key, url).select_from(sql.table(sql.quoted_name(table, quote=True)))
        self._query = rows.where(key.in_(sql.bindparam("keys", expanding=True)))
        self._has_rows = connection.execute(rows.limit(1)).first() is not None

    def replace(self, keys: list[str], owners: Sequence[bytes]) -> list[str]:
        """`keys`, with the old key in place of the new one wherever the table has such a row."""
        if not self._has_rows:
            return keys
        old_keys = [_digest(self._plan.spider.encode() + without_site(owner), 16) for owner in owners]
        urls = dict(self._connection.execute(self._query, {"keys": old_keys}).all())
        return [
            old if old in urls and self._is_of_site(urls[old], owner[-SITE_BYTES:]) else new
            for new, old, owner in zip(keys, old_keys, owners, strict=True)
        ]

    def _is_of_site(self, url: str | None, site: bytes) -> bool:
        return not url or site == site_part(site_name(url, self._plan.roots)) or site == site_part(page_key(url).hex())


def _digest(identity: bytes, size: int) -> str:
    return blake2b(identity, digest_size=size).hexdigest()
