"""The hits of one search in all the harvests."""

from collections.abc import Iterator
from contextlib import closing

from webharvest.crawl.logs import redact
from webharvest.errors import HarvestError
from webharvest.export.cells import counted
from webharvest.export.markup import Markup, tag
from webharvest.export.pieces import note, short
from webharvest.search.query import KINDS, Hit, search
from webharvest.search.tokens import terms_of
from webharvest.store.results.pictures import Picture
from webharvest.ui.dashboard import layout
from webharvest.ui.dashboard.background import update_indexes
from webharvest.ui.dashboard.harvests import Harvest
from webharvest.ui.dashboard.layout import Page
from webharvest.ui.dashboard.view import View

_HITS_A_PAGE = 20
# The hits of all earlier pages are read too, to merge those of the harvests.
_MOST_HITS = 500
_SHOWN_NOTES = 20


def search_page(view: View) -> Page:
    words = view["q"]
    terms_of(words)
    statuses = view.harvests.statuses()
    problems = [f"{status.harvest.name} was not searched: {status.error}" for status in statuses if status.error]
    readable = {status.harvest: status.health for status in statuses if status.health}
    is_running = any(health.state == "running" for health in readable.values())
    try:
        stamp = [(health.run, health.progress) for health in readable.values()]
        is_current = view.background.refresh(stamp, update_indexes, *readable, rests=is_running)
    except HarvestError as error:
        is_current = True
        problems.append(f"Hits may be missing: {error}")
    kinds = [kind for kind in KINDS if kind == view["kind"]] or KINDS
    start = min(layout.offset_of(view, _HITS_A_PAGE), _MOST_HITS)
    hits: list[tuple[Harvest, Hit]] = []
    total, notes = 0, []
    for harvest in readable:
        try:
            with closing(harvest.open()) as store:
                found = search(store, harvest.out, words, kinds=kinds, limit=start + _HITS_A_PAGE, update=False)
        except HarvestError as error:
            problems.append(f"{harvest.name} was not searched: {error}")
            continue
        hits += ((harvest, hit) for hit in found.hits)
        total += found.total
        notes += found.notes
    hits.sort(key=lambda pair: -pair[1].score)
    chips = [(view.changed(kind=None), "all"), *((view.changed(kind=kind), f"{kind}s") for kind in KINDS)]
    body = [layout.toolbar(layout.choices(chips, view.changed()))]
    body += (tag("p", short(redact(problem), 600), class_="alarm") for problem in problems)
    if not is_current:
        body.append(tag("p", "The newest results are still being indexed, so hits may be missing…", class_="notice"))
    items = [_item(view.of(harvest), hit) for harvest, hit in hits[start : start + _HITS_A_PAGE]]
    body.append(tag("ul", items, class_="hits") if items or not is_current else layout.empty("Nothing was found"))
    body += [note(f"The best {_MOST_HITS} hits are shown. More words find fewer.")] * (total > _MOST_HITS)
    body += layout.pager(view, min(total, _MOST_HITS), _HITS_A_PAGE)
    if notes:
        listed = (note(short(text, 400)) for text in notes[:_SHOWN_NOTES])
        body.append(tag("details", tag("summary", f"What could not be searched ({len(notes):,})"), listed, id="notes"))
    title = f"{counted(total, 'hit')} for “{short(words, 80)}”"
    return Page(title, [tag("h1", title), tag("section", body)], None if is_current else 5 if is_running else 1)


def _item(view: View, hit: Hit) -> Markup:
    if hit.kind == "record":
        link = view.link("/record", key=hit.key.hex())
    elif hit.kind == "document" and hit.path:
        link = view.link("/file", url=hit.url)
    else:
        link = view.link("/page", url=hit.page_url, show="page")
    title = tag("a", short(hit.title) or layout.address(hit.url), href=link, class_="name")
    place = note(f"{view['harvest']} · {hit.table or hit.kind} · ", layout.site_link(hit.page_url))
    source = layout.source_of(view, Picture(hit.path, hit.url, hit.page_url, {})) if hit.kind == "image" else None
    picture = tag("img", src=source, alt="", loading="lazy") if source else ""
    return tag("li", tag("div", title, tag("p", _marked(hit)), place), picture)


def _marked(hit: Hit) -> Iterator[str]:
    done = 0
    for start, end in hit.marks:
        yield hit.snippet[done:start]
        yield tag("mark", hit.snippet[max(start, done) : end])
        done = end
    yield hit.snippet[done:]
