"""Puts the last good results back on visits: those that an alarm stands on, and those that turn out to have failed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import orjson
from sqlalchemy import case, func, select

from webharvest.store.changes.refetched import Refetched, refetched_pages, rows_of_visits
from webharvest.store.changes.work import Work, taken_back
from webharvest.store.codec import to_json
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.history_schema import alarmed_visits, records, visit_history
from webharvest.store.item_rows import replace_items
from webharvest.store.results.downloads import batched
from webharvest.store.schema import contents, items, progress, superseded, visits


def is_empty(value: object) -> bool:
    return value is None or value == "" or value == []


def restore(work: Work) -> None:
    """Restores the old rows and links. New ones stay too, since they may leave the page before it is read again."""
    execute = work.connection.execute
    which = visits.c.key.in_(select(alarmed_visits.c.visit)) & work.replaced
    for batch in refetched_pages(work, which):
        keys = [fetched.key for fetched in batch]
        broken = defaultdict(set)
        for visit, kind, field in execute(select(alarmed_visits).where(alarmed_visits.c.visit.in_(keys))):
            broken[visit].add((kind, field))
        on_pages = select(items.c.key).where(items.c.visit.in_(keys))
        stored = dict(execute(select(records.c.key, records.c.data).where(records.c.key.in_(on_pages))).all())
        replace_items(work.connection, {r.key: list(_good_rows(work, r, broken[r.key], stored)) for r in batch})
        for fetched in batch:
            pages = select(superseded.c.pages).where(superseded.c.visit == fetched.key).scalar_subquery()
            values = {"pages": func.coalesce(pages, contents.c.pages), "outlinks": _merged_outlinks(fetched).pack()}
            execute(contents.update().where(contents.c.visit == fetched.key).values(values))
        execute(superseded.delete().where(superseded.c.visit.in_(keys)))
    # A 304 would make the restored results look like the page's own.
    execute(visits.update().where(which).values(etag=None, last_modified=None))


def take_back(work: Work, keys: Sequence[bytes], error: object, *, blocked: bool = False) -> None:
    """Makes failed fetches of these visits to pages: they get their earlier results back, or have none."""
    execute = work.connection.execute
    for some in batched(keys):
        chosen = visits.c.key.in_(some)
        read = execute(select(func.count()).where(chosen, ~visits.c.gone)).scalar_one()
        execute(progress.update().values(pages=progress.c.pages - read, errors=progress.c.errors + read))
        execute(contents.delete().where(contents.c.visit.in_(some)))
        earlier = superseded.c.visit.in_(some) & superseded.c.pages.is_not(None)
        names = ("visit", "pages", "outlinks")
        execute(contents.insert().from_select(names, select(*superseded.c[names]).where(earlier)))
        old_rows, _ = rows_of_visits(work, some)
        replace_items(work.connection, {key: old_rows[key] for key in some})
        history = select(visit_history.c.seen_at).where(visit_history.c.visit == visits.c.key).scalar_subquery()
        had_results = visits.c.key.in_(select(superseded.c.visit).where(earlier))
        last_run = case((had_results, work.since))
        values = {"error": error, "blocked": int(blocked), "gone": False, "checked_at": history}
        values |= {
            "first_run": case((had_results, visits.c.first_run)),
            "fetched_run": last_run,
            "checked_run": last_run,
        }
        values |= dict.fromkeys(("etag", "last_modified", "outline", "problems"))
        execute(visits.update().where(chosen).values(values))
        execute(superseded.delete().where(earlier))
        work.add(taken_back, some)


def _good_rows(
    work: Work, fetched: Refetched, broken: set[tuple[str, str]], stored: dict[bytes, bytes]
) -> Iterator[ItemRow]:
    def intact(row: ItemRow) -> bytes:
        ignored = {"page_url", *work.volatile.get(row.kind, ()), *(field for kind, field in broken if kind == row.kind)}
        return to_json({n: v for n, v in orjson.loads(row.data).items() if n not in ignored and not is_empty(v)})

    # A row that is known by its values has another key once it has lost one of them.
    old_keys, new_keys = ({row.key for row in rows} for rows in (fetched.old_rows, fetched.new_rows))
    twins = {intact(row) for row in fetched.old_rows if row.key not in new_keys} | ({b"{}"} if old_keys else set())
    for row in fetched.new_rows:
        if row.key in stored and row.key not in old_keys:
            yield row._replace(data=stored[row.key])
        elif row.key not in stored and intact(row) not in twins:
            yield row
    yield from fetched.old_rows


def _merged_outlinks(fetched: Refetched) -> Outlinks:
    old, new = fetched.old_outlinks, fetched.new_outlinks
    targets = {spec.key: spec for spec in (*new.requests, *old.requests)}
    urls, files = (list(dict.fromkeys(both)) for both in (new.urls + old.urls, new.files + old.files))
    return Outlinks(urls, files, list(targets.values()))
