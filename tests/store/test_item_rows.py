"""`items` and `records` share their rows, and must still behave as two tables."""

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import create_engine, func, select

from webharvest.store import item_rows, schema
from webharvest.store.frontier.outcome import ItemRow

ROWS = schema.item_rows.c
small = st.sampled_from([b"a", b"b", b"c"])
item = st.builds(ItemRow, st.just("kind"), small, st.just(b"label"), small)
step = st.one_of(
    st.tuples(st.just("fetch"), small, st.lists(item, max_size=3)),
    st.tuples(st.just("record"), small, st.tuples(st.integers(0, 2), item)),
    st.tuples(st.sampled_from(["forget page", "forget record", "relabel"]), small, st.none()),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(item, max_size=3, unique_by=lambda row: row.key), st.lists(step, min_size=5, max_size=20))
def test_a_write_to_one_leaves_the_other_alone(first, steps):
    engine = create_engine("sqlite://")
    schema.metadata.create_all(engine, [schema.item_rows, schema.first_records])
    pages = {b"a": first, b"b": first[:1]}
    records = {row.key: (b"a", position, *row[:4], -1) for position, row in enumerate(first)}
    with engine.begin() as connection:
        item_rows.replace_items(connection, pages)
        item_rows.make_first_records(connection, -1, but=ROWS.visit == b"b")
        for time, (action, name, value) in enumerate(steps):
            if action == "fetch":
                item_rows.replace_items(connection, {name: value})
                pages[name] = value
            elif action == "record":
                position, row = value
                records[row.key] = (name, position, *row[:4], time)
                item_rows.delete_records(connection, ROWS.key == row.key)
                item_rows.add_records(connection, [records[row.key]])
            elif action == "forget page":
                item_rows.delete_items(connection, ROWS.visit == name)
                pages.pop(name, None)
            elif action == "forget record":
                item_rows.delete_records(connection, ROWS.key == name)
                records.pop(name, None)
            elif name in records:
                item_rows.change_records(connection, ROWS.key == name, label=b"other")
                records[name] = (*records[name][:4], b"other", *records[name][5:])

            items = [(page, position, *row) for page, rows in pages.items() for position, row in enumerate(rows)]
            assert sorted(connection.execute(select(schema.items))) == sorted(items)
            assert sorted(connection.execute(select(schema.records))) == sorted(records.values())
            assert not connection.scalar(select(func.count()).where(~schema.IS_ITEM, ~schema.IS_RECORD))
    engine.dispose()
