"""A real site, whole: Debian's Japanese GIMP manual."""

from pathlib import Path

import pytest

from tests.support.site import Reply

MANUAL = Path("/usr/share/gimp/2.0/help/ja")

pytestmark = pytest.mark.skipif(not MANUAL.is_dir(), reason="Debian's gimp-help-ja is not installed")


def test_served(project, site):
    site.fallback = lambda hit: file.read_bytes() if (file := MANUAL / hit.path[1:]).is_file() else Reply(status=404)
    project.crawl(seeds=site.url("/index.html"), files="images")

    images = project.rows("images")
    assert (len(project.rows("pages")), len(project.rows("links")), len(images)) == (685, 12_529, 6_889)
    assert sum(bool(image["caption"]) for image in images) >= 0.95 * len(images)
    assert len(site.paths()) == len(set(site.paths()))
    missing = set(project.column("errors", "url"))
    for url, path in {(image["url"], image["path"]) for image in images}:
        original = MANUAL / url.removeprefix(site.url())
        assert (project.out / path).read_bytes() == original.read_bytes() if original.is_file() else url in missing
    stored = [file.read_bytes() for file in project.out.glob("files/*/*/*")]
    assert len(stored) == len(set(stored))


def test_saved(project):
    # Nothing is asked of the hosts that the pages name.
    project.crawl(seeds=MANUAL, format="image_and_text", files="none")
    files = list(project.out.glob("*.image_and_text"))
    assert (len(files), sum(len(file.read_bytes().splitlines()) for file in files)) == (685, 6_889)
