"""Short ways to read a page in a test."""

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import images_of
from webharvest.extraction.page.links import links_of
from webharvest.extraction.page.text import tidy

URL = "http://site.test/d/p.html"


def page(html, content_type="text/html; charset=utf-8"):
    return Document(URL, html.encode(), content_type)


def links(html):
    return [(link["url"].removeprefix("http://site.test"), tidy(link["text"])) for link in links_of(page(html))]


def images(html, column, **options):
    return [tidy(image[column]).removeprefix("http://site.test/d/") for image in images_of(page(html), **options)]
