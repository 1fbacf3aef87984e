"""The state of a crawl: its run, and the opening and closing of its visits."""

import asyncio
import logging
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

from orjson import Fragment
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import load_object

from webharvest.crawl import child, logs, spares
from webharvest.crawl.download_state import DownloadState
from webharvest.crawl.keeping import kept_pages_of
from webharvest.crawl.links import Links, as_fetched, with_key
from webharvest.crawl.lock import lock_folder
from webharvest.crawl.options import Options, home_of
from webharvest.crawl.plan import described_seeds, extraction_fingerprint, plan_of, rule_name, seed_entries
from webharvest.crawl.scope import authority_of
from webharvest.crawl.sites import Sites
from webharvest.crawl.user_components import needs_unchanged_pages, user_components, why_one_process
from webharvest.crawl.visit import Visit
from webharvest.download.meta import FETCHED_AT
from webharvest.errors import StoreError
from webharvest.export.outputs import check_outputs
from webharvest.items import Record
from webharvest.seeds import Seeds
from webharvest.store import lifecycle, seed_states
from webharvest.store.accepted import accept, accepted_ids
from webharvest.store.archive.reading import Archive
from webharvest.store.codec import pack
from webharvest.store.database import Store
from webharvest.store.frontier import queue
from webharvest.store.frontier.entries import Entry, Outlinks, Urgency
from webharvest.store.frontier.news import News
from webharvest.store.frontier.outcome import Batch, Known, Lease, Outcome, Progress, Result
from webharvest.store.record_keys import record_key, site_name
from webharvest.store.run import latest_runs
from webharvest.store.schedule.due import make_overdue
from webharvest.store.schema import key_of
from webharvest.web.url_families import numbers_of

logger = logging.getLogger(__name__)

# The folder, in the output folder, of downloads that are not yet whole.
INCOMING = ".incoming"


class CrawlState(DownloadState):
    """What the Scrapy components of one process share. Each gets it with `CrawlState.of(crawler)`."""

    def __init__(self, crawler: Crawler, spider: str, options: Options, sites: Sites, seeds: Seeds) -> None:
        super().__init__(crawler, sites, options.out / INCOMING)
        settings = crawler.settings
        # The spider's arguments as they were given, to start further processes with.
        self.arguments: dict[str, Any] = {}
        self.options = options
        self.home = home_of(settings)
        self.clock: Callable[[], float] = load_object(settings["WEBHARVEST_CLOCK"])
        self.links = Links(sites, settings.getint("URLLENGTH_LIMIT") or 2**31, self._queue, self._had_news)
        # A further process that another one started for this run. That one starts, locks and ends the run.
        self._parent = settings.getdict("WEBHARVEST_PARENT")
        self.is_child = bool(self._parent)
        self.cookie_file = self._parent["cookie_file"] if self.is_child else _cookie_file(sites, options)
        self.by_depth = any(site.options.depth is not None for site in sites.by_name.values())
        # Whether a past run is repeated on its kept pages.
        self.repeats_run = False
        self.batch = Batch()
        self._last_refusal = ""
        # For each host, how many error pages it has sent since its last real page.
        self.blocked_in_a_row: Counter[str] = Counter()
        self.progress = Progress()
        # Why this process cannot go on, once it cannot.
        self.failure: str | None = None
        self._fingerprints = {site: extraction_fingerprint(site, crawler) for site in sites.by_name.values()}
        self._find_seed = lru_cache(maxsize=10_000)(self._read_seed)
        self.plan = plan_of(spider, sites, seeds, self._fingerprints)
        self._seeds: Seeds | None = seeds
        self._lock = ExitStack()
        whole_pages = any(map(needs_unchanged_pages, user_components(crawler, "ITEM_PIPELINES")))
        self._validate = settings.getbool("WEBHARVEST_VALIDATORS", not whole_pages)
        if not self.is_child:
            check_outputs(options.out, options.formats, options.db, self.home, self.plan.tables)

    def open(self) -> None:
        """Opens the store, and starts or resumes the run. Raises HarvestError if it cannot."""
        assert self._seeds is not None
        out, shared = self.options.out, self.options.store
        if not self.is_child and not shared:
            self._lock.enter_context(lock_folder(out))
            shutil.rmtree(out / INCOMING, ignore_errors=True)
        self.store = Store(out, self.plan.spider, shared, create=not self.is_child)
        if not self.is_child:
            if not self.repeats_run:
                self._apply_edited_template()
            with self.store.write() as connection:
                accept(connection, self.crawler.settings.getlist("WEBHARVEST_ACCEPT"))
                if self.options.due_only and not self.repeats_run:
                    make_overdue(connection, out, self.clock())
            self.run, self.resumed = lifecycle.begin(self.store, self.plan, seed_entries(self._seeds), self.clock())
            with self.store.write() as connection:
                seed_states.register(connection, self.run, described_seeds(self._seeds, self.sites))
            for problem in self.plan.problems:
                logger.warning("%s", problem.reason)
        seeds, self._seeds = self._seeds, None
        with self.store.read() as connection:
            if self.is_child:
                self.run = latest_runs(connection)[0]
                # Without its parent's cookies, it must begin each site's session as a resumed run does.
                self.resumed = self._parent["resumed"] or self.cookie_file is None
                if self.run.plan.fingerprints != self.plan.fingerprints:
                    raise StoreError("the seeds or templates have changed since the run began")
            self._has_archive = self.run.plan.archive != "none" or not Archive(connection).is_empty()
            self.accepted = accepted_ids(connection)
            self._news = News(connection, self.run)
            self.incremental = lifecycle.is_incremental(connection, self.run)
            if not self.run.plan.due_only:
                self.links.skip_seeds(seeds.urls)
            self._continues_last_run = lifecycle.continues_last_run(connection, self.run)
            self.progress = self.progress_at_start = lifecycle.progress_of(connection)

    def _apply_edited_template(self) -> None:
        """Has the stored results extracted again from the kept pages, if the templates have changed since."""
        with self.store.read() as connection:
            runs = latest_runs(connection) + latest_runs(connection, only_finalized=True)
            edited = len(runs) == 2 and self.plan.extraction_fingerprint not in (
                r.plan.extraction_fingerprint for r in runs
            )
            if not edited or Archive(connection).is_empty():
                return
        # The user's own code may write files or send messages, and would do so for pages of the past.
        if why_one_process(self.crawler, by_script=False):
            return
        logger.info("The template has changed; applying it to the kept pages first")
        place = {"out": self.options.out, "store": self.options.store, "workers": self.options.workers}
        job = {"spider": self.plan.spider, "arguments": self.arguments, "place": place}
        with self.store.finishing():
            if child.start("webharvest.crawl.reextract.before_crawl", job, self.crawler.settings).wait():
                logger.warning("Every page is fetched again, and the changes may include those of the template")

    def close(self) -> None:
        self.store.close()
        self._lock.close()

    def abort(self, reason: str) -> None:
        """Stops this process and leaves the run to be resumed."""
        if self.failure is None:
            self.failure = reason
            closing = self.crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
            self._closing = asyncio.ensure_future(closing)

    def open_visit(self, lease: Lease) -> Visit:
        """The visit's result is FETCHED if it needs a request."""
        entry, spec = lease.entry, lease.entry.spec
        site = self.sites.by_name.get(spec.template or "") or self.sites.for_url(entry.url)
        template = site.template
        page = None if entry.file else template.pages.get(spec.page or "") or template.page_for(entry.url)
        visit = Visit(lease, site, page)
        visit.outcome.rule = rule_name(site, page) if page else ""
        visit.outcome.fingerprint = self._fingerprint(visit)
        if spec.refused:
            visit.fail(spec.refused)
        elif reason := self.links.traps.refusal(visit):
            visit.outcome.entry = entry._replace(spec=spec.but(refused=reason), host="")
            visit.fail(reason)
        elif self._is_fresh(visit):
            visit.outcome.result = Result.KEPT
        return visit

    def seed_of(self, visit: Visit) -> tuple[str, str]:
        """The URL and the label of the seed that led to the visit. Both are empty unless its template reads them."""
        key = visit.lease.entry.seed
        return self._find_seed(key) if key and visit.site.template.reads_seed else ("", "")

    def _read_seed(self, key: bytes) -> tuple[str, str]:
        with self.store.read() as connection:
            return seed_states.find(connection, key)

    def reusable(self, visit: Visit) -> Known | None:
        """Returns the stored results, if they would still be right for an unchanged response."""
        known = visit.outcome.known
        if known is None or (not visit.lease.entry.file and not self._same_fingerprint(visit, known)):
            return None
        if known.path is not None and "://" not in known.path:
            stored = Path(self.options.out, known.path)
            if not stored.is_file() or stored.stat().st_size != known.size:
                return None
        return known

    def validators(self, visit: Visit) -> dict[str, bytes]:
        known = self.reusable(visit)
        if known is None or visit.spec.body is not None or not (self._validate or known.path):
            return {}
        # Only its body shows whether a list's page has redirected to an earlier one.
        if visit.is_further_page and numbers_of(visit.url) != numbers_of(visit.first.entry.url):
            return {}
        pairs = (("If-None-Match", known.etag), ("If-Modified-Since", known.last_modified))
        return {name: value.encode("latin-1", "replace") for name, value in pairs if value}

    def move(self, visit: Visit, url: str) -> None:
        """Notes a redirect. The page is stored under `url`, and so only once, however many URLs redirect to it."""
        first, spec = visit.first, visit.spec
        if first.entry.file or (first.known and first.known.path) or spec.body is not None or spec.custom:
            return
        if not spec.page and (page := visit.site.template.page_for(as_fetched(url))):
            visit.page = page
        spec = with_key(visit.site, spec.but(url=url, page=visit.page and visit.page.name))
        key = spec.key
        if key == first.entry.key:
            visit.outcome = first
            return
        spec = spec.but(template=visit.site.template.name, fields_from=spec.fields_from and first.entry.key.hex())
        entry = first.entry._replace(spec=spec, host=authority_of(spec.url))
        with self.store.read() as connection:
            known = queue.find_known(connection, [key]).get(key)
        rule = rule_name(visit.site, visit.page) if visit.page else ""
        # A file stays under the URL that was linked.
        visit.outcome = first if known and known.path else Outcome(entry, known, rule, self._fingerprint(visit))

    def record_key(self, visit: Visit, record: Record) -> bytes:
        """The key in the store of a record that the visit gave."""
        visit.site_name = visit.site_name or site_name(visit.url, self.plan.roots)
        entry = visit.outcome.entry
        feed = (entry.seed if visit.spec.paging else entry.key) if visit.is_feed else None
        return record_key(record.kind, record.key, visit.site_name, feed)

    def has_news(self, visit: Visit, records: list[Record]) -> bool:
        """Whether the page lists a page or a record that no complete reading of its list has found."""
        if self._news.is_first_run:
            return True
        listed = [spec.key for spec in visit.outlinks.requests if not spec.paging]
        rows = [self.record_key(visit, each) for each in records]
        with self.store.read() as connection:
            return self._news.any_new(connection, visit.outcome.entry.key, listed, rows)

    def _had_news(self, visit: Visit) -> bool:
        return self._news.was_abandoned(visit.outcome.known)

    def fetch_time(self, response: Response) -> float:
        """Now, unless the response comes from an archive."""
        time: float = response.meta.get(FETCHED_AT) or self.clock()
        return time

    def keep(self, visit: Visit, response: Response) -> None:
        """Notes a page's response, to be committed with its visit."""
        if self._has_archive:
            visit.responses += kept_pages_of(visit, response, self.fetch_time(response))

    def close_visit(self, visit: Visit) -> None:
        """Adds the visit to the next commit."""
        if visit.faults:
            visit.account_for_faults()
        outcome, first = visit.outcome, visit.first
        if outcome.error:
            # PostgreSQL's text holds neither NUL nor a lone surrogate.
            outcome.error = logs.redact(outcome.error).replace("\0", "").encode(errors="replace").decode()
            # A trap can leave thousands of URLs for one reason.
            if not outcome.entry.spec.refused or outcome.error != self._last_refusal:
                logger.warning("%s: %s", visit.url[:300], outcome.error)
            self._last_refusal = outcome.entry.spec.refused or self._last_refusal
        self._follow_stored_links(visit)
        outcome.checked_at = self.clock()
        if outcome.result is Result.FETCHED and outcome.file is None:
            outcome.contents = (pack(list(map(Fragment, outcome.pages))), visit.outlinks.pack())
            gave = outcome.rows or not all(spec.paging for spec in visit.outlinks.requests)
            if outcome.fingerprint and visit.spec.paging and not gave:
                outcome.fingerprint = self._fingerprint(visit, gave_nothing=True)
        if outcome is not first:
            redirect = Outlinks(requests=[outcome.entry.spec.but(redirected=True)])
            first.contents, first.checked_at = (pack([]), redirect.pack()), outcome.checked_at
        self.batch.outcomes.append((visit.lease, first, None if outcome is first else outcome))
        if not outcome.error or outcome.result is Result.GONE:
            self.batch.responses += visit.responses
        self.batch.extra_fields.update(visit.extra_fields)

    def _queue(self, entry: Entry) -> None:
        self.batch.entries.append(entry)

    def _follow_stored_links(self, visit: Visit) -> None:
        """Queues the stored outlinks of a page that was not read."""
        result = visit.outcome.result
        if result in (Result.FAILED, Result.UNREACHABLE) or (result is Result.KEPT and not self.incremental):
            keeps_files = result is Result.KEPT and _waits_until_due(visit)
            for entry in self.links.from_stored(visit, visit.stored_outlinks()):
                self.links.add(visit, entry._replace(urgency=Urgency.SKIPPED) if keeps_files else entry)

    def _is_fresh(self, visit: Visit) -> bool:
        entry, known = visit.lease.entry, visit.lease.known
        if known is None:
            # A new page of a list is always fetched.
            waits = self._continues_last_run and not visit.spec.paging and visit.spec.lastmod is None
            return waits and not self._is_due(entry, visit.lease.retry_at)
        if known.checked_run == self.run.id:
            # It was queued again in this run: with a new spec, or because its list may have shifted.
            same = entry.file or known.fingerprint is None or self._same_fingerprint(visit, known)
            return same and entry.urgency != Urgency.REREAD
        if entry.urgency == Urgency.SKIPPED and self._may_hide_entries(visit, known):
            return False
        if self.run.plan.due_only:
            announced = entry.urgency != Urgency.SKIPPED and (visit.spec.lastmod or 0) > (known.checked_at or 0)
            wanted = announced or self._is_due(entry, known.due_at)
        elif _waits_until_due(visit):
            wanted = self._is_due(entry, known.due_at)
        else:
            wanted = entry.urgency != Urgency.SKIPPED
        return not wanted and self.reusable(visit) is not None

    def _may_hide_entries(self, visit: Visit, known: Known) -> bool:
        """Whether a list's page last failed or was empty, so that `stop="known"` must not skip it."""
        was_empty = known.fingerprint == self._fingerprint(visit, gave_nothing=True) != visit.outcome.fingerprint
        return known.error is not None or (was_empty and not visit.spec.state.empty)

    def _is_due(self, entry: Entry, due_at: float | None) -> bool:
        return entry.urgency not in (Urgency.NORMAL, Urgency.SKIPPED) or (due_at or 0) <= self.clock()

    def _same_fingerprint(self, visit: Visit, known: Known) -> bool:
        is_same = known.fingerprint == visit.outcome.fingerprint and not _is_judged_otherwise(visit, known)
        return is_same or known.fingerprint == self._fingerprint(visit, gave_nothing=True)

    def _fingerprint(self, visit: Visit, *, gave_nothing: bool = False) -> bytes:
        """Returns the extraction fingerprint of one page.

        The digests of a list's earlier pages change with every new entry. They count only for a page that gave
        nothing, which may have been taken for a repeat.
        """
        shaping = [visit.page and visit.page.name, *visit.spec.extraction_input(with_seen=gave_nothing)]
        shaping += filter(None, self.seed_of(visit))
        return key_of(f"{self._fingerprints[visit.site]} {shaping}")


def _cookie_file(sites: Sites, options: Options) -> int | None:
    """Each process logs in for itself, and the cookies that a page's scripts set stay in its process."""
    templates = [site.template for site in sites.by_name.values()]
    is_own = any(each.login or any(page.render for page in each.pages.values()) for each in templates)
    file = None if is_own or spares.most_processes(options.workers) == 1 else spares.shared_file()
    return file.fileno() if file else None


def _is_judged_otherwise(visit: Visit, known: Known) -> bool:
    """Whether the pages before a list's page have changed so that it now is a repeat of them, or no longer is."""
    if not visit.spec.state.seen:
        return False
    after = next((spec.state for spec in Outlinks.unpack(known.outlinks).requests if spec.paging), None)
    own = after.seen[-1] if after and after.seen else ""
    return bool(after and own and (own in visit.spec.state.seen) != bool(after.empty))


def _waits_until_due(visit: Visit) -> bool:
    """Whether the page is an entry that `stop="known"` leads to. Even a full run fetches it only when it is due."""
    return visit.spec.stop_known and visit.page is not None and visit.page.leaf
