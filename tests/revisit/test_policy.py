import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rounds import DAY, HOUR, START
from webharvest.revisit.budget import Budget
from webharvest.revisit.change_rate import first_estimate
from webharvest.revisit.drift import Extracted, FillRate, FillSample
from webharvest.revisit.policy import Policy, retry_wait
from webharvest.template.model import Boost, Revisit


def follow(changed, until, revisit=Revisit(), price=None):  # noqa: B008
    """The times of one page's visits. `changed(a, b)` says whether it changed between two of them."""
    policy, times = Policy(), [START]
    site = policy.site(("host", "rule"))
    evidence = first_estimate(site)
    while times[-1] < START + until:
        wait = policy.wait(site, evidence, times[-1], revisit, price).seconds
        times.append(times[-1] + wait)
        evidence = policy.learn(site, evidence, times[-1], wait, changed(*times[-2:]))
    return times


def periodic(period, phase=0.3):
    return lambda a, b: int(a / period + phase) != int(b / period + phase)


@pytest.mark.parametrize("period", [3 * HOUR, DAY, 7 * DAY, 30 * DAY])
@pytest.mark.parametrize("phase", [0.05, 0.4, 0.8])
def test_a_regular_page_soon_gets_a_visit_for_each_version_and_few_more(period, phase):
    times = [time for time in follow(periodic(period, phase), 60 * period) if time > START + 10 * period]
    versions = Counter(int(time / period + phase) for time in times)
    assert len(versions) == max(versions) - min(versions) + 1
    assert len(times) < 3 * len(versions)


def test_an_archive_reaches_a_visit_every_six_months():
    times = follow(lambda *_: False, 3 * 365 * DAY)
    assert times[-1] - times[-2] == 180 * DAY
    assert len(times) < 20


def test_a_quiet_page_that_wakes_up_is_caught_up_with():
    waking = START + 400 * DAY
    times = [time for time in follow(lambda a, b: b > waking and periodic(DAY)(a, b), 900 * DAY) if time > waking]
    assert times[30] - times[29] < DAY


def test_a_new_page_borrows_what_is_known_of_its_site():
    policy = Policy()
    quiet, unknown = policy.site(("quiet", "")), policy.site(("unknown", ""))
    for _ in range(50):
        policy.learn(quiet, first_estimate(quiet), START, 10 * DAY, False)
    first = [policy.wait(site, first_estimate(site), START, Revisit(), None).seconds for site in (unknown, quiet)]
    assert first[0] == pytest.approx(6 * HOUR) and first[1] > 14 * DAY


def test_visits_learn_to_come_just_after_the_hour_of_publication():
    policy, rng = Policy(), random.Random(1)
    site, at_nine = policy.site(("host", "")), periodic(DAY, 15 / 24)
    evidence = first_estimate(site)._replace(rate=1 / DAY, watched=DAY)
    for step in range(1000):
        at, elapsed = START + step * 1000, rng.uniform(2, 12) * HOUR
        policy.learn(site, evidence, at, elapsed, at_nine(at - elapsed, at))
    starts = [START + 20 * DAY + hour * HOUR for hour in range(4, 16)]
    hours = {(at + policy.wait(site, evidence, at, Revisit(), DAY**0.5).seconds) % DAY / HOUR for at in starts}
    assert hours <= {10, 11, 12, 13}


def test_importance_and_boosts_multiply_the_visits():
    def visits(**more):
        return len(follow(lambda *_: False, 100 * DAY, Revisit(**more), price=100))

    assert visits(importance=4) == visits(boosts=(Boost(4, START, START + 200 * DAY),)) > 3 * visits()
    assert visits(boosts=(Boost(4, START - DAY, START),)) == visits()


@given(
    st.lists(st.tuples(st.floats(0, 1e9), st.booleans(), st.floats(0, 1)), max_size=60),
    st.floats(1, 1e6),
    st.floats(1, 100),
    st.floats(0.001, 1000),
    st.none() | st.floats(1e-3, 1e6),
)
def test_any_history_gives_a_wait_within_the_bounds(history, low, spread, importance, price):
    revisit = Revisit(low, low * spread, importance=importance, boosts=(Boost(9, START, START + 1e6),))
    policy, at = Policy(), START
    site = policy.site(("host", ""))
    evidence = first_estimate(site)
    for failures, (elapsed, changed, scrolled) in enumerate(history, 1):
        at += elapsed
        evidence = policy.learn(site, evidence, at, elapsed, changed, scrolled)
        for wait in (policy.wait(site, evidence, at, revisit, price), retry_wait(failures, revisit)):
            assert revisit.min <= wait.seconds <= revisit.max


@given(st.floats(0.1, 1000), st.lists(st.floats(0, 3 * DAY), max_size=50))
def test_a_budget_allows_no_more_than_time_has_earned_or_than_a_day_s_worth(per_day, gaps):
    budget, now, spent = Budget(per_day, START), START, 0
    for gap in gaps:
        now += gap
        allowance = budget.allowance(now)
        budget.spend(allowance, now)
        spent += allowance
        assert allowance <= max(1, per_day) + 1e-6
        assert spent <= (now - START) / DAY * per_day + 1e-3


@pytest.mark.parametrize("usual", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("pages_a_run", [1, 10])
def test_a_field_that_is_present_by_chance_raises_no_alarm(usual, pages_a_run):
    rng, fill = random.Random(1), FillRate("goods", "sale", 30, 30 * usual)
    for _ in range(300):
        sample = FillSample()
        for _ in range(pages_a_run):
            after = Extracted(*[int(rng.random() < usual)] * 2)
            if not sample.add(None, after, fill.usual):
                sample.pages, sample.filled = sample.pages + 1, sample.filled + after.share
        assert not any(fill.check(sample, 0, 1000, standing=False))
