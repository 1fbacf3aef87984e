"""The words and signs that stand beside numbers, as regular expressions. Letter case matters only where it is said."""

# A word ends where no letter of an alphabet follows. Chinese, Japanese, Korean and Thai words need no end.
_LETTER = "[A-Za-zÀ-ÖØ-öø-\u052f\u0620-\u064a\u0671-\u06d3\u0900-\u0963\u1e00-\u1eff]"
END = f"(?!{_LETTER})"
START = f"(?<!{_LETTER})"


def _any_of(words: str) -> str:
    return "|".join(sorted(words.split(), key=len, reverse=True))


_CODES = """
    AED ALL AMD ARS AUD AZN BAM BDT BGN BHD BOB BRL BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP EUR GBP GEL GHS GTQ
    HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LBP LKR MAD MDL MKD MMK MNT MOP MXN MYR NGN NOK NPR NTD
    NZD OMR PEN PHP PKR PLN PYG QAR RMB RON RSD RUB SAR SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU UZS VES VND XAF XOF
    ZAR R RM KM TL Ft Lt S/ Q
"""
_NAMES = """
    zł zl kr kn kč kc lei rs rp fr sfr din dh dhs tk ksh eur euro euros dollar dollars pound pounds yen yuan won peso
    pesos rupee rupees reais đ vnđ руб рубль рубля рублей р грн лв дин ден тг сум ريال ریال تومان درهم جنيه ر.س د.إ
"""
CURRENCY = (
    rf"(?:(?:{START}[A-Z]{{1,3}} ?)?\$(?: ?[A-Z]{{2}}{END})?|(?:{START}[A-Z]{{1,2}})?[£¥¤֏฿៛৳\u20a0-\u20c0]"
    rf"|[美日港欧歐澳加韩]?[円元圓块]|人民币|원|บาท|{START}(?:{_any_of(_CODES)}|(?i:{_any_of(_NAMES)})){END}\.?)"
)

# Units that multiply, and that add up as in 1億2000万. In 千克 and the like, the unit is part of a measure.
HAN_POWERS = {"十": 1, "百": 2, "佰": 2, "千": 3, "仟": 3, "万": 4, "萬": 4, "億": 8, "亿": 8, "兆": 12}
HAN_POWERS |= {"십": 1, "백": 2, "천": 3, "만": 4, "억": 8, "조": 12}
HAN_UNIT = rf"[{''.join(HAN_POWERS)}](?![克米瓦卡帕吨分])"

# Each scale word with its power of ten.
_SCALE_WORDS = {
    2: "hundred",
    3: """thousand thousands tsd tausend tys tis tūkst ezer tusen ribu rb nghìn ngàn тыс тысяч тысяча тысячи тис хил χιλ
        ألف آلاف هزار ہزار אלף हज़ार हजार พัน""",
    4: "หมื่น",
    5: "lakh lakhs lac lacs लाख لاکھ แสน",
    6: """million millions millionen millón millones milhão milhões milione milioni miljoen miljon miljoner milyon mio
        mln mn juta jt triệu млн миллион миллиона миллионов εκ مليون ملايين میلیون מיליון ล้าน""",
    7: "crore crores करोड़ کروڑ",
    9: """billion billions bn milliard milliards milliarde milliarden miliardi miljard miljarder milyar miliar mrd mld
        tỷ млрд миллиард миллиарда миллиардов δισ مليار میلیارد מיליארד अरब ارب""",
    12: "trillion trillions trn трлн",
}
SCALES = {power: _any_of(words) for power, words in _SCALE_WORDS.items()}
# Letters that are scales after money or before a thing that is counted. Elsewhere they are units, as in 1.8m.
SCALE_LETTERS = {"k": 3, "K": 3, "m": 6, "M": 6, "MM": 6, "b": 9, "B": 9, "T": 12, "tn": 12}
COUNTED = (
    r"(?i:(?:view|follower|subscriber|like|user|download|vote|review|rating|share|fan|member|visit)s?|people|sold)"
)
# Words that may be scales, but whose value depends on the language, or that are not read here.
_UNSURE_SCALES = r"""
    mi mil mill mille milers? milliers? mii de\smii de\smil\w+ mila milj mil[ij]\w*[nó]\w* mi?l+[ijy]+[aá]r[dt]\w*
    mil+i[oóõ]\w* mia md mdr mr mlrd? mljrd bi bin bil biln bio bln bil+[ijyhó]\w* tri tril+\w* tr cr td tús tūkst\w+
    tus\w*nd?e? tuh tuhat\w* tis[íuo]?[cćč]\w* tysi\w+ duizend hilj libo dozens? grand т[иы]сяч\w* м[иі]л\w* млр\w*
    хил?[љя]\w* бил\w* трил\w* χιλιάδ\w+ \w*εκατομ\w+ τρισ
"""
UNSURE_SCALE = (
    rf"(?:(?i:{_any_of(_UNSURE_SCALES)}){END}|w\b|W\+"
    r"|[〇一二两三四五六七八九半多余几][十百千万萬億亿]|[\u0980-\u09f1\u09f4-\u0dff]|\w+॰)"
)
# Currencies without cents, in which three digits after any mark are thousands.
WHOLE_CURRENCY = rf"[₫₩]|{START}(?i:rp|idr|đ|vnđ|vnd|ft|huf|clp|تومان|ریال){END}"
CENTS = rf"(?:¢|(?i:cents?|ct|pence|коп|копеек){END})"
# Fractions of money that are read differently from place to place.
UNSURE_CENTS = rf"(?:[pc]{END}|[角毛分銭])"
_MEASURES = """
    g gr kg mg lb lbs oz fl ml cl l ltr m cm mm km ft inch in gb mb tb w v mah x pc pcs pk pack packs piece pieces item
    items unit units count stk st stück szt ks db buc adet un uds day days week weeks month months year years hour hours
    min star stars review reviews left sold off г гр кг мл л м см шт
"""
_COUNTERS = "個个件本枚袋箱包台点點粒錠缶瓶盒只张冊克斤升人名年月日天回次折割倍歳개"
# What makes a number a quantity, and so not a price.
MEASURE = rf"(?!{CURRENCY})(?:[%‰°×\"{_COUNTERS}]|(?i:{_any_of(_MEASURES)}){END})"
MINUS_WORD = rf"(?:{START}(?i:minus|negative|moins|menos|минус) |マイナス|零下|氷点下|[负負])"
