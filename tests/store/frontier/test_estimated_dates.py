import pytest

from tests.support.rounds import DAY, HOUR, Rounds

FIELDS = '<field name="name" css="b"/><field name="date" css="i" type="datetime"/>'


def listing(**dates):
    return "".join(f"<li><b>{name}</b><i>{date}</i>" for name, date in dates.items())


def dates(project):
    return {row["name"]: row["date"][:16] for row in project.rows("goods")}


@pytest.mark.parametrize(("key", "server"), [('key="name"', None), ("", None), ('key="name"', "postgresql")])
def test_estimated_dates_are_no_changes_when_read_again(project, site, request, key, server):
    rounds = Rounds(project, site, server and request.getfixturevalue(server))
    rounds.template(f'<page name="p"><record name="goods" css="li" {key}>{FIELDS}</record></page>')
    site["/"] = listing(a="3小时前", b="昨天 12:30", c="03-05", d="2 days ago")
    rounds.crawl(after=4 * HOUR)
    first = dates(project)
    assert first == {"a": "2026-01-01T09:00", "b": "2025-12-31T12:30", "c": "2025-03-05T00:00", "d": "2025-12-30T00:00"}
    frozen = listing(a="3小时前", b="昨天 12:30", c="03-05", d="2 days ago") + "<!-- again -->"
    renewed = listing(a="昨天 08:41", b="12-31 12:30", c="03-05", d="3 days ago")
    for page, after in ((frozen, HOUR), (renewed, DAY), (renewed + "<!-- next year -->", 400 * DAY)):
        site["/"] = page
        rounds.crawl(after)
        assert (rounds.changes(), dates(project)) == ([], first)


def test_another_date_is_a_change(project, site):
    rounds = Rounds(project, site)
    rounds.template(f'<page name="p"><record name="goods" css="li" key="name">{FIELDS}</record></page>')
    site["/"] = listing(a="12-05", b="5 days ago")
    rounds.crawl()
    site["/"] = listing(a="12-06", b="1 hour ago")
    rounds.crawl(DAY)
    assert [change[:3] for change in rounds.changes()] == [("changed", "a", "date"), ("changed", "b", "date")]


def test_an_inherited_estimate_is_no_change(project, site):
    rounds = Rounds(project, site)
    rounds.template(
        '<page name="list"><follow page="p" css="li"><field name="date" css="i" type="date"/></follow></page>'
        '<page name="p"><record name="goods"><field name="name" css="h1"/></record></page>'
    )
    site["/"], site["/a"] = '<li><a href="a">a</a><i>昨天</i>', "<h1>a</h1>"
    rounds.crawl()
    site["/"] = '<li><a href="a">a</a><i>昨天</i><!-- again -->'
    rounds.crawl(2 * DAY)
    assert (rounds.changes(), dates(project)) == ([], {"a": "2025-12-31"})


def test_rows_that_differ_only_in_estimated_dates_keep_their_keys(project, site):
    rounds = Rounds(project, site)
    rounds.template(f'<page name="p"><record name="goods" css="li">{FIELDS}</record></page>')
    site["/"] = listing(a="12-05") + listing(a="12-04")
    rounds.crawl()
    site["/"] = listing(a="12-06") + listing(a="12-05") + listing(a="12-04")
    rounds.crawl()
    assert rounds.changes() == [("added", "a | 12-06")]
