"""Turns text and queries into the tokens of SQLite's FTS5.

Chinese and Japanese have no spaces, so each of their characters is a token, and a word of any length is a phrase.
A further token ends each run of such characters, so that a phrase does not go on over a space or a punctuation mark.
Pairs of characters as tokens would find the same, but take three times as long to index.
"""

import re
import unicodedata
from functools import lru_cache

from webharvest.errors import ArgumentError

# It splits the rest of the text into words, and drops the accents of Latin letters.
TOKENIZER = "unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

# Han, kana and bopomofo; Hangul, whose words take endings; Thai.
UNSPACED = (
    "\u3005-\u3007\u3041-\u3096\u3099\u309a\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\u3105-\u312f\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003fffd\uac00-\ud7a3\u0e01-\u0e3a\u0e40-\u0e4e"
)
_RUN = re.compile(f"([{UNSPACED}]+)")
_RUN_END = " \uf8fe"  # a character for private use
# NFKC changes none of these, and is slow over them.
_CHANGEABLE = re.compile("[^\x01-\x7f、。\u3041-\u3096\u30a1-\u30fe\u4e00-\u9fff]{1,16}")
# Soft hyphens, characters of no width, and selectors of a character's shape.
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_NO_TEXT = re.compile("[\0\ud800-\udfff]")
_TERM = re.compile(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)')
_WORD = re.compile(r"[^\W_]")
_LONGEST_QUERY = 1000


def fold(text: str) -> str:
    """The text in the form in which it is compared: NFKC, in lower case."""
    if text.isascii():
        return text.lower().replace("\0", " ")
    return unicodedata.normalize("NFC", _CHANGEABLE.sub(lambda found: _fold_piece(found[0]), text)).lower()


def tokens_of(text: str) -> str:
    """The text as it is given to FTS5."""
    pieces = _RUN.split(fold(text))
    pieces[1::2] = [" ".join(run) + _RUN_END for run in pieces[1::2]]
    return " ".join(pieces)


def terms_of(query: str) -> list[str]:
    """The folded words and quoted phrases. Raises ArgumentError if there is none."""
    if len(query) > _LONGEST_QUERY:
        raise ArgumentError(f"the search has {len(query):,} characters; shorten it to {_LONGEST_QUERY:,}")
    terms = [
        term for phrase, word in _TERM.findall(fold(query)) if _WORD.search(term := phrase or word) or _RUN.search(term)
    ]
    if not terms:
        raise ArgumentError(f'there is nothing to search for in "{_NO_TEXT.sub("", query)}"; give a word or a number')
    return terms


def expression_of(terms: list[str]) -> str:
    """An FTS5 query for the texts that have all the terms. Those that have them side by side rank higher."""
    every = " AND ".join(map(_phrase, terms))
    return every if len(terms) == 1 else f"({every}) OR {_phrase(' '.join(terms))}"


def _phrase(term: str) -> str:
    tokens = tokens_of(term)
    before, end, after = tokens.rpartition(_RUN_END)
    # In the text, the last run may go on.
    if end and not _WORD.search(after):
        return f'"{before}"'
    return f'"{tokens}" *' if term.endswith("*") else f'"{tokens}"'


@lru_cache(maxsize=4096)
def _fold_piece(piece: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", _NO_TEXT.sub(" ", piece))).casefold()
