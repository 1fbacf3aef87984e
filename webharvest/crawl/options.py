"""The spider arguments, checked before any request."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, cast, get_args

from scrapy.settings import BaseSettings

from webharvest.errors import ArgumentError, TemplateError, suggest
from webharvest.extraction.page.text import Whitespace
from webharvest.template.library import Library

Scope = Literal["folder", "host", "domain"]
Files = Literal["all", "images", "documents", "none"]

NAMES = (
    *("seeds", "out", "format", "db", "depth", "scope", "files", "whitespace"),
    *("template", "visit", "store", "workers", "archive", "documents"),
)
MOST_WORKERS = 256
_FLAGS = {"yes": True, "no": False, "true": True, "false": False, "1": True, "0": False}


def home_of(settings: BaseSettings) -> Path:
    return Path(settings["WEBHARVEST_HOME"]).expanduser().resolve()


@dataclass(frozen=True, slots=True)
class Options:
    """None is an argument that was not given, where that has a meaning of its own."""

    seeds: str | None
    out: Path
    formats: tuple[str, ...]
    db: str | None
    depth: int | None
    scope: Scope | None
    files: Files
    whitespace: Whitespace
    due_only: bool
    store: str | None
    workers: int | None
    archive: str
    documents: bool | None

    @classmethod
    def parse(cls, spider: str, arguments: Mapping[str, object], home: Path) -> Self:
        for name in arguments:
            if name not in NAMES:
                raise ArgumentError(f'unknown argument "{name}"; {suggest(name, NAMES)}')
        given = {name: text for name, value in arguments.items() if (text := _as_typed(value))}
        formats = tuple(dict.fromkeys(given.get("format", "").lower().replace(",", " ").split())) or ("tsv",)
        # An image_and_text file points at the images where they are.
        files = "none" if formats == ("image_and_text",) else "all"
        return cls(
            seeds=given.get("seeds"),
            out=(home / Path(given.get("out", f"harvest/{spider}")).expanduser()).resolve(),
            formats=formats,
            db=given.get("db"),
            depth=_number(given, "depth", 0, 10**9),
            scope=cast("Scope | None", _choice(given, "scope", get_args(Scope))),
            files=cast("Files", _choice(given, "files", get_args(Files)) or files),
            whitespace=cast("Whitespace", _choice(given, "whitespace", get_args(Whitespace)) or "collapse"),
            due_only=_choice(given, "visit", ("all", "due")) == "due",
            store=given.get("store"),
            workers=_number(given, "workers", 1, MOST_WORKERS),
            archive=_choice(given, "archive", ("all", "latest", "none")) or "all",
            documents=_FLAGS.get(_choice(given, "documents", tuple(_FLAGS)) or ""),
        )


def stored_options(spider: str, arguments: Mapping[str, object], home: Path) -> Options:
    """The arguments, over those of the spider's template. Stored results need no template that works."""
    given = {name: value for name, value in arguments.items() if value is not None}
    library, path = Library(home, writes="db" not in given), given.get("template")
    try:
        defaults = (library.load(Path(str(path))) if path else library.get(spider)).arguments
    except TemplateError:
        defaults = {}
    return Options.parse(spider, {**defaults, **given}, home)


def _as_typed(value: object) -> str:
    """A script may give seeds and formats as a list."""
    return (
        "" if value is None else "\n".join(map(str, value)) if isinstance(value, list | tuple) else str(value).strip()
    )


def _choice(given: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str | None:
    if name not in given:
        return None
    if given[name].lower() not in choices:
        raise ArgumentError(f'{name}: unknown value "{given[name]}"; {suggest(given[name], choices)}')
    return given[name].lower()


def _number(given: Mapping[str, str], name: str, least: int, most: int) -> int | None:
    if name not in given:
        return None
    if not given[name].isdecimal() or len(given[name]) > 10 or not least <= int(given[name]) <= most:
        raise ArgumentError(f'{name}: "{given[name][:40]}" is not a whole number from {least} to {most:,}')
    return int(given[name])
