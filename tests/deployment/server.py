"""A real Scrapyd on loopback, with the shipped configuration."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

from tests.support.project import ROOT, read_tsv
from webharvest.deployment.scrapyd import Scrapyd, UnreachableError

LOGIN = {"SCRAPYD_USERNAME": "operator", "SCRAPYD_PASSWORD": "s3cret%of-the-tests"}
QUICK = ["DOWNLOAD_DELAY=0"]


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


class Server:
    """webharvest is importable there, as where it is installed, and so competes with every egg."""

    def __init__(self, folder, *options):
        self.home, self.folder = folder / "home", folder / "scrapyd"
        self.home.mkdir()
        self.folder.mkdir()
        conf = (ROOT / "deploy/scrapyd.conf").read_text().replace("poll_interval = 1.0", "poll_interval = 0.1")
        for option in options:
            conf = conf.replace(option.partition("=")[0] + "=\n", option + "\n")
        (self.folder / "scrapyd.conf").write_text(conf)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/"
        self.client = Scrapyd(self.url, "webharvest", tuple(LOGIN.values()))
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith("SCRAPY")},
            **LOGIN,
            "SCRAPYD_HTTP_PORT": str(port),
            "WEBHARVEST_HOME": str(self.home),
            "PYTHONPATH": str(ROOT),
        }

    def spawn(self):
        with (self.folder / "log").open("ab") as log:
            command = [sys.executable, "-m", "scrapyd", "--pidfile="]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log)

    def start(self):
        def answers():
            assert self.process.poll() is None, self.log()
            with suppress(UnreachableError):
                return self.client.get("daemonstatus")

        self.spawn()
        until(answers)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def schedule(self, spider, **arguments):
        return self.client.post("schedule", {"spider": spider, "setting": QUICK, **arguments})["jobid"]

    def wait(self, job):
        """The job's log, once it has ended."""
        until(lambda: self.client.get("status", job=job)["currstate"] == "finished")
        return next(self.folder.glob(f"logs/*/*/{job}.log")).read_text()

    def run(self, spider, **arguments):
        log = self.wait(self.schedule(spider, **arguments))
        assert "Job ended with exit status 0" in log and "Traceback" not in log, log
        return log

    def versions(self):
        return self.client.get("listversions")["versions"]

    def column(self, out, table, name):
        return [row[name] for row in read_tsv(self.home / out / f"{table}.tsv")]
