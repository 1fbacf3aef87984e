"""Gives a field a type only where its values show that nothing would be lost."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from webharvest.extraction.automatic.product.currencies import SIGN
from webharvest.learning.selector_candidates import words_of
from webharvest.values.dates import to_datetime
from webharvest.values.numbers import to_decimal

# Fewer values cannot show that a site always writes the day of a date in words: "June 2010" may come next.
_ENOUGH_WORDED_DATES = 5
_CODES = frozenset(["id", "no", "number", "code", "zip", "postcode", "phone", "tel", "fax", "isbn", "sku", "version"])
_INT = re.compile(r"0|-?[1-9]\d{0,8}|[1-9]\d{0,2}(?:,\d{3})+")
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)\.(\d\d?)")
_DATE = r"(?:\d{4}|(?:令和|平成|昭和|民[国國]) ?(?:\d+|元)) ?[-/.年] ?\d\d? ?[-/.月] ?\d\d? ?日?"
_WORDED_DATE = r"[A-Z][a-z]{2,8}\.? \d\d?,? \d{4}|\d\d? [A-Z][a-z]{2,8},? \d{4}"
_PRICE = re.compile(rf"({SIGN})? ?\d[\d., ]*?(?: ?({SIGN}))?(?: ?\(?税[込抜別]\)?)?")
_TIME = r"[T ]?\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z| ?[-+]\d\d:?\d\d)?"


def infer_type(name: str, values: Sequence[str]) -> str:
    """`text` for units, currencies, leading zeros, codes, and dates whose order is in doubt."""
    values = [normalize("NFKC", value) for value in values]
    if not values:
        return "text"
    date = f"(?:{_DATE}|{_WORDED_DATE})" if len(values) >= _ENOUGH_WORDED_DATES else _DATE
    for kind, pattern in (("date", date), ("datetime", date + _TIME)):
        if all(re.fullmatch(pattern, value) and _is_date(value) for value in values):
            return kind
    if _CODES.intersection(words_of(name)) or re.search("[号號码碼]|コード", name):
        return "text"
    if all(map(_INT.fullmatch, values)):
        # Long numbers of one length are codes, and the next may begin with a zero.
        is_code = len({len(value) for value in values}) == 1 and len(values[0]) > 4 and values[0].isdecimal()
        return "text" if is_code else "int"
    places = {len(found[1]) if (found := _DECIMAL.fullmatch(value)) else None for value in values}
    return "decimal" if places in ({1}, {2}) else "text"


def is_price(values: Sequence[str]) -> bool:
    """Whether all values are one amount each, with the same currency, and convert as the type `price`."""
    found = [_PRICE.fullmatch(normalize("NFKC", value)) for value in values]
    try:
        return len({each and (each[1], each[2]) for each in found}) == 1 and all(
            each and (each[1] or each[2]) and to_decimal(each[0], money=True) >= 0 for each in found
        )
    except ValueError:
        return False


def _is_date(text: str) -> bool:
    try:
        to_datetime(text)
    except ValueError:
        return False
    return True
