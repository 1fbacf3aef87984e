"""Dates and times as pages write them, read without a clock. What could be two dates is refused, never guessed."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from webharvest.values.characters import plain

# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "民国": 1911, "民國": 1911}
_ERAS |= {"R": 2018, "H": 1988, "S": 1925}
# Typists write the zero of 二〇二六 with whatever round character is at hand.
_HAN_DIGITS = str.maketrans("〇○零OΟО一二三四五六七八九", "000000123456789")
_HAN_NUMBER = re.compile("(?:[〇○零一二三四五六七八九十百廿卅]|(?<=[二〇○OΟО0])[OΟО0])+(?=[年月日号時时点分])")
# 2026年(令和8年)3月 and 令和8(2026)年3月 give the year twice.
_SECOND_YEAR = re.compile(r"(?<=[\d元年]) ?\((?:\d{4}|\w{1,2} ?(?:\d{1,3}|元))年?\) ?(?=年? ?\d\d? ?月)")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "JST": 9, "KST": 9, "HKT": 8, "CET": 1, "CEST": 2, "MSK": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
# Languages with one zone all year. Their APIs give a day as its local midnight, which in UTC is the day before.
_LANGUAGE_HOURS = {"zh": 8, "ja": 9, "ko": 9}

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
    re.compile(r"(?<![\d.])(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<year>\d{4})(?!\d)"),
)
# These may as well be versions or serial numbers, so they are dates only for want of a better one.
_WEAK_FORMS = (
    re.compile(r"(?<![\d.])(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<year>\d\d)(?!\d)"),
    re.compile(r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)"),
    # The day and the month of a calendar leaf: 05 2026-03, 2026-03 05 and 2026 03-05.
    re.compile(r"^(?P<day>\d\d?) ?(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d)$"),
    re.compile(r"^(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d) ?(?P<day>\d\d)$"),
    re.compile(r"^(?P<year>(?:19|20)\d\d) ?(?P<month>\d\d)[-/.](?P<day>\d\d)$"),
)
# Taiwan counts years from 1912, mostly without saying so.
_MINGUO = re.compile(rf"(?<![\d.])(?=1\d\d{_MONTH_DAY}|[7-9]\d年)")
_EVENING = ("晚上", "傍晚", "晚间", "晚間", "晚", "夜", "深夜")
_AFTERNOON = ("p", "pm", "下午", "中午", "午後", "午后", "夕方", "오후")
_TIME = re.compile(
    rf"(?P<half>[上下中]午|午[前後后]|凌晨|夕方|{'|'.join(_EVENING)}|오[전후]|(?<![A-Za-z])[AP]M)? ?"
    # 12点击 counts clicks, and 24時間 is a length of time.
    r"(?<![\d+-])(?P<hour>\d\d?)(?:[:h](?=\d\d)|[時时点點시](?![間间击擊赞讚评評간])|(?= ?[AaPp]\.?[Mm]\b))"
    r" ?(?:(?P<minute>\d\d?|半)[分분]?)?"
    r"(?:[: ]?(?<=[:分분 ])(?P<second>\d\d?)(?:[秒초]|(?<=:\d\d))(?:[.,](?P<fraction>\d+))?)?"
    r"(?: ?(?P<suffix>[AaPp])\.?[Mm]\b\.?)?"
    rf"(?: ?\(?(?P<zone>{'|'.join(_ZONES)})\b)?"
    r"(?: ?(?P<offset>[-+]\d\d:?\d\d|(?<=[TC])[-+]\d\d?(?::\d\d)?|\+\d\d)(?![\d:]))?"
)
# What a format's codes look like, to find the date inside a longer text. The others are one or two digits.
_CODES = {"%Y": r"\d{4}", "%f": r"\d+", "%j": r"\d+", "%z": r"(?:Z|[-+][\d:]+)", "%%": "%"}
_CODES |= dict.fromkeys(("%a", "%A", "%b", "%B", "%p", "%Z"), "[A-Za-z]+")
# Longest first. As in spreadsheets, `mm` is the month except after an hour.
_LETTERS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "m": "%m", "dd": "%d", "d": "%d"}
_LETTERS |= {"hh": "%H", "h": "%H", "ss": "%S", "a": "%p"}
_SETTLE = 'set the template\'s locale, or a format such as "%d/%m/%Y"'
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


def to_date(text: str, locale: str | None = None, form: str | None = None) -> date:
    """The day as it is written, even where its time runs past midnight."""
    if not form and _ISO_DATE.fullmatch(text):
        try:  # contextlib.suppress would take longer than the conversion
            return date.fromisoformat(text)
        except ValueError:
            pass
    return to_datetime(text, locale, form, timed=False).date()


def to_datetime(text: str, locale: str | None = None, form: str | None = None, *, timed: bool = True) -> datetime:
    """The first date in the text, with the time that follows it. It has a zone only if the text gives one."""
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is a long text; narrow it with a regex")
    text = " ".join(plain(text).split())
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
        hours = _LANGUAGE_HOURS.get((locale or "").partition("-")[0], 0)
        return datetime.fromtimestamp(int(unix[1] or 0) or int(unix[2]) / 1000, timezone(timedelta(hours=hours)))
    if stamp := _STAMP.fullmatch(text):
        text = f"{stamp[1]} {stamp[2]}:{stamp[3]}:{stamp[4] or '00'}{stamp[5]}"
    if "月" in text:
        text = _SECOND_YEAR.sub("", _HAN_NUMBER.sub(_han_number, text))
    if locale and locale.endswith("-tw"):
        text = _MINGUO.sub("民國", text)
    if not (found := _first_date(_FORMS, text) or _first_date(_WEAK_FORMS, text)):
        return _in_other_language(text, locale)
    year, month, day = _day_of(found.groupdict(), locale)
    if year < _FIRST_YEAR:
        raise ValueError("such a year only stands in for a missing date; <map> it to nothing, or add an <or>")
    clock = timed and (_TIME.search(text[found.end() : found.end() + 50]) or _TIME.search(text[: found.start()][-25:]))
    try:
        return _at(datetime(year, month, day), clock) if clock else datetime(year, month, day)
    except (ValueError, OverflowError):
        raise ValueError("there is no such day or time; check the locale or the format") from None


def _first_date(forms: tuple[re.Pattern[str], ...], text: str) -> re.Match[str] | None:
    first = None
    for form in forms:
        if (found := form.search(text)) and not (first and first.start() <= found.start()):
            if not found.start():
                return found
            first = found
    return first


def _han_number(found: re.Match[str]) -> str:
    hundreds, _, rest = found[0].replace("廿", "二十").replace("卅", "三十").translate(_HAN_DIGITS).rpartition("百")
    tens, ten, units = rest.partition("十")
    below = f"{tens or 1}{units or 0}" if ten else tens
    return hundreds + below.zfill(2) if hundreds else below


def _day_of(parts: dict[str, str], locale: str | None) -> tuple[int, int, int]:
    year = int(parts["year"].replace("元", "1")) + _ERAS.get(parts.get("era", ""), 0)
    if "name" in parts:
        return _with_century(year), _MONTHS.index(parts["name"][:3].lower()) + 1, int(parts["day"])
    if "month" in parts:
        return year, int(parts["month"]), int(parts["day"])
    a, b, order = int(parts["a"]), int(parts["b"]), locale and locale_order(locale)
    if len(parts["year"]) == 2:
        if not order:
            raise ValueError(f"any of its numbers may be the year; {_SETTLE}")
        if order == "ymd":
            year, a, b, order = a, b, year, "mdy"
        year = _with_century(year)
    if a > 12 or b > 12 or a == b:
        return year, min(a, b), max(a, b)
    if order not in ("dmy", "mdy"):
        raise ValueError(f"either number may be the month; {_SETTLE}")
    return (year, b, a) if order == "dmy" else (year, a, b)


def _with_century(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 69 else 1900)


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour, half = int(clock["hour"]), (clock["half"] or clock["suffix"] or "").lower()
    if half in _EVENING and hour <= 12:
        # The night belongs to the day on which it began.
        hour = hour % 12 + (24 if hour % 12 < 4 else 12)
    elif half and hour <= 12 and not (half == "中午" and hour > 10):
        hour = hour % 12 + 12 * (half in _AFTERNOON)
    midnight = day.replace(
        minute=30 if clock["minute"] == "半" else int(clock["minute"] or 0),
        second=int(clock["second"] or 0),
        microsecond=int((clock["fraction"] or "0")[:6].ljust(6, "0")),
        tzinfo=_zone(clock),
    )
    # Japanese schedules count on past midnight, up to 29:59.
    return midnight + timedelta(hours=hour) if 24 <= hour < 30 else midnight.replace(hour=hour)


def _zone(clock: re.Match[str]) -> tzinfo | None:
    # In "10:00-12:00" the second time is no offset.
    is_span = (clock["offset"] or "")[::3] == "-:" and not (clock["second"] or clock["zone"] or clock.string[0] == "T")
    if (offset := clock["offset"]) and not is_span:
        digits = offset[1:].replace(":", "")
        digits = digits.zfill(len(digits) + len(digits) % 2)
        size = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
        return timezone(-size if offset[0] == "-" else size)
    return timezone(timedelta(hours=_ZONES[clock["zone"]])) if clock["zone"] else None


def _in_other_language(text: str, locale: str | None) -> datetime:
    """Dates with a month's name. Relative ones and those without a year would need the clock."""
    worded = re.search(r"(?<!\d)\d{4}(?!\d)", text) and re.search(r"[^\W\d_]{3}", text)
    if worded and len(text) < 100 and len(re.findall(r"\d+", text)) > 1:
        import dateparser
        from dateparser.data.languages_info import language_order

        language = locale and locale.partition("-")[0]
        found = dateparser.parse(
            text,
            languages=[language] if language and language in language_order else None,
            settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "RELATIVE_BASE": datetime(2000, 1, 1)},
        )
        if found:
            offset = found.utcoffset()
            return found if offset is None else found.replace(tzinfo=timezone(offset))
    raise ValueError("it holds no whole date with year, month and day; correct the locator, or give a format")
