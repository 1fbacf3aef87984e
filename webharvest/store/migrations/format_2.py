"""From format 1, of release 0.1.0, to format 2."""

from typing import Any

import orjson
from sqlalchemy import Connection, LargeBinary, bindparam, cast, func, select, sql

from webharvest.store.codec import unpack
from webharvest.store.history_schema import held_keys, metadata, past_records, policy_states, records, visit_history
from webharvest.store.item_rows import RECORD_COLUMNS, add_records, make_records
from webharvest.store.migrations.tables import add_missing, rename_column, rename_table
from webharvest.store.record_keys import record_key, site_name, site_part
from webharvest.store.results.downloads import stream_batches
from webharvest.store.run import latest_runs
from webharvest.store.schema import RunState, contents, frontier, item_rows, items, key_of, places, runs, visits

_TABLES = {
    "evidence": "visit_history",
    "fills": "fill_rates",
    "holds": "held_keys",
    "landings": "seed_redirects",
    "openers": "session_pages",
    "rivals": "field_candidates",
    "seats": "host_slots",
    "settlements": "run_changes",
    "suspects": "alarmed_visits",
}
# Under the tables' new names.
_COLUMNS = (
    ("contents", "trail", "outlinks"),
    ("field_candidates", "carrier", "origin"),
    ("field_candidates", "heard", "checked"),
    ("fill_rates", "fills", "rates"),
    ("run_changes", "settlement", "changes"),
    ("superseded", "trail", "outlinks"),
    ("visit_history", "shown", "had_results"),
    ("visits", "recipe", "fingerprint"),
)
_DROPPED_INDEXES = ("evidence_left", "ix_openers_domain", "rivals_way")
_PLAN_KEYS = {"reach": "scope_fingerprint", "recipe": "extraction_fingerprint", "carries": "inherits_fields"}


def migrate(connection: Connection, place: str) -> None:
    for old, new in _TABLES.items():
        rename_table(connection, old, new)
    for table, old, new in _COLUMNS:
        rename_column(connection, table, old, new)
    for index in _DROPPED_INDEXES:
        connection.exec_driver_sql(f"DROP INDEX {index}")
    add_missing(connection, metadata)
    _rename_values(connection)
    _find_seeds(connection)
    _join_items_and_records(connection)
    _add_sites_to_keys(connection)
    connection.execute(places.insert().values(name=place))


def _rename_values(connection: Connection) -> None:
    connection.execute(runs.update().filter_by(state="settled").values(state=RunState.FINALIZED))
    connection.execute(policy_states.update().filter_by(kind="rhythm").values(kind="time_of_day"))
    for number in connection.scalars(select(runs.c.id)).all():
        plan: dict[str, Any] = orjson.loads(connection.execute(select(runs.c.plan).filter_by(id=number)).scalar_one())
        renamed = {_PLAN_KEYS.get(name, name): value for name, value in plan.items()}
        connection.execute(runs.update().filter_by(id=number).values(plan=orjson.dumps(renamed)))


def _find_seeds(connection: Connection) -> None:
    """Gives each visit and entry the seed of the page that led to it."""
    # By the digest of a page's URL, which takes less memory than the URL.
    seeds: dict[bytes, bytes] = {}
    # The page that a seed redirects to has no source either, and belongs to that seed.
    redirected: dict[bytes, bytes] = {}
    of_seeds = select(visits.c.key, contents.c.outlinks).join(contents, contents.c.visit == visits.c.key)
    for key, outlinks in connection.execute(of_seeds.where(visits.c.source == "")):
        moved = (target for target in unpack(outlinks)["targets"] if "moved" in target["context"])
        redirected |= {bytes.fromhex(target["key"]): key for target in moved}
    for table, position in ((visits, visits.c.position), (frontier, frontier.c.id)):
        query = select(table.c.key, table.c.url, table.c.source).order_by(table.c.depth, table.c.source != "", position)
        for batch in connection.execute(query.execution_options(yield_per=1000)).partitions():
            rows = []
            for key, url, source in batch:
                if seed := seeds.get(key_of(source)) if source else redirected.get(key, key):
                    seeds.setdefault(key_of(url), seed)
                rows.append({"of": key, "seed": seed})
            connection.execute(table.update().where(table.c.key == bindparam("of")), rows)


def _join_items_and_records(connection: Connection) -> None:
    """Moves the tables `items` and `records` into `item_rows`."""
    names = RECORD_COLUMNS[:-1]
    old_items, old_records = (sql.table(name, *map(sql.column, RECORD_COLUMNS)) for name in ("items", "records"))
    rows = select(*old_items.c[names]).order_by(old_items.c.visit, old_items.c.position)
    connection.execute(item_rows.insert().from_select(names, rows))
    for batch in stream_batches(connection, select(old_records)):
        add_records(connection, batch)
    for old in (old_items, old_records):
        connection.exec_driver_sql(f"DROP TABLE {old.name}")


def _add_sites_to_keys(connection: Connection) -> None:
    """Appends its site to the key of each item and record, and restores the records that another site overwrote."""
    roots = [root for run in latest_runs(connection) for root in run.plan.roots]
    site = bindparam("site", type_=LargeBinary)
    of_page = select(records.c.key).where(records.c.visit == bindparam("of"))
    updates = [
        keyed.update().where(which).values(key=cast(keyed.c.key.op("||")(site), LargeBinary))
        for keyed, which in (
            (held_keys, held_keys.c.key.in_(of_page)),
            (item_rows, item_rows.c.visit == bindparam("of")),
        )
    ]
    pages = select(visits.c.key, visits.c.url).where(~visits.c.file)
    for batch in connection.execute(pages.execution_options(yield_per=1000)).partitions():
        rows = [{"of": key, "site": site_part(site_name(url, roots))} for key, url in batch]
        for update in updates:
            connection.execute(update, rows)

    past = select(*past_records.c["id", "kind", "label", "data"])
    for versions in connection.execute(past.execution_options(yield_per=1000)).partitions():
        keys = [
            {"of": number, "key": record_key(kind, orjson.loads(label), site_name(_page_url(data), roots))}
            for number, kind, label, data in versions
        ]
        connection.execute(past_records.update().where(past_records.c.id == bindparam("of")), keys)

    for run in latest_runs(connection, only_finalized=True):
        rank = func.row_number().over(partition_by=items.c.key, order_by=(visits.c.url, items.c.position))
        lost = (
            select(func.coalesce(visits.c.checked_at, 0), items.c.visit, items.c.position, rank.label("rank"))
            .join(visits, visits.c.key == items.c.visit)
            .join(visit_history, visit_history.c.visit == items.c.visit)
            .where(visits.c.live, visit_history.c.had_results, visits.c.fetched_run <= run.id)
            .where(~select(records.c.key).where(records.c.key == items.c.key).exists())
            .subquery()
        )
        first = select(*list(lost.c)[:-1]).where(lost.c.rank == 1)
        make_records(connection, list(map(tuple, connection.execute(first))))


def _page_url(data: bytes) -> str:
    return str(orjson.loads(data).get("page_url") or "")
