"""Finds the templates whose rules have never matched anything."""

import shlex

import orjson
from sqlalchemy import func, select

from webharvest.installation import command
from webharvest.store.changes.alarms import Alarm, accept_hint
from webharvest.store.changes.restoring import is_empty
from webharvest.store.changes.work import Work
from webharvest.store.codec import unpack
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.history_schema import past_records
from webharvest.store.schema import contents, items, visits

TEMPLATE = "<template>"


def unmatched_alarms(work: Work) -> list[Alarm]:
    """A template that has matched before is left to the check for drift."""
    rules = work.run.plan.rules
    names = sorted({name.rpartition("/")[0] for name, rule in rules.items() if rule.has_locators})
    if not names or work.connection.scalar(select(past_records.c.id).limit(1)) is not None:
        return []
    alarms = []
    for name in names:
        read = visits.c.live & visits.c.rule.in_([rule for rule in rules if rule.rpartition("/")[0] == name])
        rows = select(items.c.data).join(visits, visits.c.key == items.c.visit).where(read)
        pages = select(*contents.c["pages", "outlinks"]).join(visits, visits.c.key == contents.c.visit).where(read)
        with work.connection.execute(rows.execution_options(yield_per=50)) as result:
            if any(_has_values(data) for (data,) in result):
                continue
        with work.connection.execute(pages.execution_options(yield_per=50)) as result:
            if any(_has_links(*row) for row in result):
                continue
        url, number = work.connection.execute(pages.with_only_columns(func.min(visits.c.url), func.count())).one()
        if number:
            where = url if number == 1 else f"{number:,} pages, such as {url}"
            words = shlex.join(["extract", work.run.plan.arguments.get("template", name), url])
            remedy = f"`{command()} {words}` shows why. If that is expected, {accept_hint(f'{name}.xml')}"
            message = f"no rule of {name}.xml matches anything on {where}; {remedy}"
            alarms.append(Alarm(TEMPLATE, name, url, message, f"{name}.xml"))
    return alarms


def _has_values(data: bytes) -> bool:
    return not all(is_empty(value) for name, value in orjson.loads(data).items() if name != "page_url")


def _has_links(pages: bytes, packed: bytes) -> bool:
    """A redirect or a sitemap leads on without any rule."""
    outlinks = Outlinks.unpack(packed)
    followed = any(not (spec.redirected or spec.as_seed) for spec in outlinks.requests)
    return bool(followed or outlinks.urls or any(page["links"] or page["images"] for page in unpack(pages)))
