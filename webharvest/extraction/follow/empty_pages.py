"""What a list's page without rows says about itself: that the list has ended, or that something went wrong."""

import re

from webharvest.extraction.error_pages import ShortPage, names_trouble
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import BREAK, text_of, tidy

_NO_ROWS = re.compile(
    r"\bno (?:\w+ ){0,2}(?:results?|items?|products?|entries|posts?|notices?|news|events?|records?|jobs?|matches|data"
    r"|articles?|rows)\b|\bno more\b|\bnothing (?:more|found|here|to show)|\bend of (?:the )?(?:list|results)"
    r"|[暂暫][无無](?:相[关關]|更多)?(?:[数數][据據]|信息|[内內]容|[记記][录錄]|商品|文章|公告|[结結]果)"
    r"|[没沒]有(?:更多|找到|相[关關]|[数數][据據]|[记記][录錄])"
    r"|(?:記事|情報|商品|結果|お知らせ|データ|投稿)[はが](?:まだ)?(?:ありません|ございません|見つかりません)"
    r"|(?:결과|글|게시물)[이가] 없"
    r"|\bkeine (?:\w+ )?(?:Ergebnisse|Treffer|Einträge|Artikel|Produkte)|\baucun (?:résultat|article|produit)"
    r"|\b(?:no hay|sin) (?:más )?resultados|ничего не найдено",
    re.IGNORECASE,
)
_LONGEST_MESSAGE = 150
# A site's frame says such things on every page, and so on its error pages too.
_FRAME = "a, header, footer, nav, aside"
_CART = re.compile(r"cart|basket|\bbag\b|[购購]物[车車]|カート|かご|warenkorb|panier", re.IGNORECASE)
_EMPTY_ARRAY = re.compile(r"\[\s*\]")
_JSON_NAME = re.compile(r'"\w+"\s*:')


def says_no_rows(document: Document) -> bool:
    """Whether the page says in words that it has no rows, or is JSON with an empty array."""
    if document.kind != "html":
        return bool(_EMPTY_ARRAY.search(document.source) or _NO_ROWS.search(document.source))
    blocks = map(tidy, text_of(document.tree).split(BREAK))
    said = {block for block in blocks if len(block) <= _LONGEST_MESSAGE and _NO_ROWS.search(block)}
    framing = (text_of(element) for element in document.select(_FRAME)) if said else ()
    in_frame = {tidy(block) for text in framing for block in text.split(BREAK)}
    return any(not _CART.search(block) for block in said - in_frame)


def looks_like_error(document: Document) -> bool:
    """Whether the page is short and speaks of an error, or is a message without any link."""
    if (page := ShortPage.of(document)) is None:
        return False
    if document.kind == "json":
        return names_trouble(_JSON_NAME.sub("", page.text))
    is_message = page.says_something and not page.anchors
    return (page.names_trouble or is_message) and not says_no_rows(document)
