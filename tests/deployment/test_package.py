"""The built package, installed where nothing of the checkout can be seen."""

import os
import site as python_site
import subprocess
import sys
import tarfile
import venv
import zipfile

import pytest

from tests.deployment.server import LOGIN, Server
from tests.support.project import read_tsv

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")
ENV = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "SCRAPY", "WEBHARVEST"))}


def run(*command, cwd, **env):
    done = subprocess.run(command, cwd=cwd, env=ENV | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """Built from the sdist, so it shows that one to be whole as well."""
    run(sys.executable, "-m", "compileall", "-q", "webharvest/store", cwd=checkout)
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, cwd=checkout)
    return next(dist.glob("*.whl"))


def install(requirement, folder):
    """The `webharvest` command of a new virtualenv, which borrows only the libraries of this one."""
    venv.create(folder)
    libraries = next(folder.glob("lib/*/site-packages"))
    # A path in a .pth file does not bring that folder's own .pth files, and so no editable webharvest.
    (libraries / "borrowed.pth").write_text("\n".join(python_site.getsitepackages()))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(*PIP, "--python", folder / "bin/python", "install", *options, requirement, cwd=folder)
    return folder / "bin/webharvest"


def test_the_wheel_has_every_file_and_nothing_compiled(checkout, wheel):
    def files(folder):
        paths = (path for path in (checkout / folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(checkout).as_posix() for path in paths}

    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == files("webharvest") | {f"webharvest/{name}" for name in files("templates")}
    with tarfile.open(next(wheel.parent.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"scrapy.cfg", "deploy/scrapyd.conf"} <= names
    assert not any(name.endswith(".pyc") for name in names)


def test_the_installed_command_harvests_in_any_folder_with_its_templates(wheel, site, tmp_path):
    command, work = install(wheel, tmp_path / "venv"), tmp_path / "仕事 folder"
    (work / "templates").mkdir(parents=True)
    site["/"] = '<title>Shop</title><li>tea<a href="a.pdf">list</a>'
    site["/a.pdf"] = b"%PDF-1.4"
    (work / "list.txt").write_text(site.url())
    (work / "templates/shop.xml").write_text(
        '<template><page name="any"><record name="goods"><field name="name" css="li::text"/></record></page></template>'
    )
    run(command, "crawl", "site", "-a", "seeds=list.txt", "-a", "workers=2", cwd=work)
    assert [row["title"] for row in read_tsv(work / "harvest/site/pages.tsv")] == ["Shop"]
    assert (work / "harvest/site" / read_tsv(work / "harvest/site/files.tsv")[0]["path"]).read_bytes() == b"%PDF-1.4"
    run(command, "crawl", "shop", "-a", "seeds=list.txt", cwd=work)
    assert [row["name"] for row in read_tsv(work / "harvest/shop/goods.tsv")] == ["tea"]


def test_the_installed_command_deploys_a_folders_templates(wheel, site, tmp_path):
    command, server = install(wheel, tmp_path / "venv"), Server(tmp_path)
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/site.xml").write_text('<template extends="site" whitespace="remove"/>')
    (tmp_path / "templates/list.txt").write_text(site.url())
    (tmp_path / "scrapy.cfg").write_text(f"[deploy:live]\nurl = {server.url}")
    site["/"] = "<title>a b</title>"
    server.start()
    try:
        run(command, "deploy", "live", cwd=tmp_path, **LOGIN)
        server.run("site", seeds="list.txt")
    finally:
        server.stop()
    assert server.column("harvest/site", "pages", "title") == ["ab"]


def test_it_installs_from_a_git_url(checkout, tmp_path):
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (("init", "-q"), ("add", "--", ".", ":!*.pyc", ":!*.egg-info"), ("commit", "-qm", "All")):
        run(*git, *words, cwd=checkout)
    command = install(f"git+{checkout.as_uri()}", tmp_path / "venv")
    assert "site: ok" in run(command, "validate", cwd=tmp_path)
