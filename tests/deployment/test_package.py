"""The built package, installed where nothing of the checkout can be seen."""

import os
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
    (libraries / "borrowed.pth").write_text("\n".join(path for path in sys.path if path.endswith("site-packages")))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(*PIP, "--python", folder / "bin/python", "install", *options, requirement, cwd=folder)
    return folder / "bin/webharvest"


@pytest.fixture(scope="module")
def command(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("venv"))


def test_the_wheel_has_every_file_and_nothing_compiled(checkout, wheel):
    def files(folder):
        paths = (path for path in (checkout / folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(checkout).as_posix() for path in paths}

    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == files("webharvest") | {
        f"webharvest/{name}" for part in ("templates", "examples", "deploy") for name in files(part)
    }
    with tarfile.open(next(wheel.parent.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"scrapy.cfg", "deploy/scrapyd.conf"} <= names
    assert not any(name.endswith(".pyc") for name in names)


def test_the_installed_command_harvests_in_any_folder_with_its_templates(command, site, tmp_path):
    work = tmp_path / "仕事 folder"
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


def test_the_installed_command_deploys_a_folders_templates(command, site, tmp_path):
    server = Server(tmp_path)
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


def test_a_working_folder_with_code_of_its_own_crawls_and_deploys(command, site, tmp_path):
    work, server = tmp_path / "my work", Server(tmp_path)
    assert run(command, "version", cwd=tmp_path).startswith("webharvest 0.")
    with pytest.raises(AssertionError, match="run `webharvest init"):
        run(command, "genspider", "plain", site.url(), cwd=tmp_path)
    run(command, "init", work.name, cwd=tmp_path)
    run(command, "crawl", "first", "-a", "seeds=seeds.txt", cwd=work)
    assert len(read_tsv(work / "harvest/first/headings.tsv")) == 3
    run(command, "crawl", "notices", cwd=work)
    assert len(read_tsv(work / "harvest/notices/notices.tsv")) == 3

    settings = work / "myharvest/settings.py"
    settings.write_text(settings.read_text().replace("# ITEM_PIPELINES", "ITEM_PIPELINES"))
    assert run(command, "init", ".", cwd=work).startswith("Kept your myharvest/settings.py\n")
    site["/"] = '<h1>Shop</h1><img src="a.png" alt="tea"><img src="b.png">'
    run(command, "crawl", "first", f"-aseeds={site.url()}", "-afiles=none", "-aout=mine", cwd=work)
    assert [row["alt"] for row in read_tsv(work / "mine/images.tsv")] == ["tea"]
    run(command, "genspider", "plain", site.url(), cwd=work)
    assert (work / "myharvest/spiders/plain.py").is_file()
    run(command, "crawl", "plain", "--logfile=plain.log", cwd=work)
    assert "Dumping Scrapy stats" in (work / "plain.log").read_text()
    with pytest.raises(AssertionError, match="plain Scrapy spider"):
        run(command, "watch", "plain", cwd=work)

    server.start()
    try:
        assert "plain" in run(command, "deploy", server.url, cwd=work, **LOGIN)
        server.run("first", seeds=site.url(), files="none")
    finally:
        server.stop()
    assert server.column("harvest/first", "images", "alt") == ["tea"]


def test_it_installs_from_a_git_url(checkout, tmp_path):
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (("init", "-q"), ("add", "--", ".", ":!*.pyc", ":!*.egg-info"), ("commit", "-qm", "All")):
        run(*git, *words, cwd=checkout)
    command = install(f"git+{checkout.as_uri()}", tmp_path / "venv")
    assert "site: ok" in run(command, "validate", cwd=tmp_path)
