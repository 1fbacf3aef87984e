"""The writers' names in a byline, without jobs, agencies and photographers."""

import re
from collections.abc import Iterable

from webharvest.extraction.automatic.article.title import letters
from webharvest.extraction.page.text import tidy

BY = (
    r"(?:(?:written|posted|story|words|reported|published) )?by|authors?:|von|autor(?:in|a)?:|text:|par|por|door"
    r"|av|af|di|oleh|автор:|текст:|autor(?:in)?/autor(?:in)?|geschrieben von|(?:écrit|rédigé) par|escrito por"
    r"|auteur ?:|tekst:|yazar:|penulis:|szerző:"
)
LEADING_BY = re.compile(rf"^(?:{BY})(?::\s*|\s+|$)", re.IGNORECASE)
_END = re.compile(
    r"\s*(?:[|•·(\[@]|\s[-–—/]\s|\d|\b(?:on|in|for|at|updated|published|posted|Updated|Published|Posted)\b"
    r"|\b(?i:(?:photo(?:graph[sy]?|s)?|pictures|illustrations?|fotos?)(?: by\b|:))"
    r"|\.? (?i:publi[ée]|mis à jour|veröffentlicht|aktualisiert|publicado|actualizado|pubblicato|aggiornato)\b).*"
)
_BETWEEN_NAMES = re.compile(r"((?:\s*(?:[,;、，&]|\b(?:and|und|et|og|och|y)\b))+\s*)")
_JOBS = (
    r"reporter(?:in)?|writer|editor(?:-in-chief)?|correspond[ae]nt|columnist|contributor|journalist(?:e|in)?|critic"
    r"|analyst|producer|director|manager|president|(?:co-?)?founder|ceo|cto|professor|specialist|educator"
    r"|korrespondent(?:in)?|redakteur(?:in)?|corresponsal"
)
_KINDS_OF_JOB = (
    r"staff|senior|chief|special|contributing|associate|assistant|deputy|managing|executive|guest|freelance|news"
    r"|political|politics|business|health|science|sports?|technology|education|foreign|national|ap|bbc|cnn"
    r"|transport|environment|climate|energy|economics|finance|crime|legal|defen[cs]e|security|culture|arts|media|food"
)
_JOB = re.compile(rf"\b(?:(?:{_JOBS})s?|head of)\b|(?:^|, )(?:ph\.?d|m\.d|mba)\b", re.IGNORECASE)
_JOB_BESIDE_NAME = re.compile(
    rf"^(?:(?:{_KINDS_OF_JOB}) )*(?:{_JOBS}):? |(?: (?:{_KINDS_OF_JOB}))* (?:{_JOBS})$", re.IGNORECASE
)
_AGENCY = re.compile(r"\b(?:Associated Press|Canadian Press|Agence France-Presse|Reuters|Bloomberg News|\w+ News)$")
_NO_NAME = re.compile(
    r"https?:|www\.|@|^/|\d{3}|^(?:admin|administrator|unknown|null|none|authors?|name|佚名|未知|不详|本站|管理员)$"
    r"|\b(?:profile|follow|share|comments?|subscribe|posts|articles|about|more|e-?mail|twitter|facebook|read|view|login)\b",
    re.IGNORECASE,
)
_LONGEST_NAME = 60

CJK = re.compile(r"[\u4e00-\u9fff]")
CJK_NAME = re.compile(r"[\u4e00-\u9fff]{2,4}")
CJK_LABEL = r"作\s?者|著者|筆者|執筆者?|撰稿人?|撰文|供稿人?|投稿者|(?<![\u4e00-\u9fff])文字?"
_CJK_BYLINE = re.compile(
    rf"(?:(?:{CJK_LABEL})\s?[:：/／|｜●＝]|[记記]者[\s:：/／]"
    r"|[记記]者(?=(?:[\u4e00-\u9fff]{2,3}、?){1,4}[／/）)])|^\w{1,5}[社报報台][记記]者(?=[\u4e00-\u9fff、]{2,15}$)"
    # The datelines of agencies, as in 北京5月19日电（李安） and 【ロンドン＝山田太郎】.
    r"|\d日[电電]\s?（(?=[\u4e00-\u9fff、 ]{2,15}）)|【\w{2,9}＝"
    # The label can also follow the name, as in 李安/文.
    r"|(?<![^\s（(])(?=[\u4e00-\u9fff、]{2,11}\s?[/／]文(?!\w)))"
    r"\s*([^|｜/／()（）\[\]【】〔〕]+)"
)
_TEXT_AND_PICTURES = re.compile(
    r"(?<![\w/／])(?:文\s?[/／·・]?\s?(?:[图圖]|写真)|[图圖]\s?[/／·]?\s?文)[\s:：/／|｜＝]+"
)
_PICTURES = r"[图圖]片?|[摄攝][影像]?|写真|撮影|视频|制图"
_PHOTOGRAPHER = re.compile(
    # 图 can also end a name, as in 张宏图.
    rf"(?:[摄攝]影[记記]者|(?!(?<=\w)[图圖](?![/／]\w{{2,3}}$))(?:{_PICTURES})\s?[:：/／|｜＝])"
    r"\s?(?:\w*[记記]者\s?)?[\w、]+"
    r"(?: (?![记記]者|作者)[\u4e00-\u9fff]{1,3}(?![\w:：/／|｜＝]))*"
    rf"|[\u4e00-\u9fff]{{2,4}}[\s/／](?:{_PICTURES})(?![\w:：/／|｜＝]| [\u4e00-\u9fff]{{2,3}}(?!\S))"
)
# The next label of a dateline, or whatever else follows the names.
_CJK_END = re.compile(
    r"\s*(?:(?:文章|信息|稿件)?[来來]源|(?:[发發][布佈表]|更新|添加|录入)?(?:[时時][间間]|日期)|[责責]任?[编編]|[编編][辑輯]|审核|浏览|点击"
    r"|分享|阅读|字[号体]|摄影|通讯员|实习生|[报報][道導]|[发發][布佈表]|\s文(?!\S)).*"
)
_ANY_LABEL = re.compile(r"(?:^|\s+)\S{1,6}\s?[:：].*|\s*\d.*")
# With what stands before it, which is the employer or the kind of job.
_CJK_JOB = re.compile(r"[^\s、，,]*(?:[记記]者|评论员|評論員|撰稿人|研究员|(?:編集|論説|解説)委員|特派[員员]|ライター)")
_CHINESE_NAMES = re.compile(r"[\u4e00-\u9fff]{2,3}(?: [\u4e00-\u9fff]{2,3})+")

# Most Japanese family names are made of these characters, and few other words are.
_IN_FAMILY_NAME = (
    "田藤山野川木井村本中小原大島嶋高髙松谷佐岡崎﨑上橋石吉下口西沢澤宮森内平林池古北長渡辺邊部伊加斎斉齋鈴清水阿"
    "前後近遠青坂福太三浦竹金子和横久保永岩菊地杉千葉増丸今河武菅新桜櫻尾市飯安江荒熊黒白赤東南星服樋関堀辻秋浅須"
    "土屋馬場成片早浜濱塚瀬沼根戸倉畑神富柴酒工望月矢栗萩篠奥細梅植稲牧宇五十嵐広廣岸畠津賀住城米八角寺堤柳榎々相"
    "笠滝園"
)
_FAMILY_NAME = re.compile(f"[{_IN_FAMILY_NAME}]{{2}}|[林森原関堀辻堤岡]")
_SIGNATURE = re.compile(r"(?:^|。)\s?[（(【](?:\w{2,8}[・＝])?([\u3005\u3041-\u30fa\u4e00-\u9fff﨑 、]{3,24})[）)】]$")
_JAPANESE_NAME = re.compile(r"(?=.{3,7}$)[々\u4e00-\u9fff﨑]{1,4} ?(?:[々\u4e00-\u9fff]{1,3}|[\u3041-\u30fa]{2,3})")
_OTHER_WORD = re.compile(
    "(?:[都道府県市区町村社局部版面略氏裁駅校線]|さん|通信|新聞|時間|提供|撮影|抜粋|参照|掲載|予定|現在|在住|大学|教授|選手|監督)$"
)


def cleaned(written: Iterable[str], is_japanese: bool) -> list[str]:
    """The names in texts that each stand for one or more authors."""
    names = (name.strip(" ,;:：|") for text in written for name in _names_in(tidy(text[:300]), is_japanese))
    return list(dict.fromkeys(name for name in names if len(letters(name)) > 1 and not _NO_NAME.search(name)))


def _names_in(text: str, is_japanese: bool) -> list[str]:
    text = LEADING_BY.sub("", text)
    if not CJK.search(text):
        return western_names(text) if len(text) > _LONGEST_NAME or _JOB.search(text) else [text]
    labelled = cjk_byline(text)
    names = [_CJK_JOB.sub("", name).strip() for name in labelled or [_PHOTOGRAPHER.sub("", text)]]
    # A space stands between Chinese names, but inside a Japanese one.
    spaced = (name.split() if not is_japanese and _CHINESE_NAMES.fullmatch(name) else [name] for name in names)
    return [name for parts in spaced for name in parts if len(name) <= _LONGEST_NAME]


def cjk_byline(text: str) -> list[str] | None:
    """The names under a Chinese or Japanese label for writers. None if the text has no such label."""
    if not CJK.search(text):
        return None
    if not (found := _CJK_BYLINE.search(_PHOTOGRAPHER.sub(" ", _TEXT_AND_PICTURES.sub("文/", text)))):
        return None
    names = re.split("[、，,]", _ANY_LABEL.sub("", _CJK_END.sub("", found[1])))
    return [name for name in names if len(name) <= 25 and "。" not in name]


def japanese_signature(text: str) -> tuple[list[str], bool]:
    """What may be names in brackets after the last sentence, and whether they begin like family names."""
    found = _SIGNATURE.search(text)
    names = found[1].split("、") if found else []
    if not all(_JAPANESE_NAME.fullmatch(name) and not _OTHER_WORD.search(name) for name in names):
        return [], False
    return names, any(map(_FAMILY_NAME.match, names))


def western_names(text: str) -> list[str]:
    first, *rest = _BETWEEN_NAMES.split(_END.sub("", text))
    parts = [first, *rest[1::2]]
    names = [_without_job(first) or first]
    for place, (joint, part) in enumerate(zip(rest[::2], parts[1:], strict=True), 1):
        # After a comma there is often a job or a town, in place of a second name. After a job comes the employer.
        follows_job = _JOB.search(parts[place - 1]) and joint.strip() == ","
        is_employer = _AGENCY.search(part) or (follows_job and not any(map(_JOB.search, parts[place : place + 2])))
        name = part if joint.strip() == "," else _without_job(part) or part
        if is_person(name) and not is_employer and not _JOB.search(name):
            names.append(name)
    return [name for name in names if name.count(" ") < 5]


def _without_job(text: str) -> str | None:
    name = _JOB_BESIDE_NAME.sub("", text)
    return name if is_person(name) else None


def is_person(name: str) -> bool:
    """Whether a name is written like a person's, in a script that has capitals."""
    words = name.split()
    return 2 <= len(words) <= 8 and words[0][0].isupper() and words[-1][0].isupper() and ".co" not in name.lower()
