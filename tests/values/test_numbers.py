from decimal import Decimal

import pytest
from babel.numbers import format_compact_currency, format_compact_decimal, format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from webharvest.values.numbers import _read, locale_mark, to_decimal, to_int

CURRENCIES = {
    "en_US": "USD", "en_GB": "GBP", "en_IN": "INR", "en_ZA": "ZAR", "de": "EUR", "de_CH": "CHF", "de_AT": "EUR",
    "fr": "EUR", "fr_CA": "CAD", "es": "EUR", "es_MX": "MXN", "it": "EUR", "pt": "BRL", "nl": "EUR", "pl": "PLN",
    "cs": "CZK", "hu": "HUF", "ro": "RON", "ru": "RUB", "uk": "UAH", "sv": "SEK", "da": "DKK", "fi": "EUR", "el": "EUR",
    "tr": "TRY", "he": "ILS", "ar_EG": "EGP", "fa": "IRR", "hi": "INR", "th": "THB", "vi": "VND", "id": "IDR",
    "ja": "JPY", "ko": "KRW", "zh": "CNY", "zh_TW": "TWD",
}  # fmt: skip
BEFORE = ["", "Price: ", "税込 ", "2 x ", "Save 20% ", "3個入り ", "500 g: ", "Qty 3: "]
AFTER = ["", " 500 g", " 3個入り", " (25% off)", " / 100 ml", " each", " incl. 19% VAT", "*", " 4 reviews"]


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("1280円 3個入り", "1280"),
        ("3個 1280円", "1280"),
        ("12,50 € 500 g", "12.50"),
        ("€ 12,50 500 g", "12.50"),
        ("Save 20% $15.99", "15.99"),
        ("249, 90 zł", "249.90"),
        ("Cena: 1 249, 90 zł", "1249.90"),
        ("-US$5.00", "-5.00"),
        ("-€ 5,00", "-5.00"),
        ("€ -5,00", "-5.00"),
        ("- $5.00", "-5.00"),
        ("($1,234.50)", "-1234.50"),
        ("1,234.50-", "-1234.50"),
        ("マイナス300円", "-300"),
        ("Widget - $5.00", "5.00"),
        ("¥1,280-", "1280"),
        ("12,- Kč", "12"),
        ("$2.5 Million", "2500000"),
        ("£1.5m", "1500000"),
        ("1,5 млн руб.", "1500000"),
        ("₹2.5 Lakh", "250000"),
        ("79¢", "0.79"),
        ("۴۵۰,۰۰۰", "450000"),
        ("١٬٢٣٤٫٥٠", "1234.50"),
        ("Rp 31.500", "31500"),
        ("$12⁹⁹", "12.99"),
    ],
)
def test_a_price_has_its_sign_and_scale(text, amount):
    assert str(to_decimal(text, money=True)) == amount


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("19,90 € 24,90 €", "several"),
        ("19,90 € 24,90", "several"),
        ("$12 99", "several"),
        ("1½ €", "several"),
        ("100 руб. 50 коп.", "several"),
        ("A4 500 €", "several"),
        ("25% OFF", "percentage"),
        ("500 g", "quantity"),
        ("8折", "quantity"),
        ("99p", "may change"),
        ("R$ 2,5 mil", "scale"),
        ("1万五千", "scale"),
        ("Large ($5.00)", "brackets"),
        ("$5-", "open range"),
        ("±5", "plus or minus"),
        ("10²", "power"),
    ],
)
def test_a_price_that_is_not_understood_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        to_decimal(text, money=True)


@pytest.mark.parametrize(
    ("text", "number"), [("(12)", 12), ("1.5m views", 1500000), ("100m", 100), ("零下5度", -5), ("3 miles", 3)]
)
def test_a_count_is_not_read_as_money(text, number):
    assert to_int(text) == number


@st.composite
def written_amounts(draw):
    locale = draw(st.sampled_from(sorted(CURRENCIES)))
    if draw(st.booleans()):
        amount = draw(st.decimals(-(10**9), 10**9, places=2))
        kind, digits = draw(st.sampled_from(["standard", "accounting"])), draw(st.sampled_from(["latn", "default"]))
        options = {"format_type": kind, "currency_digits": False, "numbering_system": digits}
        return locale, amount, format_currency(amount, CURRENCIES[locale], locale=locale, **options)
    amount = Decimal(draw(st.sampled_from([15, -25, 32, 45])) * 10 ** draw(st.integers(2, 8)))
    if draw(st.booleans()):
        return locale, amount, format_compact_decimal(amount, format_type="long", locale=locale, fraction_digits=2)
    return locale, amount, format_compact_currency(amount, CURRENCIES[locale], locale=locale, fraction_digits=2)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(written_amounts(), st.sampled_from(BEFORE), st.sampled_from(AFTER), st.booleans())
def test_an_amount_among_noise_is_right_or_refused(written, before, after, has_locale):
    locale, amount, text = written
    mark = locale_mark(locale.lower().replace("_", "-")) if has_locale else None
    try:
        read = to_decimal(" ".join(f"{before}{text}{after}".split()), mark, money=True)
    except ValueError:
        return
    assert read == amount


@pytest.mark.parametrize("locale", CURRENCIES)
def test_a_plain_amount_is_never_refused(locale):
    for amount in map(Decimal, ("7.25", "-1234.50", "1234567.89")):
        text = format_currency(amount, CURRENCIES[locale], locale=locale, currency_digits=False)
        assert to_decimal(" ".join(text.split()), money=True) == amount


def outcome(read, *arguments, **options):
    try:
        return read(*arguments, **options).as_tuple()
    except ValueError as error:
        return str(error)


@settings(max_examples=1000)
@given(
    st.sampled_from(["", "¥", "$", "R$ ", "EUR ", "-", "▲", "(", "Rp ", "A", ".", "価格："]),
    st.from_regex(r"[0-9]{1,4}(?:[., ][0-9]{1,4}){0,3}", fullmatch=True),
    st.sampled_from(["", "円（税込）", " €", "万円", "k", ",-", " ml", ")", "²", " ct", "%", "e"]),
    st.sampled_from([None, ".", ","]),
    st.sampled_from([(False, False), (True, False), (False, True)]),
)
def test_reading_a_number_by_its_shape_gives_what_reading_it_in_full_does(before, digits, after, mark, kind):
    text, (whole, money) = before + digits + after, kind
    assert outcome(to_decimal, text, mark, whole=whole, money=money) == outcome(_read, text, mark, whole, money)
