"""Reads and writes the rows of errors.tsv that one stored page has."""

from collections.abc import Iterable

import orjson
from sqlalchemy import Connection, select

from webharvest.items import Problem
from webharvest.store.codec import to_json
from webharvest.store.schema import visits


def problems_of(connection: Connection, key: bytes) -> list[Problem]:
    stored = connection.scalar(select(visits.c.problems).where(visits.c.key == key))
    return list(map(Problem._make, orjson.loads(stored or b"[]")))


def set_problems(connection: Connection, key: bytes, problems: Iterable[Problem]) -> None:
    distinct = list(dict.fromkeys(problems))
    connection.execute(visits.update().filter_by(key=key).values(problems=to_json(distinct) if distinct else None))


def add_problem(connection: Connection, key: bytes, url: str, reason: str) -> None:
    set_problems(connection, key, [*problems_of(connection, key), Problem(url, url, reason)])
