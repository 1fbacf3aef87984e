"""Real crawls on a clock that the test moves."""

import os
from pathlib import Path

from tests.support.project import QUICK

HOUR, DAY = 3600, 86400
START = 1_767_225_600  # 2026-01-01
CLOCK = "tests.support.rounds.now"


def now():
    return float(Path(os.environ["WEBHARVEST_HOME"], "clock").read_text())


class Rounds:
    """The spider `shop` on the test's site."""

    def __init__(self, project, site, store=None):
        self._project, self._site, self.store = project, site, store
        self._arguments = {"out": str(project.out), "workers": "1", **({"store": store} if store else {})}
        self.now = START
        self.wait(0)

    def template(self, body, seeds=("/",)):
        seeds = "".join(f"<seed>{self._site.url(seed)}</seed>" for seed in seeds)
        self._project.template("shop", f"<template>{seeds}{body}</template>")

    def wait(self, seconds):
        self.now += seconds
        self._project.write("clock.new", str(self.now)).replace(self._project.home / "clock")

    def crawl(self, after=HOUR, status=0, settings=None, **arguments):
        """Returns the paths that it asked for."""
        self.wait(after)
        self._site.hits.clear()
        settings = {"RETRY_TIMES": 0, "WEBHARVEST_CLOCK": CLOCK, **(settings or {})}
        words = self._project.crawl_words("shop", settings=settings, **{**self._arguments, **arguments})
        self.log = self._project.scrapy(*words, status=status)
        return self._site.paths()

    def due(self, after=HOUR, **more):
        return self.crawl(after, visit="due", **more)

    def words(self):
        """The options that make a command work on this harvest."""
        settings = {**QUICK, "WEBHARVEST_CLOCK": CLOCK}
        return [*(f"-a{n}={v}" for n, v in self._arguments.items()), *(f"-s{n}={v}" for n, v in settings.items())]

    def changes(self, kind="goods"):
        """Sorted, with the site's origin left out. An added or removed row is just its change and its key."""
        rows = [[cell.replace(self._site.origin, "") for cell in row.values()] for row in self._project.rows("changes")]
        chosen = (row for row in rows if kind in (None, row[1]))
        return sorted((c, key, *rest) if c == "changed" else (c, key) for c, _, key, *rest in chosen)

    def prices(self):
        return {row["name"]: row["price"] for row in self._project.rows("goods")}

    def alarms(self):
        return [(alarm["kind"], alarm["field"]) for alarm in self._project.summary()["alarms"]]
