"""Regular expressions with a time limit."""

import re
from dataclasses import dataclass
from math import prod
from urllib.parse import unquote

import regex

RegexMatch = regex.Match[str]

BASE_SECONDS = 1.0

_MAX_REPEATS = 100_000
_GROUP_SYNTAX = re.compile(r"\(\?P?<\w+>|\(\?<[=!]|\(\?>|\\[gk]<\w+>")
_NOT_LITERAL = re.compile(r"\\[pPN]\{[^}]*\}|\\x\w\w|\\u\w{4}|\\.|\[(?:\\.|[^\]])*\]|\(\?[a-zA-Z-]+")
_OPENING_TAG = re.compile(r"(?:\(\?[a-z]+\))?<([a-zA-Z][a-zA-Z0-9]*)(?![a-zA-Z0-9\[?*]|\\d)")


def time_limit(text: str) -> float:
    """Seconds that one pattern may take over a text: one, and one more for every four million characters."""
    return BASE_SECONDS + len(text) / 4e6


@dataclass(frozen=True, slots=True)
class Pattern:
    """A `regex` or a `like`. Searches raise TimeoutError past the time limit."""

    written: str
    compiled: regex.Pattern[str]
    # The groups or holes that have names, in order, each with its group's number in `compiled`.
    groups: dict[str, int]
    # Mentions tags or attributes, so it is meant for HTML and not for an element's text.
    markup: bool
    # Has literal words, so it may be tried on the HTML if it does not match the text.
    has_words: bool
    # The element that the pattern opens with and stays in: a row.
    row_tag: str | None = None
    # For a `like`: ever longer beginnings, as written and as regular expressions.
    beginnings: tuple[tuple[str, str], ...] = ()
    # Its only sign of markup is a >, which may as well be the arrow of a pager or of a path of sections.
    only_arrow: bool = False

    def search(self, text: str, start: int | None = None, end: int | None = None) -> RegexMatch | None:
        return self.compiled.search(text, start, end, timeout=time_limit(text))

    def matches(self, text: str) -> list[RegexMatch]:
        return list(self.compiled.finditer(text, timeout=time_limit(text)))

    def value(self, match: RegexMatch, name: str) -> str:
        """The group of that name, else the first group that took part, else the whole match."""
        if name in self.groups:
            return match[self.groups[name]] or ""
        return next((group for group in match.groups() if group is not None), match[0])

    def occurs_in(self, url: str) -> bool:
        """Whether the URL matches, as it is or as an address bar shows it. A time-out is no match."""
        try:
            return bool(self.search(url) or ("%" in url and self.search(unquote(url))))
        except TimeoutError:
            return False


def compile_regex(written: str) -> Pattern:
    """Raises ValueError, with the cause and a remedy."""
    # The compiler unrolls counted repeats, and nested ones multiply.
    outer = prod(int(count) or 1 for count in re.findall(r"\)\{(\d{1,12})", written))
    inner = max(map(int, re.findall(r"[^)xu]\{(\d+)", written)), default=1)
    if outer * inner > _MAX_REPEATS:
        raise ValueError(f"it repeats more than {_MAX_REPEATS:,} times; use + or *")
    try:
        compiled = regex.compile(written, regex.DOTALL)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{error}; close each bracket, and put \\ before a literal ( ) [ ] * + or ?") from None
    plain = _GROUP_SYNTAX.sub("(", written)
    names = sorted(compiled.groupindex, key=compiled.groupindex.__getitem__)
    return Pattern(
        written,
        compiled,
        {name: compiled.groupindex[name] for name in names},
        markup=bool(re.search(r"""[<>]|=\\?["']|&\w+;""", plain)),
        has_words=bool(re.search("[A-Za-z]{2}", _NOT_LITERAL.sub(" ", plain))),
        row_tag=row_tag(plain),
        only_arrow=">" in plain and not re.search("[<=&]", plain),
    )


def row_tag(pattern: str) -> str | None:
    """The tag that the pattern begins with, unless it opens that again or goes on after closing it."""
    if not (opening := _OPENING_TAG.match(pattern)):
        return None
    tag, rest = opening[1].lower(), pattern[opening.end() :].lower()
    if re.search(rf"<{tag}\b|<\\?/{tag}>(?!(?:\s|\\s[*+?]*)*$)", rest) or tag in ("br", "hr", "img", "input", "meta"):
        return None
    return tag
