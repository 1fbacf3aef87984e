"""What each peer does with a page. All three select with parsel's language, so they share this code.

A job takes the page's selector, URL and source, and returns its items and the URLs to follow.
"""

import re
from urllib.parse import urldefrag, urljoin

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
DETAIL_SELECTORS = {name: "h1" if name == "title" else f".{name}" for name in DETAIL_PATTERNS}
ROW = re.compile(r'<li class="row"><a href="([^"]+)">(.*?)</a> <span>(.*?)</span> <b>(.*?)</b></li>', re.DOTALL)


def text(selector):
    return " ".join("".join(selector.xpath(".//text()").getall()).split())


def site(page, url, source):
    links = [{"url": urljoin(url, a.attrib["href"]), "text": text(a)} for a in page.css("a[href]")]
    images = [
        {
            "url": urljoin(url, img.attrib["src"]),
            "alt": img.attrib.get("alt", ""),
            "parent_text": text(img.xpath("..")[0]),
        }
        for img in page.css("img[src]")
    ]
    item = {"url": url, "title": page.css("title::text").get(""), "links": links, "images": images}
    return [item], dict.fromkeys(urldefrag(link["url"]).url for link in links)


def _onward(page, url):
    return [urljoin(url, href) for href in page.css("a.go::attr(href)").getall()]


def _detail(url, values):
    return [{"page_url": url, **values, "views": int(values["views"])}], []


def details_by_selector(page, url, source):
    if url.endswith("index.html"):
        return [], _onward(page, url)
    return _detail(url, {name: page.css(f"{css}::text").get().strip() for name, css in DETAIL_SELECTORS.items()})


def details_by_pattern(page, url, source):
    if url.endswith("index.html"):
        return [], _onward(page, url)
    text = source()
    return _detail(url, {name: pattern.search(text)[1].strip() for name, pattern in DETAIL_PATTERNS.items()})


def _rows(url, rows):
    names = ("link", "title", "published", "price")
    return [{"page_url": url, **dict(zip(names, (urljoin(url, link), *rest), strict=True))} for link, *rest in rows], []


def lists_by_selector(page, url, source):
    if url.endswith("index.html"):
        return [], _onward(page, url)
    fields = ("a::attr(href)", "a::text", "span::text", "b::text")
    return _rows(url, ([row.css(css).get() for css in fields] for row in page.css("li.row")))


def lists_by_pattern(page, url, source):
    return ([], _onward(page, url)) if url.endswith("index.html") else _rows(url, ROW.findall(source()))


def in_scope(seed):
    folder = seed.rpartition("/")[0] + "/"
    return lambda url: url.startswith(folder) and url.endswith((".html", "/"))
