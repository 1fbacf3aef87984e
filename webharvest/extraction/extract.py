"""Applies one <page> of a template to one document."""

import re

from webharvest.extraction.follow.file_rows import file_row
from webharvest.extraction.follow.follows import allows, requests_of
from webharvest.extraction.follow.multipage import (
    MAX_EMPTY_PARTS,
    MAX_PARTS,
    MAX_REPEATED_PARTS,
    Article,
    adds_to,
    identity,
    joined,
)
from webharvest.extraction.follow.paging import PageFollows, digest, names_first_page
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.images import images_of
from webharvest.extraction.page.links import frame_urls, links_of
from webharvest.extraction.page.nesting import MAX_DEPTH
from webharvest.extraction.page.sitemaps import listed_pages
from webharvest.extraction.page.text import Whitespace, tidy_record
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import ALL, Evaluator, clip
from webharvest.extraction.records.rows import RecordCollector, Row, read_rows
from webharvest.extraction.request_spec import NO_STATE, FollowState
from webharvest.extraction.result import Extraction
from webharvest.items import Link
from webharvest.template.locators import Locator
from webharvest.template.model import PageRule, Template
from webharvest.template.rules import FollowRule, ImagesRule, LinksRule
from webharvest.web.dom import Element
from webharvest.web.urls import FETCHABLE, is_document, is_image, without_fragment

_FEED_ELEMENT = re.compile(r"(?<![\w.#-])(?:rss|channel|item|feed|entry|urlset|url|loc|sitemap)(?![\w-])")


def extract(
    document: Document,
    template: Template,
    page: PageRule,
    *,
    whitespace: Whitespace,
    state: FollowState = NO_STATE,
    earlier: Extraction | None = None,
    seed: bool = False,
    alone: bool = False,
    raw: bool = False,
    evaluator: Evaluator | None = None,
) -> Extraction:
    """All that the page's rules take from the document.

    `state` is that of the request that led here. An extraction with a `continuation` has no records; given as
    `earlier`, its values and downloads join the next part's. With `alone`, records come as if no part followed.
    With `raw`, their texts are left for the white space pipeline. A caller that wants to see what each rule did gives a
    new `evaluator` of its own.
    """
    evaluator = evaluator or Evaluator(document, whitespace)
    if seed and (listed := listed_pages(evaluator, state)) is not None and not _reads_feed(evaluator, page):
        return Extraction(document.title, requests=listed, problems=evaluator.problems)
    evaluator.inherited = state.fields
    evaluator.pages_before = state.pages
    evaluator.takes_files = any(field.type == "file" for record in page.records for field in record.fields)
    result = Extraction(document.title)
    if problem := document.decoding_problem():
        evaluator.report(problem)
    if _page_locators(page) and not document.close_unclosed_rows():
        evaluator.report(f"its elements nest more than {MAX_DEPTH} deep; take what lies deeper with a regex")
    _add_links(evaluator, page, result)
    if page.images:
        _add_images(evaluator, page, page.images, result)
    article = earlier.article if earlier else None
    state = article.state if article else state
    rows = read_rows(evaluator, page.records, document)
    if any(not rule.bare for rule in page.follows):
        follows = PageFollows(evaluator, template, page, state, rows, result)
        result.requests = follows.requests()
        result.repeats, result.repeats_first = follows.repeated, follows.repeats_first
        if follows.repeated and state.counters and not article:
            # A server often answers a number past the end with a page that it has given before.
            if names_first_page(state.counters) or not any(row.rule.locators for row in rows):
                return result
            rows = [row for row in rows if row.rule.locators]
    if not (result.requests or any(row.filled for row in rows)):
        _check_json(evaluator, page)
    if page.continuation:
        rows = _continue(evaluator, page.continuation, state, rows, earlier, result)
    if rows and (alone or not result.continuation):
        url = article.url if article else document.url
        records = RecordCollector(evaluator, url, f"{url} {state.posted}".rstrip(), state.fields)
        records.add(rows)
        result.records = records.records
        if not raw:
            for record in result.records:
                tidy_record(record, whitespace)
        files = (url for url in records.file_urls if url.startswith(FETCHABLE))
        result.document_urls = list(dict.fromkeys((*result.document_urls, *files)))
    result.problems = list(dict.fromkeys(evaluator.problems))
    if earlier:
        result.image_urls = list(dict.fromkeys(earlier.image_urls + result.image_urls))
        result.document_urls = list(dict.fromkeys(earlier.document_urls + result.document_urls))
    return result


def extract_file(url: str, page: PageRule, state: FollowState, whitespace: Whitespace) -> Extraction:
    """The records of a followed link that gave a file: the page's single records, with inherited fields and file."""
    evaluator = Evaluator(Document(url, b""), whitespace, None)
    records = RecordCollector(evaluator, url, f"{url} {state.posted}".rstrip(), state.fields)
    for rule in page.records:
        row = None if rule.locators else file_row(rule, url, "".join(map(str, state.fields.get("title", ())[1:2])))
        if row and (row.filled or any(field.inherited and field.name in state.fields for field in rule.fields)):
            records.add([row])
    for record in records.records:
        tidy_record(record, whitespace)
    return Extraction(records=records.records, problems=evaluator.problems)


def _page_locators(page: PageRule) -> list[Locator]:
    """The locators of records, follows and fields that start from the whole page."""
    fields = [field for record in page.records if not record.locators for field in record.fields]
    return [locator for rules in (page.records, page.follows, fields) for rule in rules for locator in rule.locators]


def _reads_feed(evaluator: Evaluator, page: PageRule) -> bool:
    """Whether a rule names a feed's or sitemap's own elements, and finds them."""
    named = (each for each in _page_locators(page) if _FEED_ELEMENT.search(each.written.partition("=")[2]))
    return any(not locator.origin and evaluator.locate(locator, evaluator.document, "") for locator in named)


def _check_json(evaluator: Evaluator, page: PageRule) -> None:
    """Reports an answer that is not JSON where the rules read JSON, so that it is not taken for the end of a list."""
    locators = _page_locators(page)
    narrowed = (each.selector or each.pattern or each.meta or each.origin == "product" for each in locators)
    wanted = locators and all(each.json for each in locators) and not any(narrowed)
    if wanted and evaluator.json is None and evaluator.document.source.strip():
        shown = clip(matches.text(evaluator.document))
        evaluator.report(f'the page "{page.name}" is read as JSON, but it is "{shown}"')


def _regions(evaluator: Evaluator, rule: LinksRule | ImagesRule, what: str) -> list[Element] | None:
    if not rule.locators:
        return None
    found = evaluator.matches(rule, evaluator.document, what, ALL)
    return [match if isinstance(match, Element) else matches.fragment(matches.html(match)) for match in found]


def _add_links(evaluator: Evaluator, page: PageRule, result: Extraction) -> None:
    document, rule = evaluator.document, page.links
    pages: list[str] = []
    if rule:
        result.links = links_of(document, _regions(evaluator, rule, "links"))
        pages, files = _pages_and_files(result.links, [] if rule.locators else frame_urls(document))
        for url in files:
            if rule.download_images and is_image(url):
                result.image_urls.append(url)
            elif rule.download_documents:
                result.document_urls.append(url)
    if bare := [follow for follow in page.follows if follow.bare]:
        if not rule or rule.locators:
            pages, _ = _pages_and_files(links_of(document), frame_urls(document))
        for follow in bare:
            chosen = [url for url in pages if allows(follow, url)] if follow.allow or follow.deny else pages
            result.urls = list(dict.fromkeys(result.urls + chosen[: follow.max]))


def _pages_and_files(links: list[Link], frames: list[str]) -> tuple[list[str], list[str]]:
    pages: list[str] = []
    files: list[str] = []
    distinct = dict.fromkeys([link["url"].partition("#")[0] for link in links] + list(map(without_fragment, frames)))
    for url in distinct:
        if url.startswith(FETCHABLE):
            (files if is_document(url) else pages).append(url)
    return pages, files


def _add_images(evaluator: Evaluator, page: PageRule, rule: ImagesRule, result: Extraction) -> None:
    result.images = images_of(evaluator.document, _regions(evaluator, rule, "images"), page.image_filter)
    if rule.download:
        urls = [without_fragment(image["url"]) for image in result.images if image["url"].startswith(FETCHABLE)]
        result.image_urls = list(dict.fromkeys(urls + result.image_urls))


def _continue(
    evaluator: Evaluator,
    rule: FollowRule,
    state: FollowState,
    rows: list[Row],
    earlier: Extraction | None,
    result: Extraction,
) -> list[Row]:
    """The rows of all parts up to this one. Gives the result its continuation, if there is a part to come."""
    url = evaluator.document.url
    so_far = (earlier and earlier.article) or Article(url, state, [], (), (), {})
    joins = not rows or adds_to(rows)
    pictures = [image["url"] for image in result.images]
    content = digest((identity(rows) or matches.text(evaluator.document), [] if joins else pictures))
    repeats = so_far.digests.count(content)
    # A repeated part may be the first under a second address, or hold only pictures, so the pager goes on from it.
    same_pictures = earlier is None or pictures == [image["url"] for image in earlier.images]
    most = MAX_REPEATED_PARTS if (joins or so_far.counters) and same_pictures else MAX_EMPTY_PARTS
    rows = so_far.rows if repeats and joins else joined(so_far.rows, rows) if so_far.digests else rows
    requests = (*so_far.requests, (url, None))
    for spec in requests_of(evaluator, rule, FollowState(state.fields, counters=so_far.counters)):
        if (request := (spec.url, spec.body)) in requests:
            continue
        if repeats >= most:
            if most == MAX_EMPTY_PARTS:
                evaluator.report(
                    f"the article was ended after {most} parts that added no text; check the <continue> locator"
                )
            break
        if len(so_far.digests) + 1 >= MAX_PARTS:
            remedy = "check the <continue> locator"
            evaluator.report(f"the article has more than the limit of {MAX_PARTS:,} parts; {remedy}")
            return []
        result.continuation = spec.but(page=rule.page, state=NO_STATE)
        result.article = Article(
            so_far.url, state, rows, (*requests, request), (*so_far.digests, content), spec.state.counters
        )
        break
    return rows
