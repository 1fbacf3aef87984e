import json
from dataclasses import replace

import pytest

from tests.revisit import simulated
from tests.support.rounds import DAY, START
from webharvest.errors import ArgumentError
from webharvest.revisit.replay import Score, _Simulation, replay, score
from webharvest.revisit.trace import TracedPage, parse_trace

CLEAN = (
    "site\tpage\tevent\ttime\n"
    "店\ta\tstart\t2026-01-01T00:00:00Z\n"
    "店\ta\tchange\t2026-01-03T00:00:00Z\n"
    "店\ta\tend\t2026-01-11T00:00:00Z\n"
)
PAGE = TracedPage("店", START, START + 10 * DAY, (START + 2 * DAY,))


def test_each_change_waits_for_the_next_visit_or_the_end():
    page = replace(PAGE, changes=(START + DAY, START + 3 * DAY, START + 9 * DAY))
    assert score([page], [[START, START + 4 * DAY]]) == Score(2, (3 + 1 + 1) / 3, (3 + 1) / 10)


def test_the_fixed_schedule_waits_half_its_interval_even_if_all_pages_change_together():
    pages = [replace(PAGE, end=START + 70 * DAY, changes=(START + 7 * DAY + 1,))] * 100
    assert replay(pages, 7 * DAY)["fixed"].mean_delay_days == pytest.approx(3.5, abs=0.1)


def test_real_changes_are_seen_far_sooner_for_the_same_fetches(project, test_data):
    scores = json.loads(project.scrapy("replay", test_data / "traces/terms.tsv", "--every", "7d", "--json"))
    ours, fixed = scores["webharvest"], scores["fixed"]
    assert list(scores) == ["webharvest", "fixed", "nutch", "stormcrawler"]
    assert all(each["fetches"] == pytest.approx(fixed["fetches"], rel=0.005) for each in scores.values())
    assert ours["fetches"] <= fixed["fetches"]
    assert ours["mean_delay_days"] <= 0.40 * fixed["mean_delay_days"]
    assert ours["mean_delay_days"] <= 0.75 * scores["stormcrawler"]["mean_delay_days"]
    assert ours["stale_share"] <= fixed["stale_share"]


@pytest.mark.parametrize(("model", "every"), [(simulated.news, DAY / 4), (simulated.bursts, 7 * DAY)])
def test_simulated_news_and_bursts_are_seen_sooner_than_at_a_fixed_interval(model, every):
    scores = replay(parse_trace("simulated", simulated.trace(model)), every)
    ours, fixed = scores["webharvest"], scores["fixed"]
    assert ours.fetches <= fixed.fetches
    assert ours.mean_delay_days < 0.9 * fixed.mean_delay_days
    assert ours.stale_share < fixed.stale_share


def test_no_visit_depends_on_a_change_that_is_still_to_come():
    pages, middle = parse_trace("simulated", simulated.trace(simulated.bursts)), START + 100 * DAY
    cut = [replace(page, changes=tuple(time for time in page.changes if time < middle)) for page in pages]
    whole, half = (_Simulation(each, 7 * DAY, 8000).play() for each in (pages, cut))
    assert whole != half
    assert [[t for t in times if t < middle] for times in whole] == [[t for t in times if t < middle] for times in half]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\t", ";").replace("\n", "\r\n"),
        "Changes of 2026\n\n" + CLEAN.replace("\t", ", ").upper() + ",,,\n",
        CLEAN.replace("T00:00:00Z", "").replace("-", "/"),
        CLEAN.replace("T00:00:00Z", " 09:00+09:00"),
        CLEAN.replace("2026-01-03T00:00:00Z", str(START + 2 * DAY)),
        "\n".join("\t".join(reversed(line.split("\t"))) for line in CLEAN.splitlines()),
    ],
)
def test_a_trace_reads_the_same_however_it_was_saved(text):
    assert parse_trace("t.tsv", text) == [PAGE]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("change", "chnage"), 't.tsv:3: unknown event "chnage"; did you mean "change"'),
        (CLEAN.replace("2026-01-03T00:00:00Z", "03/01/2026"), 't.tsv:3: "03/01/2026" is not a time'),
        (CLEAN.replace("2026-01-03", "2027-01-03"), "after its end"),
        (CLEAN.replace("a\tchange", "Ａ\tchange"), "look like one page"),
        (CLEAN.partition("\n")[2], "no header row"),
        (CLEAN.partition("\n")[0], "no events"),
    ],
)
def test_a_bad_trace_is_refused_with_its_cause(text, message):
    with pytest.raises(ArgumentError, match=message):
        parse_trace("t.tsv", text)


@pytest.mark.parametrize("every", [DAY / 24, DAY, 400 * DAY])
def test_the_smallest_traces_replay(every):
    for pages in ([PAGE], [replace(PAGE, end=START, changes=())], [PAGE, replace(PAGE, start=START + DAY + 7)]):
        scores = replay(pages, every)
        assert len(pages) <= scores["webharvest"].fetches <= scores["fixed"].fetches


def test_the_command_prints_a_table_and_refuses_a_bare_number(project):
    project.write("t.tsv", CLEAN.encode("utf-16"))
    assert "fixed 3 3.000 30.00%" in " ".join(project.scrapy("replay", "t.tsv", "--every=5d").split())
    assert "30m, 12h, 7d" in project.scrapy("replay", "t.tsv", "--every=7", status=2)
