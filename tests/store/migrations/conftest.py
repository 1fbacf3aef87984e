import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from sqlalchemy import make_url

from tests.store.migrations import old_shop
from tests.support.project import read_tsv
from tests.support.rounds import DAY, Rounds


class OldHarvest:
    """One harvest of format_1.zip, unpacked into the project's home."""

    def __init__(self, name, project, site, store=None):
        self.project, self.site, self.store = project, site, store
        with ZipFile(Path(__file__).with_name("format_1.zip")) as archive:
            for member in archive.namelist():
                if member.startswith(f"{name}/"):
                    project.write(member.removeprefix(f"{name}/"), archive.read(member))
        place = project.out / "harvest.db"
        if store:
            with psycopg.connect(store) as connection:
                connection.execute((project.home / "store.sql").read_text("utf-8"))
            place = make_url(store).render_as_string()
        with self.results() as results, results:
            for (table,) in results.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                column = "harvest" if table == "_webharvest" else "_harvest"
                results.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = 'shop STORE'", [f"shop {place}"])
        self.old_requests = json.loads((project.home / "expected/requests.json").read_bytes())
        project.env["http_proxy"] = site.origin
        old_shop.serve(site, old_shop.LAST_DAY)
        self.rounds = Rounds(project, site, store)
        self.rounds.wait(old_shop.LAST_DAY * DAY)

    def results(self):
        return closing(sqlite3.connect(self.project.home / "results.db"))

    def crawl(self, after=0):
        """Returns the status and URL of each request."""
        self.rounds.crawl(after, db="sqlite:///results.db")
        return sorted([hit.status, hit.path] for hit in self.site.hits if not hit.path.endswith("/robots.txt"))

    def export(self):
        self.project.scrapy("export", "shop", "--history", *self.rounds.words())

    def assert_exports_as_before(self):
        """Later releases may add columns after the old ones."""
        self.export()
        tables = sorted((self.project.home / "expected").glob("*.tsv"))
        assert {"goods.tsv", "goods_history.tsv", "changes.tsv", "files.tsv"} <= {table.name for table in tables}
        for table in tables:
            old, new = (
                [list(row.items()) for row in read_tsv(path)] for path in (table, self.project.out / table.name)
            )
            assert [row[: len(old[0])] for row in new] == old, table.name


@pytest.fixture(params=["sqlite", "postgresql"])
def old(request, project, site):
    shared = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
    return OldHarvest(request.param, project, site, shared)
