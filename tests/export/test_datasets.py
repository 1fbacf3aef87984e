"""The recipe in docs/datasets.md."""

import re

import duckdb

from tests.support.project import ROOT
from tests.support.site import Reply


def gif(width, height):
    return b"GIF89a" + width.to_bytes(2, "little") + height.to_bytes(2, "little") + b"\0\0\0;"


def test_the_recipe_gives_each_wanted_picture_once(project, site):
    recipe = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/datasets.md").read_text("utf-8"), re.DOTALL))
    sizes = {"cat": 300, "same-cat": 300, "small": 20, "banner": 400, "icons/home": 500, "private": 600, "dog": 700}
    for name, size in sizes.items():
        site[f"/{name}.gif"] = gif(size, size)
    shown = [name for name in sizes if name != "banner"]
    site["/"] = "".join(f'<a href="{number}">次</a>' for number in range(len(shown)))
    for number, name in enumerate(shown):
        page = f'<img src="banner.gif" alt="banner"><p><img src="{name}.gif" alt="絵" title="{name[-3:]}">'
        site[f"/{number}"] = Reply(page, headers={"X-Robots-Tag": "noimageai" if name == "private" else None})
    project.template("pictures", recipe["xml"])
    project.crawl("pictures", seeds=site.url(), format="tsv,parquet")

    assert sorted(project.column("images", "url")) == [
        site.url(f"/{n}.gif") for n in ("cat", "dog", "private", "same-cat")
    ]
    chosen = duckdb.sql(recipe["sql"].replace("harvest/pictures", str(project.out))).fetchall()
    assert sorted((caption, (project.out / path).read_bytes()) for path, caption in chosen) == [
        ("cat", gif(300, 300)),
        ("dog", gif(700, 700)),
    ]
