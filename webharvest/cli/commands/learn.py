"""`scrapy learn`: writes a template from example values, or proposes repairs to one."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TextIO

from scrapy.exceptions import UsageError

from webharvest.cli.command import SpiderCommand
from webharvest.errors import ArgumentError, HarvestError, StoreError, TemplateError, suggest

if TYPE_CHECKING:
    from webharvest.extraction.page.document import Document
    from webharvest.learning.repair.previous_values import Stored
    from webharvest.template.library import Library
    from webharvest.template.model import Template

_LEARNING_OPTIONS = ("field", "record", "to", "force", "rows")
_REPAIR_OPTIONS = ("page", "apply")


class Command(SpiderCommand):
    default_settings: ClassVar[dict[str, Any]] = {"LOG_ENABLED": False}

    def syntax(self) -> str:
        return "PAGE [MORE_PAGES ...] --field NAME=VALUE ... [--to FILE.xml] | --repair NAME PAGE"

    def short_desc(self) -> str:
        return "Write a template from example values, or repair one"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--field", action="append", metavar="NAME=VALUE", help="a field, with its value on the first page")
        add("--record", metavar="NAME", help="the name of the table; items by default")
        add("--to", metavar="FILE.xml", help="where to write the template; without it, it is only shown")
        add("--force", action="store_true", default=None, help="replace the file if it exists")
        add("--rows", action=argparse.BooleanOptionalAction, help="whether the values are those of one row in a list")
        add("--url", help="the address that the first page came from, if it is a saved file")
        add("--repair", metavar="NAME", help="propose new locators for this template, as a diff")
        add("--page", metavar="NAME", help="with --repair, the template's page to mend if not the one that fits")
        add("--apply", action="store_true", default=None, help="with --repair, change the template")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if unknown := [word for word in args if word.startswith("--")]:
            options = [f"--{name}" for name in (*_LEARNING_OPTIONS, *_REPAIR_OPTIONS, "url", "repair")]
            raise ArgumentError(f"there is no option {unknown[0]}; {suggest(unknown[0], options)}")
        if not args or (opts.repair and len(args) > 1):
            raise UsageError
        for name in _LEARNING_OPTIONS if opts.repair else _REPAIR_OPTIONS:
            if getattr(opts, name) is not None:
                raise ArgumentError(
                    f"--{name} {'does not go' if opts.repair else 'goes only'} with --repair; remove it"
                )
        if opts.repair:
            self._repair(args[0], opts)
        else:
            self._learn(args, opts)

    def _learn(self, pages: list[str], opts: argparse.Namespace) -> None:
        from webharvest.learning import files
        from webharvest.learning.induction import learn
        from webharvest.learning.report import report
        from webharvest.learning.writing import Draft, check_names, read_page, sample_of
        from webharvest.template.library import Library

        library, record, values = Library(self.home, offline=True), opts.record or "items", _values(opts.field)
        check_names(library, record, values)
        path = self.home / (opts.to or f"templates/{record}.xml")
        if opts.to and path.suffix.lower() != ".xml":
            raise ArgumentError(f'--to "{opts.to}" is no template\'s name; write one such as templates/{record}.xml')
        if opts.to and os.path.lexists(path) and not opts.force:
            raise ArgumentError(f"{path} exists; choose another name, or replace it with --force")
        if stray := next((word for word in pages[1:] if word.isalnum() and not (self.home / word).exists()), None):
            raise ArgumentError(f'"{stray}" is no page; if it is part of a value, put that value in quotes')
        documents = self._documents(pages, None, opts.url)
        lesson = learn(documents, values, rows=opts.rows)
        for failure in lesson.failures:
            _say(failure, sys.stderr)
        if not lesson.fields:
            raise HarvestError("no field was learned; give each value as the first page shows it")
        urls = [document.url for document in documents]
        draft = Draft(lesson, record, _free_hosts(urls, library, path), [_seed(url, path) for url in urls])
        template = library.parse(text := draft.text())
        if opts.to:
            content, url = sample_of(documents[0]), None if urls[0].startswith("file:") else urls[0]
            sample = files.sample_path(path, content)
            file = sample.relative_to(path.parent).as_posix()
            text = draft.text(draft.example(library, content, file, url))
            files.write(sample, content)
            files.write_template(path, text)
        print(text)
        for line in report(
            lesson, [(each, read_page(template, template.pages[draft.page], each)) for each in documents]
        ):
            _say(line)
        crawl = f"harvest with: scrapy crawl {shlex.quote(path.stem)}"
        if not opts.to:
            print(f"Nothing was written; add --to templates/{record}.xml")
        elif path.parent.resolve() == (self.home / "templates").resolve():
            print(f"Wrote {path}; {crawl}")
        else:
            print(f"Wrote {path}; move it and its samples to templates/, and {crawl}")

    def _repair(self, page: str, opts: argparse.Namespace) -> None:
        from difflib import unified_diff

        from webharvest.learning import files
        from webharvest.learning.repair.previous_values import Memory
        from webharvest.learning.repair.proposals import Repair
        from webharvest.template.library import Library
        from webharvest.template.source import Source

        library = Library(self.home, offline=(self.home / page).is_file())
        template = library.find(opts.repair)
        if opts.page and opts.page not in template.pages:
            raise ArgumentError(f'{template.name} has no page "{opts.page}"; {suggest(opts.page, template.pages)}')
        path = self.home / opts.repair
        if path.is_file():
            text = Source.read(path, path.parent).text
        else:
            path, text = self.home / "templates" / f"{template.name}.xml", library.source(template.name).text
        document = self._documents([page], template, opts.url)[0]
        with ExitStack() as stack:
            memory = Memory(template, self._stored(template.name, opts.spargs, stack))
            repair = Repair(text, template, document, memory, opts.page)
        for line in (*repair.notes, *repair.failures):
            _say(line, sys.stderr)
        name = os.path.relpath(path, self.home)
        diff = unified_diff(text.splitlines(keepends=True), repair.text.splitlines(keepends=True), name, name)
        sys.stdout.writelines(line if line.endswith("\n") else f"{line}\n" for line in diff)
        if repair.text == text and repair.failures:
            raise HarvestError(f"no repair was found; mend the template with: scrapy workbench {template.name}")
        if repair.text == text:
            print(f'The page "{repair.page}" of {name} needs no repair for this page.', file=sys.stderr)
        elif opts.apply:
            files.write_template(path, repair.text)
            print(f"Changed {path}", file=sys.stderr)
        else:
            print("Nothing was changed; add --apply to make this change.", file=sys.stderr)

    def _documents(self, pages: list[str], template: "Template | None", url: str | None) -> "list[Document]":
        from webharvest.crawl.fetch import fetch
        from webharvest.extraction.page.document import Document
        from webharvest.web.urls import path_of, resolve

        assert self.settings is not None
        first, *others = fetch(pages, template, self.settings)
        if url is None:
            return [first, *others]
        if not first.url.startswith("file:") or (address := resolve(url)) is None:
            raise ArgumentError(
                f'--url "{url}" must be the whole address, from https://, of a page that is a saved file'
            )
        return [Document(address, path_of(first.url).read_bytes(), encoding=first.encoding), *others]

    def _stored(self, name: str, arguments: dict[str, str], stack: ExitStack) -> "Stored":
        """The records of the template's own spider and of `site`, which may have used it."""
        from webharvest.store.database import Store
        from webharvest.store.results.history import versions

        connections = []
        for spider in (name,) if arguments else (name, "site"):
            options = self.options_of(spider, arguments)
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


def _free_hosts(urls: list[str], library: "Library", path: Path) -> list[str]:
    """The pages' hosts, but for those of another template: two claims to one host would stop `site`."""
    hosts = []
    for url in urls:
        with suppress(TemplateError):
            if not url.startswith("file:") and ((owner := library.for_url(url)) is None or owner.name == path.stem):
                hosts.append(url.split("/")[2])
    return list(dict.fromkeys(hosts))


def _seed(url: str, template: Path) -> str:
    """A saved page near the template is named from there, so that the two can move together."""
    from webharvest.web.urls import path_of

    if not url.startswith("file:"):
        return url
    relative = os.path.relpath(path_of(url), template.parent.resolve())
    return url if relative.startswith("../../") or {"{", "}"} & set(relative) else relative


def _say(line: str, stream: TextIO | None = None) -> None:
    """A page's text is never a command to the terminal."""
    print("".join(filter(str.isprintable, line)), file=stream)
