import asyncio
import threading

import pytest
from scrapy.settings import Settings

from tests.support.browser import launched
from tests.support.project import QUICK
from tests.ui.workbench.driver import Client, Window
from webharvest.ui.workbench.api import Workbench
from webharvest.ui.workbench.server import serving


@pytest.fixture
def start(project):
    """Starts a workbench on the project's home, as `scrapy workbench NAME ADDRESS` does, and gives its client."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    servers = []

    def run(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    def start(name="", address=None, **options):
        settings = Settings()
        settings.setmodule("webharvest.settings", "project")
        settings.setdict({**QUICK, "WEBHARVEST_HOME": str(project.home), "LOG_ENABLED": False}, "cmdline")
        servers.append(serving(Workbench(name, address, settings, **options), 0))
        return Client(run(servers[-1].__aenter__()))

    yield start
    for server in servers:
        run(server.__aexit__(None, None, None))
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def client(start):
    return start()


@pytest.fixture(scope="package")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Opens a workbench's URL in a laptop's window. An error in the workbench's own script fails the test."""
    context = chromium.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(20_000)
    errors = []
    context.on("weberror", lambda error: errors.append(error.error.stack))

    def visit(url):
        page = context.new_page()
        page.goto(url)
        return Window(page)

    yield visit
    context.close()
    assert errors == []
