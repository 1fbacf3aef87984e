"""The work of `scrapy learn`: reads the pages, prints the result and writes the files."""

import argparse
import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from difflib import unified_diff
from pathlib import Path
from typing import Any

from scrapy.settings import Settings

from webharvest.cli.tables import print_table
from webharvest.crawl.fetch import fetch, fetch_links
from webharvest.crawl.keeping import kept_document
from webharvest.crawl.kept import is_kept_address, kept_versions
from webharvest.crawl.options import Options, home_of
from webharvest.errors import ArgumentError, HarvestError, StoreError, TemplateError, suggest
from webharvest.export.file_names import relative_path
from webharvest.export.staging import write_file
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text
from webharvest.installation import command
from webharvest.learning.induction import LearnedRecord, learn
from webharvest.learning.markup import NewElement
from webharvest.learning.proposal.site import Fetch, propose_template
from webharvest.learning.repair.previous_values import PreviousValues, Stored
from webharvest.learning.repair.proposals import Repair
from webharvest.learning.writing import (
    Draft,
    check_names,
    encode_template,
    expectations_of,
    read_page,
    sample_of,
    sample_path,
    template_text,
)
from webharvest.store.database import Store
from webharvest.store.results.history import versions
from webharvest.template.examples import UNKNOWN_URL
from webharvest.template.library import Library
from webharvest.template.model import Template
from webharvest.template.source import Source
from webharvest.values.printable import printable
from webharvest.web.urls import path_of, resolve

# Gives a spider's options, from its name and its `-a` arguments.
OptionsOf = Callable[[str, dict[str, str]], Options]

_SHOWN = 10
# How far back a repair looks for a version of the page that the template could read.
_KEPT_VERSIONS = 100


def write_template(pages: list[str], opts: argparse.Namespace, settings: Settings) -> None:
    """Learns a template, with or without example values, and prints it with what it extracts. With --to, writes it."""
    home = home_of(settings)
    library, record, values = Library(home, offline=True), opts.record or "items", _values(opts.field or [])
    check_names(library, record, values or ["title"])
    path = home / (opts.to or f"templates/{record}.xml")
    if opts.to and path.suffix.lower() != ".xml":
        raise ArgumentError(f'--to "{opts.to}" is no template\'s name; write one such as templates/{record}.xml')
    if opts.to and os.path.lexists(path) and not opts.force:
        raise ArgumentError(f"{path} exists; choose another name, or replace it with --force")
    if stray := next((word for word in pages[1:] if word.isalnum() and not (home / word).exists()), None):
        raise ArgumentError(f'"{stray}" is no page; if it is part of a value, put that value in quotes')
    documents = _documents(pages, None, opts.url, settings)
    urls = [document.url for document in documents]
    hosts = _free_hosts(urls, library, path)
    if values:
        draft = Draft(_learn(documents, values, opts.rows), record, hosts, [_seed(url, path) for url in urls])
        text, samples, notes = (
            draft.text(),
            [(draft.page, each) for each in documents],
            _warnings(draft, len(documents)),
        )
        if opts.to:
            content, attributes = _save_sample(documents[0], path)
            text = draft.text(draft.example(library, content, attributes["file"], attributes.get("url")))
    else:
        proposal = propose_template(
            documents, _link_fetcher(pages, urls[0], opts.url, settings), record=record, rows=opts.rows
        )
        seeds, samples, notes = (
            [_seed(url, path) for url in proposal.seeds],
            list(proposal.samples),
            list(proposal.notes),
        )
        text = template_text(proposal.pages, hosts, seeds)
        if opts.to:
            text = template_text([*proposal.pages, *_examples(library.parse(text), samples, path)], hosts, seeds)
    if opts.to:
        write_file(path, encode_template(text))
    print(text)
    _report(library.parse(text), samples, notes)
    crawl = f"harvest with: {command()} crawl {shlex.quote(path.stem)}"
    if not opts.to:
        print(f"Nothing was written; add --to templates/{record}.xml")
    elif path.parent.resolve() == (home / "templates").resolve():
        print(f"Wrote {path}; {crawl}")
    else:
        print(f"Wrote {path}; move it and its samples to templates/, and {crawl}")


def repair_template(page: str, opts: argparse.Namespace, settings: Settings, options_of: OptionsOf) -> None:
    """Prints, as a diff, the change that lets a template read the page again. With --apply, makes it."""
    home = home_of(settings)
    library = Library(home, offline=(home / page).is_file())
    template = library.find(opts.repair)
    if opts.page and opts.page not in template.pages:
        raise ArgumentError(f'{template.name} has no page "{opts.page}"; {suggest(opts.page, template.pages)}')
    path = home / opts.repair
    if path.is_file():
        source = Source.read(path, path.parent)
    else:
        path, source = home / "templates" / f"{template.name}.xml", library.source(template.name)
    text = source.text
    document = _documents([page], template, opts.url, settings)[0]
    with ExitStack() as stack:
        stored = _stored(template.name, opts.spargs, options_of, stack)
        previous = PreviousValues(template, stored, _earlier(document, template, settings))
        repair = Repair([each.text for each in library.chain(source)], template, document, previous, opts.page)
    for line in (*repair.notes, *repair.failures):
        print(printable(line), file=sys.stderr)
    name = relative_path(path, home)
    diff = unified_diff(text.splitlines(keepends=True), repair.text.splitlines(keepends=True), name, name)
    sys.stdout.writelines(line if line.endswith("\n") else f"{line}\n" for line in diff)
    if repair.text == text and repair.failures:
        raise HarvestError(f"no repair was found; correct the template with: {command()} workbench {template.name}")
    if repair.text == text:
        print(f'The page "{repair.page}" of {name} needs no repair for this page.', file=sys.stderr)
    elif opts.apply:
        write_file(path, encode_template(repair.text))
        print(f"Changed {path}", file=sys.stderr)
    else:
        print("Nothing was changed; add --apply to make this change.", file=sys.stderr)


def _learn(documents: Sequence[Document], values: dict[str, list[str]], rows: bool | None) -> LearnedRecord:
    learned = learn(documents, values, rows=rows)
    for failure in learned.failures:
        print(printable(failure), file=sys.stderr)
    if not learned.fields:
        raise HarvestError("no field was learned; give each value as the first page shows it")
    return learned


def _link_fetcher(pages: list[str], first: str, url: str | None, settings: Settings) -> Fetch | None:
    """From a saved page, only other saved pages are read, and from a kept page none."""
    if url or any(map(is_kept_address, pages)):
        return None
    scheme = "file:" if first.startswith("file:") else "http"
    return lambda urls: fetch_links([each for each in urls if each.startswith(scheme)], pages, settings)


def _save_sample(document: Document, template: Path) -> tuple[bytes, dict[str, str]]:
    """Writes the page beside the template. Returns its content, and the attributes of an <example> for it."""
    content = sample_of(document)
    write_file(path := sample_path(template, content), content)
    url = {} if document.url.startswith("file:") else {"url": document.url}
    return content, url | {"file": path.relative_to(template.parent).as_posix()}


def _examples(template: Template, samples: Sequence[tuple[str, Document]], path: Path) -> Iterator[NewElement]:
    """An <example> for each <page>: of its samples, the first that gives no problem."""
    for page in template.pages.values():
        read = ((each, read_page(template, page, each)) for name, each in samples if name == page.name)
        if document := next((each for each, extraction in read if not extraction.problems), None):
            content, attributes = _save_sample(document, path)
            # Without a time of fetch, a date such as "yesterday" gets no <expect>, which would fail tomorrow.
            saved = Document(attributes.get("url", UNKNOWN_URL), content)
            extraction = read_page(template, page, saved)
            counts = Counter(each.page or "" for each in extraction.requests)
            follows = [NewElement("expect", {"follow": name, "count": str(count)}) for name, count in counts.items()]
            yield NewElement(
                "example", {"page": page.name, **attributes}, (*follows, *expectations_of(page, extraction))
            )


def _documents(pages: list[str], template: Template | None, url: str | None, settings: Settings) -> list[Document]:
    first, *others = fetch(pages, template, settings)
    if url is None:
        return [first, *others]
    if not first.url.startswith("file:") or (address := resolve(url)) is None:
        raise ArgumentError(f'--url "{url}" must be the whole address, from https://, of a page that is a saved file')
    return [Document(address, path_of(first.url).read_bytes(), encoding=first.encoding), *others]


def _earlier(document: Document, template: Template, settings: Settings) -> list[Document]:
    """The latest kept versions of the page that differ from `document`, the newest first."""
    pages = reversed(kept_versions(document.url, template, settings)[-_KEPT_VERSIONS:])
    return [each for page in pages if (each := kept_document(page, template.encoding)).source != document.source]


def _stored(name: str, arguments: dict[str, str], options_of: OptionsOf, stack: ExitStack) -> Stored:
    """The records of the template's own spider and of `site`, which may have used it."""
    connections = []
    for spider in (name,) if arguments else (name, "site"):
        options = options_of(spider, arguments)
        # Without a store the examples serve, but one that the user named has to be there.
        with suppress(*[StoreError] * (not arguments)):
            store = Store(options.out, spider, options.store)
            stack.callback(store.close)
            connections.append(stack.enter_context(store.read()))

    def stored(record: str) -> Iterator[Mapping[str, Any]]:
        return (version.data for connection in connections for version in versions(connection, record))

    return stored


def _values(fields: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for field in fields:
        name, _, value = field.partition("=")
        if not value.strip():
            raise ArgumentError(f'--field "{field}" has no value; write --field {name}="its value on the first page"')
        values.setdefault(name.strip(), []).append(value)
    return values


def _free_hosts(urls: list[str], library: Library, path: Path) -> list[str]:
    """The pages' hosts, but for those of another template: two claims to one host would stop `site`."""
    hosts = []
    for url in urls:
        with suppress(TemplateError):
            if not url.startswith("file:") and ((owner := library.for_url(url)) is None or owner.name == path.stem):
                hosts.append(url.split("/")[2])
    return list(dict.fromkeys(hosts))


def _seed(url: str, template: Path) -> str:
    """A saved page near the template is named from there, so that the two can move together."""
    if not url.startswith("file:"):
        return url
    relative = relative_path(path_of(url), template.parent.resolve())
    return url if relative.startswith("../../") or {"{", "}"} & set(relative) else relative


def _warnings(draft: Draft, pages: int) -> list[str]:
    warnings = []
    for field in draft.learned.fields:
        if field.fragile and pages < 2 and not draft.learned.rows:
            warnings.append(f"Check {field.name}: it is found only by its position; give more pages to confirm that.")
        if field.has_more:
            warnings.append(f'Check {field.name}: it takes the first of several values; many="true" keeps them all.')
    return warnings


def _report(template: Template, samples: Sequence[tuple[str, Document]], notes: Sequence[str]) -> None:
    """Prints what each <page> extracts from its samples, and what the user should check."""
    empty: Counter[str] = Counter()
    total = 0
    for number, (name, document) in enumerate(samples):
        page = template.pages[name]
        extraction = read_page(template, page, document)
        names = [
            f"{each.name}_url" if each.type == "file" else each.name
            for rule in page.records
            for each in rule.fields
            if each.source != "none"
        ]
        cells = [[clip(as_text(record[name])) for name in names] for record in extraction.records]
        empty.update(name for row in cells for name, cell in zip(names, row, strict=True) if not cell)
        total += len(cells)
        if number >= _SHOWN:
            continue
        if not cells:
            print(printable(document.url))
        elif page.records[0].locators:
            print_table(f"{document.url}: {len(cells)} rows", names, cells[:_SHOWN])
        else:
            print_table(document.url, (), zip(names, cells[0], strict=True))
        lines = [f"and {len(cells) - _SHOWN} more"] if len(cells) > _SHOWN else []
        if details := [each.url for each in extraction.requests if each.page != name]:
            lines.append(f"{len(details)} detail pages, from {details[0]}")
        lines += [f"next page: {each.url}" for each in extraction.requests if each.page == name]
        lines += [f"problem: {each}" for each in extraction.problems[:_SHOWN]]
        print(*(f"  {printable(line)}" for line in lines), "", sep="\n")
    for line in (
        *(f"Check {name}: it is empty in {count} of {total} records." for name, count in empty.items()),
        *notes,
    ):
        print(printable(line))
