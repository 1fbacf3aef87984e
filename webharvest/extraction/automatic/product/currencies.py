"""Currency signs, and the ISO 4217 code that a sign means on a given page."""

import re

from webharvest.extraction.page.document import Document
from webharvest.web.urls import host_of

_CODES = """
    USD EUR GBP JPY CNY TWD HKD KRW CAD AUD NZD SGD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN HRK RSD RUB UAH TRY INR
    PKR BDT LKR IDR MYR THB VND PHP BRL MXN ARS CLP COP PEN UYU ZAR NGN KES EGP MAD AED SAR QAR KWD BHD OMR JOD TND
    ILS KZT BYN
""".split()  # noqa: SIM905
_SIGNS = {
    **{code: code for code in _CODES},
    "US$": "USD",
    "US $": "USD",
    "NT$": "TWD",
    "HK$": "HKD",
    "CA$": "CAD",
    "C$": "CAD",
    "C $": "CAD",
    "R$": "BRL",
    "AU$": "AUD",
    "AU $": "AUD",
    "A$": "AUD",
    "NZ$": "NZD",
    "S$": "SGD",
    "MX$": "MXN",
    "RMB": "CNY",
    "RM": "MYR",
    "€": "EUR",
    "£": "GBP",
    "円": "JPY",
    "₩": "KRW",
    "원": "KRW",
    "₹": "INR",
    "₽": "RUB",
    "руб": "RUB",
    "₴": "UAH",
    "грн": "UAH",
    "лв": "BGN",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei": "RON",
    "Lei": "RON",
    "₺": "TRY",
    "TL": "TRY",
    "฿": "THB",
    "บาท": "THB",
    "₫": "VND",
    "đ": "VND",
    "₱": "PHP",
    "Rp": "IDR",
    "₪": "ILS",
    "₦": "NGN",
    "Fr.": "CHF",
    "kn": "HRK",
    "Kn": "HRK",
    "₸": "KZT",
    "S/": "PEN",
    "р.": "RUB",
    "Руб": "RUB",
    "Euro": "EUR",
    "euro": "EUR",
    "EURO": "EUR",
    "Eur": "EUR",
    "SFr.": "CHF",
    "zl": "PLN",
    "VNĐ": "VND",
    "৳": "BDT",
    "Tk": "BDT",
    "KSh": "KES",
    "Ksh": "KES",
    "RD$": "DOP",
    "U$S": "USD",
    "дин": "RSD",
    "ден": "MKD",
    "тг": "KZT",
    "₾": "GEL",
    "₼": "AZN",
    "֏": "AMD",
    'ש"ח': "ILS",
    "ر.س": "SAR",
    "د.إ": "AED",
    "ج.م": "EGP",
    "جنيه": "EGP",
}
# Signs of several currencies, by the country or the language of the site.
_SHARED = {
    "$": {"us": "USD", "ca": "CAD", "au": "AUD", "nz": "NZD", "sg": "SGD", "hk": "HKD", "tw": "TWD", "mx": "MXN"}
    | {"ar": "ARS", "cl": "CLP", "co": "COP", "uy": "UYU"},
    "¥": {"jp": "JPY", "cn": "CNY"},
    "元": {"cn": "CNY", "tw": "TWD", "hk": "HKD"},
    "kr": {"se": "SEK", "no": "NOK", "dk": "DKK", "is": "ISK"},
    "Kr": {"se": "SEK", "no": "NOK", "dk": "DKK", "is": "ISK"},
    "Rs": {"in": "INR", "pk": "PKR", "lk": "LKR"},
}
_IN_SCRIPT = re.compile(r"""[cC]urrency(?:_?[cC]ode)?\\?["']?\s*[:=]\s*\\?["']([A-Z]{3})\b""")

SIGN = "|".join(map(re.escape, sorted([*_SIGNS, *_SHARED], key=len, reverse=True)))
_CODE_AFTER = re.compile(rf"(?: ?[-–~] ?(?:{SIGN})?[\d.,]+)? ?\(?([A-Z]{{3}})\b")
# In these, 1.250 has three decimals.
THOUSANDTHS = frozenset({"KWD", "BHD", "OMR", "JOD", "TND"})


def iso_code(declared: str | None) -> str | None:
    """The code for what structured data gives as a currency, which may be a sign or in lower case."""
    written = (declared or "").strip().upper()
    return _SIGNS.get(written) or (written if re.fullmatch("[A-Z]{3}", written) else None)


def may_mean(sign: str, code: str) -> bool:
    """Whether an amount with this sign, or with none, may be in that currency."""
    return not sign or code in (_SHARED[sign].values() if sign in _SHARED else [_SIGNS[sign]])


def code_beside(sign: str, before: str, after: str) -> str | None:
    """The code that tells what a shared sign means, as in `$25.00 USD`, `AUD $25` or `$25 - $30 CAD`."""
    found = (re.search(r"\b([A-Z]{3}) ?$", before), _CODE_AFTER.match(after)) if sign in _SHARED else ()
    return next((each[1] for each in found if each and may_mean(sign, each[1])), None)


def code_of(sign: str, document: Document, url: str) -> str | None:
    """The currency that the sign means on the page at `url`, or None if the page does not tell."""
    if sign not in _SHARED:
        return _SIGNS.get(sign)
    by_country = _SHARED[sign]
    if len(named := set(_IN_SCRIPT.findall(document.source)) & set(by_country.values())) == 1:
        return str(named.pop())
    country = host_of(url).rpartition(".")[2]
    if country not in by_country and sign == "元":
        country = document.language.lower().rpartition("-")[2]
    if country not in by_country and sign in "¥元":
        # Kana are Japanese, and these characters exist only in simplified Chinese.
        country = (
            "jp" if re.search("[ぁ-ん]{2}", document.source) else "cn" if re.search("[价购货]", document.source) else ""
        )
    return by_country.get(country)
