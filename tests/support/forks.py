"""Starts `scrapy` by forking a process that has already done the imports, which saves a second each time."""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

PRELOADED = ("cli", "crawl", "download", "export", "extensions", "middlewares", "pipelines", "spiders", "store")
# `child_crawl` is run as a program. The others load large libraries that few tests need.
NOT_PRELOADED = ("child_crawl", "parquet", "xlsx", "rendering")
LIBRARIES = ("scrapy.cmdline", "scrapy.core.engine", "scrapy.core.scraper", "sqlalchemy.dialects.sqlite", "protego")


class Forked:
    """A running `scrapy WORDS` with its two output streams merged. It has the methods of Popen that tests use."""

    def __init__(self, words, cwd, env, server_env):
        self.args, self.returncode = words, None
        output, their_output = os.pipe()
        status, their_status = os.pipe()
        order = json.dumps([words, str(cwd), env]).encode()
        socket.send_fds(_server(frozenset(server_env.items())), [order], [their_output, their_status])
        os.close(their_output)
        os.close(their_status)
        self.stdout = os.fdopen(output, encoding="utf-8")
        self._status = os.fdopen(status, "rb", buffering=0)
        self.pid = int(self._status.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._status], [], [], timeout)[0]:
            with self._status:
                self.returncode = int(self._status.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        reader = ThreadPoolExecutor(1)
        output = reader.submit(self.stdout.read)
        reader.shutdown(wait=False)
        self.wait(timeout)
        return output.result(timeout), None

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _server(env):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen([sys.executable, "-m", __name__], stdin=theirs, env=dict(env))
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _preload():
    for name in LIBRARIES:
        importlib.import_module(name)
    for package in (importlib.import_module(f"webharvest.{name}") for name in PRELOADED):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if not module.name.endswith(NOT_PRELOADED):
                importlib.import_module(module.name)
    # The settings read the environment, which differs from test to test.
    sys.modules.pop("webharvest.settings", None)
    gc.freeze()


def _serve():
    """Returns only in a new process, with that process's order and the pipe for its output."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as orders:
        while True:
            order, pipes, _, _ = socket.recv_fds(orders, 2**20, 2)
            if not order:
                os._exit(0)
            output, status = pipes
            if not os.fork():
                _fork_and_report(output, status)
                return json.loads(order), output
            os.close(output)
            os.close(status)


def _fork_and_report(output, status):
    """Returns in the child. The parent writes the child's id and then its exit status to `status`."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if child := os.fork():
        os.close(output)
        with suppress(BrokenPipeError):
            os.write(status, b"%d\n" % child)
            os.write(status, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        os._exit(0)
    os.close(status)


def _run(words, cwd, env, output):
    from scrapy.cmdline import execute

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    # The inherited objects remember what kind of file they were opened on.
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = os.fdopen(2, "w", 1, encoding="utf-8", errors="backslashreplace", closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[1:1] = env["PYTHONPATH"].split(os.pathsep)
    sys.argv = ["scrapy", *words]
    execute()


if __name__ == "__main__":
    _preload()
    order, output = _serve()
    _run(*order, output)
