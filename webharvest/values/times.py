"""The time of day that stands beside a date, with its zone."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_OFFSETS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT COT PET",
    -4: "EDT",
    -3.5: "NST",
    -3: "ADT BRT ART",
    -2.5: "NDT",
    0: "Z UT UTC GMT WET",
    1: "CET MET MEZ BST WEST WAT",
    2: "CEST MEST MESZ EET SAST CAT",
    3: "EEST MSK EAT TRT МСК",
    5: "PKT",
    7: "WIB ICT",
    8: "HKT SGT MYT PHT AWST WITA 北京时间 北京時間 台北時間 香港時間 中国标准时间 台北標準時間",
    9: "JST KST WIT 日本時間 日本標準時 한국시간",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONES = {name: hours for hours, names in _OFFSETS.items() for name in names.split()}
# These follow summer time.
_US_ZONES = {"E": "America/New_York", "C": "America/Chicago", "M": "America/Denver", "P": "America/Los_Angeles"}

_NIGHT = "晚上|傍晚|晚间|晚間|晚|深夜|夜|밤|저녁|in the evening|at night|tonight|abends|du soir|de la noche|вечера"
_AFTERNOON = (
    r"下午|中午|午後|午后|夕方|오후|p\.? ?m(?![a-z])\.?|in the afternoon|nachm(?:ittags|\.)|de la tarde|da tarde|дня"
    r"|μ\.μ\.|م\b|مساءً?|بعدازظهر|ب\.ظ\.|(?-i:CH|ÖS|PTG)\b|e\.m\.|m\.d\.|अपराह्न|शाम|หลังเที่ยง"
)
_MORNING = (
    r"上午|午前|午夜|凌晨|清晨|早上|早晨|朝|오전|새벽|a\.? ?m(?![a-z])\.?|in the morning|vorm(?:ittags|\.)|du matin"
    r"|de la mañana|утра|ночи|π\.μ\.|ص\b|صباحًا|ق\.ظ\.|(?-i:SA|ÖÖ|PG)\b|पूर्वाह्न|सुबह|ก่อนเที่ยง"
)
_HALF = f"(?i:{_NIGHT}|{_AFTERNOON}|{_MORNING})"
_O_CLOCK = r"(?i:uhr|uur|hrs?|hs|h|o'clock|น\.|ч\.?)(?!\w)"
_ZONE_NAME = (
    rf"(?:{'|'.join(sorted(_ZONES, key=len, reverse=True))}|(?!HOT|NEXT|POST|EDIT|TEXT|LAST|LIST|AT\b)[A-Z]{{1,4}}T"
    r"|(?:[A-Z][a-z]+ ){1,3}Time|Eastern|Central|Mountain|Pacific|(?:Africa|America|Asia|Australia|Europe|Pacific)/\w+)"
    r"(?![A-Za-z])"
)
_CLOCK = re.compile(
    # Before a number, "am" is German for "on".
    rf"(?:(?<![A-Za-z])(?!am )(?P<half>{_HALF}) ?)?(?<![\d+])(?<!\d[.:-])(?P<hour>\d\d?)"
    # 12点击 counts clicks, and 24時間 is a length of time.
    rf"(?::(?=\d\d)| ?h ?(?=\d\d\b)|(?P<dot>\.)(?=\d\d(?!\d))|[時时点點시](?![間间击擊赞讚评評간])"
    rf"|(?= ?(?:{_HALF}|{_O_CLOCK})))"
    r"(?: ?(?P<minute>\d\d?(?!\d)|半|반)(?:[分분]| min\b)?)?"
    r"(?:(?:[:.]|(?<=[分분n]) ?)(?P<second>\d\d?)(?:[秒초]| s\b|(?<=[:.]\d\d))(?:[.,](?P<fraction>\d+))?)?"
    rf"(?: ?(?P<oclock>{_O_CLOCK}))?(?: ?(?P<suffix>{_HALF}))?"
    rf"(?:,? ?\(?(?P<zone>{_ZONE_NAME}))?"
    r"(?: ?(?P<offset>[-+−]\d\d:?\d\d|(?<=[TC])[-+−]\d\d?(?::\d\d)?|\+\d\d)(?![\d:]))?"
)
_TIME_WORDS = (
    (re.compile(r"(?i)(?:\b12(?::00)? ?)?\b(?:noon|midday)\b|正午|정오"), "12:00"),
    (re.compile(r"(?i)\b([01]\d|2[0-3])([0-5]\d)(?= ?(?:hrs|hours|GMT|UTC|Z)\b)"), r"\1:\2"),
)
# What may stand between a date and a time that is written as a bare number, such as 14.30.
_LEAD_IN = re.compile(r"(?i)(?:[\W日T]|\b(?:at|um|om|kl|klo|à|a|las|alle|ore|às|pukul|jam|godz|o|в|เวลา|г)\b)*")
_UNREAD_TIME = re.compile(
    r"(?i)\d:\d|\b(?:midnight|minuit|mitternacht)\b|\b(?:half|quarter) (?:past|to)\b|^\W*(?:at|um|à|kl\.?) \d"
    r"|^T\d|นาฬิกา"
)
_UNCLEAR_TIME = 'its time cannot be read for certain; use type="date", or give a format'


def with_time(day: datetime, before: str, after: str, language: str | None) -> datetime:
    """The day at the time that the text gives after it or before it, else at midnight. Raises ValueError."""
    before, after = before[-40:], after[:80]
    for words, digits in _TIME_WORDS:
        before, after = words.sub(digits, before), words.sub(digits, after)
    clock = _clock_in(after, is_after=True) or _clock_in(before, is_after=False)
    if _UNREAD_TIME.search(after[: clock.start()] if clock and clock.string is after else after[:50]) and not (
        clock and _LEAD_IN.fullmatch(after[: clock.start()])
    ):
        raise ValueError(_UNCLEAR_TIME)
    if clock is None:
        return day
    rest, hour = clock.string[clock.end() :], _hour(clock)
    # In "7:00-9:00 pm" the first time may be in either half of the day.
    is_range = re.match(rf" ?(?:[-–~〜]|to) ?\d[\d:.]* ?{_HALF}", rest) and not (clock["half"] or clock["suffix"])
    if is_range or re.match(r"\d|[一三]刻|前(?!往)", rest if clock["minute"] is None or rest[:1] != "前" else ""):
        raise ValueError(_UNCLEAR_TIME)
    try:
        moment = day.replace(
            minute=30 if clock["minute"] in ("半", "반") else int(clock["minute"] or 0),
            second=int(clock["second"] or 0),
            microsecond=int((clock["fraction"] or "0")[:6].ljust(6, "0")),
        )
        # Japanese schedules count on past midnight, up to 29:59.
        moment = moment + timedelta(hours=hour) if 24 <= hour < 30 else moment.replace(hour=hour)
    except (ValueError, OverflowError):
        raise ValueError("there is no such day or time; check the locale or the format") from None
    named = re.search(r"(?:北京|台北|香港|日本|한국)(?:时间|時間|시간)|(?<=\()(?:UTC|GMT|JST)(?=\))", before + after)
    zone = _offset(clock) or _named_zone(clock["zone"] or (named[0] if named else ""), moment, language, rest)
    return moment.replace(tzinfo=zone)


def _clock_in(text: str, *, is_after: bool) -> re.Match[str] | None:
    """The first time in the text. 14.30 and 14h may be a price or a length, so they must stand next to the date."""
    for clock in _CLOCK.finditer(text):
        is_marked = (
            clock["half"] or clock["suffix"] or clock["zone"] or (clock["dot"] and (clock["oclock"] or clock["second"]))
        )
        if is_marked or not (clock["dot"] or (clock["oclock"] and not clock["minute"])):
            return clock
        if _LEAD_IN.fullmatch(text[: clock.start()] if is_after else text[clock.end() :]):
            if re.search(r"[$£¥€]", text[: clock.start()][-2:]) or re.match(r" ?[$£¥€%元円]", text[clock.end() :]):
                continue
            if clock["dot"] and re.match(r" ?[^\W\d]", text[clock.end() :]) and is_after:
                raise ValueError(_UNCLEAR_TIME)
            return clock
    return None


def _hour(clock: re.Match[str]) -> int:
    hour, half = int(clock["hour"]), clock["suffix"] or clock["half"]
    if not half or hour > 12 or (half == "中午" and hour > 10):
        return hour
    if re.fullmatch(f"(?i:{_NIGHT})", half):
        if "12:00" in clock[0]:
            # Programs write this for the start of a day, and people for its end.
            raise ValueError(_UNCLEAR_TIME)
        # The night belongs to the day on which it began.
        return hour % 12 + (24 if hour % 12 < 4 else 12)
    return hour % 12 + (12 if re.fullmatch(f"(?i:{_AFTERNOON})", half) else 0)


def _offset(clock: re.Match[str]) -> tzinfo | None:
    offset = (clock["offset"] or "").replace("−", "-")
    # In "10:00-12:00" the second time is no offset.
    is_range = offset[::3] == "-:" and not (clock["second"] or clock["zone"] or clock.string[0] == "T")
    if not offset or is_range:
        return None
    digits = offset[1:].replace(":", "")
    digits = digits.zfill(len(digits) + len(digits) % 2)
    size = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    if size > timedelta(hours=14):
        raise ValueError(_UNCLEAR_TIME)
    return timezone(-size if offset[0] == "-" else size)


def _named_zone(name: str, moment: datetime, language: str | None, rest: str) -> tzinfo | None:
    """The zone of that name at that moment. `rest` is the text after the name."""
    if not name:
        return None
    if us := re.fullmatch(r"(?:([ECMP])T|(Eastern|Central|Mountain|Pacific)(?: Time)?)", name):
        name = _US_ZONES[(us[1] or us[2])[0]]
    elif re.fullmatch(
        r"(?:Eastern|Central|Mountain|Pacific|Japan) (?:Standard|Daylight) Time|Greenwich Mean Time", name
    ):
        name = "".join(word[0] for word in name.split())
    hours = _ZONES.get("UTC" if name == "Coordinated Universal Time" else name)
    if name == "CST":
        if not language and re.match(r" \d{4}", rest):
            # Programs in both China and America write "14:30:00 CST 2026". The time is kept without a zone.
            return None
        hours = 8 if (language or "").startswith("zh") else -6
    elif name == "IST" and language and (language.endswith("-in") or language == "hi"):
        hours = 5.5
    if hours is not None:
        return timezone(timedelta(hours=hours))
    try:
        return timezone(ZoneInfo(name if "/" in name else "").utcoffset(moment) or timedelta())
    except (KeyError, ValueError, OSError):
        raise ValueError(f'its zone "{name}" is not known for certain; <replace> it with one such as +01:00') from None
