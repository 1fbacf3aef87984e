"""The format of image indexers: a file for each page, with a line for each image that has a relative `src`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from webharvest.export.file_names import portable_name
from webharvest.extraction.page.text import tidy
from webharvest.store.plan import Root
from webharvest.store.results.snapshot import Results
from webharvest.store.schema import key_of

NAME = "image_and_text"

_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]{2}", re.IGNORECASE)
_LINE_SYNTAX = re.compile(r"[\t\r\n]")
_NAME_BYTES = 200
_WEB_DEPTH = 12


def write_image_and_text(results: Results, folder: Path) -> dict[str, int]:
    """Returns the number of pages and of lines."""
    roots = sorted(results.run.plan.roots, key=lambda root: -len(root.url))
    pages = lines = 0
    files = _Files(str(folder))
    for batch in results.pages.batches(raw_links=True):
        for page in batch:
            url = page.fields["url"]
            base, top, parts = _local_path(url, roots) if url.startswith("file:") else _web_path(url)
            images = ((each.get("src"), each.get("alt"), each.get("parent_text")) for each in page.fields["images"])
            found = [line for src, alt, text in images if (line := _line(src, alt, text, base, top))]
            files.create(parts, page.key, "".join(found).encode())
            pages += 1
            lines += len(found)
    return {"pages": pages, "images": lines}


def _local_path(url: str, roots: Sequence[Root]) -> tuple[str, str | None, list[str]]:
    """What precedes a `src`, what precedes one that begins with a slash, and the parts of the file's name."""
    path = url.partition("#")[0].partition("?")[0]
    for root in roots:
        if path.startswith(root.url):
            parts = unquote(path[len(root.url) :]).split("/")
            return "/".join([(root.written or ".").rstrip("/"), *parts[:-1]]), None, parts
    base, _, name = unquote(urlsplit(url).path).rpartition("/")
    return base, None, [name]


def _web_path(url: str) -> tuple[str, str | None, list[str]]:
    address = urlsplit(url)
    origin = f"{address.scheme}://{address.netloc}"
    *folders, name = address.path.split("/")
    stem, extension = os.path.splitext(unquote(name) or "index")
    query = f"-{key_of(address.query).hex()[:8]}" if address.query else ""
    parts = [address.netloc, *map(unquote, folders[1:_WEB_DEPTH]), stem + query + extension]
    return origin + "/".join(folders), origin, list(map(portable_name, parts))


# The arrows and logos of a site's pages give the same lines again and again.
@lru_cache(maxsize=1000)
def _line(src: str | None, alt: str | None, text: str | None, base: str, top: str | None) -> str | None:
    src = _LINE_SYNTAX.sub("", src or "").strip(" \f")
    if not src or _ABSOLUTE.match(src) or (src[0] == "/" and top is None):
        return None
    alt, text = _without_spaces(alt), _without_spaces(text)
    return f"{top if src[0] == '/' else base + '/'}{src}\t{alt}\t{text}\n"


def _without_spaces(text: str | None) -> str:
    return tidy(text or "", "remove") or "NONE"


class _Files:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._directory = lru_cache(maxsize=1000)(self._make_directory)

    def create(self, parts: list[str], key: bytes, content: bytes) -> None:
        """`a.html` takes the first free name of `a`, `a.html` and `a-DIGEST`."""
        *folders, name = (_fit(part) for part in parts if part not in ("", ".", ".."))
        directory, stem = self._directory(*folders), os.path.splitext(name)[0]
        for candidate in (stem, name, f"{stem}-{key.hex()}"):
            with suppress(FileExistsError), open(os.path.join(directory, f"{candidate}.{NAME}"), "xb") as file:
                file.write(content)
                return

    def _make_directory(self, *folders: str) -> str:
        # A folder must not take the name of a page's file.
        directory = os.path.join(self._folder, *(f"{part}_" if part.endswith(NAME) else part for part in folders))
        os.makedirs(directory, exist_ok=True)
        return directory


def _fit(part: str) -> str:
    encoded = part.encode()
    if len(encoded) <= _NAME_BYTES:
        return part
    return f"{encoded[: _NAME_BYTES - 9].decode(errors='ignore')}-{key_of(part).hex()[:8]}"
