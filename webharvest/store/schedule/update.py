"""Adds a run's checks to the change rates, and sets when each visit is due."""

from collections import Counter

from sqlalchemy import ColumnElement, Double, func, literal, select, true

from webharvest.extraction.request_spec import RequestSpec
from webharvest.revisit.budget import rounded
from webharvest.revisit.change_rate import ChangeRate, first_estimate
from webharvest.revisit.policy import WEAKEST_HINT, Reason, Wait, early_visit, hint_share, retry_wait
from webharvest.store.changes.work import Work, touched
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.history_schema import alarmed_visits, held_keys, list_pages, visit_history
from webharvest.store.schedule.schedule import TIMED, Schedule, Timing, pack_estimate, unpack_estimate
from webharvest.store.schema import contents, visits


def schedule_first_run(work: Work, which: ColumnElement[bool]) -> None:
    """A shortcut for a first run: plain visits of one rule all get the same estimate and wait."""
    schedule = Schedule(work.connection, work.run, work.now)
    site = schedule.policy.site(("", ""))
    estimate = first_estimate(site)
    for rule in work.connection.scalars(select(visits.c.rule).distinct()).all():
        revisit = schedule.revisit(rule)
        if revisit.budget is not None or revisit.every or revisit.boosts:
            continue
        wait = schedule.wait(site, rule, estimate, work.now, 0)
        # What a sitemap named has depth 0 and a source, and may have a lastmod.
        plain = (visits.c.depth > 0) | (visits.c.source == "")
        alike = (which, plain, visits.c.rule == rule, visits.c.error.is_(None))
        values = {
            "visit": visits.c.key,
            "had_results": true(),
            "position": visits.c.position,
            "seen_at": visits.c.checked_at,
            "estimate": literal(pack_estimate(estimate)),
            "rate": literal(rounded(estimate.rate), Double),
            "wait": literal(wait.seconds, Double),
            "reason": literal(wait.reason.name),
        }
        work.connection.execute(
            visit_history.insert().from_select(list(values), select(*values.values()).where(*alike))
        )
        work.connection.execute(visits.update().where(*alike).values(due_at=visits.c.checked_at + wait.seconds))


def schedule_run(work: Work) -> None:
    schedule = Schedule(work.connection, work.run, work.now)
    # In a run of what is due, an error on a visit that was not due is an old one.
    tried = func.coalesce(visits.c.due_at, 0) <= work.now if work.run.plan.due_only else true()
    failed = (
        (visits.c.run == work.run.id)
        & visits.c.error.is_not(None)
        & tried
        & (func.coalesce(visits.c.checked_run, 0) != work.run.id)
    )
    schedule.spend(work.checked | failed)
    if work.previous:
        schedule.follow_rules(work.previous.plan)
    broken = visits.c.key.in_(select(alarmed_visits.c.visit))
    # Of a first run, `schedule_first_run` has done the rest.
    first = true() if work.previous else visits.c.key.in_(select(touched.c.key))
    changed = _learn(work, schedule, work.checked & ~broken & first)
    for batch in work.batches(TIMED.where(work.checked & broken)):
        schedule.put([(row, work.now, Wait(_shortest_wait(schedule, row.rule), Reason.ALARM), ()) for row in batch])
    for batch in work.batches(TIMED.where(failed)):
        waits = (retry_wait(row.failures + 1, schedule.revisit(row.rule)) for row in batch)
        schedule.put([(r, work.now, w, (r.failures + 1,)) for r, w in zip(batch, waits, strict=True)], "failures")
    if work.previous and work.run.plan.depth_limited:
        # A walk from the seeds never comes to what a list only held_keys, so that must not call for round after round.
        unreached = TIMED.where(visits.c.run != work.run.id, visits.c.due_at <= work.now)
        for batch in work.batches(unreached):
            schedule.put([(row, work.now, Wait(_shortest_wait(schedule, row.rule), Reason.LIST), ()) for row in batch])
    _hint_siblings(work, schedule, changed)
    _align_lists(work, schedule)
    schedule.save()


def _shortest_wait(schedule: Schedule, rule: str) -> float:
    revisit = schedule.revisit(rule)
    return revisit.every or revisit.min


def _learn(work: Work, schedule: Schedule, which: ColumnElement[bool]) -> Counter[tuple[str, str]]:
    """Updates the change rates. Returns, for each site, how many changes no hint had predicted."""
    news: Counter[tuple[str, str]] = Counter()
    more = (*visits.c["checked_at", "context"], *visit_history.c["changed_run", "scrolled"])
    for batch in work.batches(TIMED.add_columns(*more).where(which), 2000):
        timings: list[Timing] = []
        for row in batch:
            _, _, host, rule, position, _, packed, seen_at, _, _, at, context, changed_run, scrolled = row
            site = schedule.policy.site((host, rule))
            estimate = unpack_estimate(packed) if packed else first_estimate(site, _quiet(context, at))
            # What another template extracts says nothing about whether the page has changed.
            if packed and work.same_extraction:
                changed = (changed_run or 0) > work.since
                if changed and not estimate.hint:
                    news[host, rule] += 1
                scrolled = (scrolled or 0.0) if changed else 0.0
                estimate = schedule.policy.learn(site, estimate, at, max(at - seen_at, 1.0), changed, scrolled)
            wait = schedule.wait(site, rule, estimate, at, position)
            timings.append((row, at, wait, (*_columns(estimate), at, 0, None)))
        schedule.put(timings, "estimate", "rate", "seen_at", "failures", "scrolled")
    return news


def _columns(estimate: ChangeRate) -> tuple[bytes, float]:
    """The values of the columns `estimate` and `rate`."""
    return pack_estimate(estimate), rounded(estimate.rate)


def _quiet(context: bytes | None, checked_at: float) -> float:
    """How long the sitemap or feed that named a page says that it has been unchanged."""
    lastmod = RequestSpec.decode(b"", "", context).lastmod
    return checked_at - lastmod if lastmod else 0.0


def _hint_siblings(work: Work, schedule: Schedule, changed: Counter[tuple[str, str]]) -> None:
    if not changed or not work.run.plan.due_only:
        return
    sizes = select(visits.c.host, visits.c.rule, func.count()).where(visits.c.live)
    shares = {
        (host, rule): share
        for host, rule, pages in work.connection.execute(sizes.group_by(visits.c.host, visits.c.rule))
        if (share := hint_share(changed[host, rule], pages))
        and share * schedule.policy.site((host, rule)).coupling >= WEAKEST_HINT
    }
    hosts = sorted({host for host, _ in shares})
    waiting = TIMED.where(
        ~work.checked, visits.c.due_at > work.now, visits.c.error.is_(None), visit_history.c.seen_at < work.now
    )
    for start in range(0, len(hosts), 5000):
        for batch in work.batches(waiting.where(visits.c.host.in_(hosts[start : start + 5000]))):
            timings: list[Timing] = []
            for row in batch:
                if share := shares.get((row.host, row.rule), 0.0):
                    site, estimate = schedule.policy.site((row.host, row.rule)), unpack_estimate(row.estimate)
                    revisit = schedule.revisit(row.rule)
                    due = early_visit(site, share, estimate.rate, row.seen_at, row.due_at, work.now, revisit)
                    if due < row.due_at:
                        wait = Wait(due - row.seen_at, Reason.SIBLING)
                        timings.append((row, row.seen_at, wait, _columns(estimate._replace(hint=share))))
            schedule.put(timings, "estimate", "rate")


def _align_lists(work: Work, schedule: Schedule) -> None:
    """Makes all the pages of a list that holds something due with the first of them, so that it gets synced.

    A list with stop="known" is left alone: its user has asked not to go through it each time.
    """
    of_visit = visits.c.key == list_pages.c.visit
    soonest = (
        select(list_pages.c.list, func.min(visits.c.due_at))
        .join(visits, of_visit)
        .where(visits.c.live, list_pages.c.list.in_(select(held_keys.c.list)))
        .group_by(list_pages.c.list)
    )
    if not (dues := dict(work.connection.execute(soonest).all())):
        return
    heads = select(list_pages.c.list, contents.c.outlinks).join(contents, contents.c.visit == list_pages.c.visit)
    for name, outlinks in work.connection.execute(heads.where(list_pages.c.part == 0)):
        if name in dues and any(spec.stop_known for spec in Outlinks.unpack(outlinks).requests):
            del dues[name]
    pages = TIMED.add_columns(list_pages.c.list).join(list_pages, of_visit)
    for batch in work.batches(pages.where(visits.c.error.is_(None), visit_history.c.seen_at.is_not(None))):
        timings: list[Timing] = []
        for row in batch:
            if (due := dues.get(row.list)) and (
                wait := max(due - row.seen_at, _shortest_wait(schedule, row.rule))
            ) < row.wait:
                timings.append((row, row.seen_at, Wait(wait, Reason.LIST), ()))
        schedule.put(timings)
