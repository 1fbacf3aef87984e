"""Takes the visits that nothing leads to any more out of the results."""

from sqlalchemy import ColumnElement, Select, select

from webharvest.store.changes.work import Work, dropped, taken_back, touched, walked
from webharvest.store.frontier.entries import Outlinks, Urgency
from webharvest.store.history_schema import alarmed_visits, held_keys
from webharvest.store.schema import contents, frontier, visits

_REMEMBERED_KEYS = 100_000
_UNSEEN = ~select(walked.c.key).where(walked.c.key == visits.c.key).exists()


def retire_unreached(work: Work) -> None:
    held = select(held_keys.c.key).where(held_keys.c.key.is_not(None))
    if work.incremental:
        # A page that was read twice may have led further the first time.
        twice = select(frontier.c.url).where(frontier.c.urgency >= Urgency.RENEWED.value).correlate(None)
        work.collect(dropped, select(frontier.c.key).where(frontier.c.source.in_(twice)))
        # Only a dropped link can cut a visit off, unless an abandoned run has brought in visits of its own.
        candidates = visits.c.live.expression
        uncertain = candidates if work.since < work.run.id - 1 else candidates & visits.c.key.in_(select(dropped.c.key))
        # What was queued for being due has the depth and source of an earlier run.
        of_this_run = (frontier.c.source == "") | (frontier.c.urgency != Urgency.DUE.value)
        cut_off = _walk(
            work, [select(frontier.c.key).where(frontier.c.depth == 0, of_this_run), held], candidates, uncertain
        )
    else:
        candidates = visits.c.live & (visits.c.run != work.run.id)
        broken = select(alarmed_visits.c.visit).join(visits, visits.c.key == alarmed_visits.c.visit).where(work.reached)
        passable = candidates | visits.c.key.in_(select(alarmed_visits.c.visit))
        # The run has not followed the outlinks that were put back.
        restored = select(taken_back.c.key).where(taken_back.c.key.is_not(None))
        cut_off = _walk(work, [held, broken, restored], passable | visits.c.key.in_(restored), candidates)
    if cut_off:
        unreached = candidates & _UNSEEN
        work.collect(touched, select(visits.c.key).where(unreached).order_by(visits.c.position))
        work.connection.execute(visits.update().where(unreached).values(live=False))


def _walk(
    work: Work, roots: list[Select[bytes]], passable: ColumnElement[bool], uncertain: ColumnElement[bool]
) -> bool:
    """Follows the outlinks of `passable` visits until all `uncertain` ones are reached. True if some never are."""
    missing = select(visits.c.key).where(uncertain, _UNSEEN).limit(1)
    if (sought := work.connection.scalar(missing)) is None:
        return False
    for keys in roots:
        work.collect(walked, keys)
    outlinks = select(contents.c.outlinks).join(visits, visits.c.key == contents.c.visit)
    outlinks = outlinks.where(visits.c.key == walked.c.key, passable)
    step = select(walked.c.id, outlinks.scalar_subquery()).order_by(walked.c.id)
    seen: set[bytes] = set()
    last = 0
    while batch := work.connection.execute(step.where(walked.c.id > last).limit(500)).all():
        last = batch[-1][0]
        if len(seen) > _REMEMBERED_KEYS:
            seen.clear()
        found = {key for _, packed in batch for key in Outlinks.unpack(packed).keys()} - seen  # noqa: SIM118
        seen |= found
        work.add(walked, sorted(found))
        if sought in found and (sought := work.connection.scalar(missing)) is None:
            return False
    return True
