"""A change trace: when each of some pages was watched, and when it changed."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from io import StringIO
from unicodedata import normalize

from webharvest.errors import ArgumentError, suggest

COLUMNS = ("site", "page", "event", "time")
EVENTS = ("start", "change", "end")


@dataclass(frozen=True, slots=True)
class TracedPage:
    site: str
    start: float
    end: float
    # In order, after `start` and not after `end`.
    changes: tuple[float, ...]


def parse_trace(name: str, text: str) -> list[TracedPage]:
    """A page with no `start` or `end` row is watched from the trace's first time, or to its last."""
    events: dict[tuple[str, str], dict[str, list[float]]] = {}
    for line, (site, page, event, time) in _rows(name, text):
        if event.lower() not in EVENTS:
            raise ArgumentError(f'{name}:{line}: unknown event "{event}"; {suggest(event, EVENTS)}')
        times = events.setdefault((site, page), {}).setdefault(event.lower(), [])
        times.append(_time(f"{name}:{line}", time))
    every_time = [time for page in events.values() for times in page.values() for time in times]
    if not every_time:
        raise ArgumentError(f"{name} has no events; add a row for each start, change and end")
    _refuse_split_pages(name, events)
    first, last = min(every_time), max(every_time)
    pages = []
    for (site, page), found in sorted(events.items()):
        start, end = min(found.get("start", [first])), max(found.get("end", [last]))
        changes = sorted(set(found.get("change", [])))
        if end < start or (changes and not start <= changes[0] <= changes[-1] <= end):
            raise ArgumentError(f'{name}: "{page}" of "{site}" has events before its start or after its end; move them')
        pages.append(TracedPage(site, start, end, tuple(time for time in changes if time > start)))
    return pages


def _refuse_split_pages(name: str, events: dict[tuple[str, str], dict[str, list[float]]]) -> None:
    """A page that is spelt in two ways would count as two, each with some of its rows."""
    spellings: dict[str, tuple[str, str]] = {}
    for page, found in events.items():
        other = spellings.setdefault(re.sub(r"[^\w/]", "", normalize("NFKC", "/".join(page)).casefold()), page)
        if other != page and not all({"start", "end"} <= rows.keys() for rows in (found, events[other])):
            raise ArgumentError(f"{name}: {other} and {page} look like one page; spell it alike in all its rows")


def _rows(name: str, text: str) -> Iterator[tuple[int, list[str]]]:
    """The four columns of each row below the header, with the row's line number."""
    for separator in "\t,;|":
        reader = csv.reader(StringIO(normalize("NFC", text), newline=None), delimiter=separator, skipinitialspace=True)
        try:
            header = next((r for r in ([c.strip().lower() for c in r] for r in reader) if set(COLUMNS) <= set(r)), None)
            if header is None:
                continue
            places = [header.index(column) for column in COLUMNS]
            for row in reader:
                cells = [row[place].strip() if place < len(row) else "" for place in places]
                if any(cells) and tuple(map(str.lower, cells)) != COLUMNS and not row[0].startswith(("#", "```")):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise ArgumentError(f"{name}:{reader.line_num}: {error}; check the row's quotes") from None
        return
    raise ArgumentError(f"{name} has no header row; it needs the columns {', '.join(COLUMNS)}")


def _time(place: str, text: str) -> float:
    try:
        if text.replace(".", "", 1).isdecimal() and len(text.partition(".")[0]) in (9, 10):
            return float(text)
        time = datetime.fromisoformat(text.upper().replace("/", "-"))
    except ValueError:
        raise ArgumentError(f'{place}: "{text}" is not a time; write it as in 2025-03-31T18:00:00Z') from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
