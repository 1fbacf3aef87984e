"""Crawls a few pages with the editor's template, into a folder that is then deleted."""

import tempfile
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, Settings

from webharvest.api.crawls import run
from webharvest.api.harvests import Harvest
from webharvest.crawl.options import home_of
from webharvest.errors import HarvestError
from webharvest.learning import editing
from webharvest.learning.editing import Where
from webharvest.learning.writing import encode_template
from webharvest.template.model import Template
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.tables import ColumnView, TableView, table_of
from webharvest.ui.workbench.warnings import reached_pages

_SEEDS = 2
_LINKS_A_RULE = 4
# The limits end what no `max` does, such as a bare <follow/>. Nothing may reach the user's own outputs.
_SETTINGS = {
    "CLOSESPIDER_PAGECOUNT": 40,
    "CLOSESPIDER_TIMEOUT": 60,
    "WEBHARVEST_FILE_MAXSIZE": 20 * 2**20,
    "WEBHARVEST_WEBHOOK": "",
    "LOG_FILE": None,
}


def try_template(buffer: Buffer, settings: Settings) -> dict[str, Any]:
    """The crawl's tables, a line about it, and a warning for each table or column that stayed empty."""
    template = buffer.template
    if not template.seeds:
        raise HarvestError("the template has no <seed>, so a crawl has nowhere to begin; add the first page's address")
    given = {
        name: settings[name] for name in settings if (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]
    }
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "trial.xml")
        path.write_bytes(encode_template(_shortened(buffer)))
        harvest = run(
            "site",
            template.seeds[:_SEEDS],
            out=Path(scratch, "out"),
            settings=given | _SETTINGS,
            home=home_of(settings),
            quiet=True,
            template=path,
            db="",
            format="tsv",
            workers=1,
        )
        tables = _tables(harvest, template)
    counts = ", ".join(f"{name}: {harvest.summary.get(name) or 0:,}" for name in ("pages", "files", "errors"))
    warnings = [{"cause": f"Try: {cause}"} for cause in _warnings(harvest.summary, tables, template)]
    return {"tables": tables, "summary": f"Tried a short crawl ({counts}). Nothing was kept.", "warnings": warnings}


def _shortened(buffer: Buffer) -> str:
    """The text with each <follow> limited to a few links, and each list to two pages."""
    text = buffer.text
    for page in buffer.template.pages.values():
        for follow in page.follows:
            if not follow.bare and editing.has(text, where := Where("follow", line=follow.line)):
                most = 1 if follow.page == page.name else _LINKS_A_RULE
                text = editing.set_attributes(text, where, {"max": str(min(follow.max or most, most))})
    return text


def _tables(harvest: Harvest, template: Template) -> list[TableView]:
    tables = []
    for name in (*(table.name for table in template.tables), "images", "errors"):
        rows = harvest.rows(name) if name in harvest.tables() else []
        declared = next((table.names for table in template.tables if table.name == name), None)
        if rows or declared:
            filled = [column for column in (declared or rows[0]) if declared or any(row[column] for row in rows)]
            tables.append(table_of(f"try:{name}", f"Try: {name}", list(map(ColumnView, filled)), rows))
    return tables


def _warnings(summary: dict[str, Any], tables: list[TableView], template: Template) -> list[str]:
    found = [f'no rule leads to the page "{name}".' for name in template.pages if name not in reached_pages(template)]
    if summary["outcome"] == "failed":
        found.append(f"the crawl failed: {summary.get('reason')}")
    for table in tables:
        name = table.id.removeprefix("try:")
        if name == "errors":
            found.append("some pages or values failed; see the table “Try: errors”.")
        elif not table.rows:
            found.append(f"the table {name} has no rows.")
        elif empty := [each.name for n, each in enumerate(table.columns) if not any(row[n] for row in table.rows)]:
            found.append(f"no row of {name} has a value for {', '.join(empty)}.")
    return found
