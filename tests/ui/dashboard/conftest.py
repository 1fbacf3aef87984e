from contextlib import closing

import pytest

from tests.support.browser import LAPTOP, launched
from tests.support.project import Project
from tests.support.rounds import CLOCK, Rounds
from tests.support.site import Site
from tests.support.tea_shop import TeaShop


def start_dashboard(project, *words):
    """Returns its address."""
    process = project.start("dashboard", "--no-browser", *words)
    return next(line for line in process.stdout if "The dashboard is at" in line).split()[-1]


@pytest.fixture
def dashboard(project):
    return lambda *words: start_dashboard(project, *words)


@pytest.fixture(scope="module")
def tea(tmp_path_factory):
    """The tea shop after its four days, with a dashboard at `url`."""
    with closing(Project(tmp_path_factory.mktemp("tea"))) as project:
        site, outside = Site(), Site()
        shop = TeaShop(Rounds(project, site), site, outside)
        for day in range(4):
            shop.harvest(day)
        shop.project, shop.url = project, start_dashboard(project, f"-sWEBHARVEST_CLOCK={CLOCK}")
        yield shop
        site.stop()
        outside.stop()


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """An error in a script fails the test."""
    with closing(chromium.new_context(viewport=LAPTOP)) as context:
        context.set_default_timeout(20_000)
        errors = []
        context.on("weberror", lambda error: errors.append(error.error.stack))
        yield context.new_page()
    assert errors == []
