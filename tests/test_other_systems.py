"""The rules of Windows and macOS, as far as Linux can act them out."""

import asyncio
import json
import ntpath
import os
import shutil
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from scrapy.settings import Settings

from tests.support.samples import PDF, links
from tests.support.site import Reply
from webharvest.crawl.fetch import fetch
from webharvest.download.rendering import setup
from webharvest.export import file_names
from webharvest.template.library import Library
from webharvest.web import urls

WINDOWS = """
import asyncio, os, re, sys

class Loop(asyncio.SelectorEventLoop):
    async def subprocess_exec(self, *arguments, **options):
        raise NotImplementedError

def refuse(event, arguments):
    home = os.environ["WEBHARVEST_HOME"]
    if event in ("os.rename", "os.remove"):
        held = {os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd")}
        for path in map(str, arguments[: 2 if event == "os.rename" else 1]):
            if path.startswith(home) and (path in held or os.path.exists(path + ".in-excel")):
                error = PermissionError(13, "Access is denied", arguments[0], None, path)
                error.winerror = 5
                raise error
    elif event in ("open", "os.mkdir") and str(arguments[0]).startswith(home):
        if re.search(r'(?i)[<>:"|?*]|[. ](/|$)|/(con|aux|nul|prn|com1)(\\.|/|$)', str(arguments[0])):
            raise OSError(22, "The filename is not valid", arguments[0])

sys.addaudithook(refuse)
"""
ON_WINDOWS = {"ASYNCIO_EVENT_LOOP": "windows.Loop"}


@pytest.fixture
def windows(project):
    """A project whose crawls may not rename or delete an open file, use a reserved name, or start a process."""
    project.write("windows.py", WINDOWS)
    return project


def test_downloads_exports_and_feeds_keep_windows_rules_for_files(windows, site):
    large = PDF + b"x" * 400_000
    pages = ["/con", "/aux/nul.html", "/dot./a:b%3F", "/Case", "/case"]
    site.fallback, site["/"] = links(), links(*pages, "/con.pdf", "/cut.pdf")
    site["/con.pdf"], site["/cut.pdf"] = large, Reply(large, headers={"Content-Length": 500_000, "Connection": "close"})
    for _ in range(2):
        windows.crawl("site", "-oitems.json", seeds=site.url(), format="tsv,xlsx,image_and_text", settings=ON_WINDOWS)
    assert [(windows.out / path).read_bytes() == large for path in windows.column("files", "path")] == [True]
    assert windows.column("errors", "reason") == ["the body is cut short"]
    assert len(list(windows.out.rglob("*.image_and_text"))) == 6
    assert len(json.loads((windows.home / "items.json").read_bytes())) == 12

    (windows.out / "pages.tsv.in-excel").touch()
    output = windows.crawl(seeds=site.url(), settings=ON_WINDOWS, status=1)
    assert "pages.tsv: Access is denied; close it in Excel" in output


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_browser_starts_under_an_event_loop_that_cannot_start_processes(windows, site):
    windows.template("shop", '<template><page name="any" render="true"/></template>')
    site["/"] = "<script>document.title = 6 * 7</script>"
    windows.crawl("shop", seeds=site.url(), settings=ON_WINDOWS)
    assert windows.column("pages", "title") == ["42"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_one_page_is_rendered_where_the_default_event_loop_cannot_watch_a_socket(tmp_path, site, monkeypatch):
    class Proactor(asyncio.SelectorEventLoop):
        def add_reader(self, *arguments):
            raise NotImplementedError

    monkeypatch.setattr(asyncio.get_event_loop_policy(), "new_event_loop", Proactor)
    settings = Settings({"WEBHARVEST_HOME": str(tmp_path), "DOWNLOAD_DELAY": 0})
    settings.setmodule("webharvest.settings", priority="default")
    template = Library(tmp_path).parse('<template><page name="any" render="true"/></template>')
    site["/"] = "<script>document.title = 6 * 7</script>"
    assert fetch([site.url()], template, settings)[0].title == "42"


def test_a_legacy_code_page_changes_no_output_and_breaks_no_message(project, site):
    project.fresh_processes = True
    project.env |= {"PYTHONIOENCODING": "ascii", "PYTHONWARNDEFAULTENCODING": "1"}
    record = '<record name="通知"><field name="题" css="title"/></record>'
    project.template("notes", f'<template><page name="any">{record}</page></template>')
    site["/"] = links(title="公告")
    output = project.crawl("notes", "-oitems.csv", seeds=site.url(), format="tsv,json,xml,csv")
    output += project.scrapy("extract", "notes", site.url()) + project.scrapy("status", "notes", f"-aout={project.out}")
    assert project.column("通知", "题") == ["公告"] and "\\u516c\\u544a" in output
    assert [line for line in output.splitlines() if "EncodingWarning" in line and "site-packages" not in line] == []


@pytest.mark.parametrize(
    ("platform", "variable", "program"),
    [
        ("win32", "LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("win32", "PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
        ("darwin", "HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
    ],
)
def test_the_browser_is_found_where_its_installer_puts_it(project, monkeypatch, platform, variable, program):
    (path := project.write(program, "")).chmod(0o755)
    monkeypatch.setattr(setup, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv(variable, str(project.home))
    assert setup.find_chromium(Settings(), "shop.xml") == str(path)


@pytest.mark.parametrize(
    ("path", "url", "long"),
    [
        (r"C:\a b\c.html", "file:///C:/a%20b/c.html", r"\\?\C:\a b\c.html"),
        (r"\\server\share\c.html", "file:////server/share/c.html", r"\\?\UNC\server\share\c.html"),
    ],
)
def test_windows_paths(monkeypatch, path, url, long):
    monkeypatch.setattr(urls, "os", SimpleNamespace(name="nt", sep="\\", fsencode=os.fsencode, fsdecode=os.fsdecode))
    monkeypatch.setattr(urls, "Path", PureWindowsPath)
    monkeypatch.setattr(file_names, "sys", SimpleNamespace(platform="win32"))
    assert (urls.file_url(path), urls.path_of(url), file_names.long_path(path)) == (url, PureWindowsPath(path), long)
    assert urls.path_of(urls.resolve("d.html", url)) == PureWindowsPath(path).with_name("d.html")


def test_a_file_on_another_drive_keeps_its_whole_path(monkeypatch):
    monkeypatch.setattr(file_names, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert file_names.relative_path(r"D:\files\a.pdf", r"C:\out") == "D:/files/a.pdf"
    assert file_names.relative_path(r"C:\files\a.pdf", r"C:\out") == "../files/a.pdf"
