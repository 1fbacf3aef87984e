"""The text of an OFD file, the Chinese standard GB/T 33190 for fixed-layout documents."""

import posixpath
from collections.abc import Iterator
from zipfile import ZipFile

from lxml import etree

from webharvest.documents import scans
from webharvest.documents.lines import join_wrapped
from webharvest.documents.text import Text

# Pieces of text whose baselines are nearer than this many millimetres are on one line.
_SAME_LINE = 1.5


def read_ofd(package: ZipFile) -> Text:
    pages, scanned = [], []
    for number, page in enumerate(_pages(package), 1):
        pages.append(join_wrapped(_lines(page)))
        if len(pages[-1]) <= scans.MOST_CHARACTERS and _is_picture(page):
            scanned.append(number)
    return scans.text_of_pages(pages, scanned)


def _pages(package: ZipFile) -> Iterator[etree._Element]:
    """Each page, with the content of its templates in front. A form, such as an invoice, has its labels there."""
    # Many writers spell a path in another case than its member.
    members = {name.lower().lstrip("/"): name for name in package.namelist()}
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)

    def load(folder: str, location: str | None) -> etree._Element:
        path = posixpath.normpath(posixpath.join(folder, (location or "").strip()))
        return etree.fromstring(package.read(members[path.lower().lstrip("/")]), parser)

    for root in load("", "OFD.xml").iter("{*}DocRoot"):
        document, folder = load("", root.text), posixpath.dirname((root.text or "").strip())
        templates = {each.get("ID"): each.get("BaseLoc") for each in document.iter("{*}TemplatePage")}
        for listed in document.iterfind("{*}Pages/{*}Page"):
            page = load(folder, listed.get("BaseLoc"))
            for used in page.findall("{*}Template"):
                if location := templates.get(used.get("TemplateID")):
                    page.insert(0, load(folder, location))
            yield page


def _lines(page: etree._Element) -> list[str]:
    """Some writers make an object of each character, so lines are found from the positions."""
    lines: list[str] = []
    last = None
    for piece in page.iter("{*}TextObject"):
        top, offset = _box(piece)[1], 0.0
        for code in piece.iter("{*}TextCode"):
            offset = float(code.get("Y") or offset)
            if last is None or abs(top + offset - last) > _SAME_LINE:
                lines.append("")
            lines[-1] += code.text or ""
            last = top + offset
    return lines


def _is_picture(page: etree._Element) -> bool:
    """Whether pictures cover 200 square centimetres, which is a third of an A4 page."""
    return sum(box[2] * box[3] for box in map(_box, page.iter("{*}ImageObject"))) >= 20_000


def _box(element: etree._Element) -> list[float]:
    return list(map(float, (element.get("Boundary") or "0 0 0 0").split()))
