"""The article's authors, from what the page declares and from the byline that it shows."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from webharvest.extraction.automatic.article.datelines import DATE
from webharvest.extraction.automatic.article.declared import Declared
from webharvest.extraction.automatic.article.findings import Finding, Nearby, Position
from webharvest.extraction.automatic.article.layout import Layout
from webharvest.extraction.automatic.article.names import (
    BY,
    CJK_LABEL,
    CJK_NAME,
    LEADING_BY,
    cjk_byline,
    cleaned,
    is_person,
    japanese_signature,
    western_names,
)
from webharvest.extraction.automatic.article.roles import ROLES
from webharvest.extraction.automatic.article.title import letters
from webharvest.extraction.page.text import tidy
from webharvest.web.dom import Element

_BYLINE = re.compile(rf"(?:^|[|•·–—]\s*|(?<=\d)\s+|^Posted .*?(?=by ))(?i:{BY}):?\s+(?=[^\Wa-z\d])(.+)")
_CJK_PUBLISHER = re.compile("[社报報网網]$|新[闻聞]")
_OTHER_CREDIT = re.compile(r"(?:[编編][辑輯]|[责責][编編]|[来來]源)\s?[:：]\s?\S+")
# A short line, or the brackets that end a longer one.
_CREDIT_AT_END = re.compile(r"^.{1,36}$|[（(【][^（(【]+[）)】]$")
_KANA = re.compile(r"[\u3041-\u3096]")
_MARKED = """
    [rel~=author], [itemprop~=author], [class*=author i], [class*=autor i], [class*=byline i], [class*=writer i],
    a[href*='/author'], a[href*='/autor'], a[href*='/auteur'], a[href*='/writer'], a[href*='/by/'], a[href*='/staff/']
"""
_BARE_NAME = re.compile(r"((?:[A-ZÀ-ÞĀ-Ž][a-zß-ž'’-]+ ){1,2}[A-ZÀ-ÞĀ-Ž][\w'’-]+)(?:$|\s*[|•·]|\s+\d\d?[./]\d)")
_AUTHOR = ROLES["author"]
_MOST_PIECES = 20


def authors(
    declared: Declared, sites: set[str], layout: Layout, nearby: list[Nearby], text: Sequence[int]
) -> Finding[str]:
    """The names, joined by commas. `text` has the numbers of the main text's lines."""
    first, last = ([layout.lines[number].text for number in numbers] for numbers in (text[:2], text[-2:]))
    is_japanese = declared.language.startswith("ja") or any(map(_KANA.search, first + last))
    names_in = partial(cleaned, is_japanese=is_japanese)
    structured, *tagged = sources = [names_in(source) for source in declared.authors]
    personal = [names for names in sources if names and not _is_site(names, sites)]
    near = letters(" ".join(_OTHER_CREDIT.sub("", each.line.text) for each in nearby))
    byline = next(filter(None, map(names_in, _bylines(nearby, first, last))), None)
    after = [each.line.text for each in nearby if each.position is Position.AFTER_TEXT and not each.distance]
    signatures = [japanese_signature(ending[-40:]) for ending in last + after if is_japanese]
    signed = next((names for names, is_sure in signatures if is_sure), None)
    byline = byline or signed
    # Chinese and Japanese sites declare a newspaper or an agency as the author, and name the reporter under a label.
    is_reporter = byline is signed or (byline and CJK_NAME.fullmatch(byline[0]))
    if byline and is_reporter and all(_CJK_PUBLISHER.search(names[0]) for names in personal):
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
    in_post = (parent for each in nearby if each.position is Position.FIRST_POST for parent in each.parents)
    if member := names_in(link.text for parent in in_post if (link := parent.closest("a[class*=username i]"))):
        return Finding(member[0])
    # Structured data can name the editor who posted the article, so a name that is shown comes first.
    lines = (each for each in nearby if each.position is not Position.AFTER_TEXT or each.roles & _AUTHOR)
    marked = next(filter(None, (names_in(_marked(each)) for each in lines)), None)
    if marked and (structured not in personal or is_person(marked[0]) or CJK_NAME.fullmatch(marked[0])):
        byline = byline or marked
    if not byline and structured in personal:
        return Finding(", ".join(structured))
    # Many sites put their own name, or their web designer's, in the author tag of every page.
    named = (names for names in tagged if names in personal and is_person(names[0].title()))
    chosen = byline or next(named, None) or names_in(_unlabelled(layout, nearby, sites))
    if not (chosen := chosen or structured) and len(linked := names_in(_linked_authors(layout))) == 1:
        chosen = linked
    if chosen:
        # The site's own name after a reporter's tells where they work.
        return Finding(", ".join([chosen[0], *(name for name in chosen[1:] if not _is_site([name], sites))]))
    if bracketed := next((names[0] for names, _ in signatures if names), None):
        return Finding(None, f'the text ends with "{bracketed}" in brackets, but that is not clearly a name')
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
                return [name[1]]
    return []


def _linked_authors(layout: Layout) -> list[str]:
    """The texts of the page's links to its author, such as a blog has in its profile box."""
    links = layout.boxes[0].element.select("a[rel~=author]")[:20]
    return [link.text for link in links if not link.closest("[class*=comment i], [id*=comment i]")]


def _bylines(nearby: list[Nearby], first: list[str], last: list[str]) -> Iterator[list[str]]:
    """What may be lists of names, after a word such as "by". The text's first and last lines can have one."""
    for near in nearby:
        # Labels often stand in elements of their own, with no space between.
        text = near.line.text if near.line.text.isascii() else tidy(" ".join(node.data for node in near.line.nodes))
        if re.fullmatch(rf"(?i:{BY}):?|(?:{CJK_LABEL})\s?[:：]?", near.label):
            text = f"{near.label.rstrip(':：')}: {text}"
        if (names := cjk_byline(text)) is not None:
            yield names
        elif found := _BYLINE.search(text):
            names = western_names(found[1])
            marked = [name for name in _marked(near) if name in found[1]]
            yield marked if len(marked) >= len(names) else names
    endings = [found[0] for line in last if (found := _CREDIT_AT_END.search(line[-50:]))]
    for names in filter(None, map(cjk_byline, [line[:40] for line in first] + endings)):
        yield [name for name in names if len(name) <= 12]


def _marked(near: Nearby) -> list[str]:
    """The texts in a line that markup calls an author's."""
    marked = [
        (parent.closest("a") is not None, tidy(node.data))
        for node, parent in zip(near.line.nodes, near.parents, strict=False)
        if node.data.strip() and (holder := parent.closest(_MARKED)) and _is_small(holder)
    ]
    texts = [text for linked, text in marked if linked] or [text for _, text in marked][:1]
    names = (name for text in texts if not DATE.match(text) for name in western_names(LEADING_BY.sub("", text)))
    # Two capitals are the initials in a portrait's place.
    return [name for name in names if not re.search("[:：]|^[A-Z]{2}$|^[a-z]+ ", name)]


def _is_small(element: Element) -> bool:
    """Blog systems also name the author in the class of the whole post."""
    return not any(islice(element.stripped_strings, _MOST_PIECES, None))


def _is_site(names: list[str], sites: set[str]) -> bool:
    key = letters(names[0])
    return len(names) == 1 and any(site in key or key in site for site in sites if site)
