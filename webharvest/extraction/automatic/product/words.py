"""What shops write beside prices, stock and codes, in many languages, and the class names that they use for them."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Alternatives are parted by `|` or line breaks. Those in an alphabet match only at the start of a word."""
    either = "|".join(line.strip() for line in pattern.strip().splitlines())
    return re.compile(rf"(?<![a-zà-ɏα-ωа-я](?=[a-zà-ɏα-ωа-я]))(?:{either})", re.IGNORECASE)


PRICE = _words(r"""
    price|now\b|only\b|sale\b|preis|prix|prezzo|pre[cç]i?o|prijs|pris\b|cena|cijena|kaina|hind\b|hinta|pre[tț]\b|ár\b
    מחיר|سعر|السعر|قیمت|मूल्य|çmim|verð
    fiyat|цена|ціна|стоимость|τιμή|harga|giá|ราคา|(?:current|starting) bid
    non.?members?|価格|値段|特価|价|價|판매가|가격
""")
LIST_PRICE = _words(r"""
    was\b|r\.?r\.?p\b|m\.?s?\.?r\.?p\b|(?:list|regular|reg\.?|original|old|retail|previous|normal|market) price|reg\.
    typical price|市售價|list:|compare at|originally|value:|uvp\b|statt\b|vorher|unverb|alter preis|ancien prix
    prix (?:conseillé|barré|public|initial)|au lieu|prezzo (?:consigliato|di listino|precedente)|anziché|antes\b
    pvp\w*|precio (?:anterior|normal|habitual|recom)|adviesprijs|førpris|ord\. ?pris|tavahind
    (?:stara|běžná|původní) ci?j?ena|cena regularna|старая цена|定価|通常(?:販売)?価格|参考価格|希望小売|原[价價]
    市[场場]?[价價]|定[价價]|参考价|吊牌价|专柜价|划线价|建議售價|建议零售价|정가|소비자가
""")
# The words before and after an amount, with | between them.
FROM_TO = re.compile(r"(?i)(?:.*\W)?(?:de:? ?\|\W*por|van:? ?\|\W*voor).*")
# A list price if a lower one stands beside it, and otherwise the price.
REGULAR_PRICE = _words(r"regular|normal|通常|定[価价價]")
# Before an amount that is not the product's price.
NOT_PRICE_BEFORE = _words(r"""
    save|saving|discount|coupon|voucher|over\b|above|under\b|spend|up to|orders?\b|shipping|delivery|postage|fee\b
    deposit|消費税|可抵|尾款|每期|add an? .* for
    or more|buy \d|invoice|approx|estimate|est\.|total|payments? of|instal|as low as|worth|credit|gift card
    cashback|reward|earn|warranty|protection|spar(?:en|st)|ersparnis|versand|rabatt|économi|livraison|dont\b|réduction
    risparmi|spedizione|sconto|ahorr|env[ií]o|descuento|frete|opti\w+ (?:from|von|à partir|da)|\d+ ?x(?: de)?\W*$
    cuotas|доставк|скидк|эконом|送料|手数料|割引|クーポン|ポイント|合計|月々|运费|運費|邮费|满|滿|减|省|券|优惠[:：]
    折抵|배송|적립|直降|[定订訂]金|押金|月額|[あ当]たり|pfand|grundpreis|raten? (?:à|von|ab)|monatlich|mtl\.|mensualité
    doprava|doručen|dostaw|wysyłk|szállítás|verzend|bezorg|fra[kg]t|toimitus|kargo|livrare|ongkir|משלוח|شحن|توصيل
    bespaar|korting|oszczędz|ušetř|economi[sz]|rata\b|taksit|splát|parcela|emi\b|minimum|buyer.s premium
    1(?:00)? ?(?:k?g|m?l|stück) ?=
""")
# Shops in the EU must show the lowest price of the last 30 days beside a reduced one.
LOWEST_PRICE = _words(r"""
    30[ -]?(?:days?|tage|jours|giorni|d[ií]as|dagen|da[gy]|dn[ií]|päiv|nap|zile)|niedrigster|najniższa|laagste prijs
    (?:last|previous) lowest|lägsta pris|prix le plus bas|prezzo più basso|precio más bajo
""")
NOT_PRICE_AFTER = re.compile(
    r"(?i)\W{0,2}(?:off\b|discount|shipping|delivery|postage|or more|and (?:up|over)|gift|credit|cashback|coupon"
    r"|rabatt|versand|(?:de )?livraison|(?:di )?spedizione|de (?:réduction|descuento|env[ií]o)"
    r"|pfand|mtl\b|monatlich|im monat|par mois|al mese?|d.éco|以上|引き?|相当|分|优惠|[起包]?免?[运運邮])"
    r"|\s?(?:/|per |pro |par |a )\s?(?:\d+ ?)?(?:mo|mes|mēn|kuu|月|期|week|wk|k?g\b|m?l\b|lit|oz|fl|lb|count|100)"
)
# A price that needs a membership, a subscription or a coupon.
CONDITIONAL = _words(r"""
    (?<!non.)(?<!not a )members?\b|(?:club(?:card)?|prime|vip|loyalty|subscriber) pri[cs]|(?:with|for) prime|mitglied
    (?<!non.)adhérent|(?<![非般])(?:会員|会员|會員)(?!登録|以外)|(?:plus|vip) ?(?:[专專]享)?[价價]|회원가
    subscribe(?: (?:&|and) save)?\b|with (?:the )?(?:promo |discount )?(?:code|coupon)|after (?:coupon|rebate|cashback)
    実質|定期(?:購入|便|価格)|クーポン(?:利用|適用|使用)|券[后後]|到手[价價]
""")
# After such words, these show that they advertise a benefit and name no price.
BENEFIT = _words(r"save|get\b|earn|free|off\b|無料|ポイント|割引|折|[包免][邮运]|积分")
LARGE_ORDER = _words(r"bulk|volume|wholesale|large|quantit|or more|custom|大口|大量|まとめ|法人|特注|批[发量]|定制")
# What the price is called that such a discount starts from.
BEFORE_DISCOUNT = _words(r"original|原[价價]")
SALE_PRICE = _words(r"(?:sale|special) price|特価|セール価格|(?:促[销銷]|秒杀|活动|特|现)[价價]")
ON_REQUEST = _words(r"""
    (?:call|ask|contact|e-?mail|[ei]nquire)(?: us)?[\d ()+-]* for (?:a |the |our |best )*(?:pric(?:e|ing)|quot)
    p\.?o\.?a\.?$|request (?:a )?(?:quot|pric)|(?:log|sign) ?in (?:to (?:see|view)|for) (?:the )?pric
    pric(?:e|ing)\W+(?:(?:is )?(?:available )?(?:up)?on (?:request|application)|(?:please )?(?:call|ask|contact)\b)
    preis\W+auf anfrage|prix\W+sur demande|prezzo\W+su richiesta|precio\W+a consultar|prijs\W+op aanvraag
    цена\W+по запросу|(?:価格|値段|金額)(?:について)?[はを]?\W*(?:別途|要)?お?(?:問い?合|見積|応?相談)
    [价價][格钱]?\W*(?:面[议議]|[电電][议議询詢洽]|[请請](?:[咨洽][询詢]|[来來][电電]|[联聯][系繫]))
    ^\W*(?:面[议議]|[电電][议議])$|가격 ?문의
""")
WITH_TAX = _words(r"""
    税込|含税|含稅|inc\w*\.? ?(?:of )?(?:vat|gst|tax|mwst|btw|moms)|inkl|ttc\b|iva incl|z vat|s dph|brutto
""")
WITHOUT_TAX = _words(r"""
    税抜|税別|本体|[+＋]税|未稅|不含税|ex\w*\.? ?(?:vat|gst|tax|mwst|btw|moms)|ht\b|\+ ?(?:vat|iva)|bez (?:vat|dph)
    netto
""")

BUY = _words(r"""
    add to your|do košíka|הוסף לסל|הוספה לסל|أضف إلى السلة|ใส่ตะกร้า|thêm vào giỏ
    add to (?:my |shopping )?(?:cart|bag|basket|trolley|order)|buy\b|order now|pre-?order|(?:place|submit) bid|bid now
    purchase|in den (?:waren|einkaufs)|kaufen|bestel|ajouter au panier|acheter|aggiungi al carrello|acquista|compra
    a[ñn]adir (?:a la|al)|agregar al|adicionar (?:ao|à)|in winkel|do koszyka|do košíku|kup(?:it|i|ić)?\b|koupit
    kosárba|adaug[aă] [iî]n|sepete ekle|l[äæe]gg? i|k[öø]p\b|kjøp|køb|ostoskoriin|ostukorvi|grozā|į krepšelį
    u košaricu|в корзину|купить?|купи|до кошика|στο καλάθι|beli\b|mua\b|カートに|カートへ|かごに|カゴに|バッグに|購入
    注文する|加入[购購]物|放入[购購]物|[购購][买買]|[抢搶][购購]|장바구니|구매|vorbestell|précommand|preordin
    予約(?:する|注文)|立即[预預][订訂购購]|coșul|v košarico|u korpu|в количка|в кошик
    do kosza|kosárhoz|satın al|toevoegen
    ajouter$|adicionar$|a[ñn]adir$|agregar$|aggiungi$|commander|افزودن به سبد|اشتر|立即下单
""")
CART = _words(r"""
    cart|basket|bag\b|trolley|(?:waren|einkaufs)\w+|panier|carrello|carrito|carrinho|cesta|winkelwagen|koszyk|корзин[ау]
    カート|かご|カゴ|[购購]物[车車袋]|장바구니
""")
# A button that leads on from a cart.
CHECKOUT = _words(r"""
    check ?out(?! with)|(?:place|confirm|complete|submit) (?:your |my )?(?:order|purchase)|pay now|zur kasse
    zahlungspflichtig|^pay \W?\d|(?:passer|valider) (?:la|ma) commande|finalizar|оформить заказ|(?:購入|注文)手続
    レジ[にへ]|注文を?確定|[结結][算账帳]|提交[订訂][单單]
""")
# The whole name of a page, which may end with the number of items.
CART_PAGE = re.compile(
    rf"(?i)(?:(?:your|my|ihr|mon|votre|shopping|secure|view) |ショッピング|お?買い?物|我的)*"
    rf"(?:{CART.pattern}|check ?out|kasse|order (?:summary|review|confirmation)|review (?:your )?order"
    r"|ご?(?:注文|購入)(?:内容の?ご?確認|手続き?)|[确確][认認][订訂][单單]|[订訂][单單](?:[确確][认認]|[结結]算)|[结結][算账帳]页?)"
    r"(?:の中身?|の?内容)?(?:\W*\d+ ?\w*\W*)?"
)
TOTAL = _words(r"""
    (?:sub)?total|(?:zwischen|gesamt)summe|итого|合計|小計|[合小总總][计計]|[总總](?:[价價]|金?[额額])|[应應实實]付|합계
""")
# The headlines of a shop's other pages with prices.
SHOP_PAGE = re.compile(
    r"(?i)(?:(?:my|your) )?wish ?list|search results?\b.*|(?:shipping|delivery) (?:rates|costs|information|policy)"
    r"|(?:plans (?:&|and) )?pricing|price list|お気に入り(?:一覧|リスト)?|.*[検搜]索[結结]果"
    r"|送料(?:について|一覧)|料金(?:表|プラン)|我的收藏|运费说明|[价價][格目]表"
)
# A comparison of prices is about one product.
COMPARISON = _words(r"""
    vs\b|versus|(?<!price )compar(?:e(?! price)|ison|atif)|vergleich|(?<![価价價]格)(?:比[較较]|[对對]比)
""")
# Buttons for a list of wishes begin with the same words.
LIST_BUTTON = _words(r"wish|favou?ri|registry|watch ?list|compare|merkzettel|お気に入り|收藏")
OUT_OF_STOCK = _words(r"""
    ^ended:|אינו במלאי|אזל|غير متوفر|نفدت|สินค้าหมด|vypredané
    out[ -]of[ -]stock|sold[ -]?out|(?:currently|temporarily) unavailable|unavailable$|no longer available
    not (?:available|in stock)\W*$|discontinued|(?:listing|auction) (?:has|was) ended|ausverkauft
    nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager|vorrätig)|vergriffen|rupture de stock|épuisé|indisponible
    esaurito|non (?:è )?disponibile|agotado|sin stock|no disponible|esgotado|indisponível|uitverkocht
    niet (?:op voorraad|leverbaar)|slut i lager|slutsåld|udsolgt|utsolgt|loppuunmyyty|niedostępny|brak w magazynie
    vyprodáno|není skladem|elfogyott|stoc epuizat|tükendi|stokta yok|rasprodano|läbi müüdud|izpārdots|нет в наличии
    немає в наявності|εξαντλ|stok habis|hết hàng|在庫(?:切れ|なし|無し|が?ありません)|売り?切れ?|品切れ?|完売|販売終了
    not currently available|currently not available|no longer (?:in stock|sold|for sale)
    derzeit nicht|nicht mehr erhältlich
    n.est plus disponible|hors stock|non più disponibile|fuera de stock
    sin existencias|fora de estoque|sem (?:estoque|stock)
    niet (?:meer )?(?:beschikbaar|verkrijgbaar)|niet meer leverbaar|(?:ikke|ej|inte) (?:på|i) lager|ei varastossa
    wyprzedan|nedostupn|nie je (?:na sklade|skladom)|nincs (?:raktáron|készleten)|indisponibil|nema na (?:stanju|zalihi)
    ni na zalogi|pole (?:hetkel )?saadaval|laost otsas|nav pieejam|išparduota|нет на складе|распродан|снят с продажи
    изчерпан|не е наличен|μη διαθέσιμο|ناموجود|판매 ?종료|販売を終了
    入荷待ち|[缺无無][货貨]|售[罄完]|已?下架|補貨中|품절|^sold$|^0 (?:in stock|available|left)|現在お取り?扱いできません
    (?:在庫(?:数|状況)?|[库庫]存(?:数?量)?|^stock|bestand)[: ]*(?:[×✕]|なし|0(?![\d.,]))
""")
# A cell of its own, before the one that says how many there are.
STOCK_LABEL = _words(r"(?:在庫(?:数|状況)?|[库庫]存(?:数?量)?|stock|(?:lager)?bestand) ?:?")
# What a shop offers in place of the buy button.
RESTOCK_ALERT = _words(r"""
    (?:notify|e-?mail) me when|再入荷(?:お知らせ|通知|メール|リクエスト)|到[货貨]通知|貨到通知|재입고 ?알림
""")
PRE_ORDER = _words(r"""
    pre-?order|vorbestell|précommand|preordin|予約(?:する|注文|購入)|立即[预預][订訂购購]|예약 ?구매
""")
# Lines that say so beside a common buy button.
PRE_SALE = _words(r"available (?:for|to) pre-?order|^pre-?order(?: item)?$|予約(?:受付中|商品)|^\W*[预預][售購]")
BACK_ORDER = _words(r"(?:available )?on back-?order|lieferrückstand|^\W*お?取り?寄せ(?:商?品)?\W*$")
IN_STOCK = _words(r"""
    in[ -]stock|available(?: now| online)?\W*$|\d+ (?:available|left)|ready to ship|auf lager|lieferbar|vorrätig
    en stock|disponib(?:le|ile|ilità imm)|em (?:stock|estoque)|op voorraad|[ip]å? lager|varastossa|w magazynie|skladem
    skladom|na sklade|na (?:stanju|zalihi|zalogi)|dostępny|készleten|sandėlyje
    в наличност|διαθέσιμο|במלאי|متوفر|còn hàng
    raktáron|[iî]n stoc|stokta|laos\b|в наличии|в наявності|残り ?\d
    在庫(?:数|状況)?[: ]*(?:あり|有り?|[○◯〇△1-9])
    [有现現][货貨]|[库庫]存(?:充足|[:：]? ?[1-9])|재고 ?있음
""")

SKU = _words(r"""
    sku(?: code| number| id)?|(?:ad|listing) (?:id|number|no\b)|asin|item(?=:| \d{4})|style(?=:| ?#)
    (?:item|product|article|stock|catalog(?:ue)?|web|art\.?|cat\.?)[ -]?(?:code|number|no\b|nr\b|id\b|ref\b|#)
    (?:artikel|art\.?|bestell?|produ[ck]t|vare|tuote)-? ?(?:nummer|numero|nr|code|koodi|id\b)
    code (?:produit|article)|num[ée]ro d.(?:article|e l.objet)|numero (?:dell.)?(?:oggetto|articolo)
    (?:c[oó]d(?:ice|igo|\.)?|n[úu]mero|r[ée]f\w*\.?) (?:d[eou]l? )?(?:prodotto|produ[ci]?to?|produs|art[íi]c[ou]lo)
    (?:k[oó]de?|nr|numer|číslo|šifra) (?:produkt[ua]?|produk|zboží|towaru|tovaru|katalogowy|artikla|proizvoda|izdelka)
    (?:produktov|katal[oó]gov|objednac|objednávac)[éí] číslo|katalo[sš]ki broj
    tootekood|(?:produkta|preces) kods|prekės kodas
    cikkszám|termékkód|(?:ürün|stok) kodu|артикул|код (?:товар[ау]|на продукта)
    κωδικός προϊόντος|קוד מוצר|מק"?ט|رمز المنتج
    کد (?:کالا|محصول)|mã (?:sản phẩm|sp)|รหัสสินค้า|상품 ?(?:코드|번호)
    商品(?:番号|コード|管理番号|[编編][号號码碼]|[货貨][号號]|id)|品[番号號]|[货貨][号號]|[产產]品[编編][号號]
    (?<!\w\s)(?:r[ée]f(?:[ée]rence|erencia|erência|erentie|erenz)?|art|арт|c[oó]d(?:ice|igo)?|k[oó]d|код|κωδικός|šifra)\b
    ^(?:code|id|indeks|symbol|[编編][号號])(?= ?[:#])
""")
MODEL = _words(r"""
    model(?: number| no\b| #)?|mpn|(?:mfr\.? )?part (?:number|no\b|#)|style(?: number| no\b| #| code)?|型番|型[号號]
""")
GTIN = _words(r"(?:gtin|ean|upc|jan|isbn)(?:-?1[234]|[ -]?code|コード)?|bar ?code|[条條]形?[码碼]|штрих-?код")
BRAND = _words(r"""
    brand(?: name)?|manufacturer|marke|hersteller|marque|marca|merk|marka|бренд|производитель|ブランド名?|メーカー名?
    品牌(?:名[称稱])?|브랜드
""")

# These match the words of ids and classes, which `Layout` parts with spaces and puts in lower case.
PRICE_NAME = re.compile(
    r"price|\bprc|prei[sz]|\bpris\b|prix|prezzo|precio|preco|prijs|cena|kakaku|jiage|\bamount|\bmoney|\bcost\b"
)
CURRENT_NAME = re.compile(
    r"sale|current|final|\bnow|special|\bour|new\b|actual|offer|deal|promo|\bmain|selling|reduced"
)
OLD_NAME = re.compile(
    r"\bold|priceold|\bwas\b|wasprice|strike|through|crossed|\bdel\b|compare (?:at|price)|price compare|\brrp|msrp"
    r"|\bmrp|\buvp|list ?price|price list\b|original|\borig\b|previous|before|market ?price|retail ?price|barre\b"
    r"|\bstatt"
)
CONDITIONAL_NAME = re.compile(r"(?<!non )\b(?:members?|vip|club|loyalty) ?price|price (?:members?|vip|club|loyalty)\b")
NET_NAME = re.compile(r"\b(?:ex|excl|excluding|without) (?:tax|vat|gst)")
REGULAR_NAME = re.compile(r"regular|standard|normal|\bbase")
OTHER_AMOUNT_NAME = re.compile(
    r"shipping|deliver|saving|\bsave|instal|financ|monthly|per unit|unit ?price|price unit|\bppu|coupon|warrant"
    r"|\bpoints?\b|\btotal|subtotal|swatch|\btier|klarna|afterpay|affirm|add ?on|convert"
)
BUY_NAME = re.compile(
    r"add ?(?:to|2)? ?(?:cart|bag|basket)|cart ?add|buy ?(?:now|button|btn)|btn ?(?:buy|cart)|\batc\b|tocart"
)
# In a link, a form's address or a script's call.
BUY_ACTION = re.compile(r"(?i)add[_-]?(?:to|2)[_-]?(?:cart|bag|basket)|(?:cart|basket)[/._-]?add")
STOCK_NAME = re.compile(r"stock|availab|inventory|sold ?out|zaiko")
SKU_NAME = re.compile(
    r"\bsku\b|product (?:code|number|reference|ref|id)\b|item (?:number|code|no)\b|art(?:icle)? ?(?:number|nr|no)\b"
)
HIDDEN_NAME = re.compile(r"(?:^|\s)(?:hidden|hide|d-none|is-hidden|\w{1,4}-hidden)(?:\s|$)")
ASIDE_NAME = re.compile(
    r"related|recommend|similar|up ?sell|cross ?sell|also (?:like|bought|view)|recently|carousel|sponsor|\bsims\b"
    r"|accessor|comparison|bought together|ranking|best ?sell|mini ?(?:cart|basket|bag)|cart (?:drawer|dropdown)"
    r"|mega ?menu|cookie|newsletter|\breviews? list|breadcrumb"
)
