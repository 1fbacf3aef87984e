from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_datetime, format_skeleton, format_timedelta
from hypothesis import given, settings
from hypothesis import strategies as st

from webharvest.values.dates import to_date, to_datetime

NOW = datetime(2026, 9, 26, 6, 20, 33, tzinfo=UTC)
LOCALES = """
    en_US en_GB en_IN de de_CH fr fr_CA es es_MX it pt nl pl cs hu ro bg ru uk sv da nb fi el tr he ar hi th vi id ms
    ja ko zh zh_TW hr lt
""".split()  # noqa: SIM905
NOISE = [("", ""), ("Posted: ", ""), ("", " | 1,280 views"), ("发布时间：", " 浏览：12次"), ("No. 7 / ", " by Ann")]


def tag(locale):
    return locale.lower().replace("_", "-")


@pytest.mark.parametrize(
    ("text", "locale", "moment"),
    [
        ("5 March 2026, 7.10pm", None, "2026-03-05T19:10:00"),
        ("5 March 2026, 14.30", None, "2026-03-05T14:30:00"),
        ("5 March 2026 at noon", None, "2026-03-05T12:00:00"),
        ("5. März 2026, 14.30 Uhr", None, "2026-03-05T14:30:00"),
        ("5 mars 2026 à 14h", None, "2026-03-05T14:00:00"),
        ("5. marts 2026 19.10.00", "da", "2026-03-05T19:10:00"),
        ("2026-03-05 12.50 €", None, "2026-03-05T00:00:00"),
        ("5 มีนาคม 2569", "th", "2026-03-05T00:00:00"),
        ("05/03/2569", "th", "2026-03-05T00:00:00"),
        ("29/02/2567", "th", "2024-02-29T00:00:00"),
        ("Thu, 05 Mar 2026 09:30:00 CST", None, "2026-03-05T09:30:00-06:00"),
        ("Thu, 05 Mar 2026 09:30:00 CST", "zh-cn", "2026-03-05T09:30:00+08:00"),
        ("Thu, 05 Mar 2026 09:30:00 MEST", None, "2026-03-05T09:30:00+02:00"),
        ("Thu, 05 Mar 2026 09:30:00 EET", None, "2026-03-05T09:30:00+02:00"),
        ("Thu, 05 Mar 2026 09:30:00 AEST", None, "2026-03-05T09:30:00+10:00"),
        ("July 5, 2026 7 p.m. ET", None, "2026-07-05T19:00:00-04:00"),
        ("北京时间2026年3月5日 14:30", None, "2026-03-05T14:30:00+08:00"),
        ("03-05 2026", None, "2026-03-05T00:00:00"),
        ("26年3月5日", None, "2026-03-05T00:00:00"),
        ("05 三月 2026", None, "2026-03-05T00:00:00"),
        ("03-05", None, "2026-03-05T00:00:00"),
        ("03-05", "de", "2026-05-03T00:00:00"),
        ("[12-25]", None, "2025-12-25T00:00:00"),
        ("09-26 10:20", None, "2026-09-26T10:20:00"),
        ("12月25日(金)", None, "2026-12-25T00:00:00"),
        ("10月20日截止", None, "2026-10-20T00:00:00"),
        ("去年3月5日", None, "2025-03-05T00:00:00"),
        ("2月29日", None, "2024-02-29T00:00:00"),
        ("Mar 5, 10:30", None, "2026-03-05T10:30:00"),
        ("昨天 12:30", None, "2026-09-25T12:30:00"),
        ("Yesterday at 5:30 PM", None, "2026-09-25T17:30:00"),
        ("3小时前", None, "2026-09-26T11:20:00+08:00"),
        ("3時間前", None, "2026-09-26T12:20:00+09:00"),
        ("两天前", None, "2026-09-24T00:00:00"),
        ("2 days ago", None, "2026-09-24T00:00:00"),
        ("1 hour 20 minutes ago", None, "2026-09-26T05:00:00+00:00"),
        ("2 days ago (2026-09-20)", None, "2026-09-20T00:00:00"),
    ],
)
def test_a_date_has_its_time_and_zone(text, locale, moment):
    assert to_datetime(text, locale, now=NOW).isoformat() == moment


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5 March 2026 at 7", "time"),
        ("5 March 2026 at midnight", "time"),
        ("2026年3月5日 7:00-9:00 pm", "time"),
        ("Thu, 05 Mar 2026 09:30:00 IST", "zone"),
        ("25/03/2569", "calendar"),
        ("1404/12/14", "calendar"),
        ("115年3月5日", "year"),
        ("5-7 March 2026", "range"),
        ("over 2 years ago", "no certain time"),
        ("30+ days ago", "no whole date"),
        ("今日头条", "no whole date"),
        ("Today only sale", "no whole date"),
        ("3/5", "month"),
    ],
)
def test_a_date_that_is_not_understood_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        to_datetime(text, now=NOW)


def test_yesterday_is_that_of_the_site():
    evening = datetime(2026, 12, 31, 18, tzinfo=UTC)
    days = [to_date(text, now=evening, language=language) for text, language in (("昨天", ""), ("yesterday", "en"))]
    assert days == [date(2026, 12, 31), date(2026, 12, 30)]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(LOCALES),
    st.sampled_from(["short", "medium", "long", "full"]),
    st.sampled_from(NOISE),
    st.booleans(),
)
def test_a_date_among_noise_is_right_or_refused(moment, locale, length, noise, has_locale):
    moment = moment.replace(second=0, microsecond=0, tzinfo=UTC)
    text = format_datetime(moment, length, locale=locale).join(noise)
    try:
        read = to_datetime(text, tag(locale) if has_locale else None, now=NOW)
    except ValueError:
        return
    assert read.replace(tzinfo=read.tzinfo or UTC) == moment


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(1, 300), st.sampled_from(LOCALES), st.sampled_from(["MMMd", "MMMMd", "Md", "MMMEd", "ago"]))
def test_a_recent_date_is_right_or_refused(days, locale, form):
    day = NOW.date() - timedelta(days)
    if form == "ago":
        text = format_timedelta(timedelta(-days), granularity="day", threshold=999, add_direction=True, locale=locale)
        text = text if str(days) in text else ""
    else:
        text = format_skeleton(form, NOW - timedelta(days), locale=locale)
    try:
        read = to_date(text, tag(locale), now=NOW)
    except ValueError:
        return
    assert read == day


@pytest.mark.parametrize("locale", ["en_US", "en_GB", "de", "fr", "es", "pt", "ru", "pl", "ja", "ko", "zh", "zh_TW"])
def test_a_plain_date_is_never_refused(locale):
    moment = datetime(2026, 3, 5, 19, 10)
    assert to_datetime(format_datetime(moment, "medium", locale=locale), tag(locale)) == moment
