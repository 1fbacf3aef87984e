"""Replaces the results of the real store by those of a draft. What the real store knows of timing stays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Table, false, func, select

from webharvest.store import lifecycle
from webharvest.store.archive.adopting_history import adopt_changes, adopt_history
from webharvest.store.archive.draft import NOT_KEPT, UNREAD, Draft, is_whole
from webharvest.store.bulk import BulkInsert
from webharvest.store.codec import to_json
from webharvest.store.database import put_rows, upsert
from webharvest.store.history_schema import alarmed_visits, fill_rates, held_keys, list_pages, records, visit_history
from webharvest.store.item_rows import add_items, add_records, change_records, delete_items, delete_records
from webharvest.store.results.downloads import stream_batches
from webharvest.store.run import Run, latest_runs
from webharvest.store.schema import (
    RunState,
    contents,
    estimated_dates,
    extra_fields,
    files,
    item_rows,
    items,
    runs,
    superseded,
    visits,
)

# The columns of `visit_history` that follow from a visit's results.
_OF_RESULTS = ("visit", "had_results", "left_at", "digest")
# What a run leaves for the next one, apart from the results.
_STATES = (fill_rates, list_pages, held_keys, estimated_dates)
# The position that marks a record of the real store which the draft may not have.
_OUTDATED = -1


def adopt(connection: Connection, draft: Draft, now: float, readable_since: Mapping[bytes, float] | None) -> None:
    """Call it in one write transaction. With `readable_since`, see Comparison, the history is replaced too."""
    latest, whole = latest_runs(connection)[0], is_whole(connection, draft)
    run = next(iter(latest_runs(connection, only_finalized=True)), latest)
    if latest.state is RunState.CRAWLING:
        lifecycle.set_state(connection, latest, RunState.ABANDONED)
    with draft.store.read() as source:
        connection.execute(visits.update().where(visits.c.live).values(live=False))
        _keep_unread(connection, source, edited=run.plan.extraction_fingerprint != draft.plan.extraction_fingerprint)
        held = false() if whole else item_rows.c.key.in_(select(held_keys.c.key))
        stays = held | item_rows.c.visit.in_(select(visits.c.key).where(visits.c.live))
        change_records(connection, ~stays, position=_OUTDATED)
        # Without a finalized run there are no records yet: exports read the items.
        finalized = run.state in (RunState.FINALIZED, RunState.FINISHED)
        _replace_visits(connection, source, draft, finalized=finalized)
        _insert_new(connection, source, extra_fields, ["kind", "name"])
        if finalized:
            if readable_since is not None:
                adopt_history(connection, source, draft, item_rows.c.position == _OUTDATED, readable_since, whole=whole)
                adopt_changes(connection, source, draft, readable_since)
            else:
                _replace_records(connection, source)
            _replace_states(connection, source, now, whole=whole)
    for each in {run.id: run, latest.id: latest}.values():
        _update_plan(connection, each, draft)


def _keep_unread(connection: Connection, source: Connection, *, edited: bool) -> None:
    """Makes the visits live again whose results stay. After an edit, such a page is due, to be read anew."""
    for batch in stream_batches(source, select(visits.c.key, visits.c.fingerprint).where(UNREAD, visits.c.live)):
        connection.execute(visits.update().where(visits.c.key.in_([key for key, _ in batch])).values(live=True))
        if edited and (pages := [key for key, mark in batch if mark == NOT_KEPT]):
            connection.execute(visits.update().where(visits.c.key.in_(pages)).values(due_at=None))


def _replace_visits(connection: Connection, source: Connection, draft: Draft, *, finalized: bool) -> None:
    real_ids = {number: run.id for number, run in enumerate(draft.runs, 1)}
    last_position = connection.scalar(select(func.max(visits.c.position))) or 0
    write_visits = BulkInsert(visits, visits.c.keys())
    for batch in stream_batches(source, select(visits).where(~func.coalesce(UNREAD, False))):
        keys = [row.key for row in batch]
        deleted = connection.execute(visits.delete().where(visits.c.key.in_(keys)).returning(*visits.c))
        old = {row.key: row for row in deleted}
        merged = {row.key: _merged(row, old.get(row.key), real_ids) for row in batch}
        # Known pages keep their places in the exports, and others follow.
        for key, row in merged.items():
            row["position"] = old[key].position if key in old else row["position"] + last_position
        write_visits(connection, [tuple(row.values()) for row in merged.values()])
        for table in (contents, files, superseded, alarmed_visits):
            connection.execute(table.delete().where(table.c.visit.in_(keys)))
        delete_items(connection, item_rows.c.visit.in_(keys))
        for rows in stream_batches(source, select(items).where(items.c.visit.in_(keys))):
            add_items(connection, rows)
        for table in (contents, files):
            _copy(connection, table, source.execute(select(table).where(table.c.visit.in_(keys))).all())
        if finalized:
            _copy(
                connection,
                alarmed_visits,
                source.execute(select(alarmed_visits).where(alarmed_visits.c.visit.in_(keys))).all(),
            )
            states = source.execute(select(*visit_history.c[_OF_RESULTS]).where(visit_history.c.visit.in_(keys)))
            put_rows(
                connection,
                visit_history,
                [{**row._asdict(), "position": merged[row.visit]["position"]} for row in states],
            )


def _merged(new: Any, old: Any, real_ids: Mapping[int, int]) -> dict[str, Any]:
    """A row of `visits` with the draft's results and the real store's checks."""
    row: dict[str, Any] = new._asdict()
    row.update(
        {name: real_ids.get(row[name]) for name in ("run", "first_run", "fetched_run", "checked_run")}, due_at=None
    )
    if old is None or (new.first_run is None and not new.gone):
        return row
    row.update(
        blocked=new.blocked or old.blocked,
        checked_run=old.checked_run,
        checked_at=old.checked_at,
        error=new.error or old.error,
    )
    row.update(run=row["run"] if new.live else old.run, due_at=old.due_at)
    row["first_run"] = min(filter(None, (old.first_run, row["first_run"])), default=None)
    # A server may give the same body new validators. A run that is not repeated may have got another body.
    if (old.fetched_run or 0) <= max(real_ids.values()):
        row.update(etag=new.etag and (old.etag or new.etag), fetched_run=old.fetched_run or row["fetched_run"])
        row.update(last_modified=new.last_modified and (old.last_modified or new.last_modified))
    return row


def _replace_records(connection: Connection, source: Connection) -> None:
    """Gives the current records their new values, without starting new versions."""
    for batch in stream_batches(source, select(records)):
        keys = [row.key for row in batch]
        known = select(records.c.key, records.c.since).where(records.c.key.in_(keys))
        since: dict[bytes, float] = dict(connection.execute(known).all())
        delete_records(connection, item_rows.c.key.in_(keys))
        add_records(connection, [(*row[:-1], since.get(row.key, row.since)) for row in batch])
    delete_records(connection, item_rows.c.position == _OUTDATED)


def _replace_states(connection: Connection, source: Connection, now: float, *, whole: bool) -> None:
    """What the next run needs to find its changes."""
    dead = select(visits.c.key).where(~visits.c.live)
    left_at = func.coalesce(visit_history.c.left_at, now)
    connection.execute(
        visit_history.update().where(visit_history.c.visit.in_(dead)).values(had_results=False, left_at=left_at)
    )
    for table in _STATES if whole else (fill_rates,):
        connection.execute(table.delete())
    for table in _STATES:
        _insert_new(connection, source, table, table.c.keys())


def _update_plan(connection: Connection, run: Run, draft: Draft) -> None:
    """The seeds and the <revisit> rules stay, so that the next crawl still notices if they have changed."""
    old, new = run.plan, draft.plan
    rules = {name: replace(rule, revisit=old.rules.get(name, rule).revisit) for name, rule in new.rules.items()}
    kept = ("scope_fingerprint", "due_only", "formats", "problems", "archive")
    plan = replace(new, rules=rules, **{name: getattr(old, name) for name in kept})
    connection.execute(runs.update().filter_by(id=run.id).values(plan=to_json(plan)))


def _copy(connection: Connection, table: Table, rows: Any) -> None:
    BulkInsert(table, table.c.keys())(connection, rows)


def _insert_new(connection: Connection, source: Connection, table: Table, names: list[str]) -> None:
    insert = BulkInsert(table, names, lambda _: upsert(connection, table).on_conflict_do_nothing())
    for batch in stream_batches(source, select(*table.c[tuple(names)]).order_by(*table.primary_key)):
        insert(connection, batch)
