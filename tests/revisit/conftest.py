import pytest

from tests.revisit.rounds import Crawls, Rounds


@pytest.fixture(scope="session")
def crawls():
    crawls = Crawls()
    yield crawls
    crawls.process.communicate()


@pytest.fixture
def shop(request, crawls, project, site):
    """On SQLite, or on the store that an indirect parameter names."""
    shared = getattr(request, "param", None) == "postgresql"
    return Rounds(crawls, project, site, request.getfixturevalue("postgresql") if shared else None)
