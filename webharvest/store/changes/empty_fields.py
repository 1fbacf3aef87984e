"""Reports each field that has no value in any row, as happens when its locator is wrong."""

from collections.abc import Iterable

import orjson
from sqlalchemy import ColumnElement, select

from webharvest.store.changes.restoring import is_empty
from webharvest.store.changes.work import Work
from webharvest.store.codec import to_json
from webharvest.store.problems import add_problem, problems_of, set_problems
from webharvest.store.schema import items, visits

# Fewer rows may all lack a field by chance.
_ENOUGH_ROWS = 10
_REMEDY = 'check its locator with the command `extract`, or write required="false" if it may be missing'


def report_empty_fields(work: Work, unmatched: Iterable[str]) -> None:
    """Adds a row of errors.tsv to a page that lacks the field. The `unmatched` templates have an alarm instead."""
    execute, skipped = work.connection.execute, set(unmatched)
    with_problems = select(*visits.c["key", "problems"]).where(visits.c.problems.is_not(None))
    if work.previous:
        # The page that has the row may not have been read again.
        for key in [key for key, stored in execute(with_problems) if to_json(_REMEDY)[1:-1] in stored]:
            others = (each for each in problems_of(work.connection, key) if not each.reason.endswith(_REMEDY))
            set_problems(work.connection, key, others)
    for name, rule in work.run.plan.rules.items():
        if name.rpartition("/")[0] in skipped:
            continue
        pages = visits.c.live & (visits.c.rule == name)
        for kind, fields in rule.expected_fields.items():
            for field, (key, url) in _empty_fields(work, pages, kind, fields).items():
                # A value that was found but refused has its own row.
                refusal = to_json(f'field "{field}": ')[1:-1]
                with execute(with_problems.where(pages)) as found:
                    is_refused = any(refusal in stored for _, stored in found)
                if not is_refused:
                    reason = f'field "{field}" of record "{kind}" has no value on any page; {_REMEDY}'
                    add_problem(work.connection, key, url, reason)


def _empty_fields(
    work: Work, pages: ColumnElement[bool], kind: str, fields: tuple[str, ...]
) -> dict[str, tuple[bytes, str]]:
    """The fields that no row fills, each with the key and the URL of a page. Usually the first rows settle it."""
    query = select(items.c.data, *visits.c["key", "url"]).join(visits, visits.c.key == items.c.visit)
    empty: dict[str, tuple[bytes, str]] = {}
    # The column of a file is filled only in exports.
    files = {c.name for table in work.run.plan.tables if table.name == kind for c in table.columns if c.type == "file"}
    unfilled, seen = list(fields), 0
    with work.connection.execute(query.where(pages, items.c.kind == kind).execution_options(yield_per=50)) as rows:
        for data, key, url in rows:
            seen += 1
            values = orjson.loads(data)
            unfilled = [name for name in unfilled if is_empty(values.get(f"{name}_url" if name in files else name))]
            if not unfilled:
                return {}
            # A user's pipeline may have removed a field.
            for name in values.keys() & unfilled:
                empty[name] = min(empty.get(name, (key, url)), (key, url), key=lambda page: page[1])
    return {name: empty[name] for name in unfilled if name in empty and seen >= _ENOUGH_ROWS}
