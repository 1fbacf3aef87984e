"""The article's authors, from what the page declares and from the byline that it shows."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from webharvest.extraction.automatic.article.datelines import DATE
from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.findings import Finding, Nearby, Position
from webharvest.extraction.automatic.article.layout import Layout
from webharvest.extraction.automatic.article.roles import ROLES
from webharvest.extraction.automatic.article.title import letters
from webharvest.extraction.page.text import tidy
from webharvest.web.dom import Element

_BY = (
    r"(?:(?:written|posted|story|words|reported|published) )?by|authors?:|von|autor(?:in|a)?:|text:|par|por|door"
    r"|av|af|di|oleh|автор:|autor(?:in)?/autor(?:in)?|geschrieben von|(?:écrit|rédigé) par|escrito por|auteur ?:|tekst:"
    r"|yazar:|penulis:|szerző:"
)
_LEADING_BY = re.compile(rf"^(?:{_BY})(?::\s*|\s+|$)", re.IGNORECASE)
_BYLINE = re.compile(rf"(?:^|[|•·–—]\s*|(?<=\d)\s+|^Posted .*?(?=by ))(?i:{_BY}):?\s+(?=[^\Wa-z\d])(.+)")
_CJK_LABEL = r"作\s?者|著者|筆者|執筆者?|撰稿人?|撰文|供稿人?|投稿者|(?<![\u4e00-\u9fff])文(?:\s?[/／]\s?[图圖])?"
_CJK_BYLINE = re.compile(
    rf"(?:(?:{_CJK_LABEL})\s?[:：/／|｜●＝]|[记記]者[\s:：/／]"
    r"|[记記]者(?=(?:[\u4e00-\u9fff]{2,3}、?){1,4}[／/）)])|^\w{1,5}[社报報台][记記]者(?=[\u4e00-\u9fff、]{2,15}$)"
    # The datelines of agencies, as in 北京5月19日电（李安） and 【ロンドン＝山田太郎】.
    r"|\d日[电電]\s?（(?=[\u4e00-\u9fff、 ]{2,15}）)|【\w{2,9}＝)"
    r"\s*([^|｜/／()（）\[\]【】〔〕]+)"
)
# The next label of a dateline, or whatever else follows the names.
_CJK_END = re.compile(
    r"\s*(?:(?:文章|信息|稿件)?[来來]源|(?:[发發][布佈表]|更新|添加|录入)?(?:[时時][间間]|日期)|[责責]任?[编編]|[编編][辑輯]|审核|浏览|点击"
    r"|分享|阅读|字[号体]|摄影|通讯员|实习生|[报報][道導]|[发發][布佈表]).*"
)
_ANY_LABEL = re.compile(r"(?:^|\s+)\S{1,6}\s?[:：].*|\s*\d.*")
_CJK_NAME = re.compile(r"[\u4e00-\u9fff]{2,4}")
_CJK_PUBLISHER = re.compile("[社报報网網]$|新[闻聞]")
_OTHER_CREDIT = re.compile(r"(?:[编編][辑輯]|[责責][编編]|[来來]源)\s?[:：]\s?\S+")
_END = re.compile(
    r"\s*(?:[|•·(\[@]|\s[-–—/]\s|\d|\b(?:on|in|for|at|updated|published|posted|Updated|Published|Posted)\b"
    r"|\.? (?i:publi[ée]|mis à jour|veröffentlicht|aktualisiert|publicado|actualizado|pubblicato|aggiornato)\b).*"
)
_BETWEEN_NAMES = re.compile(r"\s*(?:[,;、，&]|\b(?:and|und|et|og|och|y)\b)\s*")
_NO_NAME = re.compile(
    r"https?:|www\.|@|^/|\d{3}|^(?:admin|administrator|unknown|null|none|authors?|name|佚名|未知|不详|本站|管理员)$"
    r"|\b(?:profile|follow|share|comments?|subscribe|posts|articles|about|more|e-?mail|twitter|facebook|read|view|login)\b",
    re.IGNORECASE,
)
_MARKED = """
    [rel~=author], [itemprop~=author], [class*=author i], [class*=autor i], [class*=byline i], [class*=writer i],
    a[href*='/author'], a[href*='/autor'], a[href*='/auteur'], a[href*='/writer'], a[href*='/by/'], a[href*='/staff/']
"""
_BARE_NAME = re.compile(r"((?:[A-ZÀ-ÞĀ-Ž][a-zß-ž'’-]+ ){1,2}[A-ZÀ-ÞĀ-Ž][\w'’-]+)(?:$|\s*[|•·]|\s+\d\d?[./]\d)")
_AUTHOR = ROLES["author"]
_LONGEST_NAME = 60
_MOST_PIECES = 20


def authors(declared: Declared, sites: set[str], layout: Layout, nearby: list[Nearby], ends: list[str]) -> Finding[str]:
    """The names, joined by commas. `ends` are the main text's first and last words, which may name the reporter."""
    structured, *tagged = sources = [_names(source) for source in declared.authors]
    personal = [names for names in sources if names and not _is_site(names, sites)]
    near = letters(" ".join(_OTHER_CREDIT.sub("", each.line.text) for each in nearby))
    byline = next(filter(None, map(_names, _bylines(nearby, ends))), None)
    # Chinese and Japanese sites declare a newspaper or an agency as the author, and name the reporter under a label.
    if byline and _CJK_NAME.fullmatch(byline[0]) and all(_CJK_PUBLISHER.search(names[0]) for names in personal):
        return Finding(", ".join(byline))
    # The surest is a declared name that the page also shows beside the article.
    for names in personal:
        if letters(names[0]) in near and (names is structured or " " in names[0] or not names[0].isascii()):
            return Finding(", ".join(names))
    is_shown = bool(structured) and any(structured[0] in line.text for line in layout.lines)
    # A byline is cut at a digit or at "and", so it can be the start of a desk's declared name.
    is_byline = not byline or any(name.startswith(byline[0]) and "," not in name for name in structured[:1])
    if is_shown and (structured in personal or (is_byline and letters(structured[0]) in near)):
        return Finding(", ".join(structured))
    # Structured data can name the editor who posted the article, so a name that is shown comes first.
    lines = (each for each in nearby if each.position is not Position.AFTER_TEXT or each.roles & _AUTHOR)
    marked = next(filter(None, (_names(_marked(each)) for each in lines)), None)
    if marked and (structured not in personal or _is_person(marked[0]) or _CJK_NAME.fullmatch(marked[0])):
        byline = byline or marked
    if not byline and structured in personal:
        return Finding(", ".join(structured))
    # Many sites put their own name, or their web designer's, in the author tag of every page.
    named = (names for names in tagged if names in personal and _is_person(names[0].title()))
    chosen = byline or next(named, None) or _unlabelled(layout, nearby, sites)
    if chosen := chosen or structured or _linked_author(layout):
        # The site's own name after a reporter's tells where they work.
        return Finding(", ".join([chosen[0], *(name for name in chosen[1:] if not _is_site([name], sites))]))
    # A name that the page shows as its editor's or its source's leaves no doubt.
    unsure = next((names[0] for names in personal if not any(names[0] in each.line.text for each in nearby)), None)
    return Finding(None, unsure and f'a <meta> tag names "{unsure}", but the page does not show that as the author')


def _unlabelled(layout: Layout, nearby: list[Nearby], sites: set[str]) -> list[str]:
    """A person's name with no label, beside the date just below the headline."""
    below = [each for each in nearby if each.position is Position.BELOW_HEADLINE and each.distance < 5]
    dated = [each.distance for each in below if DATE.search(each.line.text)]
    for each in below:
        name = _BARE_NAME.match(each.line.text)
        is_plain = not each.line.linked and each.line.box.tag[0] != "h" and not each.roles & ROLES["media"]
        is_dated = any(abs(each.distance - other) < 2 for other in dated)
        if name and is_plain and is_dated and not _is_site([name[1]], sites):
            # A section's name is made of ordinary words, which the page also writes in lower case.
            ordinary = re.compile(rf"\b(?:{'|'.join(map(re.escape, name[1].lower().split()))})\b")
            if not DATE.match(each.line.text) and not any(ordinary.search(line.text) for line in layout.lines):
                return _names([name[1]])
    return []


def _linked_author(layout: Layout) -> list[str]:
    """The one name that the page links to as its author, as a blog does in its profile box."""
    links = layout.boxes[0].element.select("a[rel~=author]")[:20]
    names = _names(link.text for link in links if not link.closest("[class*=comment i], [id*=comment i]"))
    return names if len(names) == 1 else []


def _bylines(nearby: list[Nearby], ends: list[str]) -> Iterator[list[str]]:
    """What may be lists of names, after a word such as "by"."""
    for near in nearby:
        # Labels often stand in elements of their own, with no space between.
        text = near.line.text if near.line.text.isascii() else tidy(" ".join(node.data for node in near.line.nodes))
        if re.fullmatch(rf"(?i:{_BY}):?|(?:{_CJK_LABEL})\s?[:：]?", near.label):
            text = f"{near.label.rstrip(':：')}: {text}"
        if found := _CJK_BYLINE.search(text):
            yield _cjk_names(found[1])
        elif found := _BYLINE.search(text):
            names = _western_names(found[1])
            marked = [name for name in _marked(near) if name in found[1]]
            yield marked if len(marked) >= len(names) else names
    for found in filter(None, map(_CJK_BYLINE.search, ends)):
        yield [name for name in _cjk_names(found[1]) if len(name) <= 12]


def _marked(near: Nearby) -> list[str]:
    """The texts in a line that markup calls an author's."""
    marked = [
        (parent.closest("a") is not None, tidy(node.data))
        for node, parent in zip(near.line.nodes, near.parents, strict=False)
        if node.data.strip() and (holder := parent.closest(_MARKED)) and _is_small(holder)
    ]
    texts = [text for linked, text in marked if linked] or [text for _, text in marked][:1]
    names = (name for text in texts if not DATE.match(text) for name in _western_names(_LEADING_BY.sub("", text)))
    # Two capitals are the initials in a portrait's place.
    return [name for name in names if not re.search("[:：]|^[A-Z]{2}$|^[a-z]+ ", name)]


def _is_small(element: Element) -> bool:
    """Blog systems also name the author in the class of the whole post."""
    return not any(islice(element.stripped_strings, _MOST_PIECES, None))


def _cjk_names(text: str) -> list[str]:
    text = _ANY_LABEL.sub("", _CJK_END.sub("", text))
    return [name for name in re.split("[、，,]", text) if len(name) <= 25 and "。" not in name]


def _western_names(text: str) -> list[str]:
    parts = _BETWEEN_NAMES.split(_END.sub("", text))
    # After a comma there is often a job or a town, in place of a second name.
    return [name for place, name in enumerate(parts) if name.count(" ") < 5 and (not place or _is_person(name))]


def _names(written: Iterable[str]) -> list[str]:
    bare = (found[1] if (found := _CJK_BYLINE.match(name)) else name for name in written)
    names = (_LEADING_BY.sub("", tidy(name[:300])).strip(" ,;:：|") for name in bare)
    valid = [name for name in names if len(letters(name)) > 1 and not _NO_NAME.search(name)]
    # A long one is a list of names, or a name with a job.
    parts = (part for name in valid for part in (_western_names(name) if len(name) > _LONGEST_NAME else [name]))
    return list(dict.fromkeys(filter(None, parts)))


def _is_site(names: list[str], sites: set[str]) -> bool:
    key = letters(names[0])
    return len(names) == 1 and any(site in key or key in site for site in sites if site)


def _is_person(name: str) -> bool:
    """Whether a name is written like a person's, in a script that has capitals."""
    words = name.split()
    return 2 <= len(words) <= 8 and words[0][0].isupper() and words[-1][0].isupper() and ".co" not in name.lower()
