import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.project import Project
from tests.support.rounds import Rounds
from tests.support.site import Site

# Tests often run as root or in a container, where Chromium has no sandbox.
os.environ.setdefault("WEBHARVEST_CHROMIUM_SANDBOX", "0")

pytest_plugins = ["tests.support.databases"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def make_site():
    sites = []

    def make(*args, **kwargs):
        sites.append(Site(*args, **kwargs))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.close()


@pytest.fixture(scope="session")
def test_data():
    """The folder of third-party pages, feeds and traces, which cannot be part of the project."""
    if not os.environ.get("WEBHARVEST_TEST_DATA"):
        pytest.skip("WEBHARVEST_TEST_DATA does not name the folder of third-party test data")
    return Path(os.environ["WEBHARVEST_TEST_DATA"]).resolve()


@pytest.fixture
def shop(request, project, site):
    """On SQLite, or on the store that an indirect parameter names."""
    shared = getattr(request, "param", None) == "postgresql"
    return Rounds(project, site, request.getfixturevalue("postgresql") if shared else None)
