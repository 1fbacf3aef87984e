"""Runs the `scrapy` command as a user would, with a scratch folder as WEBHARVEST_HOME."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.forks import Forked

ROOT = Path(__file__).parents[2]
PYTHONPATH = os.pathsep.join([str(ROOT), str(ROOT / "tests/support/startup")])
QUICK = {"DOWNLOAD_DELAY": 0, "WEBHARVEST_BACKOFF": 0.01}
ENVIRONMENT = {**os.environ, "PYTHONPATH": PYTHONPATH}

csv.field_size_limit(2**30)


def read_tsv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, dialect="excel-tab"))


class Project:
    def __init__(self, home):
        self.home = home
        self.out = home / "out"
        self.env = {**os.environ, "WEBHARVEST_HOME": str(home)}
        # Set this for a test of what happens while Python starts or imports.
        self.fresh_processes = False
        self.processes = []

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def template(self, name, xml):
        return self.write(f"templates/{name}.xml", xml)

    def start(self, *words, **popen):
        """A running `scrapy WORDS`, with its two output streams merged."""
        words = list(map(str, words))
        env = {**self.env, "PYTHONPATH": os.pathsep.join([PYTHONPATH, str(self.home)])}
        if popen or self.fresh_processes:
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **popen}
            process = subprocess.Popen([sys.executable, "-m", "scrapy", *words], cwd=ROOT, env=env, **options)
        else:
            process = Forked(words, ROOT, env, server_env=ENVIRONMENT)
        self.processes.append(process)
        return process

    def scrapy(self, *words, status=0):
        """The output of `scrapy WORDS`, which must print no traceback and end with `status`; None allows an alarm."""
        process = self.start(*words)
        output = process.communicate(timeout=240)[0]
        assert process.returncode == status or (status is None and process.returncode in (0, 1)), output
        assert "Traceback" not in output, output
        return output

    def crawl_words(self, spider="site", *words, settings=None, **arguments):
        """A crawl's command line. A setting of None leaves the project's default."""
        chosen = {name: value for name, value in {**QUICK, **(settings or {})}.items() if value is not None}
        return [
            "crawl",
            spider,
            *words,
            *(f"-a{name}={value}" for name, value in {"out": self.out, **arguments}.items()),
            *(f"-s{name}={json.dumps(v) if isinstance(v, dict) else v}" for name, v in chosen.items()),
        ]

    def crawl(self, *words, status=0, **arguments):
        return self.scrapy(*self.crawl_words(*words, **arguments), status=status)

    def rows(self, table):
        return read_tsv(self.out / f"{table}.tsv")

    def column(self, table, name):
        return [row[name] for row in self.rows(table)]

    def summary(self):
        return json.loads((self.out / "run.json").read_bytes())

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
