"""Where a crawl starts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from webharvest import urls
from webharvest.errors import ArgumentError
from webharvest.items import Problem


@dataclass(frozen=True, slots=True)
class Seeds:
    urls: tuple[str, ...] = ()
    folders: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


def read_seeds(argument: str, home: Path) -> Seeds:
    path = home / argument
    if "://" not in argument and path.is_file() and path.suffix not in (".html", ".htm"):
        return read_list(path.read_bytes(), argument, path.parent)
    return seeds_from(argument.split(), home)


def read_list(content: bytes, name: str, folder: Path) -> Seeds:
    return seeds_from((s for s in content.decode("utf-8-sig").split() if s[0] != "#"), folder)


def seeds_from(values: Iterable[str], home: Path) -> Seeds:
    found, folders = [], {}
    for value in values:
        if "://" not in value and (path := (home / value).resolve()).exists():
            found += map(urls.file_url, sorted(path.rglob("*.html")) if path.is_dir() else [path])
            folder, written = (path, value) if path.is_dir() else (path.parent, str(Path(value).parent))
            folders[urls.file_url(folder) + "/"] = written
        elif url := urls.resolve(value if "://" in value else f"https://{value}"):
            found.append(urls.without_fragment(url))
    if not found:
        raise ArgumentError("seeds: none is usable")
    return Seeds(tuple(dict.fromkeys(found)), folders)
