"""Describes a run to the store: what makes it the same run, and what its results look like."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b

from scrapy.crawler import Crawler

from webharvest.crawl.scope import authority_of
from webharvest.crawl.sites import Site, Sites
from webharvest.crawl.user_components import needs_unchanged_pages, user_components, user_spider_classes
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.seeds import Seeds
from webharvest.store.frontier.entries import Entry, page_key, request_key
from webharvest.store.plan import Plan, Root, Rule
from webharvest.store.seed_states import Seed
from webharvest.template.model import PageRule
from webharvest.values.tables import Column, Table
from webharvest.web.post_seeds import body_type, split_seed
from webharvest.web.session_ids import without_session_id, without_session_ids

# Change this only to make every store read all its pages again. It also abandons unfinished runs.
EXTRACTION_VERSION = "0.1.0"
# The arguments that decide what a run takes from its pages.
SHAPING = ("template", "depth", "scope", "files", "whitespace")


def rule_name(site: Site, page: PageRule) -> str:
    return f"{site.template.name}/{page.name}"


def extraction_fingerprint(site: Site, crawler: Crawler) -> str:
    """A digest of everything that could give other items for the same response."""
    parts = [EXTRACTION_VERSION, site.template.fingerprint, site.options.files, site.options.whitespace]
    parts += sorted(getattr(name, "__qualname__", name) for name in crawler.settings.getdict("ITEM_PIPELINES"))
    pipelines = [cls for cls in user_components(crawler, "ITEM_PIPELINES") if not needs_unchanged_pages(cls)]
    for cls in (*user_spider_classes(crawler), *pipelines):
        # A class that was typed at a prompt has no source.
        with suppress(OSError, TypeError):
            parts.append(inspect.getsource(cls))
    return _digest(parts)


def plan_of(spider: str, sites: Sites, seeds: Seeds, fingerprints: dict[Site, str]) -> Plan:
    every = sorted(sites.by_name.values(), key=lambda site: site.template.name)
    options = sites.main.options
    return Plan(
        spider=spider,
        scope_fingerprint=_digest(
            [*(f"{site.options.depth} {site.options.scope}" for site in every), *sorted(seeds.urls)]
        ),
        extraction_fingerprint=_digest(fingerprints[site] for site in every),
        due_only=options.due_only,
        formats=options.formats,
        tables=_merged(table for site in every for table in site.template.tables),
        rules={
            rule_name(site, page): Rule(
                page.revisit,
                page.paged,
                page.image_filter,
                page.has_locators,
                site.template.encoding,
                page.expected_fields,
            )
            for site in every
            for page in site.template.pages.values()
        },
        roots=tuple(Root(url, written) for url, written in seeds.folders.items()),
        problems=seeds.problems,
        inherits_fields=any(
            rule.carries for site in every for page in site.template.pages.values() for rule in page.follows
        ),
        archive=options.archive,
        arguments={name: str(value) for name in SHAPING if (value := sites.arguments.get(name)) is not None},
        out=str(sites.arguments.get("out") or ""),
        depth_limited=any(site.options.depth for site in every),
        documents=bool(options.documents),
        main_text_fields=_main_text_fields(page for site in every for page in site.template.pages.values()),
    )


def seed_entries(seeds: Seeds) -> Iterator[Entry]:
    specs = map(_seed_request, seeds.urls)
    return (Entry(spec, authority_of(spec.url), seed=spec.key) for spec in specs)


def described_seeds(seeds: Seeds, sites: Sites) -> Iterator[Seed]:
    for url in seeds.urls:
        has_tables = bool(sites.for_url(url).template.tables)
        yield Seed(_seed_request(url).key, without_session_ids(url), seeds.labels.get(url, ""), has_tables)


def _seed_request(seed: str) -> RequestSpec:
    url, body = split_seed(seed)
    url = without_session_id(url)
    if body is None:
        return RequestSpec(url, key=page_key(url))
    return RequestSpec(url, None, body, body_type(body), FollowState(posted=body), key=request_key(url, "", body))


def _main_text_fields(pages: Iterable[PageRule]) -> dict[str, tuple[str, ...]]:
    names: dict[str, tuple[str, ...]] = {}
    for record in (record for page in pages for record in page.records):
        for field in record.fields:
            is_main = any(
                each.origin == "main" and not (each.selector or each.pattern or each.label) for each in field.locators
            )
            if is_main and field.type in ("text", "markdown") and not (field.many or field.steps):
                names[record.name] = tuple(dict.fromkeys((*names.get(record.name, ()), field.name)))
    return names


def _merged(tables: Iterable[Table]) -> tuple[Table, ...]:
    """Templates that name the same record share its table."""
    merged: dict[str, dict[str, Column]] = {}
    for table in tables:
        columns = merged.setdefault(table.name, {})
        for column in table.columns:
            first = columns.setdefault(column.name, column)
            if (first.type, first.many) != (column.type, column.many):
                columns[column.name] = Column(column.name, "json")
    return tuple(Table(name, tuple(columns.values())) for name, columns in merged.items())


def _digest(parts: Iterable[str]) -> str:
    digest = blake2b(digest_size=16)
    for part in parts:
        digest.update(part.encode(errors="surrogatepass") + b"\0")
    return digest.hexdigest()
