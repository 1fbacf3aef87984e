"""Prepares the workbench for an alarm: on the failing page, with the template repaired as far as it can be."""

from scrapy.settings import Settings

from webharvest.crawl import kept
from webharvest.errors import ArgumentError
from webharvest.store.archive.reading import Archive
from webharvest.store.results.health import health_of, rule_of
from webharvest.ui.dashboard.harvests import Harvest
from webharvest.ui.workbench.api import Workbench


def workbench_for(harvest: Harvest, alarm_id: str, settings: Settings) -> Workbench:
    """The site is asked for the page only if it is not kept."""
    settings = settings.copy()
    settings.set(kept.ARGUMENTS, {"out": str(harvest.out), "store": harvest.shared}, "cmdline")
    with harvest.results() as results:
        connection = results.connection
        alarms = health_of(connection, results.run).alarms
        if (alarm := next((each for each in alarms if each.id == alarm_id), None)) is None:
            raise ArgumentError("this alarm no longer stands")
        name, _, _ = (rule_of(connection, alarm) or f"{alarm.field}/").rpartition("/")
        is_kept = bool(Archive(connection).find_behind(alarm.page_url))
        address = f"kept:{alarm.page_url}" if is_kept else alarm.page_url
    return Workbench(name, address, settings)
