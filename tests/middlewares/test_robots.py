"""robots.txt as RFC 9309 reads it."""

from urllib.parse import quote

from tests.support.samples import links
from tests.support.site import Reply

AGENT = "archive/1.0 (Scrapy; city@example.org)"
OTHERS = "User-agent: Scrapy\nUser-agent: city\nUser-agent: arch\nDisallow: /\n\n"
INNER, OUTER = (quote(word, encoding="shift_jis") for word in ("内部", "外部"))
PATHS = ["/open", "/closed", "/" + quote("内部"), "/" + INNER, "/" + OUTER]
# Each file, and the paths that it forbids.
FILES = [
    (OTHERS, []),
    (OTHERS + "User-agent: *\nDisallow: /closed", ["/closed"]),
    ("\ufeffuser-agent : Archive/2 # us\rDisallow: /closed\rUser-agent: *\rDisallow: /", ["/closed"]),
    ("# 検索エンジンの皆様へのお願いです\nUser-agent: *\nDisallow: /内部\n".encode("shift_jis"), PATHS[2:4]),
    (f"User-agent: *\nDisallow: /{INNER}", ["/" + INNER]),
    ("User-agent: *\nDisallow: /closed\n" + "# filler\n" * 300_000, ["/closed"]),
    # The part that is read ends inside the last rule, just after its slash.
    ("User-agent: *\n#".ljust(500 * 1024 - 12, "x") + "\nDisallow: /elsewhere", []),
]


def test_only_our_group_binds_us_in_any_encoding_and_at_any_size(project, make_site):
    sites = [make_site() for _ in FILES]
    for site, (content, _) in zip(sites, FILES, strict=True):
        site.fallback, site["/"], site["/robots.txt"] = links(), links(*PATHS), Reply(content)
    project.crawl(
        seeds=" ".join(site.url() for site in sites), settings={"USER_AGENT": AGENT, "DOWNLOAD_MAXSIZE": 10**5}
    )
    forbidden = [[path for path in PATHS if path not in site.paths()] for site in sites]
    assert forbidden == [paths for _, paths in FILES]
    assert set(project.column("errors", "reason")) == {"forbidden by robots.txt"}
