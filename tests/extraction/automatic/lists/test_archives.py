from datetime import date

import pytest

from tests.extraction.automatic.lists.test_pager import SITE, follow, page_with
from tests.support.applying import document_of
from webharvest.extraction.automatic.lists.listing import find_listing

YEARS = '<a href="/news/2025/">2025年</a> <a href="/news/2024/">2024年</a>'


@pytest.mark.parametrize(
    ("archives", "paths"),
    [
        (f"{YEARS}@", ["/news/2025/", "/news/2024/"]),
        ('<a href="r6.html">令和6年度のお知らせ一覧</a>', ["/news/r6.html"]),
        ('<h3>2025年</h3><a href="202511.html">11月</a>', ["/news/202511.html"]),
        ('<aside><a href="2025/12/">December 2025 (4)</a></aside>', ["/news/2025/12/"]),
        ('<a href="/archive/2024.html">2024</a>', ["/archive/2024.html"]),
        ('<select><option value="?y=2024">2024</select>@', ["/news/?y=2024"]),
        ("<form><select name=y><option>2024</select><input type=submit></form>@", ["/news/?y=2024"]),
        ('<a href="old.html">バックナンバー</a>', ["/news/old.html"]),
        (f'<a href="?page=2">下一页</a>{YEARS}', ["/news/?page=2"]),
        ('<a href="#y25">2025</a><a href="#y24">2024</a>@', []),
        ('<a href="2025.pdf">2025年</a><div class="footer"><a href="/about">2026</a></div>', []),
    ],
)
def test_archives_are_followed_where_there_is_no_next_page(archives, paths):
    assert follow(archives) == ([(path, None) for path in paths], [])


def test_a_seed_that_is_the_archive_of_an_earlier_year_stays_in_that_year():
    assert follow(YEARS, "/news/2024/") == ([], [])
    assert follow(YEARS, "/news/2025/") == ([("/news/2024/", None)], [])


@pytest.mark.parametrize(
    ("archives", "reason"),
    [
        ("<select><option>2025<option>2024</select>@", "only a script"),
        ('<aside><a href="/2024/12/">December 2024</a><a href="/2024/11/">November 2024</a></aside>', "/2024/12/"),
    ],
)
def test_older_archives_that_are_not_followed_are_reported(archives, reason):
    requests, [problem] = follow(archives)
    assert requests == [] and reason in problem


@pytest.mark.parametrize(
    ("label", "url", "closed"),
    [
        ("2024年11月", "a.html", date(2024, 12, 29)),
        ("11月", "202411.html", date(2024, 12, 29)),
        ("Nov 2024", "a.html", date(2024, 12, 29)),
        ("令和6年度", "a.html", date(2025, 5, 2)),
        ("11月", "a.html", None),
    ],
)
def test_an_archive_is_closed_a_month_after_its_period(label, url, closed):
    [archive] = find_listing(document_of(page_with(f'<a href="{url}">{label}</a>'), f"{SITE}/news/")).archives
    assert archive.closed == closed
