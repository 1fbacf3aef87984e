"""Finds the failures that show only across pages: many URLs with one body, and hosts that mostly fail."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain

import orjson
from sqlalchemy import ColumnElement, case, func, select

from webharvest.extraction.error_pages import FRAMED, values_of
from webharvest.store.changes.alarms import Alarm, accept_hint
from webharvest.store.changes.refetched import entries_of, refetched_pages
from webharvest.store.changes.restoring import take_back
from webharvest.store.changes.work import Work
from webharvest.store.codec import unpack
from webharvest.store.frontier.outcome import ItemRow
from webharvest.store.schema import contents, superseded, visits

HOST = "<host>"

# This many URLs of a host with one body make it an error page. Fewer are enough if each had content of its own.
_COPIES = 5
_COPIES_OF_KNOWN = 3
# A host that never gave anything raises an alarm only if it blocks this many pages.
_BLOCKED_ON_A_NEW_HOST = 5
_NOT_FOUND_HINT = "and no seed of this host answers, so its earlier results are kept"

_PAGES = ~visits.c.file & (visits.c.host != "")
_HAD_RESULTS = visits.c.first_run.is_not(None)


def reject_copies(work: Work) -> None:
    """Makes failed fetches of the pages that share one body and give nothing."""
    fetched = visits.c.fetched_run > work.since
    of_run = work.reached & visits.c.body_id.is_not(None) & (fetched | (visits.c.blocked > 0))
    known = func.count().filter(visits.c.first_run <= work.since)
    groups = select(visits.c.host, visits.c.body_id, func.count()).where(of_run).group_by(*visits.c["host", "body_id"])
    groups = groups.having((func.count() >= _COPIES) | (known >= _COPIES_OF_KNOWN))
    for host, body_id, number in work.connection.execute(groups).all():
        page_id = body_id.removeprefix(FRAMED)
        if page_id in work.accepted:
            continue
        copies = of_run & fetched & (visits.c.host == host) & (visits.c.body_id == body_id)
        earlier = dict(_changed_pages(work, copies))
        # Among a site's menus, one body is no sign of an error, unless the pages used to differ.
        if page_id == body_id or len(set(earlier.values())) >= _COPIES_OF_KNOWN:
            reason = f"{number:,} URLs gave this same short page; if it is the real page, {accept_hint(page_id)}"
            take_back(work, list(earlier), reason, blocked=True)


def _changed_pages(work: Work, which: ColumnElement[bool]) -> Iterator[tuple[bytes, int]]:
    """Yields the key of each page that is new or has changed and is no list, with a hash of its earlier content."""
    sides = select(superseded.c.pages, contents.c.pages).join(contents, contents.c.visit == superseded.c.visit)
    for page in chain.from_iterable(refetched_pages(work, which)):
        packed = work.connection.execute(sides.where(superseded.c.visit == page.key)).first() or (None, None)
        old, new = map(_content, packed, (page.old_rows, page.new_rows))
        is_list = entries_of(page.new_outlinks) or len(page.new_rows) > len({row.kind for row in page.new_rows})
        if not is_list and (old != new or page.old_packed != page.new_packed):
            yield page.key, hash(old)


def _content(pages: bytes | None, rows: Sequence[ItemRow]) -> tuple[object, ...]:
    titles = [page["title"] for page in unpack(pages)] if pages else []
    return *titles, values_of(orjson.loads(row.data) for row in rows)


def keep_vanished_hosts(work: Work) -> None:
    """Keeps the results of a host whose seeds all answer 404 or 410, until the user accepts that they are gone."""
    if work.accepts_all or not work.previous:
        return
    is_seed = visits.c.source == ""
    vanished = work.replaced & visits.c.gone & _HAD_RESULTS
    healthy = visits.c.error.is_(None)
    seeds_vanished = (func.count().filter(is_seed & healthy) == 0) & (func.count().filter(is_seed & vanished) > 0)
    all_vanished = (func.count().filter(healthy) == 0) & (func.count().filter(vanished) > 0)
    if work.connection.scalar(select(visits.c.key).where(vanished).limit(1)) is None:
        return
    hosts = select(visits.c.host).where(work.reached, _PAGES).group_by(visits.c.host)
    hosts = hosts.having(seeds_vanished | all_vanished)
    for host in set(work.connection.scalars(hosts)) - work.accepted:
        with_results = select(superseded.c.visit).where(superseded.c.visit == visits.c.key).exists()
        query = select(visits.c.key).where(visits.c.host == host, vanished, _PAGES, with_results)
        take_back(work, work.connection.scalars(query).all(), visits.c.error + f", {_NOT_FOUND_HINT}")


def host_alarms(work: Work) -> tuple[list[Alarm], set[str]]:
    """Returns the alarms for hosts on which most pages fail, and those hosts with the accepted ones among them."""
    # A page that is gone has no results to go stale.
    failed = visits.c.error.is_not(None) & ~visits.c.gone
    current = visits.c.live & _PAGES & ~visits.c.gone
    known, stale = func.count().filter(_HAD_RESULTS), func.count().filter(_HAD_RESULTS & failed)
    blocked = func.count().filter(visits.c.blocked > 0)
    vanished = func.count().filter(visits.c.error.endswith(_NOT_FOUND_HINT))
    blocks_most = (blocked >= _BLOCKED_ON_A_NEW_HOST) & (2 * blocked > func.count())
    with_failures = select(visits.c.host).where(current, failed).correlate(None)
    query = select(visits.c.host, func.count().filter(failed), func.count()).group_by(visits.c.host)
    query = query.where(current, visits.c.host.in_(with_failures))
    query = query.having((2 * stale > known) | blocks_most | (vanished > 0)).order_by(visits.c.host)
    alarms, hosts = [], set()
    for host, failures, pages in work.connection.execute(query).all():
        hosts.add(host)
        of_host = current & failed & (visits.c.host == host)
        if host not in work.accepted:
            alarms.append(_host_alarm(work, host, of_host, f"{failures:,} of {pages:,} pages of {host} failed"))
    return alarms, hosts


def _host_alarm(work: Work, host: str, failed: ColumnElement[bool], what: str) -> Alarm:
    order = (case((_HAD_RESULTS, 0), else_=1), visits.c.depth, visits.c.url)
    first = select(*visits.c["url", "error"]).where(failed).order_by(*order).limit(1)
    url, error = work.connection.execute(first).one()
    read_at = work.connection.scalar(select(func.max(visits.c.checked_at)).where(failed, _HAD_RESULTS))
    stale = (
        f"Their rows are from {datetime.fromtimestamp(read_at, UTC):%Y-%m-%d %H:%M} UTC or before. " if read_at else ""
    )
    return Alarm(HOST, host, url, f"{what}, such as {url} ({error}). {stale}To accept this, {accept_hint(host)}", host)
