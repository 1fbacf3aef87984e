"""Turns what the user wrote into distinct URLs, and accounts for whatever cannot be one."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from webharvest.errors import ArgumentError
from webharvest.items import Problem
from webharvest.seeds.lists import read_file
from webharvest.seeds.spelling import SCHEME, existing_path, is_bare_url, redacted, unwrapped
from webharvest.values.printable import printable
from webharvest.web import urls
from webharvest.web.post_seeds import post_seed, split_seed

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_PAGE_SUFFIXES = (*_HTML_SUFFIXES, ".xml", ".rss", ".atom", ".json")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:[!?]|[a-zA-Z][a-zA-Z0-9]*[\s>])")
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Seeds:
    # Distinct and in the order given, without fragments or userinfo. Saved pages are `file:` URLs, and a POST
    # is `URL#post=BODY`.
    urls: tuple[str, ...] = ()
    # The `file:` URL of each local seed's folder, with its final slash, and that folder as the user wrote it.
    folders: Mapping[str, str] = field(default_factory=dict)
    # The user and password first given for each origin.
    credentials: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    # A value that is no seed has no `page_url`. A doubt about a list has the list's name there.
    problems: tuple[Problem, ...] = ()
    # The name that a list gives beside a URL.
    labels: Mapping[str, str] = field(default_factory=dict)
    # WARC files. With any, `urls` is empty until they are indexed.
    archives: tuple[Path, ...] = ()


class _UnusableError(Exception):
    """Why a value is no seed, worded to follow the value."""


class Collector:
    def __init__(self) -> None:
        self._urls: dict[str, None] = {}
        self._labels: dict[str, str] = {}
        self._archives: dict[Path, None] = {}
        self._folders: dict[str, str] = {}
        self._credentials: dict[str, tuple[str, str]] = {}
        self._problems: list[Problem] = []

    def add(self, value: str, folder: Path) -> None:
        """Add a URL, or the page, folder or list at a path."""
        value = unwrapped(value)
        path = None if SCHEME.match(value) else existing_path(value, folder)
        try:
            if path and not path.is_dir() and not _is_page(path) and not _is_archive(path):
                self.add_list(path.read_bytes(), value, path.parent)
            elif value:
                self._add(value, folder)
        except (_UnusableError, OSError) as error:
            self._refuse(value, "seeds", error)

    def add_list(self, content: bytes, name: str, folder: Path) -> None:
        """Add the seeds of a list file. `name` is for messages, and paths in the list start from `folder`."""
        empty, problems = True, self._problems
        earlier_problems = len(problems)
        for place, listed in read_file(
            content, name, folder, lambda doubt: problems.append(Problem(name, name, doubt))
        ):
            empty = False
            try:
                self._add(listed.value, folder, listed.label)
            except (_UnusableError, OSError) as error:
                self._refuse(listed.value, f"{place}:{listed.number}", error)
        if empty and len(problems) == earlier_problems:
            problems.append(Problem(name, "", f"{name}: the list has no seeds; write one URL or path a line"))

    def seeds(self, name: str) -> Seeds:
        """What was collected. Raises ArgumentError, with the first problem, if there is nothing to harvest."""
        if self._archives:
            if self._urls:
                raise ArgumentError(f"{name}: a WARC file cannot go with other seeds; harvest it in a run of its own")
            return Seeds(problems=tuple(self._problems), archives=tuple(self._archives))
        if self._urls:
            return Seeds(tuple(self._urls), self._folders, self._credentials, tuple(self._problems), self._labels)
        if not self._problems:
            raise ArgumentError(f"{name}: none given; name a URL, a list file, a saved page or a folder")
        others = len(self._problems) - 1
        raise ArgumentError(self._problems[0].reason + (f" (and {others} more that cannot be used)" if others else ""))

    def _add(self, value: str, folder: Path, label: str = "") -> None:
        if SCHEME.match(value):
            self._add_url(value, label)
        elif path := existing_path(value, folder):
            self._add_saved(path, value.replace("\\", "/"))
        elif is_bare_url(value):
            self._add_url("https://" + value.removeprefix("//"), label)
        elif ":/" in value:
            raise _UnusableError("is not a web address; begin it with http:// or https://")
        else:
            raise _UnusableError(f"is no URL, and there is no such file or folder in {os.path.abspath(folder)}")

    def _add_url(self, value: str, label: str) -> None:
        url = urls.resolve(value)
        if url is None:
            raise _UnusableError("is not a valid URL; check its host and port")
        if url.startswith("file:"):
            path = urls.path_of(url)
            if urls.host_of(url) or not os.path.exists(path):
                raise _UnusableError("cannot be read: no such file or folder")
            self._add_saved(path, path.as_posix())
            return
        url, body = split_seed(url)
        url, credentials = urls.split_credentials(url)
        if credentials:
            self._credentials.setdefault(urls.origin_of(url), credentials)
        if body is not None:
            url = post_seed(url, body)
        self._urls[url] = None
        if label:
            self._labels.setdefault(url, printable(label))

    def _add_saved(self, path: Path, written: str) -> None:
        path = path.resolve()
        if _is_archive(path):
            self._archives[path] = None
            return
        if path.is_dir():
            folder, pages = path, sorted(self._pages_in(path), key=lambda page: page.split(os.sep))
            if not pages and (archives := sorted(filter(_is_archive, path.iterdir()))):
                self._archives.update(dict.fromkeys(archives))
                return
            if not pages:
                raise _UnusableError(f"holds no saved pages; their names end in {', '.join(_HTML_SUFFIXES)}")
        elif _is_page(path):
            folder, pages, written = path.parent, [str(path)], posixpath.dirname(written) or "."
        else:
            raise _UnusableError("is not a saved page; name an HTML, XML or JSON file")
        self._folders.setdefault(urls.file_url(folder).removesuffix("/") + "/", written.rstrip("/"))
        self._urls.update(dict.fromkeys(map(urls.file_url, pages)))

    def _pages_in(self, folder: Path) -> Iterator[str]:
        for parent, _, names in os.walk(folder, onerror=lambda error: self._refuse(error.filename, "seeds", error)):
            for name in names:
                # macOS leaves a ._ file beside each file that it copies to another kind of disk.
                if name.lower().endswith(_HTML_SUFFIXES) and not name.startswith("._"):
                    path = os.path.join(parent, name)
                    if os.path.islink(path) and not Path(os.path.realpath(path)).is_relative_to(folder):
                        self._refuse(path, "seeds", _UnusableError("links out of its folder; name it as a seed"))
                    elif os.path.isfile(path):
                        yield path

    def _refuse(self, value: str, place: str, error: Exception) -> None:
        cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else error
        # A path that is not UTF-8 holds surrogates, which no output could take.
        shown = " ".join(redacted(value).split())[:_SHOWN_CHARACTERS].encode(errors="replace").decode()
        self._problems.append(Problem(shown, "", f'{place}: "{shown}" {cause}'))


def _is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".warc", ".warc.gz")) and path.is_file()


def _is_page(path: Path) -> bool:
    """Tells a saved page from a list. A pipe is not looked into, as it can be read only once."""
    if not path.is_file():
        return False
    if path.suffix.lower() in _PAGE_SUFFIXES:
        return True
    with path.open("rb") as file:
        return _MARKUP.match(file.read(1024)) is not None
