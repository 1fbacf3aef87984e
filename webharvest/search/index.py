"""The search index: an SQLite file in the output folder, whichever database the store is in. It can be deleted.

A source is a visit, a record or a document of the store. It has entries, which are what a search finds. Equal entries
of several sources, such as a logo on every page, are held once.
"""

import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, msgpack

from webharvest.errors import StoreError
from webharvest.search.tokens import TOKENIZER, tokens_of
from webharvest.store.codec import zstd

Kind = Literal["page", "record", "image", "document"]
KINDS: tuple[Kind, ...] = get_args(Kind)

FILE_NAME = "search-index.db"
# Raise the first number with any change to the tables or to the tokens. An index of another format is made anew.
# Deleting an entry needs the tokens that it was added with, and they depend on Python's version of Unicode.
_FORMAT = 2 * 1000 + int(unicodedata.unidata_version.partition(".")[0])
_TITLE_WEIGHT = 5
# The remainder of an entry's id tells its kind, so that ranking needs no other table.
_TABLES = {
    "state": "TABLE state (stamp BLOB)",
    "sources": "TABLE sources (key BLOB PRIMARY KEY, stamp BLOB, version BLOB, note TEXT) WITHOUT ROWID",
    "entries": "TABLE entries (id INTEGER PRIMARY KEY, digest BLOB UNIQUE, packed BLOB)",
    "places": "TABLE places (source BLOB, entry INTEGER, page_url TEXT, PRIMARY KEY (source, entry)) WITHOUT ROWID",
    "words": f"VIRTUAL TABLE words USING fts5(title, text, content='', tokenize=\"{TOKENIZER}\")",
}
_INDEXES = ("places_entry ON places (entry)", "sources_noted ON sources (note) WHERE note <> ''")


class Entry(Struct, frozen=True, array_like=True):
    kind: Kind
    url: str
    title: str
    text: str
    # For a record: its table, and its key in the store.
    table: str = ""
    key: bytes = b""


class Source(NamedTuple):
    """`entries` gives each entry with the URL of its page. It is called only if `version` differs from the index's.

    `stamp` is cheaper to get than `version`, and changes at least as often. `note` says what could not be indexed.
    """

    key: bytes
    stamp: bytes
    version: bytes
    entries: Callable[[], Iterable[tuple[Entry, str]]]
    note: str = ""


def digest_of(value: object) -> bytes:
    return blake2b(msgpack.encode(value), digest_size=16).digest()


@contextmanager
def open_index(out: Path) -> Iterator["Index"]:
    """Raises StoreError, also from the block."""
    path = out / FILE_NAME
    try:
        out.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, isolation_level=None, timeout=600)) as connection:
            yield Index(connection)
    except (sqlite3.Error, OSError) as error:
        remedy = "delete it, and it is made anew" if path.exists() else "the output folder must be writable"
        raise StoreError(f"the search index {path} failed: {error}; {remedy}") from None


class Index:
    """Any number of processes may search while one updates."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._execute = connection, connection.execute
        self._execute("PRAGMA synchronous=NORMAL")
        self._execute("PRAGMA cache_size=-40000")
        self._last_id = 0
        self._compress = zstd.ZstdCompressor(1).compress

    @property
    def stamp(self) -> bytes | None:
        """That of the store when the last update began, if the update ended. None if there is no index yet."""
        if self._execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
            return None
        return bytes(self._execute("SELECT stamp FROM state").fetchone()[0])

    def notes(self) -> list[str]:
        return [note for (note,) in self._execute("SELECT DISTINCT note FROM sources WHERE note <> '' ORDER BY note")]

    def find(
        self, expression: str, kinds: Sequence[Kind], limit: int | None, offset: int
    ) -> Iterator[tuple[int, float, Entry, str]]:
        """The best entries first, each as the number of all hits, its score, itself, and the URL of its page."""
        if self.stamp is None:
            return
        self._execute("BEGIN")
        remainders = ",".join(str(KINDS.index(kind)) for kind in kinds)
        ranked = self._execute(
            f"""WITH found AS MATERIALIZED (
                SELECT rowid AS id, -bm25(words, {_TITLE_WEIGHT}, 1) AS score FROM words
                WHERE words MATCH ? AND rowid % {len(KINDS)} IN ({remainders})
            ) SELECT id, score, (SELECT count(*) FROM found) FROM found ORDER BY score DESC, id LIMIT ? OFFSET ?""",
            (expression, -1 if limit is None else limit, offset),
        )
        for number, score, total in ranked.fetchall():
            place = self._execute("SELECT page_url FROM places WHERE entry = ? LIMIT 1", (number,))
            yield total, score, self._entry(number), place.fetchone()[0]
        self._execute("COMMIT")

    @contextmanager
    def updating(self, stamp: bytes) -> Iterator[None]:
        """The block must pass every source to `stale`, and the others are then removed. The caller holds the lock."""
        self._execute("PRAGMA journal_mode=WAL")
        self._execute("BEGIN IMMEDIATE")
        if self.stamp is None:
            self._create()
        self._execute("UPDATE state SET stamp = x''")
        self._execute("CREATE TEMP TABLE seen (key BLOB)")
        self._last_id = self._execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0]
        yield
        for (key,) in self._execute("SELECT key FROM sources WHERE key NOT IN seen").fetchall():
            self._set_entries(key, ())
            self._execute("DELETE FROM sources WHERE key = ?", (key,))
        self._execute("DROP TABLE seen")
        self._execute("UPDATE state SET stamp = ?", (stamp,))
        self._execute("COMMIT")

    def save(self) -> None:
        """Commits the update so far. Searches see it, and it stays if the update is stopped."""
        self._execute("COMMIT")
        self._execute("BEGIN IMMEDIATE")

    def stale(self, stamps: Mapping[bytes, bytes]) -> list[bytes]:
        """The keys of those sources that the index lacks, or has with another stamp."""
        self._connection.executemany("INSERT INTO seen VALUES (?)", zip(stamps))
        query = f"SELECT key, stamp FROM sources WHERE key IN ({','.join('?' * len(stamps))})"
        known = dict(self._execute(query, list(stamps)))
        return [key for key, stamp in stamps.items() if known.get(key) != stamp]

    def put(self, source: Source) -> None:
        if self._execute("SELECT version FROM sources WHERE key = ?", (source.key,)).fetchone() != (source.version,):
            self._set_entries(source.key, source.entries())
        self._execute("REPLACE INTO sources VALUES (?, ?, ?, ?)", (*source[:3], source.note))

    def _set_entries(self, source: bytes, entries: Iterable[tuple[Entry, str]]) -> None:
        earlier = self._execute("SELECT entry FROM places WHERE source = ?", (source,)).fetchall()
        if earlier:
            self._execute("DELETE FROM places WHERE source = ?", (source,))
        for entry, page_url in entries:
            self._execute("INSERT OR IGNORE INTO places VALUES (?, ?, ?)", (source, self._add(entry), page_url))
        for (number,) in earlier:
            if not self._execute("SELECT 1 FROM places WHERE entry = ?", (number,)).fetchone():
                row = _words(number, self._entry(number))
                self._execute("INSERT INTO words (words, rowid, title, text) VALUES ('delete', ?, ?, ?)", row)
                self._execute("DELETE FROM entries WHERE id = ?", (number,))

    def _add(self, entry: Entry) -> int:
        encoded = msgpack.encode(entry)
        digest = blake2b(encoded, digest_size=16).digest()
        if found := self._execute("SELECT id FROM entries WHERE digest = ?", (digest,)).fetchone():
            return int(found[0])
        self._last_id = number = (self._last_id // len(KINDS) + 1) * len(KINDS) + KINDS.index(entry.kind)
        self._execute(
            "INSERT INTO entries VALUES (?, ?, ?)",
            (number, digest, self._compress(encoded, zstd.ZstdCompressor.FLUSH_FRAME)),
        )
        self._execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", _words(number, entry))
        return number

    def _entry(self, number: int) -> Entry:
        (packed,) = self._execute("SELECT packed FROM entries WHERE id = ?", (number,)).fetchone()
        return msgpack.decode(zstd.decompress(packed), type=Entry)

    def _create(self) -> None:
        for name, definition in _TABLES.items():
            self._execute(f"DROP TABLE IF EXISTS {name}")
            self._execute(f"CREATE {definition}")
        for definition in _INDEXES:
            self._execute(f"CREATE INDEX {definition}")
        # FTS5 then writes each token about half as often, and a search has a few more pieces to look in.
        self._execute("INSERT INTO words (words, rank) VALUES ('automerge', 16), ('crisismerge', 48)")
        self._execute("INSERT INTO state VALUES (x'')")
        self._execute(f"PRAGMA user_version = {_FORMAT}")


def _words(number: int, entry: Entry) -> tuple[int, str, str]:
    return number, tokens_of(entry.title), tokens_of(entry.text)
