"""The date of publication, by weighing what the page declares against what it shows around the article."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone

from webharvest.extraction.automatic.article.datelines import DATE, PARTIAL_DATE, WITHOUT_YEAR, is_entry_footer
from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.findings import Finding, Nearby, Position
from webharvest.values.dates import to_datetime

_PUBLISHED = re.compile(
    r"[发發][布佈表稿]|公開|掲載|投稿|配信|公表|publi|posted|veröffentlicht|erstellt", re.IGNORECASE
)
_CHANGED = re.compile(r"更新|修改|成文|生成|updat|modifi|revis|edited|aktualisiert|mis à jour|actualiz", re.IGNORECASE)
_OTHER_EVENT = re.compile(
    r"截止|有效|废止|实施|开标|报名|活动|会议|讲座|開催|締切|期限|注册|今天|最后登录|登録日"
    r"|deadline|expire|due\b|join|regist(?:ered|riert)|member since|last (?:seen|visit|reply)",
    re.IGNORECASE,
)
_IN_URL = re.compile(r"(?<!\d)((?:19|20)\d\d)[/_-]?(0[1-9]|1[0-2])[/_-]?([0-3]\d)(?!\d)")
_WEIGHTS = {
    Position.BELOW_HEADLINE: 3.0,
    Position.ABOVE_HEADLINE: 2.0,
    Position.AFTER_TEXT: 1.5,
    Position.SIGNATURE: 1.5,
    # Enough only with a label such as "Posted on".
    Position.ENTRY_FOOTER: 0.9,
    Position.FIRST_POST: 3.0,
}
_DECLARED, _HINTED, _IN_ADDRESS, _UNSPECIFIED = 5.0, 2.8, 1.6, 1.6
_ENOUGH = 1.4
# From Hawaii to New Zealand in summer.
_ZONES = timedelta(hours=-10), timedelta(hours=13)
# Systems write earlier years, such as 1970, when they have no date.
_FIRST_YEAR = 1980


def published(declared: Declared, nearby: list[Nearby], hint: str) -> Finding[str]:
    """In ISO 8601, with the time if the strongest source for that day gives one; or words such as "3小时前"."""
    language = declared.language
    votes = [(text, _DECLARED / place**2) for place, text in enumerate(declared.published, 1)]
    votes += [(text, _UNSPECIFIED) for text in declared.other_dates]
    votes += [(hint, _HINTED)] if hint else []
    votes += [("-".join(found.groups()), _IN_ADDRESS) for found in map(_IN_URL.search, declared.urls) if found][:1]
    moments = [(moment, weight) for text, weight in votes if (moment := _moment(text, language))]
    # Month names in other languages are slow to read, and could not outweigh a declared date.
    settled = any(weight == _DECLARED for _, weight in moments)
    shown = [vote for vote in _shown(nearby) if not settled or not re.search(r"[^\W\d_年月日T]{3}", vote[0][:18])]
    strongest: dict[date, tuple[datetime, float]] = {}
    for text, weight in shown:
        if (moment := _moment(text, language)) and weight > strongest.get(moment.date(), (moment, 0))[1]:
            strongest[moment.date()] = moment, weight
    moments += strongest.values()
    days: defaultdict[date, float] = defaultdict(float)
    for moment, weight in moments:
        days[moment.date()] += weight
    day = max(days, key=days.__getitem__, default=None)
    if day is None or days[day] < _ENOUGH:
        first_lines = [each.line.text for each in nearby if _is_first(each)]
        if partial := _first_match(PARTIAL_DATE, first_lines):
            return Finding(partial)
        if seen := str(day) if day else next((text for text, _ in shown), None):
            return Finding(None, f'the page has the date "{seen}", but it is not clearly that of publication')
        seen = _first_match(WITHOUT_YEAR, first_lines)
        return Finding(None, seen and f'the page has the date "{seen}", but not its year')
    same_day = [(moment.time() != time(), weight, moment) for moment, weight in moments if moment.date() == day]
    timed, _, moment = max(same_day, key=lambda vote: vote[:2])
    if moment.utcoffset() == timedelta() and (local := _local(moment, declared, nearby)):
        return Finding(local)
    return Finding(moment.isoformat() if timed else day.isoformat())


def _local(instant: datetime, declared: Declared, nearby: list[Nearby]) -> str | None:
    """The date as the page shows it, if a time zone puts this instant of UTC on that other day."""
    other_day = next(filter(instant.date().__ne__, ((instant + offset).date() for offset in _ZONES)), None)
    written = [vote for near in nearby for vote in _written(near) if vote[1] > _WEIGHTS[Position.ABOVE_HEADLINE] - 0.15]
    if not other_day or not any(re.search(rf"(?<![\d:])0?{other_day.day}(?![\d:])", text) for text, _ in written):
        return None
    moments = [moment for text, _ in written if (moment := _moment(text, declared.language))]
    shown = next((moment for moment in moments if moment.date() == other_day), None)
    if shown is None or any(moment.date() == instant.date() for moment in moments):
        return None
    if shown.time() == time():
        # The page may show the day of an update.
        updates = (_moment(text, declared.language) for text in declared.modified)
        return None if any(each and each.date() == other_day for each in updates) else other_day.isoformat()
    offset = shown.replace(second=0, tzinfo=None) - instant.replace(second=0, microsecond=0, tzinfo=None)
    is_zone = _ZONES[0] <= offset <= _ZONES[1] and not offset % timedelta(minutes=15)
    return instant.astimezone(timezone(offset)).isoformat() if is_zone else None


def _first_match(pattern: re.Pattern[str], lines: list[str]) -> str | None:
    return next((found[0] for found in map(pattern.search, lines) if found), None)


def _is_first(near: Nearby) -> bool:
    if near.position is Position.FIRST_POST:
        return _labelled(1, f"{near.label} {near.line.text}") >= 1
    return near.position is Position.BELOW_HEADLINE and near.distance < 4 and not _CHANGED.search(near.line.text)


def _weight(near: Nearby) -> float:
    return _WEIGHTS[near.position] - 0.03 * near.distance


def _shown(nearby: list[Nearby]) -> Iterator[tuple[str, float]]:
    """Each date near the article, in a <time> element or in words, and its weight."""
    for near in nearby:
        for element in dict.fromkeys(filter(None, (parent.closest("time[datetime]") for parent in near.parents))):
            label = (
                f"{near.label if near.position is Position.FIRST_POST else ''} {near.line.text} {element.attr('class')}"
            )
            yield (element.attr("datetime") or "")[:40], _labelled(_weight(near) + 0.1, label)
        yield from _written(near)


def _written(near: Nearby) -> Iterator[tuple[str, float]]:
    """Each date that a visitor reads in the line, with the time after it, and its weight."""
    text, start = near.line.text, 0
    if near.split_date:
        yield near.split_date, _labelled(_weight(near), f"{near.label} {text}")
    for found in DATE.finditer(text):
        label = text[start : found.start()][-24:] or near.label
        # Japanese puts the label after the date, as in 2026年3月5日更新.
        suffix = text[-2:] if text[found.end() :].strip("日時分 :0123456789") == text[-2:] else ""
        if not start and is_entry_footer(near.line) and not _CHANGED.search(label):
            label = "posted"
        yield text[found.start() : found.end() + 16], _labelled(_weight(near), label + suffix)
        start = found.end()


def _labelled(weight: float, label: str) -> float:
    if _PUBLISHED.search(label):
        return weight + 1.5
    if _OTHER_EVENT.search(label):
        return 0
    return weight * 0.6 if _CHANGED.search(label) else weight


def _moment(text: str, language: str) -> datetime | None:
    # Pages all over the world say "en", so it does not tell 03/04 from 04/03. Dates with dots have the day first.
    locale = language if language not in ("", "en") else "de" if re.match(r"\d\d?\.\d\d?\.\d{4}", text) else None
    try:
        moment = to_datetime(text, locale)
    except (ValueError, OverflowError):
        return None
    return moment if moment.year >= _FIRST_YEAR else None
