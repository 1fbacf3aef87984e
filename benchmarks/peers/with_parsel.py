"""A plain parsel script that writes only image_and_text: `python with_parsel.py FOLDER OUTPUT`."""

import sys
from pathlib import Path

from parsel import Selector

folder, output = map(Path, sys.argv[1:])


def squeezed(text):
    return "".join(text.split()) or "NONE"


for page in sorted(folder.rglob("*.html")):
    images = (each.root for each in Selector(body=page.read_bytes(), type="html").css("img[src]"))
    lines = [
        f"{page.parent}/{img.get('src')}\t{squeezed(img.get('alt', ''))}\t{squeezed(img.getparent().text_content())}\n"
        for img in images
        if "://" not in img.get("src")
    ]
    target = output / page.relative_to(folder).with_suffix(".image_and_text")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text("".join(lines), encoding="utf-8")
