"""What an element's tag, class, id and role say about its purpose, as bit flags."""

import re
from functools import lru_cache, reduce
from operator import or_

from webharvest.web.dom import Element

# For each role: words that count only when they stand alone, then stems that also count inside a longer word.
_WORDS = {
    "navigation": ("nav skip tabs dh weizhi position location", "navi navbar menu crumb toolbar daohang"),
    "footer": ("foot legal copy", "footer copyright colophon disclaim disclosure"),
    "header": ("head hero intro", "header masthead"),
    "sidebar": ("side aside rail secondary", "sidebar widget"),
    "related": (
        "more hot rank next prev also latest recent pager xg read",
        "related relacion recommend popular trending outbrain taboola recirc similar suggest"
        " ranking pagina previous upsell",
    ),
    "teaser": ("card cards tile item grid", "teaser preview excerpt carousel slider swiper thumb"),
    "comment": ("respond pinglun", "comment disqus kommentar review testimonial"),
    "post": ("topic thread answer question msg cooked forum reply", "message postbody postcontent"),
    "social": ("sns like follow print tool tools action actions vote", "share sharing social reaction bookmark"),
    "promotion": (
        "ad ads adv cta offer paid",
        "advert sponsor promo banner newsletter subscri signup paywall donat affiliate anzeige werbung",
    ),
    "dialog": ("chat login cart search drawer", "cookie consent gdpr modal popup dialog overlay tooltip dropdown"),
    "caption": ("credit credits cap legend cutline", "caption bildunter"),
    "media": ("img pic video media player audio", "image photo figure gallery picture"),
    "author": ("bio writer autor auteur user profile avatar signature zuozhe", "author byline contributor"),
    "date": ("date time datum posted pubtime", "timestamp publish dateline pubdate"),
    "details": ("meta info tag tags source label kicker", "categor keyword metadata"),
    "title": ("tit bt heading biaoti", "title headline"),
    "summary": ("lead lede dek deck sub desc chapo perex", "summary standfirst subtitle subhead abstract description"),
    "article": ("post entry story news blog detail", "article commentary"),
    "body": ("text txt body prose rich rte con cont zoom", "content paragraph wysiwyg markdown richtext editor"),
    "main": ("main primary", "maincontent"),
    "hidden": ("hidden hide sr invisible", "visually screenreader"),
    "quote": ("tweet twitter instagram embed", "quote"),
    "form": ("form btn button filter facet", "contact"),
    "answers": ("faq spec specs features", "accordion specification collaps"),
    "table": ("", ""),
    "list": ("", ""),
    "code": ("", ""),
    "article_tag": ("", ""),
    "aside_tag": ("", ""),
    "article_body": ("", "articlebody"),
}
ROLES = {name: 1 << place for place, name in enumerate(_WORDS)}

_LONGEST = 300
_NAMING = frozenset({"id", "role", "itemprop", "data-testid", "rel"})
_WHOLE_WORDS = {word: ROLES[name] for name, (words, _) in _WORDS.items() for word in words.split()}
_STEMS = {stem: ROLES[name] for name, (_, stems) in _WORDS.items() for stem in stems.split()}
_STEM = re.compile("|".join(sorted(_STEMS, key=len, reverse=True)))
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_BODY_NAME = re.compile(r"(?:article|entry|post|story|news)[-_]{0,2}(?:body|content|text)", re.IGNORECASE)
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
# Blog systems list a post's topics in its class, and style frameworks list its looks.
_NO_ROLE = re.compile(r"(?:tag|category|has|no|with|is|overflow|bg|border|font|m[trblxy]|p[trblxy])-|text-|.*[:\[]")
_TAGS = {
    "navigation": "nav menu",
    "footer": "footer address",
    "header": "header",
    "aside_tag": "aside",
    "dialog": "dialog",
    "caption": "figcaption",
    "media": "figure video audio",
    "date": "time",
    "article_tag": "article",
    "main": "main",
    "hidden": "noscript",
    "quote": "blockquote",
    "form": "form button label",
    "answers": "details",
    "table": "table",
    "list": "ul ol dl",
    "code": "pre",
}
_BY_TAG = {tag: ROLES[name] for name, tags in _TAGS.items() for tag in tags.split()}


def roles_of(element: Element, tag: str, classes: str | None) -> int:
    """The roles of one element, without those of its ancestors. The caller has already read its tag and class."""
    roles = _BY_TAG.get(tag, 0)
    if classes:
        roles |= _in_names(classes[:_LONGEST])
    attributes = element.attrs
    if len(attributes) > (classes is not None):
        for name in attributes:
            if name in _NAMING:
                roles |= _in_names((element.attr(name) or "")[:_LONGEST])
            elif name == "hidden" or (name == "style" and _NOT_DISPLAYED.search(element.attr(name) or "")):
                roles |= ROLES["hidden"]
    return roles


@lru_cache(maxsize=8192)
def _in_names(names: str) -> int:
    return reduce(or_, map(_in_name, names.split()), 0)


@lru_cache(maxsize=16384)
def _in_name(name: str) -> int:
    if _NO_ROLE.match(name):
        return 0
    return reduce(or_, map(_in_word, _WORD.findall(name)), ROLES["article_body"] if _BODY_NAME.search(name) else 0)


@lru_cache(maxsize=16384)
def _in_word(word: str) -> int:
    word = word.lower()
    return reduce(or_, map(_STEMS.__getitem__, _STEM.findall(word)), _WHOLE_WORDS.get(word, 0))
