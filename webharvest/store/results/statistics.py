"""Statistics for the report. Their size does not grow with the results."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from math import ceil
from typing import NamedTuple

from sqlalchemy import Integer, cast, func, literal_column, select

from webharvest.store.results import pictures
from webharvest.store.results.pictures import Picture
from webharvest.store.results.snapshot import Cells, Results
from webharvest.store.schema import visits
from webharvest.values.tables import Table
from webharvest.web.urls import host_of

SAMPLE_ROWS = 5
OTHER_CAUSES = "other causes and hosts"
_SAMPLE_VISITS = 100
_MOST_RECORDS, _SAMPLE_RECORDS = 20_000, 5000
_GALLERY = 24
_BARS = 60
_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 86400)
_ERROR_GROUPS = 2000
_NOTHING: tuple[object, ...] = (None, "", [], [None])
# The values and addresses in a reason differ from row to row; the rest is its cause.
_VARYING_PARTS = re.compile(
    r"""(?<!field )(?<!record )(?<!\w)("[^"]*"|'[^']*')(?!\w)|\b[a-z]+://\S+|[0-9][0-9,.]{2,}[0-9]"""
)


@dataclass(slots=True)
class Profile:
    """How many of the rows looked at have a value in each column."""

    table: Table
    sampled: bool = False
    rows: int = 0
    filled: Counter[str] = field(default_factory=Counter)
    samples: list[Cells] = field(default_factory=list)

    def add(self, rows: list[Cells]) -> None:
        self.rows += len(rows)
        self.samples += rows[: SAMPLE_ROWS - len(self.samples)]
        for name, values in zip(self.table.names, zip(*rows, strict=True), strict=False):
            self.filled[name] += len(values) - sum(map(values.count, _NOTHING))


class Timeline(NamedTuple):
    start: float
    step: int  # seconds
    pages: list[int]


class ErrorGroup(NamedTuple):
    cause: str
    host: str
    rows: int
    example: Cells


def timeline(results: Results) -> Timeline | None:
    """When the run's pages were fetched or found unchanged."""
    at = visits.c.checked_at
    of_run = (visits.c.checked_run == results.run.id, ~visits.c.file, ~visits.c.gone)
    first, last = results.connection.execute(select(func.min(at), func.max(at)).where(*of_run)).one()
    if first is None:
        return None
    least = (last - first) / _BARS
    step = next((step for step in _STEPS if step > least), ceil(least / 86400) * 86400)
    bar = (at - first) / step
    # SQLite's cast drops the fraction, and PostgreSQL's rounds.
    whole = cast(bar if results.connection.dialect.name == "sqlite" else func.floor(bar), Integer).label("bar")
    query = select(whole, func.count()).where(*of_run).group_by(literal_column("bar"))
    counts = dict(results.connection.execute(query).all())
    return Timeline(first, step, [counts.get(number, 0) for number in range(max(counts) + 1)])


def error_groups(results: Results) -> list[ErrorGroup]:
    """By cause and host, the largest first."""
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], Cells] = {}
    for _, row in results.errors():
        url, _, reason = row
        group = (_VARYING_PARTS.sub("…", reason[:300]), host_of(url) if "://" in url else "")
        if group not in counts and len(counts) >= _ERROR_GROUPS:
            group = (OTHER_CAUSES, "")
        counts[group] += 1
        examples.setdefault(group, row)
    return [ErrorGroup(*group, rows, examples[group]) for group, rows in counts.most_common()]


def record_profiles(results: Results, counts: Mapping[str, int]) -> tuple[list[Profile], list[Picture]]:
    """A profile of each kind of record, and the first of their pictures. `counts` says which kinds to sample."""
    found: list[Picture] = []
    profiles = []
    for table in results.record_tables:
        count = counts.get(table.name, 0)
        profiles.append(profile := Profile(table, sampled=count > _MOST_RECORDS))
        for batch in results.record_rows(table, share=_SAMPLE_RECORDS / count if profile.sampled else 1):
            profile.add(batch.rows)
            found += islice(pictures.of_records(batch), 2 * _GALLERY - len(found))
    return profiles, found


def page_profiles(results: Results) -> tuple[list[Profile], list[Picture]]:
    """Profiles of pages, links and images, and some of the images, from a sample of the pages."""
    profiles = [Profile(table) for table in results.page_tables]
    images: dict[str, Picture] = {}
    pages_with: Counter[str] = Counter()
    for pages in results.pages.batches(sample=_SAMPLE_VISITS):
        for profile in profiles:
            profile.add(results.page_batch(profile.table, pages).rows)
        for page in pages:
            for image in page.fields["images"][: 2 * _GALLERY]:
                images.setdefault(
                    identity := image["path"] or image["url"], pictures.of_image(image, page.fields["url"])
                )
                pages_with[identity] += 1
    for profile in profiles:
        profile.sampled = profiles[0].rows >= _SAMPLE_VISITS
    # Content comes before the logos and arrows that every page repeats.
    return profiles, [images[identity] for identity in sorted(images, key=pages_with.__getitem__)]


def gallery(results: Results, described: Iterable[Picture]) -> list[Picture]:
    """Some pictures, each once. Downloaded ones come first, and other downloads fill up any room."""
    chosen: dict[str, Picture] = {}
    for picture in sorted([*described, *pictures.of_files(results, _GALLERY)], key=lambda each: not each.path):
        chosen.setdefault(picture.path or picture.url, picture)
    return list(chosen.values())[:_GALLERY]
