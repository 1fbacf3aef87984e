"""Dates and times as pages write them, read without a clock. What could be two dates is refused, never guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "民国": 1911, "民國": 1911}
_ERAS |= {"R": 2018, "H": 1988, "S": 1925}
_HAN_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "JST": 9, "KST": 9, "HKT": 8, "CET": 1, "CEST": 2, "MSK": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
# Languages with one zone all year. Their APIs give a day as its local midnight, which in UTC is the day before.
_LANGUAGE_HOURS = {"zh": 8, "ja": 9, "ko": 9}

_UNIX_TIME = re.compile(r"(1\d{9}(?:\d{3})?)|/Date\((1\d{12})(?:[-+]\d{4})?\)/")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MONTH_DAY = r" ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)"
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
    re.compile(r"(?<![\d.])(?P<a>\d\d?)(?P<gap>[-/.]) ?(?P<b>\d\d?)(?P=gap) ?(?P<year>\d{4}|\d\d)(?![\d])"),
    re.compile(r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)"),
)
_TIME = re.compile(
    r"(?P<half>[上下中]午|午[前後]|晚上|凌晨|오[전후])? ?(?<![\d+-])(?P<hour>\d\d?)"
    r"(?:[:h](?=\d\d)|[時时点시]|(?= ?[AaPp]\.?[Mm]\b)) ?(?:(?P<minute>\d\d?)[分분]?)?"
    r"(?:[: ]?(?<=[:分분 ])(?P<second>\d\d?)(?:[秒초]|(?<=:\d\d))(?:[.,](?P<fraction>\d+))?)?"
    r"(?: ?(?P<suffix>[AaPp])\.?[Mm]\b\.?)?"
    rf"(?: ?\(?(?P<zone>{'|'.join(_ZONES)})\b)?(?: ?(?P<offset>[-+]\d\d:?\d\d|(?<=[TC])[-+]\d\d?|\+\d\d)(?![\d:]))?"
)
# What a format's codes look like, to find the date inside a longer text. The others are one or two digits.
_CODES = {"%Y": r"\d{4}", "%f": r"\d+", "%j": r"\d+", "%z": r"(?:Z|[-+][\d:]+)", "%%": "%"}
_CODES |= dict.fromkeys(("%a", "%A", "%b", "%B", "%p", "%Z"), "[A-Za-z]+")
# Longest first. As in spreadsheets, `mm` is the month except after an hour.
_LETTERS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "m": "%m", "dd": "%d", "d": "%d"}
_LETTERS |= {"hh": "%H", "h": "%H", "ss": "%S", "a": "%p"}
_SETTLE = 'set the template\'s locale, or a format such as "%d/%m/%Y"'
_MAX_LENGTH = 2000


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
    if not form and _ISO_DATE.fullmatch(text):
        try:  # contextlib.suppress would take longer than the conversion
            return date.fromisoformat(text)
        except ValueError:
            pass
    return to_datetime(text, locale, form).date()


def to_datetime(text: str, locale: str | None = None, form: str | None = None) -> datetime:
    """The first date in the text, with the time that follows it. It has a zone only if the text gives one."""
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is a long text; narrow it with a regex")
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if form:
        form = unicodedata.normalize("NFKC", form)
        shape = re.sub(
            r"%.|.", lambda part: _CODES.get(part[0], r"\d\d?") if part[0][0] == "%" else re.escape(part[0]), form
        )
        try:
            return datetime.strptime(inside[0] if (inside := re.search(rf"(?<!\d){shape}(?!\d)", text)) else text, form)
        except ValueError:
            raise ValueError(f'it does not fit the format "{form}"; narrow it with a regex, or correct that') from None
    if unix := _UNIX_TIME.fullmatch(text):
        digits, hours = unix[1] or unix[2], _LANGUAGE_HOURS.get((locale or "").partition("-")[0], 0)
        return datetime.fromtimestamp(int(digits) / 10 ** (len(digits) - 10), timezone(timedelta(hours=hours)))
    if "月" in text:
        text = re.sub("[〇○零一二三四五六七八九十]+(?=[年月日号時时点分])", _han_number, text)
    candidates = [found for pattern in _FORMS if (found := pattern.search(text))]
    if not candidates:
        return _in_other_language(text, locale)
    # Eight digits in a row are a date only for want of a better one.
    found = min(candidates, key=lambda candidate: (candidate.re is _FORMS[-1], candidate.start()))
    year, month, day = _day_of(found.groupdict(), locale)
    clock = _TIME.search(text[found.end() : found.end() + 50]) or _TIME.search(text[: found.start()][-25:])
    try:
        return datetime(year, month, day) if clock is None else _at(datetime(year, month, day), clock)
    except (ValueError, OverflowError):
        raise ValueError("there is no such day or time; check the locale or the format") from None


def _han_number(found: re.Match[str]) -> str:
    tens, ten, units = found[0].translate(_HAN_DIGITS).partition("十")
    return f"{tens or 1}{units or 0}" if ten else tens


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
    hour, half = int(clock["hour"]), clock["half"] or (clock["suffix"] or "").lower()
    if half and hour <= 12 and not (half == "中午" and hour > 10):
        hour = hour % 12 + 12 * (half in ("p", "下午", "中午", "午後", "晚上", "오후"))
    midnight = day.replace(
        minute=int(clock["minute"] or 0),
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
        digits = offset[1:].replace(":", "").zfill(2)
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
