"""A plain parsel script for image_and_text: `python with_parsel.py FOLDER OUTPUT [ITEMS]`.

With a file for ITEMS it also keeps each page's title, links and images, as webharvest's store does.
"""

import json
import sys
from pathlib import Path

import jobs
from parsel import Selector

folder, output, *items = map(Path, sys.argv[1:])


def squeezed(texts):
    return "".join("".join(texts).split()) or "NONE"


for page in sorted(folder.rglob("*.html")):
    selector = Selector(text=page.read_text(encoding="utf-8"), type="html")
    if items:
        with items[0].open("a", encoding="utf-8") as file:
            print(json.dumps(jobs.site(selector, page.as_uri(), None)[0], ensure_ascii=False), file=file)
    lines = [
        f"{page.parent}/{img.attrib['src']}\t{squeezed([img.attrib.get('alt', '')])}\t"
        f"{squeezed(img.xpath('..//text()').getall())}\n"
        for img in selector.css("img[src]")
        if "://" not in img.attrib["src"]
    ]
    target = output / page.relative_to(folder).with_suffix(".image_and_text")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text("".join(lines), encoding="utf-8")
