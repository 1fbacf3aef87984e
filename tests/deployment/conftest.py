import shutil

import pytest

from tests.support.project import ROOT

PARTS = ("webharvest", "templates", "examples", "deploy")
FILES = ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "requirements.txt", "scrapy.cfg")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the project, which builds may litter and tests may edit."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in PARTS:
        shutil.copytree(ROOT / name, folder / name)
    for name in FILES:
        shutil.copy(ROOT / name, folder)
    return folder
