"""Numbers and prices as pages write them. What is not understood in one is a reason to refuse it."""

# ruff: noqa: SIM905
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise

from webharvest.values import number_words as words
from webharvest.values.characters import SUPERSCRIPTS, plain

_COMMA_LANGUAGES = frozenset(
    """
    af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk ky lb lt lv mk nb nl nn no pl pt ro ru
    sk sl sq sr sv tr uk uz vi
    """.split()
)
_POINT_LOCALES = frozenset(
    "de-ch de-li it-ch es-mx es-us es-pe es-pr es-do es-gt es-hn es-ni es-pa es-sv es-419".split()
)
_COMMA_LOCALES = frozenset("en-za en-de en-nl en-dk en-se en-fi en-be en-at ar-ma ar-dz ar-tn ar-lb".split())
_MAX_LENGTH = 2000
_SIMPLE = re.compile(r"[$£¥￥€]? ?([0-9]{1,18}(?:\.[0-9]{1,2})?)[円元]?")
# How a text is read does not depend on which digits from 1 to 9 it has. With 1 for all of them, it gives its shape.
_TO_SHAPE = bytes.maketrans(b"23456789", b"11111111")
_ONE_NUMBER = re.compile(r"\D{0,40}([0-9](?:[0-9., ]{0,20}[0-9])?)\D{0,40}")

# Compiling all patterns takes longer than a small crawl spends on numbers, so each is compiled on first use.
_re = cache(re.compile)

# Money and scripts in which a comma never marks decimals.
_COMMA_GROUPS = (
    r"[$£¥￥₩₹฿₱\u0660-\u06f9\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7a3]|USD|GBP|JPY|CNY|RMB|KRW|INR|HKD|TWD|AUD|SGD|Rs"
)
_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
_NUMBER = rf"(?:{_DIGITS} ?(?:{words.HAN_UNIT})+)+(?:{_DIGITS})?|{_DIGITS}(?:[eE][-+]?\d{{1,2}}\b)?"
_SCALE = "|".join(f"(?P<e{power}>{names})" for power, names in words.SCALES.items())
_DASH = "[-−–]"
# What joins two numbers into a range, a sum, or one number that is badly written. Neither of them alone is the price.
_JOINT = r" ?(?:[-~〜–—−至到.,、:⁄+'’]|から|to|bis|à|or|and)? ?"
# Other ways to write one amount of money, each with its usual form.
_RESPELLINGS = (
    (r"(?<=\d) (?=[.,]\d\d?(?![\d.,]))", ""),
    (
        rf"((?:^|: ?|{words.CURRENCY} ?)\d[\d.,]*+(?: \d{{3}}[.,]?)* ?[.,]?)(?<=[.,]) (?=\d\d(?: ?{words.CURRENCY}|$))",
        r"\1",
    ),
    (r"(?<![\d.,])(\d+) ?€ ?(\d\d)$", r"\1,\2€"),
    (r"(?<![\d.])(\d+)[元块](\d)[角毛](?:(\d)分)?", r"\1.\2\3元"),
    (r"(?<=\d\.\d{3}),[-–—]+(?!\d)", ",00"),
)
_BADLY_GROUPED = "its digits are not grouped as a number's are; pick the number with a regex"
_SEVERAL = "it holds several numbers; pick one with a regex"


@dataclass(slots=True)
class _Number:
    """The digits of one number, with the text between it and the numbers on either side."""

    before: str
    digits: str
    after: str
    has_currency: bool = False


def locale_mark(locale: str) -> str:
    """The decimal mark of a lower-case language tag."""
    comma = locale.partition("-")[0] in _COMMA_LANGUAGES and locale not in _POINT_LOCALES
    return "," if comma or locale in _COMMA_LOCALES else "."


def format_mark(sample: str) -> str:
    """The decimal mark of a sample such as `1.234,56` or `#,##0.00`. Raises ValueError."""
    marks = re.findall("[.,]", sample)
    if not marks or not re.fullmatch(r"[\d#.,' ]+", sample):
        raise ValueError('write a sample number, such as "1.234,56" or "1,234.56"')
    only_groups = len(set(marks)) == 1 and re.search(r"[\d#][.,][\d#]{3}$", sample) and not sample.startswith("0")
    return {",": ".", ".": ","}[marks[-1]] if only_groups else marks[-1]


def to_int(text: str, mark: str | None = None) -> int:
    """As `to_decimal`, for a whole number that fits 64 bits."""
    if text.isdecimal() and len(text) < 19:
        return int(text)
    number = to_decimal(text, mark, whole=True)
    if number != number.to_integral_value():
        raise ValueError('it is not a whole number; use type="decimal"')
    if abs(number) >= 2**63:
        raise ValueError('it is too large for a whole number; use type="text"')
    return int(number)


def to_decimal(text: str, mark: str | None = None, *, whole: bool = False, money: bool = False) -> Decimal:
    """The one number in the text; with `money`, the one amount of money. `mark` settles `1.299` and `1,299`.

    Raises ValueError, with the cause and a remedy.
    """
    if simple := _SIMPLE.fullmatch(text):
        return Decimal(simple[1])
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is a long text; narrow it with a regex")
    if found := _ONE_NUMBER.fullmatch(text):
        shape = found[1].encode().translate(_TO_SHAPE).decode()
        if point := _decimal_mark(text[: found.start(1)], shape, text[found.end(1) :], mark, whole, money):
            return _with_point(found[1], point)
    return _read(text, mark, whole, money)


@lru_cache(maxsize=4096)
def _decimal_mark(before: str, shape: str, after: str, mark: str | None, whole: bool, money: bool) -> str | None:
    """The mark with which numbers of this shape are read. None if the words around them change or refuse them.

    A site writes its numbers in a few shapes, and this saves reading the same words again for each.
    """
    with suppress(ValueError):
        value = _read(before + shape + after, mark, whole, money).as_tuple()
        for point in ".,":
            if shape.count(point) < 2 and _with_point(shape, point).as_tuple() == value:
                return point
    return None


def _with_point(digits: str, point: str) -> Decimal:
    return Decimal(digits.replace("," if point == "." else ".", "").replace(" ", "").replace(",", "."))


def _read(text: str, mark: str | None, whole: bool, money: bool) -> Decimal:
    comma_groups = whole or (_re(_COMMA_GROUPS).search(text) and not _re(r"R\$|\d ?\$").search(text))
    if "٫" in text:
        mark = "."
    elif (
        mark is None
        and (lone := re.search(r"\d([.,])\d{3}(?![\d.,])", text))
        and _re(words.WHOLE_CURRENCY).search(text)
    ):
        mark = "." if lone[1] == "," else ","
    numbers = _numbers(text, money)
    if not numbers:
        raise ValueError("it holds no number; <map> it to one, or correct the locator")
    if money:
        numbers = _amounts(numbers)
    if len({number.digits for number in numbers}) > 1:
        raise ValueError(_SEVERAL)
    values = []
    for number in numbers:
        if mark is None and comma_groups and "," in number.digits:
            if re.search(r",\d{4}", number.digits):
                raise ValueError(_BADLY_GROUPED)
            mark = "."
        power, after = _scale(number, money)
        value = _scaled(_value(number.digits, mark), power)
        values.append(value.copy_negate() if _is_negative(number, after, whole, money) and value else value)
    if len(set(values)) > 1:
        raise ValueError(_SEVERAL)
    return values[0]


def _numbers(text: str, money: bool) -> list[_Number]:
    is_money = money or bool(_re(words.CURRENCY).search(plain(text)))
    if raised := _re(rf"(\d[.,]?)(⁻?[{SUPERSCRIPTS}]+)").search(text):
        if (
            is_money
            and raised[2].isdigit()
            and len(raised[2]) == 2
            and not re.search(r"[.,]\d\d?$", text[: raised.start(2)])
        ):
            point = "" if raised[1][-1] in ".," else "," if re.search(r"\.\d{3}$", text[: raised.end(1)]) else "."
            cents = "".join(str(SUPERSCRIPTS.index(digit)) for digit in raised[2])
            text = text[: raised.end(1)] + point + cents + text[raised.end() :]
        elif not _re(words.CURRENCY).search(plain(text)):
            raise ValueError("its raised digits may be a power or a footnote; <drop> them, or pick with a regex")
    text = plain(text)
    if is_money:
        for spelling, usual in _RESPELLINGS:
            text = _re(spelling).sub(usual, text)
    parts = _re(f"({_NUMBER})").split(text)
    numbers = [_Number(*parts[index - 1 : index + 2]) for index in range(1, len(parts), 2)]
    if is_money:
        _mark_currencies(numbers)
    return numbers


def _mark_currencies(numbers: list[_Number]) -> None:
    """Finds the numbers that a currency belongs to. One between two numbers counts for both, unless it is clear."""
    scale = rf"(?:(?i:{'|'.join(words.SCALES.values())}|{'|'.join(words.SCALE_LETTERS)})\.?)?"
    suffix = _re(rf"(?:[.,:]?[-–—]+|[*)])? ?{scale} ?(?:{words.CURRENCY}|{words.CENTS})")
    prefix = _re(rf"{words.CURRENCY}:? ?[-−–+(]? ?$")
    for number in numbers:
        number.has_currency = bool(suffix.match(number.after) or prefix.search(number.before[-12:]))
    for left, right in pairwise(numbers):
        if _re(rf" {words.CURRENCY}").fullmatch(left.after) and not suffix.match(right.after):
            left.has_currency = bool(prefix.search(left.before[-12:]))
        if _is_quantity(right) and right.before.endswith(" "):
            right.has_currency = False


def _is_quantity(number: _Number) -> bool:
    return bool(_re(rf" ?{words.MEASURE}").match(number.after))


def _amounts(numbers: list[_Number]) -> list[_Number]:
    """The numbers that are money. Raises ValueError if another number could be the price, or part of it."""
    amounts = [number for number in numbers if number.has_currency and not number.after.lstrip().startswith("%")]
    if not amounts:
        amounts = [number for number in numbers if not _is_quantity(number)]
        if not amounts:
            raise ValueError(
                'it is a quantity or a percentage, not a price; correct the locator, or use type="decimal"'
            )
        if len(amounts) > 1 or (len(numbers) > 1 and not re.search(r"[.,]\d\d$", amounts[0].digits)):
            raise ValueError(_SEVERAL)
    for number in numbers:
        is_count = number.digits.isdecimal() and len(number.digits) < 4 and _re(r" ?[^\W\d]").match(number.after)
        is_labelled = _re(r"(?i)(?:[x×/#]|\b(?:of|per|qty:?)) ?$").search(number.before) and number.digits.isdecimal()
        if not any(number is amount for amount in amounts) and not (_is_quantity(number) or is_count or is_labelled):
            raise ValueError(_SEVERAL)
    for left, right in pairwise(numbers):
        is_apart = _is_quantity(right) and not right.has_currency and left.after in (" ", ", ", " - ")
        if (left.has_currency != right.has_currency) and _re(_JOINT).fullmatch(left.after) and not is_apart:
            raise ValueError(_SEVERAL)
    return amounts


def _scale(number: _Number, money: bool) -> tuple[int, str]:
    """The power of ten that the words after the number stand for, and the text after those words."""
    after, power = number.after, 0
    # In "$12 500 ml" and "A4 500 €", the space does not group thousands.
    if " " in number.digits and number.digits.isascii():
        is_glued = number.before[-1:].isalpha() and number.before[-1].isascii()
        has_prefix = _re(rf"{words.CURRENCY} ?$").search(number.before)
        if (is_glued and not has_prefix) or (has_prefix and _is_quantity(number)):
            raise ValueError(_SEVERAL)
    if number.before.endswith(("..", ",,")) and _re(rf"{words.CURRENCY}[.,]+$").search(number.before):
        raise ValueError(_BADLY_GROUPED)
    if not after or after in ("円", "元", " €"):
        return 0, after
    while scale := _re(rf"[ -]?(?i:{_SCALE}){words.END}\.?").match(after):
        power, after = power + int((scale.lastgroup or "")[1:]), after[scale.end() :]
    is_money = money or number.has_currency or _re(rf" ?\w{{1,3}}\.? {words.CURRENCY}").match(after)
    if letter := _re(rf"( ?)({'|'.join(words.SCALE_LETTERS)}){words.END}(?!(?<=m)[*/])( {words.COUNTED})?").match(
        after
    ):
        is_usual = not letter[1] and (letter[2] in "kKM" or (letter[2] == "B" and "." in number.digits))
        if letter[3] or is_usual or (number.has_currency and not letter[1]):
            power, after = power + words.SCALE_LETTERS[letter[2]], after[letter.end(2) :]
        elif is_money or letter[2] in "kKMB":
            raise ValueError(f'its "{letter[2]}" may be a scale or a unit; <replace> it with the one that is meant')
    if _re(rf" ?{words.CENTS}").match(after) and (money or "¢" in after):
        if _re(rf"{words.CURRENCY} ?$").search(number.before):
            raise ValueError("it has both a currency and cents; pick one with a regex")
        return power - 2, after
    if unsure := _re(rf" ?(?:{words.UNSURE_SCALE})").match(after):
        meanings = "watts or 万" if unsure[0].strip()[0] in "wW" else "a scale whose size is not known"
        raise ValueError(f'its "{unsure[0].strip()}" may be {meanings}; <replace> it with the one that is meant')
    if is_money and not _re(rf" ?{words.CURRENCY}").match(after):
        unknown = rf" ?{words.UNSURE_CENTS}|[A-Za-z]{{1,2}}{words.END}| ?[^\W\d]+\.? ?{words.CURRENCY}| [A-Z]$"
        if re.search(r"[.,]\d$", number.digits) and not power:
            # Prices seldom have one decimal, but amounts with a scale do.
            unknown += r"| ?[^\W\d]+"
        if (unit := _re(unknown).match(after)) and not _re(r"(?i) ?(?:ea|pp|ht|ttc|pa|in|de)\b").match(after):
            raise ValueError(f'its "{unit[0].strip()}" may change the amount; <replace> it, or pick with a regex')
    return power, after


def _is_negative(number: _Number, after: str, whole: bool, money: bool) -> bool:
    """Reads a minus before or after the number, and the brackets of accountants. `after` follows the scale."""
    before, currency = number.before, rf"(?: ?{words.CURRENCY} ?)?"
    if not before and not after:
        return False
    if _re(rf"(?:[±∓▼▽]{currency} ?|—{currency})$").search(before) or _re(r" ?(?:CR|DR)\b").match(after):
        raise ValueError("its sign may mean plus or minus; <replace> it with the one that is meant")
    # A dash with a word before it and a space after it is punctuation.
    glued = rf"(?<![0-9A-Za-z]){_DASH}(?! ){currency}|{words.CURRENCY} ?{_DASH} ?"
    spaced = rf"(?:^|[:=(] ?){_DASH} {currency}|(?:[▲△]|{words.MINUS_WORD}) ?{currency}"
    if _re(rf"(?:{glued}|{spaced})$").search(before):
        return True
    has_cents = bool(re.search(r"[.,]\d\d?$", number.digits))
    if _re(rf"{currency}(?<! ){_DASH}{currency}$|{currency} {_DASH}$").match(after):
        if not has_cents and not re.search("[¥円]", before + after):
            raise ValueError('its "-" may be a minus or an open range; <replace> it with the one that is meant')
        return has_cents
    opening = _re(rf"(^|: ?)?{currency}\( ?(?:{currency}|[^\d\s()]{{1,4}}[.$] ?)$").search(before)
    if opening and _re(rf"(?:{currency}| ?(?:\w{{1,3}}\.)+) ?\)").match(after) and (number.has_currency or not whole):
        if opening[1] is None or re.search("[円元]", after) or not (number.has_currency or money or has_cents):
            raise ValueError("its brackets may mean minus; <replace> them, or pick the number with a regex")
        return True
    return False


def _scaled(value: Decimal, power: int) -> Decimal:
    return Decimal(format(value.scaleb(power), "f")) if power else value


def _value(digits: str, mark: str | None) -> Decimal:
    """Adds up `1億2000万` and `3万5千`, in which a larger unit multiplies the smaller ones before it."""
    if not _re(words.HAN_UNIT).search(digits):
        mantissa, _, exponent = digits.lower().partition("e")
        return _plain(mantissa, ".").scaleb(int(exponent)) if exponent else _plain(digits, mark)
    terms: list[tuple[Decimal, int]] = []
    for part, unit in _re(rf"({_DIGITS})| ?({words.HAN_UNIT})").findall(digits):
        if part:
            terms.append((_plain(part, "."), 0))
            continue
        group, power = Decimal(0), words.HAN_POWERS[unit]
        while terms and terms[-1][1] < power:
            group += terms.pop()[0]
        terms.append((_scaled(group, power), power))
    if len(terms) > 1 and re.search(r"[万萬亿億千百][1-9]$", digits):
        raise ValueError("its last digit may be units or a shortened part; correct it with <replace>")
    return sum((value for value, _ in terms[1:]), terms[0][0])


def _plain(digits: str, mark: str | None) -> Decimal:
    bare = re.sub("[ '’]", "", digits)
    marks = re.findall("[.,]", bare)
    if not marks:
        return Decimal(bare)
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        if mark is None:
            thousands, decimals = ("1,234.56", "1.234,56") if marks[0] == "," else ("1.234,56", "1,234.56")
            remedy = f'set the locale, or format="{thousands}" for thousands and "{decimals}" for decimals'
            raise ValueError(f'"{marks[0]}" may mark thousands or decimals; {remedy}')
        has_decimals = marks[0] == mark
    else:
        has_decimals = marks.count(marks[-1]) == 1
    integer, _, fraction = bare.rpartition(marks[-1]) if has_decimals else (bare, "", "")
    if re.search("[.,]", integer) and not re.fullmatch(
        r"[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:,\d{3})+)|[1-9]\d?(?:,\d\d)+,\d{3}", integer
    ):
        raise ValueError(_BADLY_GROUPED)
    return Decimal(re.sub("[.,]", "", integer) + (f".{fraction}" if fraction else ""))
