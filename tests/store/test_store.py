"""One suite for both stores."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select, text

from webharvest.errors import StoreError
from webharvest.extraction.request_spec import RequestSpec
from webharvest.items import Page
from webharvest.store import lifecycle, schema
from webharvest.store.codec import pack, to_json, unpack
from webharvest.store.database import Store, take_turn
from webharvest.store.frontier.entries import Entry, Outlinks, page_key
from webharvest.store.frontier.host_slots import SlotRequest
from webharvest.store.frontier.outcome import Batch, ItemRow, Outcome, Result
from webharvest.store.frontier.worker import Worker
from webharvest.store.plan import Plan


@pytest.fixture(params=["sqlite", "postgresql"])
def open_store(request, tmp_path):
    shared = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
    stores = []

    def open_store(spider="site"):
        (tmp_path / spider).mkdir(exist_ok=True)
        stores.append(Store(tmp_path / spider, spider, shared, create=True))
        return stores[-1]

    yield open_store
    for store in stores:
        store.close()


@pytest.fixture
def store(open_store):
    return open_store()


def entry(path, host="a.test", depth=0):
    url = f"http://{host}/{path}"
    return Entry(RequestSpec(url, key=page_key(url)), host, depth=depth)


def begin(store, seeds, reach="reach"):
    return lifecycle.begin(store, Plan("site", reach, "recipe", False, ("tsv",), (), {}), seeds, 0.0)


def fetched(entry, known, title):
    page = Page(entry.url, 200, title, "2026-01-01T00:00:00+00:00")
    row = ItemRow("things", entry.key, to_json(entry.url), to_json({"title": title}))
    return Outcome(entry, known, pages=[to_json(page)], contents=(pack([page]), Outlinks().pack()), rows=[row])


class Hand:
    """A worker that a test moves step by step."""

    def __init__(self, store, run, *, lease=60.0, delay=0.0, concurrency=4, by_depth=False):
        self.worker = Worker(store, run.id, lease, by_depth=by_depth)
        self.worker.register()
        self.delay, self.concurrency, self.grants = delay, concurrency, {}

    def commit(self, leases=(), found=(), waits=None, released=(), title="t", redirects=None):
        batch = Batch(entries=list(found))
        for lease in leases:
            if end := (redirects or {}).get(lease.entry.url):
                batch.outcomes.append((lease, Outcome(lease.entry, lease.known), fetched(end, None, title)))
            else:
                batch.outcomes.append((lease, fetched(lease.entry, lease.known, title), None))
        for host in released:
            del self.grants[host]
        return self.worker.commit(batch, waits or {}, released, ())

    def take(self, most=100, in_flight=0):
        self.commit()
        grants, _ = self.worker.claim(
            list(self.grants), 10, (), lambda _: SlotRequest(self.concurrency, self.delay, in_flight, most)
        )
        self.grants.update({grant.host: grant for grant in grants})
        return [lease for grant in grants for lease in grant.leases]


def titles(store):
    with store.read() as connection:
        return [
            page["title"] for packed in connection.scalars(select(schema.contents.c.pages)) for page in unpack(packed)
        ]


def count(store, table):
    with store.read() as connection:
        return connection.execute(select(func.count()).select_from(table)).scalar_one()


def test_a_page_its_items_and_its_links_are_committed_together(store):
    run, resumed = begin(store, [entry("1"), entry("1")])
    hand = Hand(store, run)
    [first] = hand.take()
    broken = entry("2")._replace(source=None)
    with pytest.raises(StoreError):
        hand.commit([first], [entry("3"), broken])
    assert (resumed, titles(store), count(store, schema.items), count(store, schema.frontier)) == (False, [], 0, 1)

    progress = hand.commit([first], [entry("2"), entry("1")])

    assert (progress.pages, progress.queued, titles(store), count(store, schema.items)) == (1, 1, ["t"], 1)
    assert [lease.entry for lease in hand.take()] == [entry("2")]


def test_workers_never_hold_the_same_entry(open_store):
    store = open_store()
    run, _ = begin(store, [entry(n, f"{n % 5}.test") for n in range(400)])
    taken = []

    def work(hand):
        while hand.worker.run_is_open:
            leases = hand.take(7)
            taken.extend(lease.entry.url for lease in leases)
            hand.commit(leases)

    threads = [threading.Thread(target=work, args=(Hand(open_store(), run),)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(taken) == len(set(taken)) == len(titles(store)) == 400


def test_workers_that_link_and_redirect_to_each_others_pages_store_each_page_once(open_store):
    store, chance = open_store(), random.Random(1)
    entries = [entry(n, f"{n % 3}.test", depth=5) for n in range(300)]
    redirects = {each.url: chance.choice(entries[20:]) for each in entries[:20]}
    nearer = {each.url: chance.choice(entries[20:])._replace(depth=chance.randrange(6)) for each in entries}
    run, _ = begin(store, chance.sample(entries, len(entries)))

    def work(hand):
        while hand.worker.run_is_open:
            leases = hand.take(3)
            hand.commit(leases, [nearer[lease.entry.url] for lease in leases], redirects=redirects)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, [Hand(open_store(), run, by_depth=True) for _ in range(4)]))
    with store.read() as connection:
        assert sorted(connection.scalars(select(schema.items.c.key))) == sorted(each.key for each in entries[20:])
    assert len(titles(store)) == 280


def test_on_postgresql_workers_write_their_results_before_their_turn(tmp_path, postgresql):
    with closing(Store(tmp_path, "site", postgresql, create=True)) as store, ThreadPoolExecutor(2) as threads:
        run, _ = begin(store, [entry("1"), entry("2")])
        hands = [Hand(store, run), Hand(store, run)]
        leases = [hand.take(1) for hand in hands]
        writers = text(
            "SELECT count(*) FROM pg_locks WHERE relation = 'item_rows'::regclass AND mode = 'RowExclusiveLock' "
            "AND pid IN (SELECT pid FROM pg_locks WHERE NOT granted)"
        )
        with store.write(lock="shared") as connection:
            take_turn(connection)
            commits = threads.map(Hand.commit, hands, leases)
            deadline = time.monotonic() + 30
            while connection.scalar(writers) < 2:
                assert time.monotonic() < deadline
                time.sleep(0.02)
            assert count(store, schema.items) == 0
        assert sorted(progress.pages for progress in commits) == [1, 2] and count(store, schema.items) == 2


def test_a_silent_workers_entries_go_to_the_others_and_it_cannot_commit(store):
    run, _ = begin(store, [entry("1")])
    sleeper, other = Hand(store, run, lease=1.0), Hand(store, run)
    late = sleeper.take()
    assert other.take() == []
    time.sleep(1.1)
    other.commit(other.take(), title="other")

    with pytest.raises(StoreError, match="went to the others"):
        sleeper.commit(late, title="late")
    sleeper.worker.register()
    sleeper.commit(late, title="late")

    assert titles(store) == ["other"] and count(store, schema.items) == 1


def test_a_host_with_a_delay_is_passed_on_with_its_wait(store):
    run, _ = begin(store, [entry(n) for n in range(9)])
    one, two = Hand(store, run, delay=5), Hand(store, run, delay=5)
    leases = one.take(3)
    assert len(leases) == 3 and two.take() == [] and one.take() == []
    one.commit(leases, waits={"a.test": 5}, released=["a.test"])
    assert len(two.take()) == 6
    assert 0 < two.grants["a.test"].wait <= 5


def test_seats_never_add_up_to_more_than_the_concurrency(store):
    run, _ = begin(store, [entry(n) for n in range(50)])
    one = Hand(store, run, concurrency=5)
    one.take(5)
    two = Hand(store, run, concurrency=5)
    one.take(0, in_flight=5)
    assert two.take() == []
    one.take(0, in_flight=2)
    assert two.take(5)
    assert (one.grants["a.test"].number, two.grants["a.test"].number) == (3, 2)


def test_a_shorter_way_queues_a_page_again_under_a_depth_limit(store):
    run, _ = begin(store, [entry("done", depth=3), entry("leased", depth=3)])
    hand = Hand(store, run, by_depth=True)
    done, leased = hand.take()
    hand.commit([done])
    hand.commit(found=[entry("done", depth=1), entry("leased", depth=2)])
    hand.commit([leased], found=[entry("done", depth=2)])
    assert [(lease.entry.depth, lease.known.checked_run) for lease in hand.take()] == [(1, run.id), (2, run.id)]


def test_the_same_plan_resumes_and_tries_the_unreachable_again(store):
    run, _ = begin(store, [entry("1"), entry("2")])
    hand = Hand(store, run)
    good, bad = hand.take()
    hand.commit([good])
    failure = Outcome(bad.entry, None, result=Result.UNREACHABLE, error="no route")
    hand.worker.commit(Batch([(bad, failure, None)]), {}, (), ())
    hand.worker.leave()

    again, resumed = begin(store, [])

    assert resumed and again.id == run.id
    assert [lease.entry for lease in Hand(store, again).take()] == [entry("2")]


def test_another_plan_starts_a_run_unless_others_are_at_work(store):
    run, _ = begin(store, [entry("1")])
    hand = Hand(store, run)
    if store.shared:
        with pytest.raises(StoreError, match="in use by a run with other seeds"):
            begin(store, [entry("2")], "other")
        hand.worker.leave()
    other, resumed = begin(store, [entry("2")], "other")
    assert not resumed and [lease.entry for lease in Hand(store, other).take()] == [entry("2")]


def test_spiders_do_not_share_a_frontier(open_store):
    one, two = open_store("site"), open_store('通知"; x')
    begin(one, [entry("1")])
    assert (count(one, schema.frontier), count(two, schema.frontier)) == (1, 0)


def test_a_store_of_a_later_format_is_refused_untouched(open_store):
    with open_store().write() as connection:
        connection.execute(schema.version.update().values(format=schema.FORMAT + 1))
    with pytest.raises(StoreError, match="upgrade webharvest"):
        open_store()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(title=st.text(), length=st.integers(1, 30_000))
def test_any_text_and_any_length_of_url_is_kept(store, title, length):
    run, _ = begin(store, [entry("x" * length)], reach=f"{time.monotonic()}")
    hand = Hand(store, run)
    hand.commit(hand.take(), title=f"\0{title}")
    hand.worker.leave()
    assert f"\0{title}" in titles(store)
