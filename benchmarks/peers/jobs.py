"""What the peers do with a page. A job returns the page's items and the URLs to follow.

`ParselJobs` serves Scrapy and Crawlee. with_scrapling.py replaces the methods for which Scrapling has faster calls.
"""

import re
from urllib.parse import urljoin

import orjson

DETAIL_PATTERNS = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "title": r"<h1>(.*?)</h1>",
        "number": r'<td class="number">(.*?)</td>',
        "office": r'<td class="office">(.*?)</td>',
        "author": r'<td class="author">(.*?)</td>',
        "category": r'<td class="category">(.*?)</td>',
        "published": r'<td class="published">(.*?)</td>',
        "views": r'<td class="views">(.*?)</td>',
        "price": r'<td class="price">(.*?)</td>',
        "phone": r'<td class="phone">(.*?)</td>',
        "summary": r'<p class="summary">(.*?)</p>',
    }.items()
}
DETAIL_SELECTORS = {name: "h1::text" if name == "title" else f".{name}::text" for name in DETAIL_PATTERNS}
ROW = re.compile(r'<li class="row"><a href="([^"]+)">(.*?)</a> <span>(.*?)</span> <b>(.*?)</b></li>', re.DOTALL)
ROW_SELECTORS = ("a::attr(href)", "a::text", "span::text", "b::text")
ONWARD = re.compile(r'<a class="go" href="([^"]+)">')


class ParselJobs:
    """`page` has `css`, and `source` returns its text. A job by pattern uses only `source`, so it needs no parser."""

    def __init__(self, name, seed, output):
        self._job = getattr(self, name, None)
        self._seed, self._folder = seed if name != "site" else None, seed.rpartition("/")[0] + "/"
        self.file = open(output, "wb")  # noqa: SIM115

    def handle(self, page, url, source):
        """Writes the page's items, and returns the URLs to follow. A line of JSON is faster than any item exporter."""
        if url == self._seed:
            return [urljoin(url, href) for href in ONWARD.findall(source())]
        items, urls = self._job(page, url, source)
        self.file.writelines(orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE) for item in items)
        return [url for url in urls if url.startswith(self._folder) and url.endswith((".html", "/"))]

    def text(self, element):
        return " ".join(element.root.text_content().split())

    def parent_text(self, element):
        return " ".join(element.root.getparent().text_content().split())

    def attribute(self, element, name):
        return element.root.get(name, "")

    def site(self, page, url, source):
        get = self.attribute
        links = [{"url": urljoin(url, get(a, "href")), "text": self.text(a)} for a in page.css("a[href]")]
        images = [
            {"url": urljoin(url, get(img, "src")), "alt": get(img, "alt"), "parent_text": self.parent_text(img)}
            for img in page.css("img[src]")
        ]
        item = {"url": url, "title": page.css("title::text").get(""), "links": links, "images": images}
        return [item], dict.fromkeys(link["url"].partition("#")[0] for link in links)

    def details_by_selector(self, page, url, source):
        return _detail(url, {name: page.css(css).get().strip() for name, css in DETAIL_SELECTORS.items()})

    def details_by_pattern(self, page, url, source):
        text = source()
        return _detail(url, {name: pattern.search(text)[1].strip() for name, pattern in DETAIL_PATTERNS.items()})

    def lists_by_selector(self, page, url, source):
        return _rows(url, ([row.css(css).get() for css in ROW_SELECTORS] for row in page.css("li.row")))

    def lists_by_pattern(self, page, url, source):
        return _rows(url, ROW.findall(source()))


def _detail(url, values):
    return [{"page_url": url, **values, "views": int(values["views"])}], []


def _rows(url, rows):
    return [
        {"page_url": url, "link": urljoin(url, link), "title": title, "published": published, "price": price}
        for link, title, published, price in rows
    ], []
