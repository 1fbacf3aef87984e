"""The files of a new working folder."""

from pathlib import Path

from webharvest.errors import ArgumentError
from webharvest.installation import USER_PACKAGE, shipped

_SCRAPY_CFG = """\
[settings]
default = webharvest.settings

# The target of `webharvest deploy`. Further ones are sections named [deploy:NAME].
[deploy]
url = http://127.0.0.1:6800/
project = webharvest
username = ${SCRAPYD_USERNAME}
password = ${SCRAPYD_PASSWORD}
"""
_SEEDS = """\
# One URL a line. A name may stand beside it:
# City hall https://city.example.org/notices/
examples/garden/index.html
"""
_TEMPLATE = """\
<?xml version="1.0" encoding="UTF-8"?>
<!-- Each NAME.xml in this folder is the spider NAME. `webharvest workbench` writes one from your clicks. -->
<template>
  <description>The title and the first heading of every page, and its images</description>
  <page name="any">
    <images/>
    <follow/>
    <record name="headings">
      <field name="title" css="title"/>
      <field name="heading" css="h1"/>
    </record>
  </page>
</template>
"""
_SETTINGS = f'''\
"""Your settings. They override webharvest's defaults, for crawls here and on Scrapyd."""

# Tell site owners who you are.
# USER_AGENT = "webharvest (you@example.org)"

# Seconds between two requests to one host.
# DOWNLOAD_DELAY = 1

# ITEM_PIPELINES = {{"{USER_PACKAGE}.pipelines.OnlyDescribedImages": 300}}
'''
_PIPELINES = '''\
"""Your item pipelines. Switch one on with ITEM_PIPELINES in settings.py."""

from webharvest.items import Page


class OnlyDescribedImages:
    """Leaves out the images that have no alt text."""

    def process_item(self, item):
        if isinstance(item, Page):
            item.images = [image for image in item.images if image["alt"]]
        return item
'''
_TEXTS = {
    "scrapy.cfg": _SCRAPY_CFG,
    "seeds.txt": _SEEDS,
    "templates/first.xml": _TEMPLATE,
    f"{USER_PACKAGE}/__init__.py": '"""Your own code. `webharvest deploy` sends this package along."""\n',
    f"{USER_PACKAGE}/settings.py": _SETTINGS,
    f"{USER_PACKAGE}/pipelines.py": _PIPELINES,
    f"{USER_PACKAGE}/spiders/__init__.py": '"""Your own spiders, one module each."""\n',
}


def fill(folder: Path) -> list[str]:
    """Writes the files that the folder lacks. Returns the names of those that it already has with other content."""
    contents = {name: text.encode() for name, text in _TEXTS.items()}
    for source in map(shipped, ("examples", "deploy")):
        files = (path for path in source.rglob("*") if path.is_file())
        contents |= {path.relative_to(source.parent).as_posix(): path.read_bytes() for path in files}
    kept = []
    try:
        for name, content in contents.items():
            if not (path := folder / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            elif path.read_bytes() != content:
                kept.append(name)
    except OSError as error:
        raise ArgumentError(f"cannot write to {error.filename}: {error.strerror}; choose another folder") from None
    return kept
