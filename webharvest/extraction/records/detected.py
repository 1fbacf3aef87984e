"""What list detection finds, as matches for a template's rules, and what to tell the user where it finds nothing."""

from typing import TYPE_CHECKING

from webharvest.extraction.follow.forms import submit, with_controls
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.links import frame_urls
from webharvest.extraction.records.matches import Detected, Match
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.web.urls import host_of, is_document

# The detectors are loaded on first use, as in origins.py.
if TYPE_CHECKING:
    from webharvest.extraction.automatic.lists.listing import Listing
    from webharvest.extraction.automatic.lists.pager import NextPage

_SHOWN_CHARACTERS = 80


def rows(listing: "Listing") -> list[Match]:
    return [
        Detected(
            row.element,
            RequestSpec(row.url) if row.url else None,
            {"title": row.title, "date": row.date or "", "link": row.url or ""},
        )
        for row in listing.rows
    ]


def why_no_rows(document: Document, listing: "Listing") -> str | None:
    # The XML of a list may end with an answer that has no rows.
    if listing.rows or listing.embedded or _frames(document, listing):
        return None
    if listing.by_script:
        start = f'<template extends="lists" hosts="{host_of(document.url)}">'
        remedy = f'to use a browser, save this in templates/: {start}<page name="list" render="true"/></template>'
        return f"the rows seem to be built by a script; {remedy}"
    if document.kind == "json":
        return 'the page is JSON, in which no list is detected; write a template with json="..." locators'
    return "no list was found on the page; seed the page that shows the list, or locate its rows in a template"


def next_pages(document: Document, listing: "Listing") -> list[Match]:
    """The list's next page. A page without a list may show one in a frame."""
    if frames := _frames(document, listing):
        return [Detected(document.tree, RequestSpec(url)) for url in frames]
    return _leading_to(document, listing.next_page)


def why_no_next_page(document: Document, listing: "Listing") -> str | None:
    from webharvest.extraction.automatic.lists.clicks import script_of

    if listing.whole_list:
        return f"the page shows only the newest rows of a list; seed the list's own page, such as {listing.whole_list}"
    if listing.other_list:
        remedy = "seed the page of each list, or locate the rows in a template"
        return f'the page has a second list, which was not read ("{listing.other_list[:_SHOWN_CHARACTERS]}"); {remedy}'
    if not (listing.rows and listing.next_page) or _leading_to(document, listing.next_page):
        return None
    element = listing.next_page.element
    shown = "" if element is None else script_of(element) or element.text.strip() or element.html
    script = " ".join(shown.split())[:_SHOWN_CHARACTERS]
    remedy = 'build its request with url="..." in a <follow>, or click it in a browser with <load-more css="..."/>'
    return f'the list seems to have more pages, but only a script leads there ("{script}"); {remedy}'


def next_part(document: Document) -> list[Match]:
    from webharvest.extraction.automatic.lists.parts import find_next_part

    return _leading_to(document, find_next_part(document))


def attachments(document: Document) -> list[Match]:
    from webharvest.extraction.automatic.lists.attachments import find_attachments

    found = find_attachments(document)
    return [Detected(each.name, RequestSpec(each.url)) for each in found]


def _leading_to(document: Document, page: "NextPage | None") -> list[Match]:
    if page is None:
        return []
    node = document.tree if page.element is None else page.element
    if sent := page.submission:
        request = submit(document, with_controls(sent.form), sent.values, url=sent.url, method=None)
        posted = "" if request.body is None else "&".join(f"{name}={value}" for name, value in sent.values)
        return [Detected(node, request.but(state=FollowState(posted=posted)))]
    return [Detected(node, RequestSpec(page.url))] if page.url else []


def _frames(document: Document, listing: "Listing") -> list[str]:
    urls = () if listing.rows else frame_urls(document)
    return [url for url in urls if host_of(url) == host_of(document.url) and not is_document(url)]
