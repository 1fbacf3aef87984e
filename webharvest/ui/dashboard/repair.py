"""Prepares the workbench for an alarm: on the failing page, with the template repaired as far as it can be."""

from contextlib import suppress

from scrapy.settings import Settings

from webharvest.crawl import kept
from webharvest.crawl.fetch import fetch
from webharvest.crawl.options import home_of
from webharvest.errors import ArgumentError, HarvestError
from webharvest.learning.repair.previous_values import PreviousValues
from webharvest.learning.repair.proposals import Repair
from webharvest.store.archive.reading import Archive
from webharvest.store.results.health import health_of, rule_of
from webharvest.store.results.history import versions
from webharvest.template.library import Library
from webharvest.ui.dashboard.harvests import Harvest
from webharvest.ui.workbench.api import Workbench


def workbench_for(harvest: Harvest, alarm_id: str, settings: Settings) -> Workbench:
    """The repair is an unsaved change. The site is asked for the page only if it is not kept."""
    settings = settings.copy()
    settings.set(kept.ARGUMENTS, {"out": str(harvest.out), "store": harvest.shared}, "cmdline")
    library = Library(home_of(settings), offline=True)
    with harvest.results() as results:
        connection = results.connection
        alarms = health_of(connection, results.run).alarms
        if (alarm := next((each for each in alarms if each.id == alarm_id), None)) is None:
            raise ArgumentError("this alarm no longer stands")
        name, _, page = (rule_of(connection, alarm) or f"{alarm.field}/").rpartition("/")
        template = library.get(name)
        is_kept = bool(Archive(connection).find_behind(alarm.page_url))
        address = f"kept:{alarm.page_url}" if is_kept else alarm.page_url
        page_rule, text = page if page in template.pages else None, None
        # Without a repair, the workbench still shows which rule fails.
        with suppress(HarvestError):
            [document] = fetch([address], template, settings)
            previous = PreviousValues(template, lambda kind: (each.data for each in versions(connection, kind)))
            texts = [source.text for source in library.chain(library.source(name))]
            text = Repair(texts, template, document, previous, page_rule).text
    return Workbench(name, address, settings, text=text, page_rule=page_rule)
