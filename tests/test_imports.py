"""What the source imports, counting imports inside functions and behind TYPE_CHECKING."""

import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.project import ROOT


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("webharvest", include_external_packages=True, cache_dir=None)


def test_there_is_no_import_cycle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_every_imported_library_is_declared(graph):
    def names(requirements):
        return {canonicalize_name(Requirement(line).name) for line in requirements if line and line[0] != "#"}

    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    declared = names((ROOT / "requirements.txt").read_text().splitlines())
    declared |= names(line for extra, lines in extras.items() if extra not in ("test", "lint") for line in lines)
    libraries = {module for module in graph.modules if not module.startswith("webharvest")} - sys.stdlib_module_names
    installed = packages_distributions()
    # `compression` is in the standard library from Python 3.14 on.
    sources = {name: installed.get(name, [name]) for name in libraries - {"compression"}}
    assert [name for name, found in sources.items() if not names(found) & declared] == []
