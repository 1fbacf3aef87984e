"""Dates of publication in unusual places and forms."""

import pytest

from tests.extraction.automatic.article_pages import BODY, extraction, news, read
from tests.support.applying import field

HEADLINE = "<h1>Night trams return</h1>"
LINKS = '<a href="/c/1">City life</a>, <a href="/c/2">Public transport</a>'
SHARING = "<div><h3>Share this:</h3><ul>" + '<li><a href="/s">Send to a friend</a>' * 6 + "</ul></div>"


def published(instant):
    return f'<meta property="article:published_time" content="{instant}">'


@pytest.mark.parametrize(
    "footer",
    [
        "Posted on March 5, 2026",
        '<span>Posted on </span><a href="/p"><time datetime="2026-03-05T09:00:00+01:00">March 5, 2026</time></a>',
        f'This entry was posted in {LINKS} on <a href="/p">March 5, 2026</a> by <a href="/author/ann">ann</a>.',
        f"This entry was posted on Thursday, March 5th, 2026 at 9:00 am and is filed under {LINKS}. You can follow"
        ' any responses to this entry through the <a href="/f">RSS 2.0</a> feed.',
        '<a href="/1">City</a> <a href="/2">Trams</a> <a href="/3">Night</a> Posted on <a href="/p">March 5, 2026</a>',
    ],
)
@pytest.mark.parametrize("between", ["", SHARING])
@pytest.mark.parametrize("wrapper", ["<article>{}</article>", "{}"])
def test_the_footer_of_a_blog_entry_gives_the_date(wrapper, between, footer):
    entry = f'{HEADLINE}<div class="entry-content">{BODY}{between}</div><footer class="entry-footer">{footer}</footer>'
    record = read(news(wrapper.format(entry)))
    assert record["date"] == "2026-03-05"
    assert "osted" not in record["text"]


def test_the_footer_of_another_entry_gives_no_date():
    other = '<article><h2><a href="/2">The zoo opens late</a></h2><footer>Posted on March 1, 2026</footer></article>'
    assert read(news(f"<article>{HEADLINE}{BODY}</article>{other}"))["date"] is None


@pytest.mark.parametrize(
    "parts", ["05 Mar 2026", "Mar 5 2026", "5 March, 2026", "2026 Mar 05", "2026 03/05", "05 3月 2026"]
)
@pytest.mark.parametrize("tag", ["span", "div"])
@pytest.mark.parametrize("order", ["{date}{headline}", "{headline}{date}"])
def test_a_date_may_be_split_over_several_elements(order, tag, parts):
    date = f'<div class="calendar">{"".join(f"<{tag}>{part}</{tag}>" for part in parts.split())}</div>'
    assert read(news(order.format(date=date, headline=HEADLINE) + BODY))["date"] == "2026-03-05"


@pytest.mark.parametrize(
    "inside",
    [
        f"{HEADLINE}<div><span>03</span><span>04</span><span>2026</span></div>{BODY}",
        f"{HEADLINE}{BODY}{SHARING}<div>5 March 2026</div>",
    ],
)
def test_a_date_that_is_not_taken_is_named_in_a_problem(inside):
    found = extraction(news(f"<article>{inside}</article>"))
    assert found.records[0]["date"] is None
    assert [problem for problem in found.problems if problem.startswith('field "date" is empty: the page has the date')]


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("05 Mar", "05 Mar"),
        ("By Ann Lee | September 5th", "September 5th"),
        ("3月5日", "3月5日"),
        ("发布时间：03-05", "03-05"),
        ("5 Markets, 12 comments", None),
        ("Part 1/2", None),
    ],
)
def test_a_date_without_a_year_is_named_in_a_problem(line, date):
    found = extraction(news(f"<article>{HEADLINE}<div>{line}</div>{BODY}</article>"))
    assert found.records[0]["date"] is None
    wanted = [f'field "date" is empty: the page has the date "{date}", but not its year'] if date else []
    assert [problem for problem in found.problems if '"date"' in problem] == wanted


@pytest.mark.parametrize(
    ("instant", "shown", "date"),
    [
        ("2026-03-06T02:30:00Z", "March 5, 2026", "2026-03-05"),
        (
            "2026-03-06T02:30:00+00:00",
            '<time datetime="2026-03-06T02:30:00Z">March 5, 2026 9:30 pm</time>',
            "2026-03-05",
        ),
        ("2026-03-04T22:30:00Z", "2026年3月5日 7時30分", "2026-03-05"),
        ("2026-03-04T22:30:00Z", "5. März 2026", "2026-03-05"),
        # No time zone has that instant on the day shown.
        ("2026-03-04T08:00:00Z", "March 5, 2026", "2026-03-04"),
        ("2026-03-04T22:30:00Z", "Updated March 5, 2026", "2026-03-04"),
        ("2026-03-04T22:30:00Z", "March 4, 2026 | March 5, 2026", "2026-03-04"),
        # The site has told its own zone.
        ("2026-03-04T22:30:00+01:00", "March 5, 2026", "2026-03-04"),
        # A day without a time is often written as midnight.
        ("2026-03-06T00:00:00Z", "March 5, 2026", "2026-03-05"),
    ],
)
def test_the_day_shown_wins_over_the_same_instant_in_utc(instant, shown, date):
    assert read(news(f"{HEADLINE}<div>{shown}</div>{BODY}", head=published(instant)))["date"] == date


def test_the_time_shown_and_the_instant_in_utc_give_the_zone():
    page = news(f"{HEADLINE}<div>March 5, 2026 9:30 pm</div>{BODY}", head=published("2026-03-06T02:30:00Z"))
    assert field('from="date" type="datetime"', page).isoformat() == "2026-03-05T21:30:00-05:00"
