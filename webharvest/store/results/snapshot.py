"""The current results as the tables that users get, streamed from one snapshot of the store."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Select, Subquery, func, or_, select

from webharvest.errors import StoreError
from webharvest.store import history_schema
from webharvest.store.results import documents as document_texts
from webharvest.store.results.downloads import BATCH_ROWS, NOT_STORED, Downloads, batched, stream, stream_batches
from webharvest.store.results.history import versions
from webharvest.store.results.left_families import LeftFamilies
from webharvest.store.results.pages import Pages, StoredPage
from webharvest.store.results.parts import WHOLE, Part
from webharvest.store.run import latest_runs
from webharvest.store.schema import RunState, extra_fields, item_rows, items, records, visits
from webharvest.values.tables import (
    CHANGES,
    ERRORS,
    FILES,
    IMAGES,
    LINKS,
    PAGES,
    WISHES,
    Column,
    Table,
    documents_table,
)

Cells = Sequence[Any]

VERSION_KEY = "_record"
_VERSION_COLUMNS = (Column(VERSION_KEY), Column("_since", "datetime"), Column("_until", "datetime"))


class TableBatch(NamedTuple):
    """Some rows of one table, holding JSON values.

    `owners` identify the rows across exports. For a link or image it is the key of its page; for other rows, their own.
    """

    table: Table
    rows: list[Cells]
    owners: list[bytes]


class RecordBatch(NamedTuple):
    """Some records of one kind, as parallel lists."""

    keys: Sequence[bytes]
    labels: Sequence[bytes]  # each Record.key, as JSON
    fields: list[dict[str, Any]]


class Results:
    """The results of the latest run, finished or not. `connection` is a snapshot from Store.read.

    With `history`, each kind of record has a second table that holds all its versions. `documents` says whether
    there is a table of the documents' text; by default there is if the run asked for one.
    """

    def __init__(self, connection: Connection, *, history: bool = False, documents: bool | None = None) -> None:
        runs = latest_runs(connection)
        if not runs:
            raise StoreError("the store holds no run; crawl first")
        self.connection = connection
        self.run = runs[0]
        self.downloads = Downloads(connection)
        self.pages = Pages(connection, self.run.plan, self.downloads)
        has_documents = self.run.plan.documents if documents is None else documents
        self._documents = [documents_table(self.record_tables)] if has_documents else []
        # The kind of record whose versions each table of history holds.
        self._histories = {self._history_table(table): table.name for table in self.record_tables} if history else {}

    @cached_property
    def page_tables(self) -> tuple[Table, ...]:
        """Pages, links and images."""
        return tuple(map(self._with_extra_fields, (PAGES, LINKS, IMAGES)))

    @cached_property
    def nested_pages(self) -> Table:
        """The pages with their links and images inside."""
        nested = (Column(table.name, "json", many=True) for table in (LINKS, IMAGES))
        return Table(PAGES.name, (*self.page_tables[0].columns, *nested))

    @cached_property
    def record_tables(self) -> tuple[Table, ...]:
        tables = {table.name: table for table in self.run.plan.tables}
        if self.connection.execute(select(select(self._current).filter_by(kind=WISHES.name).exists())).scalar():
            tables.setdefault(WISHES.name, WISHES)
        for kind in self._extra_fields:
            if kind not in {table.name for table in self.page_tables}:
                tables.setdefault(kind, Table(kind, ()))
        return tuple(map(self._with_extra_fields, tables.values()))

    def tables(self, *, nested: bool = False) -> tuple[Table, ...]:
        of_pages = [self.nested_pages] if nested else self.page_tables
        return (*of_pages, *self.record_tables, *self._histories, FILES, *self._documents, CHANGES, ERRORS)

    def holds_records(self, table: Table) -> bool:
        """Whether the table has records or their versions. The owner of such a row ends with its site."""
        return table in self.record_tables or table in self._histories

    def batches(self, tables: Sequence[Table], *, raw_links: bool = False, part: Part = WHOLE) -> Iterator[TableBatch]:
        """The rows of `tables`. Pages, links and images share one pass, so their batches alternate."""
        of_pages = [table for table in tables if table in (*self.page_tables, self.nested_pages)]
        if of_pages:
            raw_links = raw_links or all(t.name != LINKS.name and t != self.nested_pages for t in of_pages)
            for pages in self.pages.batches(raw_links=raw_links, part=part):
                yield from (self.page_batch(table, pages) for table in of_pages)
        for table in tables:
            if table in (*self.record_tables, WISHES):
                yield from self.record_rows(table, part=part)
            elif table not in of_pages and part.is_last:
                for some in batched(
                    self._owned_rows(table), document_texts.BATCH_DOCUMENTS if table in self._documents else BATCH_ROWS
                ):
                    yield TableBatch(table, [row for _, row in some], [owner for owner, _ in some])

    def page_batch(self, table: Table, pages: list[StoredPage]) -> TableBatch:
        """The rows that `pages` give to one of `page_tables`, or to `nested_pages`."""
        if table.name == PAGES.name:
            if table == self.nested_pages:
                for page in pages:
                    for image in page.fields["images"]:
                        image.pop("src", None)
            return TableBatch(
                table, list(_pick(table.names, [page.fields for page in pages])), [page.key for page in pages]
            )
        batch = TableBatch(table, [], [])
        names = table.names[1:]
        for key, _, fields in pages:
            page_url = (fields["url"],)
            batch.rows.extend(map(page_url.__add__, _pick(names, fields[table.name])))
            batch.owners.extend([key] * len(fields[table.name]))
        return batch

    def record_rows(self, table: Table, share: float = 1, part: Part = WHOLE) -> Iterator[TableBatch]:
        """The rows of one kind of record, or a random `share` of them."""
        for keys, _, fields in self.records(table, share, part):
            yield TableBatch(table, list(_pick(table.names, fields)), list(keys))

    def records(self, table: Table, share: float = 1, part: Part = WHOLE) -> Iterator[RecordBatch]:
        """Each record once, with the stored paths in its `file` fields, and the text of a page that is a document."""
        queries = self._record_queries(table.name, share, part)
        for rows in chain.from_iterable(stream_batches(self.connection, query) for query in queries):
            keys, labels, data = zip(*rows, strict=True)
            fields = list(map(orjson.loads, data))
            self.fill_paths(table, fields)
            for name in self.run.plan.main_text_fields.get(table.name, ()):
                empty = {key: record for key, record in zip(keys, fields, strict=True) if not record.get(name, True)}
                for key, text in document_texts.texts_of_records(self.connection, list(empty)).items():
                    empty[key][name] = text or None
            yield RecordBatch(keys, labels, fields)

    def fill_paths(self, table: Table, records: list[dict[str, Any]]) -> None:
        """Puts the stored paths into the `file` fields of records as the store holds them."""
        for column in table.columns:
            if column.type == "file":
                self._fill_paths(column.name, records)

    def errors(self) -> Iterator[tuple[bytes, Cells]]:
        for problem in dict.fromkeys(self.run.plan.problems):
            yield orjson.dumps(list(problem)), problem
        query = (
            select(visits.c.key, visits.c.url, visits.c.source, visits.c.error, visits.c.problems)
            .where(visits.c.live, or_(visits.c.error.is_not(None), visits.c.problems.is_not(None)))
            .order_by(visits.c.position)
        )
        families = LeftFamilies()
        for key, url, source, error, problems in stream(self.connection, query):
            if error and not families.add(key, url, source, error):
                yield key, (url, source, error)
            for number, row in enumerate(orjson.loads(problems or b"[]")):
                yield b"%b%d" % (key, number), row
        yield from families.rows()
        yield from document_texts.error_rows(self.connection, self.run.plan, everything=bool(self._documents))

    def changes(self) -> Iterator[tuple[bytes, Cells]]:
        changes = history_schema.changes
        for run in latest_runs(self.connection, only_finalized=True):
            query = select(changes.c.row, changes.c.record).where(changes.c.run == run.id).order_by(changes.c.id)
            rows = chain.from_iterable(map(self._changes_with_paths, stream_batches(self.connection, query)))
            for number, row in enumerate(rows):
                yield b"%r %d" % (run.started_at, number), row

    def _changes_with_paths(self, stored: Sequence[Sequence[bytes]]) -> list[list[str]]:
        """An added record is shown as its table has it. Changes of store format 1 name no record, and stay."""
        rows = [orjson.loads(row) for row, _ in stored]
        of_records = [row for row, (_, record) in zip(rows, stored, strict=True) if record]
        for table in self.record_tables:
            if any(column.type == "file" for column in table.columns):
                added = [row for row in of_records if row[:2] == ["added", table.name]]
                self.fill_paths(table, records := [orjson.loads(row[-1]) for row in added])
                for row, fields in zip(added, records, strict=True):
                    row[-1] = orjson.dumps(fields).decode()
        return rows

    def _owned_rows(self, table: Table) -> Iterator[tuple[bytes, Cells]]:
        if table == FILES:
            return ((file[0], file[1:]) for file in self.downloads.listed())
        if table in self._documents:
            return document_texts.table_rows(self.connection, self.run.plan)
        if table in self._histories:
            return self._versions(table)
        return self.changes() if table == CHANGES else self.errors()

    def _history_table(self, records: Table) -> Table:
        name = f"{records.name}_history"
        while any(table.name == name for table in self.record_tables):
            name += "_"
        return Table(name, (*_VERSION_COLUMNS, *(column for column in records.columns if column.type != "file")))

    def _versions(self, table: Table) -> Iterator[tuple[bytes, Cells]]:
        names = table.names[len(_VERSION_COLUMNS) :]
        for key, since, until, fields, site in versions(self.connection, self._histories[table]):
            times = (None if at is None else datetime.fromtimestamp(int(at), UTC).isoformat() for at in (since, until))
            yield orjson.dumps([key, since]) + site, (key, *times, *map(fields.get, names))

    @cached_property
    def _current(self) -> Subquery:
        """The records. Until the run is finalized, the first item with each key stands for its record."""
        if self.run.state in (RunState.FINALIZED, RunState.FINISHED):
            return records
        place = (visits.c.position, items.c.position)
        rank = func.row_number().over(partition_by=(items.c.kind, items.c.key), order_by=place).label("rank")
        ranked = select(items, rank).join(visits, visits.c.key == items.c.visit).where(visits.c.live).subquery()
        return select(ranked).where(ranked.c.rank == 1).subquery()

    def _record_queries(self, kind: str, share: float, part: Part) -> Iterator[Select[bytes, bytes, bytes]]:
        """For the records in the order of their pages, and then for any whose visit is no longer stored."""
        found = self._current.c
        query = select(found.key, found.label, found.data).where(found.kind == kind)
        if share < 1:
            # Keys are digests, so the lowest ones are a random sample.
            query = query.where(found.key.between(b"", int(share * 2**32).to_bytes(4)))
        of_visits = query.join(visits, visits.c.key == found.visit)
        if part != WHOLE:
            # With the conditions on the joined table, SQLite would read all records for each part.
            of_visits = of_visits.where(found.visit.in_(select(visits.c.key).where(*part.conditions()).correlate(None)))
        yield of_visits.order_by(visits.c.position, found.position)
        if part.is_last and self._current is records:
            unknown = select(item_rows.c.visit).distinct().except_(select(visits.c.key))
            yield query.where(found.visit.in_(unknown)).order_by(found.position)

    def _fill_paths(self, name: str, records: list[dict[str, Any]]) -> None:
        wanted = [(fields, urls) for fields in records if (urls := fields.get(f"{name}_url")) is not None]
        found = self.downloads.find(
            url for _, urls in wanted for url in (urls if isinstance(urls, list) else [urls]) if url
        )
        for fields, urls in wanted:
            if isinstance(urls, list):
                fields[name] = [found.get(url, NOT_STORED).path for url in urls]
            else:
                fields[name] = found.get(urls, NOT_STORED).path

    @cached_property
    def _extra_fields(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for field in self.connection.execute(select(extra_fields).order_by(extra_fields.c.id)):
            names.setdefault(field.kind, []).append(field.name)
        return names

    def _with_extra_fields(self, table: Table) -> Table:
        extra = (name for name in self._extra_fields.get(table.name, ()) if name not in table.names)
        return Table(table.name, (*table.columns, *(Column(name, "json") for name in extra)))


def _pick(names: Sequence[str], objects: list[dict[str, Any]]) -> Iterable[tuple[Any, ...]]:
    if len(names) > 1:  # for one name, itemgetter gives no tuple
        with suppress(KeyError):  # a user's pipeline added or removed a field
            return list(map(itemgetter(*names), objects))
    return (tuple(map(fields.get, names)) for fields in objects)
