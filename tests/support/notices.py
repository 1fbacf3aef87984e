"""A site of lists, articles in parts and attachments, with a template for it and a way to compare harvests."""

import hashlib
import random

from tests.support.project import read_tsv
from tests.support.samples import PDF, png

TEMPLATE = """<template>
  <page name="list" url="/list/">
    <links/>
    <follow page="list" css="a.next"/>
    <follow page="notice" css="li"><field name="section" css="span"/></follow>
  </page>
  <page name="notice">
    <images download="true"/>
    <continue css="a.more"/>
    <record name="notices">
      <field name="title" css="h1" required="true"/>
      <field name="body" css="p" continued="true"/>
      <field name="attachment" css="a.file" type="file"/>
    </record>
  </page>
</template>"""


def fill(site, notices, per_list=10):
    """Returns the seed. Every third notice has three parts, and every tenth a large attachment."""
    for start in range(0, notices, per_list):
        rows = (
            f'<li><a href="/n/{n}">{n}</a><span>部{n % 7}</span>' for n in range(start, min(start + per_list, notices))
        )
        more = f'<a class="next" href="/list/{start + per_list}">次</a>' * (start + per_list < notices)
        site[f"/list/{start}"] = f"<title>{start}</title><ul>{''.join(rows)}</ul>{more}"
    for n in range(notices):
        parts = [f"/n/{n}"] + [f"/n/{n}?part={part}" for part in (2, 3) if n % 3 == 0]
        for number, path in enumerate(parts):
            more = "".join(f'<a class="more" href="{next_part}">続</a>' for next_part in parts[number + 1 :][:1])
            extras = f'<h1>通知 {n}</h1><a class="file" href="/f/{n}.pdf">pdf</a><img src="/i/{n % 25}.png">'
            site[path] = f"<title>{path}</title>{extras * (number == 0)}<p>本文{n}-{number}。</p>{more}"
        site[f"/f/{n}.pdf"] = PDF + random.Random(n).randbytes(600_000 if n % 10 == 0 else 10)
        site[f"/i/{n % 25}.png"] = png(n % 25)
    return site.url("/list/0")


def results(out):
    """Every exported row and stored file, less what depends on when and in what order pages were fetched."""
    tables = {
        path.name: sorted(
            tuple(v for k, v in row.items() if k not in ("fetched_at", "last_success")) for row in read_tsv(path)
        )
        for path in out.glob("*.tsv")
    }
    files = {
        str(path.relative_to(out)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in out.glob("files/**/*")
        if path.is_file()
    }
    return {**tables, "files/": files}
