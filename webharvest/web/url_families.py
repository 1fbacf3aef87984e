"""Tells which URLs belong together: the pages of a list, the days of a calendar, the filters of a shop."""

import re
from functools import lru_cache
from urllib.parse import unquote

_NUMBER = re.compile(r"(?<![\w%])-\d+|\d+")
_YEAR, _MONTH = r"(?<!\d)[12]\d{3}", r"(?:0?[1-9]|1[0-2])"
_MONTH_NAME = (
    r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|[a-z]{0,3}ber)?\b"
)
_DATE = re.compile(
    rf"{_YEAR}(?:[-_/.]{_MONTH}(?!\d)|&(?:m|mo|mon)={_MONTH}(?!\d)|[-_/]?w\d)"
    r"|(?<!\d)(?:19|2[01])\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?(?!\d)"
    rf"|{_MONTH}[-_/.]{_YEAR}(?!\d)|(?:{_MONTH_NAME})\W{{1,6}}{_YEAR}|{_YEAR}\W{{1,8}}(?:{_MONTH_NAME})"
    r"|(?<![a-z])(?:year|yr|month|week|day|date|ym|cal|calendar)[a-z_]*[=/]-?\d|[?&](?:t|ts|time|start|from)=\d{10}\b",
    re.IGNORECASE,
)
_MONTH_NAMES = re.compile(_MONTH_NAME, re.IGNORECASE)
_PAGE_PARAMETER = re.compile(r"(?:\w*page\w*|p|pg|pn|start|offset|skip)=\d*", re.IGNORECASE)
# What tells a list's pages apart in /page/2/, ?page=2 and index_2.html, and the name of a folder's own page.
PAGE_NUMBER = re.compile(
    r"(?<=[/?&_-])(?:page_?(?:d|no|num|index)?|pg|pn|index|list|start|offset)[=/_-]?[0-9]+\b|(?<=/)(?:index|list)\b",
    re.IGNORECASE,
)
_FILLING = re.compile(r"\.(?:s?html?|php|aspx?|jsp)\b|[/?&_-]", re.IGNORECASE)
_FRONT_PAGE = re.compile(
    r"(?:/[a-z]{2}(?:[-_][a-z]{2,4})?)?(?:/(?:index|default|home|main|top)(?:\.\w+)?)?/?", re.IGNORECASE
)
_TOKEN = re.compile(
    r"(?<=[=/(])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8,}(?![a-z\d])|(?<=[?&])(?:_|\w*(?:sid|sess|token|rand)\w*)=\d{6,}",
    re.IGNORECASE,
)


# Many links share the page that they come from.
_cached = lru_cache(maxsize=1024)


def _parts(url: str) -> tuple[str, str]:
    """The origin, and the rest of the URL."""
    start = url.find("/", url.find("//") + 2)
    return (url, "") if start < 0 else (url[:start], url[start:])


@_cached
def shape_of(url: str) -> str:
    """The same for URLs of one host that differ only in numbers or in the name of a month."""
    origin, rest = _parts(url)
    return origin + _NUMBER.sub("0", _MONTH_NAMES.sub("0", unquote(rest)))


def stem_of(url: str) -> str:
    """The same for all pages of a list, if their URLs have a usual form."""
    return _FILLING.sub("", PAGE_NUMBER.sub("", url))


def falls_back_to_front_page(asked: str, final: str) -> bool:
    """Whether a redirect leads from an inner page to the front page of its site."""
    (origin, path), (final_origin, final_path) = _parts(asked), _parts(final)
    host, final_host = (each.partition("//")[2].removeprefix("www.") for each in (origin, final_origin))
    if host != final_host or not _FRONT_PAGE.fullmatch(final_path):
        return False
    # /page/1/ is only another address of the front page.
    is_alias = stem_of(path) == stem_of(final_path) and max(numbers_of(asked), default=0) <= 1
    return not (is_alias or _FRONT_PAGE.fullmatch(path))


def numbers_of(url: str) -> list[int]:
    """The numbers in the path and query, without their signs."""
    return [int(digits[:18]) for digits in re.findall(r"\d+", unquote(_parts(url)[1]))]


@_cached
def is_dated(url: str) -> bool:
    """Whether the URL names a day, a week, a month or a year."""
    return _DATE.search(unquote(_parts(url)[1])) is not None


@_cached
def without_tokens(url: str) -> str:
    """The URL without the parts that look random, as an unknown kind of session id does."""
    origin, rest = _parts(url)
    return origin + _TOKEN.sub("", rest)


def is_filtered_view(url: str, source: str) -> bool:
    """Whether `url` has several query values, and differs from `source` in at most one, apart from a page number."""
    path, _, query = url.partition("?")
    source_path, _, source_query = source.partition("?")
    if not query or path != source_path:
        return False
    ours, theirs = _query_values(query), _query_values(source_query)
    return len(ours) > 1 and len(ours - theirs) <= 1 and len(theirs - ours) <= 1


def turns_page(url: str, source: str) -> bool:
    """Whether the URLs differ only in a page number in the query."""
    (path, _, query), (source_path, _, source_query) = url.partition("?"), source.partition("?")
    return path == source_path and _query_values(query) == _query_values(source_query)


def adds_to_path(url: str, source: str) -> bool:
    """Whether the path of `url` has all the words of the path of `source`, and more."""
    ours, theirs = (set(re.split(r"[/,+;|_-]+", each.partition("?")[0])) - {""} for each in (url, source))
    return ours > theirs


def _query_values(query: str) -> set[tuple[str, str]]:
    pairs = (pair.partition("=") for pair in unquote(query).split("&") if pair and not _PAGE_PARAMETER.fullmatch(pair))
    return {(re.sub(r"\[\d*\]", "", name), value) for name, _, values in pairs for value in re.split("[,|+~]", values)}
