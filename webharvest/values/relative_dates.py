"""Reads words such as "3 hours ago" and "yesterday", and chooses a year for a date that names none."""

import re
from calendar import monthrange
from datetime import date, datetime, timedelta

_HOUR, _DAY = 3600, 86400
_MONTH, _YEAR = 31 * _DAY, 366 * _DAY
# How far ahead a date without a year may lie: in general, and after a word such as "deadline".
_DAYS_AHEAD, _DEADLINE_DAYS_AHEAD = 7, 275
_DEADLINE = re.compile(
    r"(?i)截[止至]|締め?切|期限|まで|予定|마감|\b(?:until|till|due|deadline|ends|expires|closes|closing)\b"
)

# Each unit's length in seconds, with its names.
_UNITS = {
    1: "秒钟?|秒鐘|초|s|sec(?:ond)?s?|secondes?|second[oi]|sekunden?|segundos?|секунд[уы]?",
    60: "分钟|分鐘|分|분|m|mins?|minutes?|minuten?|minuut|minut[oi]s?|минут[уы]?|мин",
    _HOUR: "个?小时|個?小時|時間|시간|h|hrs?|hours?|stunden?|std|heures?|horas?|or[ae]|uur|час(?:а|ов)?",
    _DAY: "天|日|일|d|days?|tag(?:en)?|jours?|d[ií]as?|giorn[oi]|dag(?:en)?|день|дня|дней",
    7 * _DAY: "个?星期|個?星期|週間|[周週]|주|w|wks?|weeks?|wochen?|semaines?|semanas?|settiman[ae]|weken|недел[юиь]",
    _MONTH: "[个個ヶヵかカケ]月|개월|달|mos?|months?|monat(?:en)?|mois|m[eê]s(?:es)?|mes[ei]"
    "|maand(?:en)?|месяц(?:а|ев)?",
    _YEAR: "年|년|y|yrs?|years?|jahr(?:en)?|ans?|a[ñn]os?|ann[oi]|jaar|года?|лет",
}
_ONE = "an?|one|eine[mr]|une?|un[ao]|uma?|een"
_PART = re.compile(
    rf"(?i)(?P<count>\d{{1,4}}|半|(?:{_ONE})(?= )) ?(?:{'|'.join(f'(?P<s{n}>{names})' for n, names in _UNITS.items())})"
    r"(?![a-zа-я])\.?"
)
_LENGTH = rf"(?P<length>(?:{re.sub(r'[?]P<[a-z0-9]+>', '?:', _PART.pattern[4:])},? ?(?:and )?)+)"
_AGO = (
    re.compile(rf"(?i)(?<![\w.,+~–-]){_LENGTH}(?:ago|fa|geleden|atrás|назад)\b"),
    re.compile(rf"(?i)(?<![\d.,+~–十百数几幾-]){_LENGTH}(?:[之以]?前|전)"),
    re.compile(rf"(?i)\b(?:vor|il y a|hace|há) {_LENGTH}"),
)
_NOW = re.compile(r"(?i)刚刚|剛剛|刚才|たった今|방금|\b(?:just now|moments ago|gerade eben|à l'instant|только что)\b")
_VAGUE = re.compile(r"(?i)(?:over|than|least|half|few|\d to|[\d一二三四五六七八九]\W?[至到]|超过|超過|[>+]) ?$")
# Longer names come first.
_DAY_NAMES = {
    -3: "大前天",
    -2: "前天|一昨日|おととい|그저께|day before yesterday|vorgestern|avant-hier|anteayer|anteontem|позавчера",
    2: "后天|後天|明後日|모레|day after tomorrow|übermorgen|après-demain|послезавтра",
    -1: "昨天|昨日|昨(?=晚)|きのう|어제|yesterday|gestern|hier|ayer|ontem|ieri|gisteren|вчера",
    0: "今天|今日|本日|今(?=晚)|오늘|today|heute|aujourd['’]hui|hoy|hoje|oggi|vandaag|сегодня",
    1: "明天|明日|내일|tomorrow|demain|amanhã|domani|завтра",
}
_DAY_NAME = re.compile(rf"(?i)(?<![a-zа-я])(?:{'|'.join(f'({names})' for names in _DAY_NAMES.values())})(?![a-zа-я'’])")
_LABEL = re.compile(r"(?i)[\W\d]*|.*[:：|·,于於] ?|.*(?:posted|updated|published|added|edited|更新|发布|發布|投稿) ?")
_WEEKDAYS = ("一月월", "二火화", "三水수", "四木목", "五金금", "六土토", "日天일")
_WEEKDAY = re.compile(r"(?:星期|[周週(])(.)(?<!\(\d)|(?i:\b(mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day)?\b)")
_YEAR_NAMES = {"前年": -2, "去年": -1, "昨年": -1, "今年": 0, "本年": 0, "明年": 1, "来年": 1}


def time_ago(text: str, now: datetime) -> tuple[datetime, int, re.Match[str]] | None:
    """The moment that a text such as "3 hours ago" means, the seconds that it may be off, and where the words are.

    A moment that is only known to the day is its midnight, without a zone.
    """
    if found := _NOW.search(text):
        return now.replace(second=0, microsecond=0), 120, found
    found = next(filter(None, (form.search(text) for form in _AGO)), None)
    if not found:
        return None
    if _VAGUE.search(text[: found.start()]):
        raise ValueError("it gives no certain time; <map> it to nothing, or add an <or>")
    moment, unit = now, 0
    for part in _PART.finditer(found["length"]):
        unit = int((part.lastgroup or "")[1:])
        count = int(part["count"]) if part["count"].isdecimal() else 0.5 if part["count"] == "半" else 1
        if unit < _MONTH or (unit == _MONTH and count < 1):
            moment -= timedelta(seconds=unit * count)
        else:
            year, month = divmod(moment.year * 12 + moment.month - 1 - int(count * (12 if unit == _YEAR else 1)), 12)
            moment = moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
    if unit < _DAY:
        return moment.replace(second=0, microsecond=0), unit + 120, found
    return datetime(moment.year, moment.month, moment.day), unit + _DAY, found


def named_day(text: str, now: datetime) -> tuple[datetime, re.Match[str]] | None:
    """The day that a word such as "yesterday" means, and where the word is. It does not count inside a sentence."""
    if not (found := _DAY_NAME.search(text)) or not _LABEL.fullmatch(text[: found.start()]):
        return None
    rest = text[found.end() :]
    if rest and not re.match(r"\W|\d|[上下中]午|[早晚]上?|凌晨|午[前後]|更新|发布|發布", rest):
        return None
    if re.match(r" [^\W\d]", rest) and not re.search(r"\d|noon", rest):
        return None
    days = list(_DAY_NAMES)[(found.lastindex or 0) - 1]
    return datetime(now.year, now.month, now.day) + timedelta(days=days), found


def year_for(month: int, day: int, before: str, after: str, now: datetime) -> int:
    """The year of a date that names none: the latest in which it is at most a week ahead. Raises ValueError.

    A weekday or a word for the year beside it decides instead. A deadline may be nine months ahead.
    """
    if (years := _YEAR_NAMES.get(before.strip()[-2:])) is not None:
        return now.year + years
    if before.rstrip().endswith(("年", "년")) or re.search(r"(?i)\b(?:last|next) year", before + after):
        raise ValueError("its year cannot be read; set the template's locale, or give a format")
    days = [date(y, month, day) for y in range(now.year + 1, now.year - 5, -1) if 0 < day <= monthrange(y, month)[1]]
    if named := _WEEKDAY.search(after[:8]) or _WEEKDAY.search(before[-12:]):
        names = _WEEKDAYS if named[1] else ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
        if weekdays := [number for number, name in enumerate(names) if (named[1] or named[2].lower()) in name]:
            days = [each for each in days if each.weekday() == weekdays[0] and each.year >= now.year - 2]
            return _first_year(days, now.date() + timedelta(days=366))
    ahead = _DEADLINE_DAYS_AHEAD if _DEADLINE.search(before + after) else _DAYS_AHEAD
    return _first_year(days, now.date() + timedelta(days=ahead))


def _first_year(days: list[date], limit: date) -> int:
    for day in days:
        if day <= limit:
            return day.year
    raise ValueError("there is no such day in the years around the fetch; check the locale or the format")
