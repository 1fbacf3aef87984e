"""The shipped template `lists`, on a site of each content system."""

import json

from tests.support.list_sites import MENU, SYSTEMS, Notice, System, TrsCall, framed


def newest_first(count):
    return [Notice(number) for number in range(count, 0, -1)]


def articles(project):
    return [json.loads(line) for line in (project.out / "articles.jsonl").read_text().splitlines()]


def states(project):
    return {row["name"]: row["state"] for row in project.rows("seeds")}


def test_every_notice_of_every_system_is_harvested_and_a_second_run_reads_only_the_new(project, make_site):
    systems = {kind.__name__: kind(make_site()) for kind in SYSTEMS}
    lines = "".join(f"{name},{system.site.url(system.seed)}\n" for name, system in systems.items())
    seeds = project.write("agencies.csv", f"name,url\n{lines}")

    def harvest(count):
        for system in systems.values():
            system.install(newest_first(count))
            system.site.hits.clear()
        project.crawl("lists", seeds=seeds, format="tsv,jsonl")
        assert project.rows("errors") == []
        assert states(project) == dict.fromkeys(systems, "ok")
        found = articles(project)
        for name, system in systems.items():
            own = [row for row in found if row["seed_name"] == name]
            got = [(r["title"], r["date"], r["attachment_names"], r["attachments_url"], r["seed"]) for r in own]
            url = system.site.url
            assert sorted(got) == sorted(
                (notice.title, str(notice.day), [file_name], [url(path)], url(system.seed))
                for notice, (file_name, path) in system.files.items()
            ), name
            assert all((project.out / row["attachments"][0]).read_bytes().startswith(b"%PDF") for row in own), name
            assert not [path for path in system.site.paths() if path.startswith("/menu/")]
        assert len(found) == count * len(systems)
        return found

    parts = next(row["text"] for row in harvest(21) if row["seed_name"] == "Shtml")
    assert "现将第" in parts
    assert "第二部分" in parts

    harvest(24)
    for name, system in systems.items():
        paths = system.site.paths()
        read = {notice for notice in newest_first(24) if system.path(notice) in paths}
        assert read == set(newest_first(24)[:3]), name
        of_notices = {system.path(notice) for notice in read} | {system.files[notice][1] for notice in read}
        lists = [path for path in paths if path not in of_notices and not (name == "Shtml" and "/art/" in path)]
        assert len(lists) <= (3 if name == "Hanweb" else 2), (name, lists)


def test_seeds_that_need_care_are_named_and_one_line_mends_a_site(project, make_site):
    site, own = make_site(), make_site()
    system = System(site)
    notices = newest_first(4)
    for notice in notices:
        system.add_notice(notice)
    rows = "".join(map(system.row, notices))
    site["/about"] = f"<!doctype html><title>概况</title>{MENU}"
    site["/app"] = '<!doctype html><div id="app"></div><script src="/app.js"></script>'
    site["/stuck"] = framed("通知", f'<ul>{rows}</ul><a href="#" onclick="toPage(2)">下一页</a>')
    site["/frame"] = '<!doctype html><iframe src="/inner"></iframe>'
    system.add_notice(Notice(9))
    site["/inner"] = framed("通知", f'<ul>{system.row(Notice(9))}</ul><a href="/inner">上一页</a>')
    TrsCall(own).install(notices)
    own["/odd"] = f'<a class="it" href="{TrsCall(own).path(notices[0])}">1</a>'
    follow = '<page name="list"><follow page="article" css="a.it"/></page>'
    project.template("mended", f'<template extends="lists" hosts="{own.origin[7:]}">{follow}</template>')
    lines = [f"{name},{site.url('/' + name)}" for name in ("about", "app", "stuck", "frame")]
    project.crawl("lists", seeds=project.write("a.csv", "\n".join([*lines, f"odd,{own.url('/odd')}"])))
    assert states(project) == {"about": "empty", "app": "empty", "stuck": "partial", "frame": "ok", "odd": "ok"}
    reasons = {row["name"]: row["reason"] for row in project.rows("seeds")}
    assert 'render="true"' in reasons["app"]
    assert "toPage(2)" in reasons["stuck"]
    assert sorted(project.column("articles", "seed_name")) == ["frame", "odd", *["stuck"] * 4]


def test_archives_are_followed_only_by_a_rule_that_names_them(project, site):
    system = System(site)
    years = '<p class="years"><a href="/press/2024/">2024</a> <a href="/press/2025/">2025</a></p>'
    for path, notices in zip(("", "2025/", "2024/"), (newest_first(9)[n : n + 3] for n in (0, 3, 6)), strict=True):
        for notice in notices:
            system.add_notice(notice)
        system.serve(f"/press/{path}", f"<ul>{''.join(map(system.row, notices))}</ul>{years}")
    seeds = project.write("a.csv", f"press,{site.url('/press/')}")
    project.crawl("lists", seeds=seeds)
    assert (len(project.rows("articles")), states(project)) == (3, {"press": "ok"})

    page = '<page name="list"><follow page="list" css=".years a"/></page>'
    project.template("years", f'<template extends="lists" hosts="{site.origin[7:]}">{page}</template>')
    project.crawl("lists", seeds=seeds)
    assert (len(project.rows("articles")), states(project)) == (9, {"press": "ok"})


def test_a_seed_can_be_a_post(project, site):
    system = System(site)
    for notice in newest_first(6):
        system.add_notice(notice)
    columns = {b"column=1&q=a%2Fb": newest_first(3), b'{"column": "2"}': newest_first(6)[:3]}
    site["/api"] = lambda hit: framed("通知", f"<ul>{''.join(map(system.row, columns[hit.body]))}</ul>")
    url = site.url("/api")
    seeds = f"""<seed body="column=1&amp;q=a%2Fb">{url}</seed><seed body='{{"column": "{{2..2}}"}}'>{url}</seed>"""
    project.template("posted", f'<template extends="lists">{seeds}</template>')
    project.crawl("posted")
    assert len(project.rows("articles")) == 6
    kinds = {hit.headers["Content-Type"] for hit in site.hits if hit.path == "/api"}
    assert kinds == {"application/json", "application/x-www-form-urlencoded"}

    project.crawl("lists", seeds=project.write("a.csv", f"first,{url}#post=column=1&q=a%2Fb"), out=project.home / "b")
    project.out = project.home / "b"
    assert (len(project.rows("articles")), states(project)) == (3, {"first": "ok"})


def test_a_later_run_finds_the_new_entries_of_a_list_in_a_frame(project, site):
    system = System(site)
    site["/frame"] = '<!doctype html><iframe src="/inner"></iframe>'
    seeds = project.write("a.csv", site.url("/frame"))
    for count in (4, 6):
        for notice in newest_first(count):
            system.add_notice(notice)
        system.serve("/inner", f"<ul>{''.join(map(system.row, newest_first(count)))}</ul>")
        project.crawl("lists", seeds=seeds)
        assert len(project.rows("articles")) == count
