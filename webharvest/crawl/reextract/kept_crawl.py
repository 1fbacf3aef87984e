"""One past run, repeated on the kept pages without Scrapy's engine."""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import arg_to_iter, build_from_crawler, load_object
from sqlalchemy import Connection, select

from webharvest.crawl.failures import reason_for, record_failure
from webharvest.crawl.keeping import requested, response_of
from webharvest.crawl.requests import Requests
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit, current
from webharvest.download.errors import RefusedError
from webharvest.pipelines.processor import ItemProcessor
from webharvest.seeds import Seeds
from webharvest.store.archive.draft import NEVER_FETCHED, NO_PAGE, NOT_KEPT, stored_file, stored_outlinks, stored_visits
from webharvest.store.archive.page import Address, address_of
from webharvest.store.archive.reading import Archive, Found
from webharvest.store.database import Store
from webharvest.store.frontier.entries import Outlinks
from webharvest.store.frontier.host_slots import SlotRequest
from webharvest.store.frontier.outcome import Batch, Lease, Result
from webharvest.store.frontier.worker import Worker
from webharvest.store.schema import seed_redirects
from webharvest.template.model import Revisit

_BATCH_VISITS = 200
_MOST_HOSTS = 50
# No worker waits for a network, so none is ever given up for its silence.
_LEASE_SECONDS = 10**6
_IDLE_SECONDS = 0.003
_MOST_REDIRECTS = 20


@dataclass(frozen=True, slots=True)
class PastRun:
    id: int
    seeds: Seeds
    started_at: float
    is_last: bool
    # The id of each earlier run in the real store, by its id in the draft.
    earlier: Mapping[int, int]
    # The visits whose stored results stay, although their pages are kept.
    left_alone: Collection[bytes] = ()


class KeptCrawl:
    """Starts the run in the draft store that `arguments` names. Several forked processes may then call `work`."""

    def __init__(self, cls: type[Spider], settings: Settings, arguments: dict[str, Any], real: Store, past: PastRun):
        self._real, self._past = real, past
        crawler = Crawler(cls, settings)
        del crawler.settings["ITEM_PIPELINES_BASE"]["webharvest.pipelines.export.ExportPipeline"]
        crawler.stats = load_object(settings["STATS_CLASS"])(crawler)
        crawler.request_fingerprinter = build_from_crawler(
            load_object(settings["REQUEST_FINGERPRINTER_CLASS"]), crawler
        )
        crawler.spider = cls.from_crawler(crawler, **arguments, _seeds=past.seeds)
        self.crawler, self._requests = crawler, Requests.of(crawler)
        self.state = state = CrawlState.of(crawler)
        self.plan, state.repeats_run = state.plan, True
        # The real run has decided what was due, so the templates' budgets must not put anything off.
        rules = {name: replace(rule, revisit=Revisit()) for name, rule in state.plan.rules.items()}
        state.plan, state.clock = replace(state.plan, rules=rules), lambda: past.started_at
        self.pipelines = ItemProcessor.from_crawler(crawler)

    async def work(self, check: Callable[[], None]) -> None:
        """Reads pages until the run has none left. `check` may raise, if another process has died."""
        state = self.state
        worker = Worker(
            state.store, state.run.id, _LEASE_SECONDS, by_depth=state.by_depth, incremental=state.incremental
        )
        worker.register()
        hosts: list[str] = []
        with self._real.read() as connection:
            self._connection, self._archive = connection, Archive(connection)
            redirects = list(connection.execute(select(*seed_redirects.c["template", "url"])))
            while worker.run_is_open:
                check()
                batch, state.batch = state.batch, Batch()
                worker.commit(batch, {}, hosts, ())
                # Few hosts get large shares of a batch, and many hosts small ones.
                more = min(_MOST_HOSTS, 2 * len(hosts) + 1)
                wanted = SlotRequest(_LEASE_SECONDS, 0.0, 0, _BATCH_VISITS // max(1, len(hosts)))
                grants, found = worker.claim((), more, (), _same(wanted))
                for template, url in (*redirects, *(each[:2] for each in found)):
                    if site := state.sites.by_name.get(template):
                        state.links.widen_scope(site, url)
                hosts, redirects = [grant.host for grant in grants], []
                if leases := [lease for grant in grants for lease in grant.leases]:
                    await self._visit_all(connection, leases)
                elif worker.run_is_open:
                    time.sleep(_IDLE_SECONDS)
        worker.leave()

    async def _visit_all(self, connection: Connection, leases: list[Lease]) -> None:
        state = self.state
        stored = stored_visits(connection, [lease.entry.key for lease in leases])
        versions = self._archive.in_run((lease.entry.url for lease in leases if not lease.entry.file), self._past.id)
        for lease in leases:
            visit, before = state.open_visit(lease), stored.get(lease.entry.key)
            had_results = before is not None and before.had_results(self._past.id, self._past.is_last)
            if visit.outcome.result is not Result.FETCHED:
                state.close_visit(visit)
            elif had_results and before and (lease.entry.file or before.was_file(self._past.id)):
                await self._without_page(lease)
            elif await self._read(visit, versions) and visit.outcome.entry.key not in self._past.left_alone:
                state.close_visit(visit)
            elif had_results:
                await self._without_page(lease)
            else:
                if not visit.failed:
                    gone = before is not None and before.gone
                    visit.fail((before and before.error) or NEVER_FETCHED, Result.GONE if gone else Result.FAILED)
                state.close_visit(visit)

    async def _read(self, visit: Visit, versions: dict[Address, Found]) -> bool:
        """Gives the visit its results. False if a response that it needs is not kept."""
        spec, known = visit.spec, visit.lease.known
        found = versions.get(address_of(spec.url, None if spec.body is None else spec.body.encode()))
        if found is None or visit.lease.entry.file:
            return False
        # An article's later parts may have changed although its first has not.
        in_parts = visit.page is not None and visit.page.continuation is not None
        is_old = known and found.run <= self._past.earlier.get(known.checked_run or 0, 0)
        if is_old and not in_parts and self.state.reusable(visit):
            visit.outcome.result = Result.UNCHANGED
            self._follow(visit, visit.stored_outlinks())
        elif request := self._requests.first(visit):
            waiting: deque[Request] = deque()
            await self._answer(visit, request, waiting, found)
            while waiting and not visit.failed:
                await self._answer(visit, waiting.popleft(), waiting, None)
        return NEVER_FETCHED not in (visit.outcome.error or "")

    async def _without_page(self, lease: Lease) -> None:
        """Follows the visit's stored outlinks, and marks it as one whose results stay as the real store has them.

        A followed link that gave a file is different: its records hold inherited fields, so they are made again.
        """
        visit, entry, has_page = self.state.open_visit(lease), lease.entry, False
        if not entry.file:
            has_page, visit.outlinks = stored_outlinks(self._connection, entry.key)
        if entry.spec.page and not (has_page or visit.outlinks.requests):
            outcome = visit.outcome
            outcome.file, outcome.etag, outcome.last_modified = stored_file(self._connection, entry.key)
            current.set(visit)
            for record in visit.file_records():
                await self._process(visit, record)
            self.state.close_visit(visit)
            return
        self._follow(visit, visit.outlinks)
        self.state.close_visit(visit)
        visit.outcome.fingerprint = NOT_KEPT if has_page else NO_PAGE

    def _follow(self, visit: Visit, outlinks: Outlinks) -> None:
        for entry in self.state.links.from_stored(visit, outlinks):
            self.state.links.add(visit, entry)

    async def _answer(self, visit: Visit, request: Request, waiting: deque[Request], found: Found | None) -> None:
        """Passes the request's kept response to the spider. Further requests of the same visit go to `waiting`."""
        requests = self._requests
        requests.send(request, visit)
        if found is None:
            url, posted = requested(visit, request)
            found = self._archive.in_run([url], self._past.id).get(address_of(url, posted))
        response = None if found is None else response_of(self._archive.read(found), request)
        if response is None or response.status >= 400 or request.meta.get("redirect_times", 0) > _MOST_REDIRECTS:
            error = HttpError(response) if response else RefusedError(NEVER_FETCHED)
            record_failure(self.state, visit, request, error, stopping=False)
        elif response.status >= 300:
            if requests.adopt(redirected := _redirected(request, response)):
                waiting.append(redirected)
        else:
            requests.answer(request)
            try:
                async for output in _outputs(request, response):
                    if isinstance(output, Request):
                        output.parent_id = request.id
                        if requests.adopt(output):
                            waiting.append(output)
                    elif output is not None:
                        await self._process(visit, output)
            except Exception as failure:
                visit.faults.append(f"the spider raised {reason_for(failure)}")
        requests.retire(request)

    async def _process(self, visit: Visit, item: Any) -> None:
        try:
            await self.pipelines.process_item_async(item)
        except DropItem:
            pass
        except Exception as error:
            visit.faults.append(f"an item pipeline raised {reason_for(error)}")


def _same(request: SlotRequest) -> Callable[[str], SlotRequest]:
    return lambda _: request


def _redirected(request: Request, response: Response) -> Request:
    """The request that Scrapy's RedirectMiddleware would send next."""
    meta = {**request.meta, "redirect_times": request.meta.get("redirect_times", 0) + 1}
    moved = request.replace(url=(response.headers[b"Location"] or b"").decode(), meta=meta)
    return moved if response.status == 307 else moved.replace(method="GET", body=b"", parent_id=request.id)


async def _outputs(request: Request, response: Response) -> AsyncIterator[Any]:
    assert request.callback is not None
    result = request.callback(response, **request.cb_kwargs)
    if not hasattr(result, "__aiter__"):
        result = as_async_generator(arg_to_iter(await ensure_awaitable(result)))
    async for output in result:
        yield output
