"""Run as a program: applies an edited template to the kept pages, for the crawl that started this process."""

import sys
from contextlib import closing

from webharvest.crawl import child
from webharvest.crawl.options import Options, home_of
from webharvest.crawl.reextract.job import Reextraction
from webharvest.errors import HarvestError
from webharvest.store.database import Store

if __name__ == "__main__":
    job, settings = child.read_job()
    settings.set("LOG_ENABLED", False, priority="cmdline")
    options = Options.parse(job["spider"], job["place"], home_of(settings))
    try:
        with closing(Store(options.out, job["spider"], options.store)) as store:
            Reextraction(job["spider"], store, options, job["arguments"], settings).update_current()
    except HarvestError as error:
        print(f"The kept pages are not used, because {error}", file=sys.stderr)
        raise SystemExit(1) from None
