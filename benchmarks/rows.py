"""Reads each contestant's output into rows that can be compared. White space and escaping may differ."""

import hashlib
import json
from pathlib import Path
from urllib.parse import unquote

from tests.support.project import read_tsv

# webharvest cuts a parent's text at 2,000 characters, so only shorter ones are compared.
_SURELY_WHOLE = 1000


def _lines(path: Path):
    with path.open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _url(url: str) -> str:
    return unquote(url).strip().rstrip("#/").lower()


def _page(page: dict) -> tuple:
    links = [(_url(link["url"]), _squeezed(link["text"])) for link in page["links"]]
    images = [
        (_url(image["url"]), _squeezed(image["alt"]), text if len(text) < _SURELY_WHOLE else None)
        for image in page["images"]
        for text in [_squeezed(image["parent_text"])]
    ]
    return page["url"], _squeezed(page["title"]), len(links), hash(tuple(links)), hash(tuple(images))


def pages(out: Path) -> set:
    if (out / "pages.tsv").exists():
        found = {row["url"]: {**row, "links": [], "images": []} for row in read_tsv(out / "pages.tsv")}
        for table in ("links", "images"):
            for row in read_tsv(out / f"{table}.tsv"):
                found[row["page_url"]][table].append(row)
        every = found.values()
    else:
        every = _lines(out / "pages.jsonl")
    # webharvest also tries the few links that name no HTML file.
    return {_page(page) for page in every if page["url"].endswith((".html", "/"))}


def records(out: Path) -> set:
    return {"\t".join(f"{name}={row[name]}" for name in sorted(row)) for row in _lines(out / "rows.jsonl")}


def downloads(out: Path) -> set:
    return {hashlib.sha256(path.read_bytes()).digest() for path in out.glob("files/**/*.png")}


def image_and_text(out: Path) -> set:
    return {
        (path.relative_to(out), number, source, alt, text if len(text) < _SURELY_WHOLE else None)
        for path in out.rglob("*.image_and_text")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines())
        for source, alt, text in [line.split("\t")]
    }
