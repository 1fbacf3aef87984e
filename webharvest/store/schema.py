"""The store's tables. JSON is stored as UTF-8 bytes, since PostgreSQL's text types refuse NUL. Times are Unix times."""

from enum import IntEnum, StrEnum
from hashlib import blake2b

import sqlalchemy as sql
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, SmallInteger, Table, Text

# Raise it with any change to a table or to a stored value's form, and add a function to store/migrations.
FORMAT = 2


class RunState(StrEnum):
    CRAWLING = "crawling"
    FINALIZED = "finalized"  # changes and revisit times are worked out; the exports are still to write
    FINISHED = "finished"
    ABANDONED = "abandoned"  # left unfinished for a run with other seeds or templates


class EntryState(IntEnum):
    QUEUED = 0
    LEASED = 1
    DONE = 2
    UNREACHABLE = 3  # done, but tried again if the run is resumed


def key_of(identity: str) -> bytes:
    """A key of fixed size, since a URL can be longer than an index allows."""
    return blake2b(identity.encode(errors="surrogatepass"), digest_size=16).digest()


# SQLite numbers rows only for a column declared exactly INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = sql.MetaData()


def partial_index(name: str, *columns: str, where: str) -> Index:
    """Store copies the condition to PostgreSQL's option. Naming that option here would import its dialect."""
    return Index(name, *columns, sqlite_where=sql.text(where))


version = Table("version", metadata, Column("format", Integer, nullable=False))

# Each place that the store has been crawled into: the path of its file, or its server's URL.
places = Table("places", metadata, Column("name", Text, primary_key=True))

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("state", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("finished_at", Double),
    Column("plan", LargeBinary, nullable=False),  # a Plan, as JSON
    Column("summary", LargeBinary),  # run.json, as of the last time that a process left the run
)

# The pages and files that the current run has queued, leased or done.
frontier = Table(
    "frontier",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", LargeBinary, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("file", Boolean, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("source", Text, nullable=False),  # the page that led here
    Column("context", LargeBinary),  # JSON, for anything but a plain GET
    Column("urgency", SmallInteger, nullable=False, server_default="0"),
    Column("state", SmallInteger, nullable=False, server_default="0"),
    Column("worker", Integer),
    Column("seed", LargeBinary),  # the key of the seed that it was reached from
    partial_index("frontier_queued", "host", "id", where="state = 0"),
    partial_index("frontier_leased", "worker", where="state = 1"),
)

# Links to an entry that pass on other fields than the entry has. See store/frontier/inherited_fields.py.
field_candidates = Table(
    "field_candidates",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", LargeBinary, nullable=False),
    Column("origin", Text, nullable=False),  # the key of the page with the link; empty if it passes no fields
    Column("source", Text, nullable=False),
    Column("fields", LargeBinary, nullable=False),  # JSON
    Column("checked", Boolean, nullable=False),
    Index("field_candidates_link", "key", "origin", unique=True),
)

# A worker's row is its lease. When it expires, the worker's entries and host slots go to the others.
workers = Table(
    "workers",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("expires_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

hosts = Table(
    "hosts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("pending", Boolean, nullable=False),  # may have queued entries
    Column("ready_at", Double, nullable=False, server_default="0"),
    Index("hosts_pending", "pending", "ready_at"),
)

# How many requests at a time a worker may send to a host.
host_slots = Table(
    "host_slots",
    metadata,
    Column("host", Text, primary_key=True),
    Column("worker", Integer, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("whole", Boolean, nullable=False),  # only this worker may ask the host, so that its delay is kept
    Column("delay", Double, nullable=False),
)

# One row of running totals for the current run, since counting a large frontier takes too long for a progress line.
progress = Table(
    "progress",
    metadata,
    *(
        Column(name, BigInteger, nullable=False, server_default="0")
        for name in ("queued", "pages", "files", "errors", "unchanged", "requests")
    ),
)

# The user's seeds. From `state` on, the columns are set when a run stops; see store/seed_states.py.
seeds = Table(
    "seeds",
    metadata,
    Column("key", LargeBinary, primary_key=True),  # of the seed's own entry
    Column("url", Text, nullable=False),
    Column("name", Text, nullable=False),  # its label in the seed list
    Column("wants_records", Boolean, nullable=False),  # whether its template has a <record>
    Column("run", Integer, nullable=False),  # the last run that had it
    Column("position", BigInteger, nullable=False),
    Column("state", Text),
    Column("reason", Text),
    *(Column(name, BigInteger) for name in ("pages", "records", "files", "errors")),
    Column("last_success", Double),
    Column("oldest_check", Double),  # of the pages whose results are current
    Column("next_visit", Double),
)

# The URLs that seeds redirect to. They widen the scope, as seeds do.
seed_redirects = Table(
    "seed_redirects",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("template", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("answered", Boolean, nullable=False),
)

# The pages that set a site's cookies.
session_pages = Table(
    "session_pages",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("domain", Text, nullable=False, index=True),
    Column("cookie", Text, nullable=False),  # its name
    Column("url", Text, nullable=False),
)

# One row for each page or file that any run has wanted. The current results are the live ones.
visits = Table(
    "visits",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    # From here to `context`: the frontier entry that last led here.
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("file", Boolean, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("source", Text, nullable=False),
    Column("context", LargeBinary),
    Column("position", BigInteger, nullable=False),  # the order of discovery, which is the order of exports
    Column("rule", Text, nullable=False),  # a key of Plan.rules; empty for a file
    Column("live", Boolean, nullable=False),
    Column("run", Integer, nullable=False),  # the last run that reached it
    Column("first_run", Integer),  # the first run that harvested it
    Column("fetched_run", Integer),  # the last run that read a new body
    Column("checked_run", Integer),  # the last run that got a body, a 304, or word that it is gone
    Column("checked_at", Double),
    Column("gone", Boolean, nullable=False),  # 404 or 410: it has no contents, items or file
    Column("error", Text),  # why the last attempt failed; unless it is gone, earlier results stand
    Column("problems", LargeBinary),  # JSON list of Problem, found along with the stored results
    Column("fingerprint", LargeBinary),  # of template, options and context; validators are sent while it holds
    Column("etag", Text),
    Column("last_modified", Text),
    # 1 if the last attempt met an error page or the site refused it; -1 if robots.txt forbids it.
    Column("blocked", Integer, nullable=False, server_default="0"),
    Column("outline", LargeBinary),  # an Outline of the stored page, as JSON
    Column("body_id", Text),  # of a response that is an error page if many URLs give it
    Column("due_at", Double),  # null is due now
    Column("seed", LargeBinary),  # as in `frontier`
)

# Both columns are packed JSON: a list of Page (several for an article in parts) and the page's outlinks.
contents = Table(
    "contents",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("pages", LargeBinary, nullable=False),
    Column("outlinks", LargeBinary, nullable=False),
)

# The row of `contents` or `files` that a visit had at the last finalized run, if it has been replaced since.
superseded = Table(
    "superseded",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("pages", LargeBinary),
    Column("outlinks", LargeBinary),
    Column("sha256", Text),
)

# The rows of `items` and of `records`. Most are in both. Only store/item_rows.py writes them.
item_rows = Table(
    "item_rows",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("visit", LargeBinary, nullable=False),
    Column("position", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("key", LargeBinary, nullable=False),  # see store/record_keys.py
    Column("label", LargeBinary, nullable=False),  # Record.key, as JSON
    Column("data", LargeBinary, nullable=False),  # a JSON object: decimals as text, dates in ISO 8601
    # For a row with neither key nor link: its key without the number that equal rows get. See changes/equal_rows.py.
    Column("equal_key", LargeBinary),
    # True or null, so that the unique index binds only the items.
    Column("is_item", Boolean, server_default=sql.text("true")),
    # Both are null until a row is changed. Read them as IS_RECORD and SINCE, which use `first_records`.
    Column("is_record", Boolean),
    Column("since", Double),  # of a record: when the run that first saw it ended
    Index("item_rows_place", "visit", "position", "is_item", unique=True),
    Index("item_rows_key", "key"),
    partial_index("item_rows_equal", "equal_key", "visit", where="equal_key IS NOT NULL"),
    # Every reader of the results asks whether this table has rows.
    partial_index("item_rows_wishes", "kind", where="kind = 'wishes'"),
    sqlite_autoincrement=True,
)

# One row, once the first run is finalized. It makes records of all that run's items, without writing each again.
first_records = Table(
    "first_records",
    metadata,
    Column("last_id", BigInteger, nullable=False),  # in `item_rows`, where an id is never used again
    Column("since", Double, nullable=False),
)
_FIRST_ID, _FIRST_SINCE = (sql.select(column).scalar_subquery() for column in first_records.c)

IS_ITEM = item_rows.c.is_item.is_not(None)
IS_RECORD = sql.func.coalesce(item_rows.c.is_record, item_rows.c.id <= _FIRST_ID, sql.false())
SINCE = sql.func.coalesce(item_rows.c.since, _FIRST_SINCE).label("since")

# The records found on each visit. One record can be on several pages.
items = (
    sql.select(*item_rows.c["visit", "position", "kind", "key", "label", "data", "equal_key"])
    .where(IS_ITEM)
    .subquery("items")
)

# Each record once, as of the last finalized run.
records = (
    sql.select(*item_rows.c["visit", "position", "kind", "key", "label", "data"], SINCE)
    .where(IS_RECORD)
    .subquery("records")
)

# For the records with dates that were read with the time of the fetch. See store/frontier/estimated_dates.py.
estimated_dates = Table(
    "estimated_dates",
    metadata,
    Column("key", LargeBinary, primary_key=True),  # as in `items`
    Column("data", LargeBinary, nullable=False),  # JSON
)

# Fields of items that no template declares, in the order in which they first came.
extra_fields = Table(
    "extra_fields",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Index("extra_fields_name", "kind", "name", unique=True),
)

files = Table(
    "files",
    metadata,
    Column("visit", LargeBinary, primary_key=True),
    Column("address", LargeBinary, nullable=False, index=True),  # key_of(url); several visits can share it
    Column("url", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("width", Integer),
    Column("height", Integer),
)

# The text of each content in `files` that has been read. See documents/reading.py.
document_texts = Table(
    "document_texts",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("problems", LargeBinary, nullable=False),  # a JSON list of the reasons why text is missing
    Column("retry", Boolean, nullable=False),  # the file could not be opened
    Column("text", LargeBinary),  # packed
    partial_index("document_texts_retry", "sha256", where="retry"),
)

# Where a run's items begin in a feed file that it appends to.
appends = Table(
    "appends",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("run", Integer, primary_key=True),
    Column("size", BigInteger, primary_key=True),  # of the whole file, as the run left it
    Column("start", BigInteger, nullable=False),
)

# A series of versions of the response to one request. The first is whole, in a block; the others are differences.
kept_pages = Table(
    "kept_pages",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("url", LargeBinary, nullable=False, index=True),  # key_of(url)
    Column("posted", LargeBinary, nullable=False),  # a digest of the request's body; empty for a GET
    Column("run", Integer, nullable=False),  # that fetched the first version
    Column("digest", BigInteger, nullable=False),  # of the last version
    Column("block", BigInteger, index=True),  # null if the page changed in a run that kept nothing
    Column("start", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("replaced_at", Double),  # when the first version was
    Column("until_run", Integer),  # the run and the time at which the next series begins
    Column("until", Double),
    Column("later", LargeBinary),  # see store/archive/page.py
)

# Kept pages of one origin, compressed together. An id is never used again, so readers can cache by it.
page_blocks = Table(
    "page_blocks",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("host", Text, nullable=False),
    Column("size", BigInteger, nullable=False),  # before compression
    Column("data", LargeBinary, nullable=False),
    Index("page_blocks_size", "host", "size"),
    sqlite_autoincrement=True,
)
