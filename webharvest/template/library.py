"""The templates that a user has: the shipped ones, and those in the home folder."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.resources.abc import Traversable
from pathlib import Path

from webharvest.errors import TemplateError, suggest
from webharvest.installation import shipped
from webharvest.template.hosts import canonical_host, entries_for, split_hosts
from webharvest.template.model import Template
from webharvest.template.node import Node
from webharvest.template.source import Source, is_template
from webharvest.template.variables import Variables


def _templates_in(folder: Traversable) -> dict[str, Traversable]:
    files = folder.iterdir() if folder.is_dir() else ()
    return {file.name[: -len(".xml")]: file for file in files if is_template(file.name) and file.is_file()}


class Library:
    """Reads a template only when it is asked for, so a broken one never stops the others.

    With `offline`, a `${WEBHARVEST_...}` variable that is not set is no error. Without `writes`, it is none in
    `<output>`.
    """

    def __init__(self, home: Path, *, offline: bool = False, writes: bool = True) -> None:
        self._home = home
        self._offline = offline
        self._writes = writes
        # The user's folder comes first and so overrides the shipped one.
        self._folders: tuple[Traversable, ...] = (home / "templates", shipped("templates"))
        self._loaded: dict[str, Template] = {}
        self._owner = lru_cache(maxsize=65536)(self._find_owner)

    def names(self) -> list[str]:
        return sorted({name for files in self._files for name in files})

    def get(self, name: str) -> Template:
        if name not in self._loaded:
            self._loaded[name] = self._build(self.source(name))
        return self._loaded[name]

    def source(self, name: str) -> Source:
        for source in self._sources(name):
            return source
        raise TemplateError(f"{name}.xml", None, f"no such template; {suggest(name, self.names())}")

    def load(self, path: Path) -> Template:
        path = (self._home / path).absolute()
        return self._build(Source.read(path, path.parent))

    def find(self, name_or_path: str) -> Template:
        """The template with that name, or else the one at that path."""
        name = name_or_path.removesuffix(".xml")
        if name in self.names() and (name == name_or_path or not (self._home / name_or_path).is_file()):
            return self.get(name)
        path = Path(name_or_path)
        return self.load(path) if path.suffix or len(path.parts) > 1 else self.get(name)

    def parse(self, text: str, name: str = "template") -> Template:
        """The template that `text` would be if it were saved as templates/NAME.xml."""
        return self._build(Source(name, f"{name}.xml", text, self._folders[0]))

    def chain(self, source: Source) -> list[Source]:
        """The source of a valid template, and then those of the templates that it extends, the nearest first."""
        from webharvest.template.grammar import parse

        root = parse(source)
        return [source, *self.chain(self._base(source, root))] if root.get("extends") else [source]

    def for_url(self, url: str) -> Template | None:
        """The template whose `hosts` name the URL's host most exactly."""
        name = self._owner("/".join(url.split("/", 3)[:3]))
        return None if name is None else self.get(name)

    @cached_property
    def _files(self) -> list[dict[str, Traversable]]:
        return [_templates_in(folder) for folder in self._folders]

    def _sources(self, name: str) -> Iterator[Source]:
        for folder, files in zip(self._folders, self._files, strict=True):
            if name in files:
                yield Source.read(files[name], folder)

    @cached_property
    def _claims(self) -> dict[str, list[str]]:
        claims = defaultdict(list)
        for name in self.names():
            with suppress(TemplateError):
                for host in filter(None, set(map(canonical_host, split_hosts(self.source(name).hosts)))):
                    claims[host].append(name)
        return claims

    def _find_owner(self, origin: str) -> str | None:
        for entry in entries_for(origin):
            if names := self._claims.get(entry):
                if len(names) > 1:
                    cause = f'{names[1]}.xml also has the host "{entry}"; keep it in one, or choose with -a template='
                    raise TemplateError(f"{names[0]}.xml", None, cause)
                return names[0]
        return None

    def _base(self, derived: Source, root: Node) -> Source:
        """What `extends` names: a path, or a template. A template's own name means the shipped one."""
        name = root.attributes["extends"].strip()
        if is_template(Path(name).name) and isinstance(derived.folder, Path) and (derived.folder / name).is_file():
            path = (derived.folder / name).resolve()
            return Source.read(path, path.parent)
        name = name.removesuffix(".xml")
        sources = list(self._sources(name))
        if isinstance(derived.folder, Path) and (beside := _templates_in(derived.folder).get(name)):
            sources.insert(0, Source.read(beside, derived.folder))
        if not sources:
            raise root.error(f'there is no template "{name}" to extend; {suggest(name, self.names())}')
        return next((source for source in sources if source.text != derived.text), sources[0])

    def _build(self, source: Source) -> Template:
        # Listing the spiders needs neither the XML parser nor the selector compilers.
        from webharvest.template.loader import build

        return build(source, self._base, Variables(os.environ, offline=self._offline, writes=self._writes))
