"""A plain parsel script for image_and_text: `python with_parsel.py FOLDER OUTPUT`."""

import sys
from pathlib import Path

from parsel import Selector

folder, output = map(Path, sys.argv[1:])


def squeezed(texts):
    return "".join("".join(texts).split()) or "NONE"


for page in sorted(folder.rglob("*.html")):
    lines = [
        f"{page.parent}/{img.attrib['src']}\t{squeezed([img.attrib.get('alt', '')])}\t"
        f"{squeezed(img.xpath('..//text()').getall())}\n"
        for img in Selector(text=page.read_text(encoding="utf-8"), type="html").css("img[src]")
        if "://" not in img.attrib["src"]
    ]
    target = output / page.relative_to(folder).with_suffix(".image_and_text")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text("".join(lines), encoding="utf-8")
