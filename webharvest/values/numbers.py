"""Numbers and prices as pages write them. What could be read in two ways is refused, never guessed."""

# ruff: noqa: SIM905
import re
from decimal import Decimal
from itertools import pairwise

from webharvest.values.characters import plain

_COMMA_LANGUAGES = frozenset(
    """
    af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk ky lb lt lv mk nb nl nn no pl pt ro ru
    sk sl sq sr sv tr uk uz vi
    """.split()
)
_POINT_LOCALES = frozenset("de-ch de-li it-ch es-mx es-us es-pe es-pr es-do es-gt es-hn es-ni es-pa es-sv".split())
# Money and scripts in which a comma never marks decimals.
_COMMA_GROUPS = re.compile(r"[$£¥₩₹฿₱\u3040-\u9fff\uac00-\ud7a3]|USD|GBP|JPY|CNY|RMB|KRW|INR|HKD|TWD|AUD|SGD|Rs")
_CURRENCY = r"[$£¥€₩₹฿₱₽₺₫円元원]|[A-Z]{3}\b|zł|kr\b|руб"
_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
_POWERS = {"百": 2, "千": 3, "万": 4, "萬": 4, "億": 8, "亿": 8, "兆": 12, "천": 3, "만": 4, "억": 8}
_WORD_POWERS = {"k": 3, "K": 3, "M": 6, "thousand": 3, "million": 6, "billion": 9, "Mio": 6, "Mrd": 9, "bn": 9}
_UNIT = rf"[{''.join(_POWERS)}](?![克米瓦卡帕吨分])"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![0-9A-Za-z])[-−–▲△](?:{_CURRENCY})?)?"
    rf"(?P<body>(?:{_DIGITS} ?(?:{_UNIT})+)+(?:{_DIGITS})?|{_DIGITS}(?P<exponent>[eE][-+]?\d{{1,2}}\b)?)"
    r"(?P<word>[kKM]\b| ?(?:thousand|million|billion|Mio|Mrd|bn)\b)?"
)
_SIMPLE = re.compile(r"[$£¥￥€]? ?([0-9]{1,18}(?:\.[0-9]{1,2})?)[円元]?")
_GROUPED_PRICE = re.compile(r"[$£¥€]?[\d,.]+[円元]?")
_PART = re.compile(rf"({_DIGITS})| ?({_UNIT})")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# What joins two numbers into a range, or into one that is badly written. Neither of them alone is the price.
_JOINT = re.compile(r" ?(?:[~〜–—至到.、-]|から|to) ?")
# Other ways to write one amount, each with its usual form.
_RESPELLINGS = (
    (re.compile(r"(?<=\d) (?=\.\d\d?(?!\d))|(?<=\d\.) (?=\d\d[元 ]*$)"), ""),
    (re.compile(r"(?<![\d.,])(\d+) ?€ ?(\d\d)$"), r"\1,\2€"),
    (re.compile(r"(?<![\d.])(\d+)元(\d)[角毛](?:(\d)分)?"), r"\1.\2\3元"),
    (re.compile(r"(?<=\d\.\d{3}),[-–—]+(?!\d)"), ",00"),
    (re.compile(r"([$£€] ?[\d.,]+)B\b"), r"\1bn"),
)
_BADLY_GROUPED = "its digits are not grouped as a number's are; pick the number with a regex"
_MAX_LENGTH = 2000


def locale_mark(locale: str) -> str:
    """The decimal mark of a lower-case language tag."""
    comma = locale.partition("-")[0] in _COMMA_LANGUAGES and locale not in _POINT_LOCALES
    return "," if comma else "."


def format_mark(sample: str) -> str:
    """The decimal mark of a sample such as `1.234,56` or `#,##0.00`. Raises ValueError."""
    marks = re.findall("[.,]", sample)
    if not marks or not re.fullmatch(r"[\d#.,' ]+", sample):
        raise ValueError('write a sample number, such as "1.234,56" or "1,234.56"')
    only_groups = len(set(marks)) == 1 and re.search(r"[\d#][.,][\d#]{3}$", sample) and not sample.startswith("0")
    return {",": ".", ".": ","}[marks[-1]] if only_groups else marks[-1]


def to_int(text: str, mark: str | None = None) -> int:
    if text.isdecimal() and len(text) < 19:
        return int(text)
    number = to_decimal(text, mark, whole=True)
    if number != number.to_integral_value():
        raise ValueError('it is not a whole number; use type="decimal"')
    if abs(number) >= 2**63:
        raise ValueError('it is too large for a whole number; use type="text"')
    return int(number)


def to_decimal(text: str, mark: str | None = None, *, whole: bool = False, money: bool = False) -> Decimal:
    """The one number in the text; with `money`, the one beside a currency. `mark` settles `1.299` and `1,299`."""
    if simple := _SIMPLE.fullmatch(text):
        return Decimal(simple[1])
    if len(text) > _MAX_LENGTH:
        raise ValueError("it is a long text; narrow it with a regex")
    text = plain(text)
    if money and not _GROUPED_PRICE.fullmatch(text):
        for spelling, usual in _RESPELLINGS:
            text = spelling.sub(usual, text)
    found = list(_NUMBER.finditer(text))
    if money and len(found) > 1:
        found = _amounts(found, text) or found
    if not found:
        raise ValueError("it holds no number; <map> it to one, or correct the locator")
    if len({number[0] for number in found}) > 1:
        raise ValueError("it holds several numbers; pick one with a regex")
    number = found[0]
    if text.startswith(("w", "W+"), number.end()) and not re.match("w[A-Za-z]", text[number.end() :]):
        raise ValueError('its "w" may be watts or 万; <replace> it with the one that is meant')
    if mark is None and "," in number["body"] and (whole or _COMMA_GROUPS.search(text)) and "R$" not in text:
        mark = "."
        if re.search(r",\d{4}", number["body"]):
            raise ValueError(_BADLY_GROUPED)
    if number["exponent"]:
        value = _plain(number["body"].removesuffix(number["exponent"]), ".").scaleb(int(number["exponent"][1:]))
    else:
        value = _with_units(number["body"], mark)
    if number["word"]:
        value = _scaled(value, _WORD_POWERS[number["word"].strip()])
    return value.copy_negate() if number["sign"] and value else value


def _amounts(numbers: list[re.Match[str]], text: str) -> list[re.Match[str]]:
    """The numbers beside a currency, and those that are joined to one."""
    amounts = [number for number in numbers if _is_money(number, text)]
    joined = (pair for pair in pairwise(numbers) if _JOINT.fullmatch(text, pair[0].end(), pair[1].start("body")))
    return amounts + [number for pair in joined if any(end in amounts for end in pair) for number in pair]


def _is_money(number: re.Match[str], text: str) -> bool:
    before, after = text[max(number.start("body") - 4, 0) : number.start("body")], text[number.end() :]
    return bool(re.search(rf"(?:{_CURRENCY}) ?$", before) or re.match(rf" ?(?:{_CURRENCY})(?! ?\d)", after))


def _scaled(value: Decimal, power: int) -> Decimal:
    return Decimal(format(value.scaleb(power), "f"))


def _with_units(body: str, mark: str | None) -> Decimal:
    """Adds up `1億2000万` and `3万5千`, in which a larger unit multiplies the smaller ones before it."""
    if body.isascii():
        return _plain(body, mark)
    terms: list[tuple[Decimal, int]] = []
    for digits, unit in _PART.findall(body):
        if digits:
            terms.append((_plain(digits, "."), 0))
            continue
        group = Decimal(0)
        while terms and terms[-1][1] < _POWERS[unit]:
            group += terms.pop()[0]
        terms.append((_scaled(group, _POWERS[unit]), _POWERS[unit]))
    if len(terms) > 1 and re.search(r"[万萬亿億千][1-9]$", body):
        raise ValueError("its last digit may be units or a shortened part; correct it with <replace>")
    return sum((value for value, _ in terms[1:]), terms[0][0])


def _plain(digits: str, mark: str | None) -> Decimal:
    bare = re.sub("[ '’]", "", digits)
    marks = re.findall("[.,]", bare)
    if not marks:
        return Decimal(bare)
    if _AMBIGUOUS.fullmatch(digits):
        if mark is None:
            thousands, decimals = ("1,234.56", "1.234,56") if marks[0] == "," else ("1.234,56", "1,234.56")
            remedy = f'set the locale, or format="{thousands}" for thousands and "{decimals}" for decimals'
            raise ValueError(f'"{marks[0]}" may mark thousands or decimals; {remedy}')
        has_decimals = marks[0] == mark
    else:
        has_decimals = marks.count(marks[-1]) == 1
    integer, _, fraction = bare.rpartition(marks[-1]) if has_decimals else (bare, "", "")
    if re.search("[.,]", integer) and not (_GROUPED.fullmatch(integer) and len(set(re.findall("[.,]", integer))) == 1):
        raise ValueError(_BADLY_GROUPED)
    return Decimal(re.sub("[.,]", "", integer) + (f".{fraction}" if fraction else ""))
