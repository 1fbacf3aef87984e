"""The `_key` of each row in a result database."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import orjson
import sqlalchemy as sql

from webharvest.export.database_schema import HARVEST, KEY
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


class RecordKeys:
    """Chooses the `_key` of a table's records where it depends on the rows that the table has.

    Release 0.1.0 made keys without the site. Such a row keeps its key, because users' own columns and tables may depend
    on it. It belongs to the site of its `page_url`; a record of another site gets a new row.

    A run's only folder of saved pages has no name in its keys, so that the folder can move. Where another harvest has
    the row for another folder, the key does get the folder's name.
    """

    def __init__(
        self, connection: sql.Connection, table: str, url_column: str, plan: Plan, harvests: Sequence[str]
    ) -> None:
        """`harvests` has the present and the former names of this harvest."""
        self._connection, self._plan, self._harvests = connection, plan, harvests
        self._folder = plan.roots[0].url if len(plan.roots) == 1 else ""
        key, *others = (sql.column(sql.quoted_name(name, quote=True), sql.Text) for name in (KEY, url_column, HARVEST))
        rows = sql.select(key, *others).select_from(sql.table(sql.quoted_name(table, quote=True)))
        self._query = rows.where(key.in_(sql.bindparam("keys", expanding=True)))
        self._has_rows = connection.execute(rows.limit(1)).first() is not None

    def replace(self, keys: list[str], owners: Sequence[bytes]) -> list[str]:
        """`keys`, with another key wherever the table's rows call for it."""
        if not self._has_rows:
            return keys
        old_keys = [self._key(without_site(owner)) for owner in owners]
        rows = self._rows(old_keys)
        keys = [
            old if old in rows and self._is_of_site(rows[old][0], owner[-SITE_BYTES:]) else new
            for new, old, owner in zip(keys, old_keys, owners, strict=True)
        ]
        if not self._folder:
            return keys
        named_keys = [self._key(without_site(owner) + site_part(self._folder)) for owner in owners]
        taken = {key for key, row in self._rows(keys).items() if self._is_of_other_folder(*row)}
        taken.update(self._rows(named_keys))
        return [
            named if owner.endswith(site_part("")) and (key in taken or named in taken) else key
            for key, named, owner in zip(keys, named_keys, owners, strict=True)
        ]

    def _key(self, owner: bytes) -> str:
        return _digest(self._plan.spider.encode() + owner, 16)

    def _rows(self, keys: list[str]) -> dict[str, tuple[str | None, str]]:
        """The `page_url` and the harvest of each row that has one of the keys."""
        return {row[0]: (row[1], row[2]) for row in self._connection.execute(self._query, {"keys": keys})}

    def _is_of_site(self, url: str | None, site: bytes) -> bool:
        return not url or site == site_part(site_name(url, self._plan.roots)) or site == site_part(page_key(url).hex())

    def _is_of_other_folder(self, url: str | None, harvest: str) -> bool:
        return harvest not in self._harvests and not (url or "").startswith(self._folder)


def _digest(identity: bytes, size: int) -> str:
    return blake2b(identity, digest_size=size).hexdigest()
