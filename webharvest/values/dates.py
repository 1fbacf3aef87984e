"""Dates as pages write them. What could be two dates is refused, never guessed."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache
from importlib import import_module
from typing import Literal, cast

from webharvest.values.characters import plain
from webharvest.values.estimates import Estimate, EstimatedDate, estimated

# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "民国": 1911, "民國": 1911}
_ERAS |= {"R": 2018, "H": 1988, "S": 1925}
# Typists write the zero of 二〇二六 with whatever round character is at hand.
_HAN_DIGITS = str.maketrans("〇○零OΟО一二三四五六七八九两兩", "00000012345678922")
_HAN_NUMBER = re.compile(
    "(?:[〇○零一二三四五六七八九十百廿卅两兩]|(?<=[二〇○OΟО0])[OΟО0])+(?=[年月日号時时点分天周]|[个個]|小[时時])"
)
# 2026年(令和8年)3月 and 令和8(2026)年3月 give the year twice.
_SECOND_YEAR = re.compile(r"(?<=[\d元年]) ?\((?:\d{4}|\w{1,2} ?(?:\d{1,3}|元))年?\) ?(?=年? ?\d\d? ?月)")
_MONTH_KEYS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTHS = [name[:3] for name in _MONTH_KEYS]

_UNIX_TIME = re.compile(r"(1\d{9})(?:\.\d+)?|(?:/Date\()?(1\d{12}|[3-9]\d{11})(?:(?:[-+]\d{4})?\)/)?")
_STAMP = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)T?([0-2]\d)([0-5]\d)([0-5]\d)?(Z?)")
_ISO_DATE = re.compile(r"(?!00)\d{4}-\d\d-\d\d")
# A day and an hour that stood in two elements have nothing between them.
_MONTH_DAY = r" ?[-/.–−ー・年년] ?(?P<month>\d\d?) ?[-/.–−ー・月월] ?(?P<day>\d\d(?=\d\d:\d\d)|\d\d?(?!\d))"
_NAMED_MONTH = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = (
    re.compile(rf"(?<!\d)(?P<year>\d{{4}}){_MONTH_DAY}"),
    re.compile(rf"(?<![A-Za-z])(?P<era>{'|'.join(_ERAS)}) ?(?P<year>\d{{1,3}}|元){_MONTH_DAY}"),
    re.compile(rf"{_DAY}(?: of |\.? |-)?{_NAMED_MONTH},?[ -](?P<year>\d{{4}})(?!\d)", re.I),
    re.compile(rf"^[A-Z][a-z]{{2}}, {_DAY} {_NAMED_MONTH} (?P<year>\d\d)(?= \d\d:)", re.I),
    re.compile(rf"\b{_NAMED_MONTH} {_DAY},? (?P<year>\d{{4}})(?!\d)", re.I),
    # Java's and C's default, with the year last.
    re.compile(rf"\b{_NAMED_MONTH} {_DAY}(?= \d\d:\d\d:\d\d (?:[A-Z+\d:-]{{3,9}} )?(?P<year>\d{{4}})(?!\d))", re.I),
    re.compile(r"(?<!\d)(?P<month>\d\d?)月 ?(?P<day>\d\d?)日?, ?(?P<year>\d{4})(?!\d)"),
    re.compile(r"(?<![\d:])(?P<day>\d\d?)日? (?P<month>\d\d?)月,? ?(?P<year>\d{4})(?!\d)"),
    re.compile(r"(?<![\d.])(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<year>\d{4})(?!\d)"),
    re.compile(r"(?i)(?P<day>\d\d?),? (?:tháng|thg) (?P<month>\d\d?),? (?:năm )?(?P<year>\d{4})(?!\d)"),
)
# These may as well be versions or serial numbers, so they are dates only for want of a better one.
_SHORT_YEAR_FORMS = (
    re.compile(r"(?<![\d.])(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<year>\d\d)(?!\d)"),
    re.compile(r"(?<![\d和成正治国國])(?P<year>\d\d)[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)(?!\d)"),
    re.compile(rf"{_DAY}(?P<gap>[ -]){_NAMED_MONTH}(?P=gap)['’]?(?P<year>\d\d)(?![\d:.]| ?[ap]m)", re.I),
)
_WEAK_FORMS = (
    re.compile(r"^(?P<a>\d\d?)(?P<gap>[-/.])(?P<b>\d\d?) ?(?P<leaf>)(?P<year>(?:19|20)\d\d)(?!\d)"),
    re.compile(r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)"),
    # The day and the month of a calendar leaf: 05 2026-03, 2026-03 05 and 2026 03-05.
    re.compile(r"^(?P<day>\d\d?) ?(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d)$"),
    re.compile(r"^(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d) ?(?P<day>\d\d)$"),
    re.compile(r"^(?P<year>(?:19|20)\d\d) ?(?P<month>\d\d)[-/.](?P<day>\d\d)$"),
)
# Taiwan counts years from 1912, mostly without saying so.
_MINGUO = re.compile(rf"(?<![\d.])(?=1\d\d{_MONTH_DAY}|[7-9]\d年)")
_YEARLESS_FORMS = (
    re.compile(r"(?<!\d)(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?)(?: ?[日号號일]|(?![\d\w]))"),
    re.compile(rf"(?<![:.]){_DAY}(?: of |\.? |-)?{_NAMED_MONTH}(?![ ,'’-]*\d\d?(?![\d:.]| ?[ap]m))", re.I),
    re.compile(
        rf"\b{_NAMED_MONTH} {_DAY}(?![\d:])(?![ ,'’]*\d\d?(?![\d:.]| ?[ap]m))"
        # In "mar. 21 avr.", mar is Tuesday.
        r"(?!\.? (?!at\b|by\b|in\b)(?-i:[a-zà-ÿ]))",
        re.I,
    ),
    # Two bare numbers are a date only if the text holds little else.
    re.compile(
        r"^(?:\D{0,12}[:于於] ?|[\[(【]|[A-Za-z]{3,9},? )?(?P<a>\d\d?)(?P<gap>[-/.])(?P<b>\d\d?)\.?"
        r"(?=$| ?[\])】(]| \d\d?:\d\d| ?(?:星期|[周週]|更新|发布|[上下]午))"
    ),
)
_RANGE_START = re.compile(
    r"(?i)(?:(?<![\d:.])\d\d?(?:st|nd|rd|th|\.|日)?|\d [a-z]{3,9}|[a-z]{3} \d\d?) ?(?:[-–~〜至]|to|and|&) ?$"
)
# What a format's codes look like, to find the date inside a longer text. The others are one or two digits.
_CODES = {"%Y": r"\d{4}", "%f": r"\d+", "%j": r"\d+", "%z": r"(?:Z|[-+][\d:]+)", "%%": "%"}
_CODES |= dict.fromkeys(("%a", "%A", "%b", "%B", "%p", "%Z"), "[A-Za-z]+")
# Longest first. As in spreadsheets, `mm` is the month except after an hour.
_LETTERS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "m": "%m", "dd": "%d", "d": "%d"}
_LETTERS |= {"hh": "%H", "h": "%H", "ss": "%S", "a": "%p"}
_SETTLE = 'set the template\'s locale, or a format such as "%d/%m/%Y"'
_BUDDHIST_YEAR = re.compile(r"(?:พ\.ศ\. ?)?(?<!\d)(2[456]\d\d)(?!\d)")
_BUDDHIST_ERA = 543
# Languages with one zone all year.
_LANGUAGE_HOURS = {"zh": 8, "ja": 9, "ko": 9, "th": 7, "vi": 7}
# Where a date with hyphens is in the order of ISO 8601.
_ISO_LOCALES = (None, "en-ca", "fr-ca", "en-za", "sv", "sv-se")
_YEAR = re.compile(r"(?<![\d+])(?:1[89]|20)\d\d(?!\d)")
_WORD = r"[^\s\d,:/()-]{2,}(?: (?!del? |ค\.ศ)[^\s\d,:/()-]{3,})?"
_FOREIGN_DATE = re.compile(
    rf"(?<![\d:])(?P<day>\d\d?)(?:\.|er|º|o)? ?-?(?:de |d['’]|ב)?(?P<word>{_WORD})"
    rf",?[ -](?:del? |ค\.ศ\. ?)?(?P<year>\d{{4}})(?!\d)"
    rf"|(?<!\d)(?P<year2>\d{{4}})\.? (?:m\. |gada )?(?P<word2>{_WORD}) (?P<day2>\d\d?)(?![\d:])"
    rf"|(?P<word3>[^\s\d,:/()-]{{3,}}) (?P<day3>\d\d?),? (?P<year3>\d{{4}})(?!\d)"
)
_MAX_LENGTH = 2000
_FIRST_YEAR = 100


def locale_order(locale: str) -> str:
    """The order of day, month and year in the numeric dates of a lower-case language tag."""
    if locale in ("en", "en-us", "en-ph", "es-us", "fil"):
        return "mdy"
    return "ymd" if locale.partition("-")[0] in ("zh", "ja", "ko", "hu", "lt", "mn") else "dmy"


def strptime_format(form: str) -> str:
    """A format in `strptime`'s codes, from those or from letters such as `dd/MM/yyyy`. Raises ValueError."""
    if "%" not in form:
        form = re.sub(r"(?:(?<=[Hh][:.時时点])|(?<=[Hh]))(?i:mm?)", "%M", form.replace("'", ""))
        form = re.sub(rf"%M|(?i:{'|'.join(_LETTERS)})", lambda found: _LETTERS.get(found[0].lower(), "%M"), form)
        form = form.replace("%H", "%I") if "%p" in form else form
    if not re.search("%[Yy]", form):
        raise ValueError('it has no year; write it with %Y, %m and %d, as in "%d/%m/%Y"')
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(form), form)
    except (ValueError, re.error):
        raise ValueError("use each of %Y %y %m %d %b %B %H %I %M %S %p %z at most once, and no other code") from None
    return form


def to_date(
    text: str, locale: str | None = None, form: str | None = None, now: datetime | None = None, language: str = ""
) -> date:
    """The day of `to_datetime` as it is written, even where its time runs past midnight or cannot be read."""
    if not form and _ISO_DATE.fullmatch(text) and "15" < text < "25":
        try:  # contextlib.suppress would take longer than the conversion
            return date.fromisoformat(text)
        except ValueError:
            pass
    moment = to_datetime(text, locale, form, now, language, timed=False)
    return estimated(moment.date(), moment.estimate) if isinstance(moment, EstimatedDate) else moment.date()


def to_datetime(
    text: str,
    locale: str | None = None,
    form: str | None = None,
    now: datetime | None = None,
    language: str = "",
    *,
    timed: bool = True,
) -> datetime:
    """The first date in the text, with the time beside it. Raises ValueError, with the cause and a remedy.

    `now` is the time of the fetch. With it, a relative date or one without a year gives an EstimatedDatetime.
    `language` is the page's own. It only tells the site's zone, where the locale or the words do not.
    """
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is a long text; narrow it with a regex")
    text = " ".join(plain(text).split())
    is_thai = (locale or "").startswith("th") or (not text.isascii() and re.search("[\u0e01-\u0e5b]", text))
    if is_thai:
        text = _BUDDHIST_YEAR.sub(lambda year: str(int(year[1]) - _BUDDHIST_ERA), text)
    if form:
        form = plain(form)
        shape = re.sub(
            r"%.|.", lambda part: _CODES.get(part[0], r"\d\d?") if part[0][0] == "%" else re.escape(part[0]), form
        )
        try:
            return datetime.strptime(inside[0] if (inside := re.search(rf"(?<!\d){shape}(?!\d)", text)) else text, form)
        except ValueError:
            raise ValueError(f'it does not fit the format "{form}"; narrow it with a regex, or correct that') from None
    if unix := _UNIX_TIME.fullmatch(text):
        # APIs give a day as its local midnight, which in UTC may be the day before.
        return datetime.fromtimestamp(int(unix[1] or 0) or int(unix[2]) / 1000, _zone_of(locale) or UTC)
    if stamp := _STAMP.fullmatch(text):
        text = f"{stamp[1]} {stamp[2]}:{stamp[3]}:{stamp[4] or '00'}{stamp[5]}"
    if "月" in text or "前" in text:
        text = _SECOND_YEAR.sub("", _HAN_NUMBER.sub(_han_number, text))
    if locale and locale.endswith("-tw"):
        text = _MINGUO.sub("民國", text)
    language = locale or _language_of(text, language)
    found = _first_date(_FORMS, text)
    if not found and _YEAR.search(text) and (moment := _with_foreign_month(text, locale, timed=timed)):
        return moment
    if found := found or _first_date(_WEAK_FORMS, text) or _with_short_year(text):
        year, month, day = _day_of(found.groupdict(), locale)
        _check_year(year, found, locale)
        return _on_day(year, month, day, found, language, timed=timed)
    if now:
        site_time = now.astimezone(_zone_of(language) or now.tzinfo)
        if moment := _from_now(text, locale, language, site_time, timed=timed):
            return moment
    raise ValueError("it holds no whole date with year, month and day; correct the locator, or give a format")


def _with_time(day: datetime, before: str, after: str, language: str) -> datetime:
    # Like relative_dates, this module takes a while to compile its patterns, and many crawls never need it.
    from webharvest.values.times import with_time

    return with_time(day, before, after, language)


def _zone_of(language: str | None) -> timezone | None:
    """The zone in which a language's sites write their times, if there is only one."""
    hours = _LANGUAGE_HOURS.get((language or "").partition("-")[0])
    return None if hours is None else timezone(timedelta(hours=hours))


def _language_of(text: str, page_language: str) -> str:
    if text.isascii():
        return page_language
    for language, sign in (
        ("ko", "[\uac00-\ud7a3]"),
        ("ja", "[\u3041-\u30ff]|時間前"),
        ("zh", "[天时钟个周刚发点]|小時"),
    ):
        if re.search(sign, text):
            return language
    return page_language or ("zh" if re.search("[\u4e00-\u9fff]", text) else "")


def _check_year(year: int, found: re.Match[str], locale: str | None) -> None:
    if year < _FIRST_YEAR:
        raise ValueError("such a year only stands in for a missing date; <map> it to nothing, or add an <or>")
    is_iso = _ISO_DATE.fullmatch(found[0]) and not (locale or "").startswith(("fa", "ar"))
    is_iso = is_iso and (year < 2500 or found.string.startswith("T", found.end()))
    if not is_iso and (
        2400 < year < 2700 or (1300 < year < 1500 and "name" not in found.groupdict() and "年" not in found[0])
    ):
        raise ValueError('its year is of another calendar; for a Thai one, set locale="th"')


def _on_day(year: int, month: int, day: int, found: re.Match[str], language: str, *, timed: bool) -> datetime:
    """That day, at the time that stands beside the match."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    if before and _RANGE_START.search(before[-20:]) and ("name" in found.groupdict() or "日" in before[-4:]):
        raise ValueError("it is a range of days; pick one with a regex")
    try:
        midnight = datetime(year, month, day)
    except ValueError:
        raise ValueError("there is no such day or time; check the locale or the format") from None
    return _with_time(midnight, before, after, language) if timed and (before or after) else midnight


def _from_now(text: str, locale: str | None, language: str, now: datetime, *, timed: bool) -> datetime | None:
    """A date without a year, or a relative one. `now` is in the site's zone."""
    from webharvest.values.relative_dates import named_day, time_ago, year_for

    kind: Literal["yearless", "day", "ago"]
    if not _YEAR.search(text) and (found := _first_date(_YEARLESS_FORMS, text)):
        parts = found.groupdict()
        month, day = _month_and_day(parts, locale, is_east_asian=language.startswith(("zh", "ja", "ko")))
        if not 0 < month <= 12:
            return None
        year = year_for(
            month, day, text[: found.start("a") if "a" in parts else found.start()], text[found.end() :], now
        )
        moment, kind = _on_day(year, month, day, found, language, timed=timed), "yearless"
    elif ago := time_ago(text, now):
        moment, slack, found = ago
        if moment.tzinfo is None and timed:
            moment = _with_time(moment, "", text[found.end() :], language)
        return cast(datetime, estimated(moment, Estimate(found[0].strip(), slack, "ago")))
    elif named := named_day(text, now):
        day_start, found = named
        moment, kind = _on_day(day_start.year, day_start.month, day_start.day, found, language, timed=timed), "day"
    elif re.fullmatch(r"\d\d?\.? (?:de )?[^\W\d]{3,}\.?", text) and (
        leap := _with_foreign_month(f"{text} 2024", locale)
    ):
        moment, kind = leap.replace(year=year_for(leap.month, leap.day, "", "", now)), "yearless"
    else:
        return None
    has_time = moment.hour or moment.minute
    return cast(datetime, estimated(moment, Estimate(text, 60 if has_time else 86400, kind)))


def _first_date(forms: tuple[re.Pattern[str], ...], text: str) -> re.Match[str] | None:
    first = None
    for form in forms:
        if (found := form.search(text)) and not (first and first.start() <= found.start()):
            if not found.start():
                return found
            first = found
    return first


def _with_short_year(text: str) -> re.Match[str] | None:
    """A date with two digits for its year. After a whole year, 19.10.00 is more likely the time of an unread date."""
    found = _first_date(_SHORT_YEAR_FORMS, text)
    return None if found and _YEAR.search(text, 0, found.start()) else found


def _han_number(found: re.Match[str]) -> str:
    hundreds, _, rest = found[0].replace("廿", "二十").replace("卅", "三十").translate(_HAN_DIGITS).rpartition("百")
    tens, ten, units = rest.partition("十")
    below = f"{tens or 1}{units or 0}" if ten else tens
    return hundreds + below.zfill(2) if hundreds else below


def _day_of(parts: dict[str, str], locale: str | None) -> tuple[int, int, int]:
    year = int(parts["year"].replace("元", "1")) + _ERAS.get(parts.get("era", ""), 0)
    if len(parts["year"]) != 2 or "era" in parts:
        return year, *_month_and_day(parts, locale, is_east_asian=False)
    if "a" in parts:
        if not locale:
            raise ValueError(f"any of its numbers may be the year; {_SETTLE}")
        if locale_order(locale) == "ymd":
            return _with_century(int(parts["a"])), int(parts["b"]), year
    if (locale or "").startswith("th") and year >= 50:
        return 2500 + year - _BUDDHIST_ERA, *_month_and_day(parts, locale, is_east_asian=False)
    return _with_century(year), *_month_and_day(parts, locale, is_east_asian=False)


def _month_and_day(parts: dict[str, str], locale: str | None, *, is_east_asian: bool) -> tuple[int, int]:
    if "name" in parts:
        return _MONTHS.index(parts["name"][:3].lower()) + 1, int(parts["day"])
    if "month" in parts:
        return int(parts["month"]), int(parts["day"])
    a, b, order = int(parts["a"]), int(parts["b"]), locale and locale_order(locale)
    if a > 12 or b > 12 or a == b:
        return min(a, b), max(a, b)
    # 03-05 without a year, or with one that stands apart, is what is left of 2026-03-05.
    if "year" not in parts or "leaf" in parts:
        is_iso = parts["gap"] == "-" and len(parts["a"] + parts["b"]) == 4
        if order == "ymd" or (is_iso and locale in _ISO_LOCALES) or (not order and is_east_asian):
            order = "mdy"
    if order not in ("dmy", "mdy"):
        raise ValueError(f"either number may be the month; {_SETTLE}")
    return (b, a) if order == "dmy" else (a, b)


def _with_century(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 69 else 1900)


def _with_foreign_month(text: str, locale: str | None, *, timed: bool = False) -> datetime | None:
    """A whole date whose month is a word in another language than English."""
    if len(text) > 100 or not (found := _FOREIGN_DATE.search(text)):
        return None
    words = found["word"] or found["word2"] or found["word3"]
    month = _month_named(_bare(words), (locale or "").partition("-")[0])
    year, day = (
        int(found["year"] or found["year2"] or found["year3"]),
        int(found["day"] or found["day2"] or found["day3"]),
    )
    if month is None or 1300 < year < 1500:
        return None
    if _RANGE_START.search(text[: found.start()]):
        raise ValueError("it is a range of days; pick one with a regex")
    return _on_day(year, month, day, found, locale or "", timed=timed)


def _bare(name: str) -> str:
    return re.sub(r"[.,॰\s]", "", plain(name)).lower()


def _month_named(word: str, language: str) -> int | None:
    """The month that has this name in the language. Without one, or if it lacks the word, all languages must agree."""
    months = _month_names().get(word, {})
    if language in months:
        return months[language]
    return next(iter(found)) if len(found := set(months.values())) == 1 else None


@cache
def _month_names() -> dict[str, dict[str, int]]:
    """For each name of a month, its number in each language that has it."""
    from dateparser.data.languages_info import language_order

    names: dict[str, dict[str, int]] = {}
    for language in language_order:
        words = import_module(f"dateparser.data.date_translation_data.{language}").info
        for number, month in enumerate(_MONTH_KEYS, 1):
            for name in words[month]:
                names.setdefault(_bare(name), {})[language] = number
    return names
