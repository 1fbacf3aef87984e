"""The files that an article offers, with their names as the page gives them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from webharvest.extraction.automatic.lists.clicks import CLICKABLE, Clicks
from webharvest.extraction.automatic.lists.layout import MENU_WEIGHT, Layout, parent_of
from webharvest.extraction.automatic.lists.row_values import is_action, label_of, title_of
from webharvest.extraction.automatic.lists.scripts import texts_in, without_comments
from webharvest.extraction.page.document import Document
from webharvest.web import dom
from webharvest.web.dom import Element
from webharvest.web.urls import FETCHABLE, is_document, is_image, without_fragment

# Programs that send a file: download.jsp?id=7, /attach/get/7.
_SENDS_FILE = re.compile(
    r"/\w*(?:down(?:load)?_?(?:file|attach\w*)|(?:file|attach\w*)_?down(?:load)?|get_?(?:file"
    r"|attach\w*))\w*(?:\.\w+)?[?/]."
    r"|/(?:down|download|attach|attachment)\.(?:jsp|php|aspx?|ashx|do|action)\?.|/download\?.",
    re.I,
)
_OFFICE = r"\.(?:pdf|docx?|xlsx?|pptx?|wps|et|ofd|rtf|csv|zip|rar|7z)"
_FILE_NAME = re.compile(rf"{_OFFICE}\W*(?:[\d.]+ ?[km]b?\W*)?$", re.I)
_FILE_PATH = re.compile(rf"[^\s<>\"'|,;]*/[^\s<>\"'|,;]+{_OFFICE}|[PW]0\d+{_OFFICE}", re.I)
_VIEWED = re.compile(rf"[?&](?:file|src|url)=([^&]+{_OFFICE})(?:&|$)", re.I)
_MAX_SCRIPT_LENGTH = 20_000


@dataclass(frozen=True, slots=True)
class Attachment:
    url: str
    name: str


def leads_to_file(url: str, label: str = "") -> bool:
    """Whether a link's URL or its text says that it is a file to download and not a page."""
    if is_document(url) or _SENDS_FILE.search(url):
        return True
    return _FILE_NAME.search(label) is not None and not re.search(r"\.s?html?$|/blob/", url)


def find_attachments(document: Document) -> list[Attachment]:
    """Each file once. Files in the site's menus and footer are left out, and so are the pictures of the text."""
    clicks, layout = Clicks(document), Layout(document.tree)
    names: dict[str, str] = {}
    for url, name in _files(document, clicks, layout):
        if is_action(names.get(url, "")):
            names[url] = name or names.get(url, "")
    return [Attachment(url, name or _name_in(url)) for url, name in names.items()]


def _files(document: Document, clicks: Clicks, layout: Layout) -> Iterator[tuple[str, str]]:
    scripts = set(clicks.scripts.elements)
    for element in document.select(f"{CLICKABLE}, iframe, embed, object, [pdfsrc], script"):
        if element in scripts:
            found = list(_written(element.text, clicks))
        else:
            found = [*_linked(element, clicks), *_shown(element, document)]
        if found and layout.weight(parent_of(element)) > MENU_WEIGHT:
            yield from found


def _linked(link: Element, clicks: Clicks) -> Iterator[tuple[str, str]]:
    if not (url := clicks.url(link)):
        return
    if not ("download" in link.attrs or leads_to_file(url, link.text) or _FILE_NAME.search(link.attr("title") or "")):
        return
    if is_image(url) and not (link.text.strip() and (link.select_one("img") is None or "." in link.text[-6:])):
        return
    label, around = label_of(link), parent_of(link)
    if is_action(label) and around is not None:
        row = link.closest("li, tr, p, dd") or around
        if (
            len(row.text) < 200
            and row.select_one("h1, h2") is None
            and len({clicks.url(each) for each in row.select("a")}) <= 2
        ):
            label = link.attr("download") or title_of(row, label) or label
    yield url, label


def _shown(element: Element, document: Document) -> Iterator[tuple[str, str]]:
    """The document that a viewer shows inside the page."""
    written = element.attr("pdfsrc") or element.attr("src") or element.attr("data") or ""
    if viewed := _VIEWED.search(written):
        written = unquote(viewed[1])
    if re.search(rf"{_OFFICE}(?:$|[?#])", written, re.I) and (url := _resolved(written, document)):
        yield url, element.attr("title") or ""


def _written(code: str, clicks: Clicks) -> Iterator[tuple[str, str]]:
    """The links in a script's strings, and the strings that are the paths of documents."""
    if len(code) > _MAX_SCRIPT_LENGTH or not re.search(rf"{_OFFICE}|href", code, re.I):
        return
    texts = list(texts_in(without_comments(code), clicks.scripts.variables))
    for link in dom.parse_fragment("".join(text for text in texts if "<" in text)).select("a"):
        yield from _linked(link, clicks)
    lists = [re.split("[|,;]", text.strip("|,; ")) for text in texts if "<" not in text]
    for paths in (each for each in lists if all(map(_FILE_PATH.fullmatch, each))):
        # The names may be a second list of the same length.
        fitting = (
            each
            for each in lists
            if len(each) == len(paths)
            and all(_FILE_NAME.search(name) and not _FILE_PATH.fullmatch(name) and name[0] != "." for name in each)
        )
        for path, name in zip(paths, next(fitting, [""] * len(paths)), strict=True):
            if url := _resolved(path, clicks.document):
                yield url, name


def _resolved(written: str, document: Document) -> str | None:
    url = document.resolve(written)
    return without_fragment(url) if url and url.startswith(FETCHABLE) else None


def _name_in(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2]).strip() or url
