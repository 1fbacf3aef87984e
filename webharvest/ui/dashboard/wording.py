"""Times and states in words, for the dashboard and `scrapy status`."""

from datetime import datetime

from webharvest.export.cells import counted
from webharvest.store.results.health import Health

_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600))


def span(seconds: float) -> str:
    """Roughly, such as "5 min" or "3 days"."""
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return f"{max(seconds, 0) // 60:.0f} min"


def age(time: float | None, now: float) -> str:
    return "unknown" if time is None else span(now - time)


def ago(time: float | None, now: float) -> str:
    return "never" if time is None else "just now" if now - time < 60 else f"{span(now - time)} ago"


def due(time: float | None, now: float) -> str:
    return "" if time is None else "now" if time - now < 60 else f"in {span(time - now)}"


def local_time(time: float | None) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}" if time else ""


def run_text(health: Health, now: float) -> str:
    """What the latest run is doing, or how it ended."""
    run, totals = health.run, health.progress
    if health.state == "running":
        counts = [counted(totals.pages, "page"), counted(totals.files, "file"), counted(totals.errors, "error")]
        return f"Run {run.id}: {', '.join(counts)}, {max(totals.queued, 0):,} queued"
    if not run.summary:
        return f"Run {run.id} began {ago(run.started_at, now)}. It is writing its results, or it was stopped"
    ended = f"Run {run.id}, {ago(run.finished_at, now)}"
    return ended if run.summary["outcome"] == "finished" else f"{ended}: {run.summary['reason']}"
