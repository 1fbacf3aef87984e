"""Writes format_1.zip: harvests made by release 0.1.0, with what that release exported from them.

    git worktree add ../release 7094c2d
    python -m tests.store.migrations.write_format_1 ../release

The archive has a folder for each harvest, with `out`, the result database `results.db`, and `expected`. A harvest on
PostgreSQL has `store.sql` in place of `out/harvest.db`. `expected` holds the old release's export with history, and
`requests.json`: the requests that it made to finish the last run, and then for one more run.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

from tests.store.migrations import old_shop
from tests.support.databases import PostgreSQL, _program
from tests.support.site import Site

ARCHIVE = Path(__file__).with_name("format_1.zip")
START, DAY = 1_767_225_600, 86400
_CLOCK = "import os\n\ndef now():\n    return float(os.environ['NOW'])\n"


class OldRelease:
    """Runs the commands of the checkout in `release`, on the harvest in `home`."""

    def __init__(self, release, home, site, template, store=None):
        self.release, self.home, self.site, self.store = release, home, site, store
        (home / "templates").mkdir(parents=True)
        (home / "templates/shop.xml").write_text(template, "utf-8")
        (home / "clock.py").write_text(_CLOCK)

    def start(self, day, *words):
        paths = os.pathsep.join([str(self.release), str(self.home)])
        env = {"PYTHONPATH": paths, "WEBHARVEST_HOME": str(self.home), "http_proxy": self.site.origin}
        env |= {"NOW": str(START + day * DAY), "PYTHONDONTWRITEBYTECODE": "1"}
        settings = ["-sWEBHARVEST_CLOCK=clock.now", "-sDOWNLOAD_DELAY=0", "-sRETRY_TIMES=0", "-sWEBHARVEST_LEASE=2"]
        words = [*words, "-aout=out", *settings, *([f"-astore={self.store}"] if self.store else [])]
        return subprocess.Popen([sys.executable, "-m", "scrapy", *words], cwd=self.release, env=env)

    def start_crawl(self, day):
        self.site.hits.clear()
        return self.start(day, "crawl", "shop", "-adb=sqlite:///results.db", "-aworkers=1")

    def crawl(self, day):
        """Returns the status and URL of each request."""
        old_shop.serve(self.site, min(day, old_shop.LAST_DAY))
        assert self.start_crawl(day).wait() == 0
        return sorted([hit.status, hit.path] for hit in self.site.hits if not hit.path.endswith("/robots.txt"))

    def kill_during(self, day):
        old_shop.serve(self.site, day)
        asked, killed = threading.Event(), threading.Event()
        self.site[old_shop.STUCK] = lambda _: asked.set() or (killed.wait() and None)
        process = self.start_crawl(day)
        asked.wait()
        time.sleep(2)  # for the other pages to be committed
        process.kill()
        process.wait()
        killed.set()
        time.sleep(2)  # for its lease to expire

    def save(self, folder, day):
        """Copies the harvest, and then goes on with the original to see what the old release does."""
        shutil.copytree(self.home / "out", folder / "out", ignore=shutil.ignore_patterns(".*", "*.db*", "report.html"))
        shutil.copytree(self.home / "templates", folder / "templates")
        _copy_database(self.home / "results.db", folder / "results.db", of_results=True)
        if self.store:
            options = ["--inserts", "--no-owner", "--no-privileges", "--schema=webharvest_shop", self.store]
            dump = subprocess.check_output([_program("pg_dump", "postgresql"), *options], text=True)
            (folder / "store.sql").write_text(re.sub(r"(?m)^(--|\\|SET ).*\n", "", dump), "utf-8")
        else:
            _copy_database(self.home / "out/harvest.db", folder / "out/harvest.db")
        assert self.start(day, "export", "shop", "--history").wait() == 0
        (folder / "expected").mkdir()
        for table in (self.home / "out").glob("*.tsv"):
            shutil.copy(table, folder / "expected")
        (folder / "expected/requests.json").write_text(json.dumps([self.crawl(day), self.crawl(day + 1)]))


def _copy_database(source, target, of_results=False):
    """A result database names the store that wrote each row. That name becomes "shop STORE", for the test to fill."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target, isolation_level=None)) as copy:
        original.backup(copy)
        tables = copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in tables if of_results else ():
            column = "harvest" if table == "_webharvest" else "_harvest"
            copy.execute(f"UPDATE {table} SET {column} = 'shop STORE' WHERE {column} <> ''")
        copy.execute("VACUUM")


def main(release):
    site = Site()
    with tempfile.TemporaryDirectory() as temporary, PostgreSQL() as server:
        work, saved = Path(temporary, "work"), Path(temporary, "saved")
        for name, store in (("sqlite", None), ("postgresql", server.new_database())):
            old = OldRelease(release, work / name, site, old_shop.SHOP_TEMPLATE, store)
            for day in range(1, old_shop.LAST_DAY):
                old.crawl(day)
            old.kill_during(old_shop.LAST_DAY)
            old.save(saved / name, old_shop.LAST_DAY)
        old = OldRelease(release, work / "twins", site, old_shop.TWINS_TEMPLATE)
        old.crawl(1)
        old.save(saved / "twins", old_shop.LAST_DAY)
        with ZipFile(ARCHIVE, "w", ZIP_LZMA) as archive:
            for path in sorted(path for path in saved.rglob("*") if path.is_file()):
                assert temporary.encode() not in path.read_bytes(), path
                archive.write(path, path.relative_to(saved))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
