"""What the controls of a pager say, in lower case and without the signs around the words."""

import re

NEXT_PAGE = re.compile(
    r"[下后後]一?[页頁](?: ?\(\w)?"
    r"|次の?(?:ページ|頁|\d+件|一覧)(?:\(\d+\)?)?[へに]?(?:を表示|を見る|進む|移動)?(?:する)?"
    r"|다음 ?페이지|更早的?\w{0,4}"
    r"|(?:go to )?(?:the )?next (?:page|\d+|results?)\b.*"
    r"|(?:(?:show|view|load) )?(?:older(?: \w+)?|earlier \w+)|previous (?:posts|entries|articles)"
    r"|(?:過去|以前|古い)の?(?:投稿|記事|お知らせ|ニュース|新着情報)"
    r"|nächste seite.*|ältere \w+|page suivante|p[áa]gina (?:siguiente|seguinte|successiva)|pr[óo]xima p[áa]gina"
    r"|volgende pagina|następna strona|следующая страница|entradas antiguas|articles (?:plus anciens|précédents)"
)
# These may also lead to the next article or picture.
NEXT = re.compile(
    r"next|次へ?(?:進む)?|つぎへ|後へ|向后|다음|weiter|vor(?:wärts)?|nächste[rs]?|suivante?s?|siguientes?|seguinte"
    r"|pr[óo]xim[ao]|successiv[ao]|avanti"
    r"|volgende|następn[aey]|dalej|další|ďalšia|nästa|næste|neste|seuraava|következő|sonraki|ileri|înainte|următoarea"
    r"|далее|дальше|впер[её]д|след(?:ующая|ующие)?|наступна|далі|επόμεν[ηοα]|التالي|التالية|بعدی|הבא|ถัดไป|tiếp"
    r"|sau|berikutnya|selanjutnya"
)
MORE = re.compile(
    r"(?:(?:load|show|view|see) (?:\d+ )?)?more(?: \w+){0,2}"
    r"|(?:点击)?(?:加载|載入|查看|显示|顯示|展开|浏览)?更多\w{0,2}"
    r"|(?:もっと|さらに|続きを)(?:見る|みる|表示|読み込む)(?:する)?|もっと読む|더 ?보기"
    r"|(?:mehr|weitere)(?: \w+)? (?:laden|anzeigen)|(?:voir|afficher) plus|(?:ver|cargar) más|показать ещ[её]"
)
LOAD_MORE = re.compile(
    r"load more.*|show more (?:results|news|posts|items|articles)"
    r"|.*(?:加载|載入)更多|もっと(?:見る|みる)|さらに.*|mehr laden|cargar más"
)
# Beside the newest entries on a front page, these lead to the whole list.
WHOLE_LIST = re.compile(
    r"(?:查看)?更多\w{0,4}|more(?: news)?|(?!次)\w{0,6}一覧(?:へ|を見る|はこちら)?|(?:view|see|show) all(?: \w+){0,2}"
    r"|all news|もっと(?:見る|みる)|더 ?보기|alle (?:anzeigen|meldungen|nachrichten)|toutes les actualités"
)
BACK = re.compile(
    r"[上前]一?[页頁]|前の?(?:ページ|\d+件)へ?|前へ|prev(?:ious)?(?: page)?|newer(?: \w+)?|이전|zurück"
    r"|précédente?|anterior|назад"
)
LAST = re.compile(r"[尾末][页頁]|最[后後].*|last(?: page)?|letzte.*|derni[eè]re?.*|[úu]ltim[ao].*|последняя|в конец")
OTHER_UNIT = re.compile(
    r"下一[篇条條个章张]|次の(?:記事|月|年|週|日)|翌[月年週日]|next (?:post|article|story|month|year|week|day"
    r"|slide|image|photo|thread|topic)\b"
)
ARROWS = frozenset(">›→▶►❯〉⟩＞▸»≫⇒")
PAGER_NAME = re.compile(r"pag(?:er|ing|ina\w+|enav\w*|es|elist|ebar|elinks?)|fenye|fy")


def bare(text: str) -> str:
    """The text without the signs around it, and without spaces between Chinese or Japanese characters."""
    return re.sub(r"^[\W_]+|[\W_]+$", "", re.sub(r"(?<=[^\x00-\u2e7f]) (?=[^\x00-\u2e7f\uac00-\ud7a3])", "", text))
