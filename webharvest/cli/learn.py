"""The work of `scrapy learn`: reads the pages, prints the result and writes the files."""

import argparse
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from difflib import unified_diff
from pathlib import Path
from typing import Any

from scrapy.settings import Settings

from webharvest.cli.tables import print_table, printable
from webharvest.crawl.fetch import fetch
from webharvest.crawl.options import Options, home_of
from webharvest.errors import ArgumentError, HarvestError, StoreError, TemplateError, suggest
from webharvest.export.file_names import relative_path
from webharvest.export.staging import write_file
from webharvest.extraction.page.document import Document
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text, is_empty
from webharvest.learning.induction import learn
from webharvest.learning.repair.previous_values import PreviousValues, Stored
from webharvest.learning.repair.proposals import Repair
from webharvest.learning.writing import Draft, check_names, encode_template, read_page, sample_of, sample_path
from webharvest.store.database import Store
from webharvest.store.results.history import versions
from webharvest.template.library import Library
from webharvest.template.model import Template
from webharvest.template.source import Source
from webharvest.web.urls import path_of, resolve

# Gives a spider's options, from its name and its `-a` arguments.
OptionsOf = Callable[[str, dict[str, str]], Options]

_SHOWN = 10


def write_template(pages: list[str], opts: argparse.Namespace, settings: Settings) -> None:
    """Learns a template from the pages, and prints it with what it extracts. With --to, writes it and its sample."""
    home = home_of(settings)
    library, record, values = Library(home, offline=True), opts.record or "items", _values(opts.field)
    check_names(library, record, values)
    path = home / (opts.to or f"templates/{record}.xml")
    if opts.to and path.suffix.lower() != ".xml":
        raise ArgumentError(f'--to "{opts.to}" is no template\'s name; write one such as templates/{record}.xml')
    if opts.to and os.path.lexists(path) and not opts.force:
        raise ArgumentError(f"{path} exists; choose another name, or replace it with --force")
    if stray := next((word for word in pages[1:] if word.isalnum() and not (home / word).exists()), None):
        raise ArgumentError(f'"{stray}" is no page; if it is part of a value, put that value in quotes')
    documents = _documents(pages, None, opts.url, settings)
    learned = learn(documents, values, rows=opts.rows)
    for failure in learned.failures:
        print(printable(failure), file=sys.stderr)
    if not learned.fields:
        raise HarvestError("no field was learned; give each value as the first page shows it")
    urls = [document.url for document in documents]
    draft = Draft(learned, record, _free_hosts(urls, library, path), [_seed(url, path) for url in urls])
    template = library.parse(text := draft.text())
    if opts.to:
        content, url = sample_of(documents[0]), None if urls[0].startswith("file:") else urls[0]
        sample = sample_path(path, content)
        file = sample.relative_to(path.parent).as_posix()
        text = draft.text(draft.example(library, content, file, url))
        write_file(sample, content)
        write_file(path, encode_template(text))
    print(text)
    _report(draft, template, documents)
    crawl = f"harvest with: scrapy crawl {shlex.quote(path.stem)}"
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
        previous = PreviousValues(template, _stored(template.name, opts.spargs, options_of, stack))
        repair = Repair([each.text for each in library.chain(source)], template, document, previous, opts.page)
    for line in (*repair.notes, *repair.failures):
        print(printable(line), file=sys.stderr)
    name = relative_path(path, home)
    diff = unified_diff(text.splitlines(keepends=True), repair.text.splitlines(keepends=True), name, name)
    sys.stdout.writelines(line if line.endswith("\n") else f"{line}\n" for line in diff)
    if repair.text == text and repair.failures:
        raise HarvestError(f"no repair was found; correct the template with: scrapy workbench {template.name}")
    if repair.text == text:
        print(f'The page "{repair.page}" of {name} needs no repair for this page.', file=sys.stderr)
    elif opts.apply:
        write_file(path, encode_template(repair.text))
        print(f"Changed {path}", file=sys.stderr)
    else:
        print("Nothing was changed; add --apply to make this change.", file=sys.stderr)


def _documents(pages: list[str], template: Template | None, url: str | None, settings: Settings) -> list[Document]:
    first, *others = fetch(pages, template, settings)
    if url is None:
        return [first, *others]
    if not first.url.startswith("file:") or (address := resolve(url)) is None:
        raise ArgumentError(f'--url "{url}" must be the whole address, from https://, of a page that is a saved file')
    return [Document(address, path_of(first.url).read_bytes(), encoding=first.encoding), *others]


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


def _values(fields: list[str] | None) -> dict[str, list[str]]:
    if not fields:
        raise ArgumentError('there is nothing to learn; add --field title="the title as the first page shows it"')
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


def _report(draft: Draft, template: Template, documents: Sequence[Document]) -> None:
    """Prints what the template extracts from the pages, and which fields the user should check."""
    fields, has_rows = draft.learned.fields, bool(draft.learned.rows)
    names = [field.name for field in fields]
    extractions = [read_page(template, template.pages[draft.page], each) for each in documents]
    for document, extraction in zip(documents[:_SHOWN], extractions, strict=False):
        cells = [[clip(as_text(record[name])) for name in names] for record in extraction.records]
        if has_rows:
            print_table(f"{document.url}: {len(cells)} rows", names, cells[:_SHOWN])
        else:
            print_table(document.url, (), [pair for row in cells for pair in zip(names, row, strict=True)])
        notes = (
            [f"  and {len(cells) - _SHOWN} more"]
            if len(cells) > _SHOWN
            else []
            if cells
            else [f"{document.url}: no record"]
        )
        notes += [f"  next page: {target.url}" for target in extraction.requests]
        print(*map(printable, notes + [f"  problem: {each}" for each in extraction.problems[:_SHOWN]]), "", sep="\n")
    records = [record for extraction in extractions for record in extraction.records]
    for field in fields:
        if empty := sum(is_empty(record[field.name]) for record in records):
            print(f"Check {field.name}: it is empty in {empty} of {len(records)} {'rows' if has_rows else 'pages'}.")
        if field.fragile and len(records) < 2:
            print(f"Check {field.name}: it is found only by its position; give more pages to confirm that.")
        if field.has_more:
            print(f'Check {field.name}: it takes the first of several values; add many="true" to keep them all.')
