"""Reports the pages and files that came, went or changed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from webharvest.store.codec import unpack
from webharvest.store.history_schema import evidence
from webharvest.store.schema import contents, files, superseded, visits
from webharvest.store.settling.comparing import mark_changed
from webharvest.store.settling.work import Work, touched
from webharvest.tables import FILES, IMAGES, LINKS, PAGES

# The columns of changes.tsv, of which the last three can be left out.
_Change = tuple[Any, ...]
_TEXTS = {LINKS.name: ("text", "rel"), IMAGES.name: ("alt", "parent_text", "caption")}


def report_pages_and_files(work: Work) -> None:
    visit = touched.c.key
    query = (
        select(
            *visits.c["key", "url", "live"],
            evidence.c.shown,
            work.replaced.label("replaced"),
            superseded.c.pages.label("old_pages"),
            superseded.c.sha256.label("old_sha256"),
            contents.c.pages,
            files.c.sha256,
        )
        .select_from(touched)
        .join(visits, visits.c.key == visit)
        .join(evidence, evidence.c.visit == visit)
        .outerjoin(superseded, superseded.c.visit == visit)
        .outerjoin(contents, contents.c.visit == visit)
        .outerjoin(files, files.c.visit == visit)
        .order_by(touched.c.id)
    )
    for batch in work.batches(query, 100):
        changed = []
        for row in batch:
            old = (row.old_pages or row.old_sha256 or row.pages or row.sha256) if row.shown else None
            new = (row.pages or row.sha256) if row.live else None
            if old == new:
                continue
            # One URL can give a page in one run and a file in the next.
            checksums = [side if isinstance(side, str) else None for side in (old, new)]
            pages = [side if isinstance(side, bytes) else None for side in (old, new)]
            found = [*_of_file(row.url, *checksums), *_of_pages(work, *pages)]
            for change in found:
                work.report(*change)
            if found and row.shown and row.replaced:
                changed.append(row.key)
        mark_changed(work, changed)


def _of_file(url: str, old: str | None, new: str | None) -> Iterator[_Change]:
    if old and new:
        yield "changed", FILES.name, url, "sha256", old, new
    elif old or new:
        yield "added" if new else "removed", FILES.name, url


def _of_pages(work: Work, old_packed: bytes | None, new_packed: bytes | None) -> Iterator[_Change]:
    old, new = ({page["url"]: page for page in unpack(p)} if p else {} for p in (old_packed, new_packed))
    for url in old:
        if url not in new:
            yield "removed", PAGES.name, url
    for url, page in new.items():
        if not (before := old.get(url)):
            yield "added", PAGES.name, url
            continue
        if before["title"] != page["title"]:
            yield "changed", PAGES.name, url, "title", before["title"], page["title"]
        for kind in _TEXTS:
            # A template that has gained or lost its <links> or <images> says nothing about the page.
            if before[kind] != page[kind] and (work.same_recipe or (before[kind] and page[kind])):
                yield from _of_references(kind, url, before[kind], page[kind])


def _of_references(kind: str, page_url: str, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[_Change]:
    """Links or images, each known by its URL. The texts of several with the same URL count as a set."""
    before, after = _by_url(old), _by_url(new)
    for url in before:
        if url not in after:
            yield "removed", kind, f"{page_url} {url}"
    for url, references in after.items():
        if url not in before:
            yield "added", kind, f"{page_url} {url}"
        elif before[url] != references:
            for name in _TEXTS[kind]:
                if (was := _texts(before[url], name)) != (now := _texts(references, name)):
                    yield "changed", kind, f"{page_url} {url}", name, was, now


def _by_url(references: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    found = defaultdict(list)
    for reference in references:
        found[reference["url"]].append(reference)
    return found


def _texts(references: list[dict[str, Any]], name: str) -> object:
    texts = sorted({reference.get(name) or "" for reference in references})
    return texts[0] if len(texts) == 1 else texts
