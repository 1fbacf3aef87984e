"""Recognises an error page that a server sends with status 200: a captcha, a maintenance notice, a login form.

Only a short page is taken for one, or a known page that has got an error's name. A template can add its own <blocked>.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from propcache import cached_property

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import UNREAD, tidy
from webharvest.extraction.records.evaluator import clip
from webharvest.extraction.records.values import as_text
from webharvest.extraction.result import Extraction
from webharvest.template.model import PageRule
from webharvest.web.dom import Element, Text
from webharvest.web.session_ids import without_session_id

# A short page has at most this many characters outside its links. A bare one also has at most this many links.
SHORT_TEXT = 600
BARE_LINKS = 5
# A known page may be this long, if it is now named like an error page.
LONG_MESSAGE = 6000
_MOST_LINKS = 200
# Marks the stored id of a page that has the site's menus around it.
FRAMED = "framed "
_NOT_PROSE = UNREAD | {"a", "head", "noscript", "select", "svg"}


def _any_of(*lines: str) -> re.Pattern[str]:
    return re.compile("|".join(lines), re.IGNORECASE)


# What only a check for robots says.
_CHALLENGE = _any_of(
    r"(?:verif\w+|confirm|prove|make sure)(?: that)? you(?: are|'re|’re) (?:a )?(?:human|not a (?:ro)?bot)",
    r"are you (?:a )?(?:human|robot)|checking (?:if the site connection|your browser)|unusual traffic from",
    r"enable javascript and cookies to continue|complete the (?:security check|captcha)|you have been blocked",
    r"人机(?:身份)?验证|(?:完成|进行|通过)(?:下方|以下)?(?:安全|滑块)?验证(?:后|以)?(?:继续|访问)|拖动.{0,4}滑块|(?:访问|请求)过于频繁",
    r"ロボットではない|人間であることを(?:確認|証明)|アクセスが集中",
)
# What an error page says, and now and then a real page.
_ERROR = _any_of(
    r"(?<!will be )(?:down|closed|offline) for (?:\w+ )?maintenance|(?<!will be )under(?:going)? (?:\w+ )?maintenance",
    r"maintenance mode|be (?:right )?back (?:soon|shortly)|(?:service|temporarily) unavailable|too many requests",
    r"rate limit(?:ed| exceeded)|access (?:is )?denied|request (?:was )?(?:blocked|rejected)|403 forbidden|bad gateway",
    r"(?:server|system|site|service) (?:is )?(?:too |currently )?(?:busy|overloaded)|try again (?:later|shortly|in a)",
    r"internal server error|gateway time-?out|database (?:connection )?error|something went wrong|just a moment",
    r"error establishing a database|session (?:has )?(?:expired|timed out)|\bcaptcha\b",
    r"(?:维护|維護|升级)中|正在(?:维护|維護|升级)|(?:系统|系統|服务器?|网络)繁忙|请?稍[后候]再试|稍後再試|安全验证",
    r"拒绝访问|访问被拒绝|禁止访问|访问受限|服务器内部错误|メンテナンス中|メンテナンスを(?:行って|実施して)|混み合って|混雑して",
    r"(?:時間をおいて|しばらくしてから|しばらく経ってから)|アクセスが(?:拒否|制限)|점검 ?중|잠시 후 다시",
    r"Wartungsarbeiten|Zugriff verweigert|en maintenance|accès refusé|en mantenimiento|acceso denegado",
    r"em manutenção|in manutenzione|технические работы|доступ (?:запрещ|огранич)",
)
# For text in lower case. Every page is tested with it, and IGNORECASE takes three times as long.
_CHALLENGE_OR_ERROR = re.compile(f"{_CHALLENGE.pattern}|{_ERROR.pattern}".lower())
# Enough where a template's rules find nothing at all.
_TROUBLE = _any_of(
    r"\b(?:busy|error|unavailable|maintenance|denied|blocked|forbidden)\b|维护|繁忙|错误|エラー|メンテナンス"
)
_NOT_FOUND = _any_of(
    r"\b(?:page|article|notice|product|item|post|content|record|listing|job|document)(?: you[\w ']{0,30}?)? "
    r"(?:(?:is |was )?not found|(?:could not|couldn.t|cannot|can.t) be found|(?:does not|doesn.t) exist)",
    r"(?:[页頁]面|网页|網頁|文章|[内內]容|信息|商品|公告)(?:不存在|未找到)|找不到(?:该|該|此)?(?:[页頁]面|网页|網頁)",
    r"(?:ページ|記事|商品)[はが](?:見つかりません|存在しません)",
    r"\b404 not found|Seite nicht gefunden|page introuvable|página no encontrada",
)
_SUSPECT_HEADING = re.compile(
    f"{_CHALLENGE_OR_ERROR.pattern}|404|not found|not exist|sorry|oops|不存在|未找到|找不到|抱歉|見つかりません"
)
_ANNOUNCEMENT = _any_of(r"\bnotice\b|announcement|scheduled|planned|通知|公告|お知らせ")
# What a page says whose content is really gone.
_EMPTY = _any_of(
    r"\bno (?:\w+ ){0,2}(?:results?|items?|products?|entries|posts?|notices?|news|events?|records?|jobs?|matches)\b",
    r"\bnothing\b|\bempty\b|sold out|out of stock|no longer|discontinued|withdrawn|(?:been|was) (?:removed|deleted)",
    r"暂无|暫無|没有|沒有|已(?:下架|删除|售罄)|ありません|見つかりません|売り切れ|終了しました",
)
_LOGIN_URL = _any_of(r"(?<![a-z])(?:log[-_]?[io]n|sign[-_]?[io]n|auth\w*|sso|passport)(?![a-z])")
# A list may have the number of its entries in its name.
_NOT_NAME = re.compile(r"[\W\d]+")
# Error pages differ in the ids of their requests.
_REQUEST_ID = re.compile(r"\b(?=[a-f-]*\d)(?=[\d-]*[a-f])[\da-f-]{16,}\b", re.IGNORECASE)


class Outline(NamedTuple):
    """What is stored of every page, to compare its next version with."""

    size: int
    heading: str


@dataclass(frozen=True, slots=True)
class EarlierPage:
    """The stored version of a page. `outline` is None for a page that release 0.1.0 stored."""

    title: str
    outline: Outline | None
    links: frozenset[str]
    values: frozenset[str]


class Suspicion(NamedTuple):
    reason: str
    # Whether the page's own words show it. Otherwise it may be a real page that has changed completely.
    by_wording: bool


def heading_of(document: Document) -> str:
    heading = document.tree.select_one("h1, h2") if document.kind == "html" else None
    return tidy(heading.text)[:100] if heading else ""


def may_be_error(document: Document) -> bool:
    """A quick test that nearly all real pages fail: the page has few links, or the heading of an error page."""
    if document.kind != "html" or next(islice(document.tree.iter_elements("a"), 2 * BARE_LINKS, None), None) is None:
        return True
    return bool(_SUSPECT_HEADING.search(_headings(document).lower()))


def is_renamed_as_error(document: Document, earlier: Outline, page: PageRule | None) -> bool:
    """Without a template's values to compare, only the title counts: a heading may be that of the newest entry."""
    heading = heading_of(document)
    name = f"{document.title} {heading}" if page and page.has_locators else document.title
    return heading != earlier.heading and bool(_CHALLENGE_OR_ERROR.search(name.lower()))


def names_trouble(text: str) -> bool:
    """Whether the text has the words of an error page. That alone proves nothing."""
    return bool(_TROUBLE.search(text) or _CHALLENGE_OR_ERROR.search(text.lower()))


def _headings(document: Document) -> str:
    headings = islice(document.tree.iter_elements(("title", "h1", "h2")), 4) if document.kind == "html" else ()
    return tidy(" ".join(heading.text for heading in headings))


def values_of(rows: Iterable[dict[str, object]]) -> frozenset[str]:
    """The texts in these records, without their page's URL."""
    texts = (tidy(as_text(value)) for row in rows for name, value in row.items() if name != "page_url")
    return frozenset(filter(None, texts))


def is_login_redirect(asked_url: str, document: Document) -> bool:
    """Whether a request for another page has been redirected to a login form."""
    if _LOGIN_URL.search(asked_url.partition("?")[0]) or not document.select("input[type=password i]"):
        return False
    # Many ordinary pages have a login box beside their content.
    return bool(
        _LOGIN_URL.search(document.url.partition("?")[0]) or ((page := ShortPage.of(document)) and page.is_bare)
    )


@dataclass(frozen=True)
class ShortPage:
    document: Document
    # Outside links, scripts and the title.
    text: str
    anchors: list[Element]

    @classmethod
    def of(cls, document: Document, longest: int = SHORT_TEXT) -> "ShortPage | None":
        """Returns None for a longer page, which takes little time."""
        if document.kind != "html":
            is_short = len(document.source) <= SHORT_TEXT and document.kind != "xml"
            return cls(document, tidy(document.source), []) if is_short else None
        size = 0
        for paragraph in document.tree.iter_elements("p"):
            if (size := size + len(paragraph.text.strip())) > 2 * longest:
                return None
        if len(anchors := document.tree.select("a[href]")) > _MOST_LINKS:
            return None
        pieces, size, waiting = [], 0, [iter(document.tree)]
        while waiting:
            if (node := next(waiting[-1], None)) is None:
                waiting.pop()
            elif type(node) is Element and node.tag not in _NOT_PROSE:
                waiting.append(iter(node))
            elif type(node) is Text and (piece := tidy(node.data)):
                pieces.append(piece)
                if (size := size + len(piece)) > longest:
                    return None
        return cls(document, " ".join(pieces), anchors)

    @property
    def is_bare(self) -> bool:
        return len(self.anchors) <= BARE_LINKS

    @property
    def may_be_copy(self) -> bool:
        """Whether it would be an error page if several pages that used to differ all turned into it."""
        return self.document.kind == "html" and bool(self.text) and not _EMPTY.search(self.text)

    def may_replace(self, earlier: Outline, size: int) -> bool:
        """A quick test for a message among the site's menus. A page that has not changed fails it."""
        if size == earlier.size:
            return False
        return 10 * size < 9 * earlier.size or heading_of(self.document) != earlier.heading or self.names_trouble

    @cached_property
    def id(self) -> str:
        """The same for all copies of the page. Users give it to WEBHARVEST_ACCEPT."""
        embedded = self.document.select("img, iframe, frame, embed, object, video, audio")
        addresses = sorted(f"{value}" for element in (*self.anchors, *embedded) for value in element.attrs.values())
        content = _REQUEST_ID.sub("", f"{self._title}\n{self.text}\n{addresses}\n{self.document.refresh}")
        return "page-" + blake2b(content.encode(errors="replace"), digest_size=5).hexdigest()

    def suspicion(self, page: PageRule | None, found: Extraction, earlier: EarlierPage | None) -> Suspicion | None:
        """Why this is an error page, given what the template `found` on it and what it was before."""
        is_real = self._is_real(found, earlier)
        words = f"{self._title} {self.text}" if self.is_bare else _headings(self.document)
        shown = clip(heading_of(self.document) or self.text or self._title)
        if not is_real and (_CHALLENGE.search(words) or self._says_error(words, page, found, earlier)):
            return Suspicion(f'an error or block page: "{shown}"', by_wording=True)
        if earlier is None or _is_filled(found):
            return None
        if self.is_bare:
            is_lost = not is_real and self._could_be_any_error and self._has_lost_most(found, earlier)
        else:
            is_lost = self.may_be_copy and self._has_only_menus_left(page, found, earlier)
        if is_lost:
            return Suspicion(f'the page has lost most of its content, and now says "{shown}"', by_wording=False)
        return None

    def is_not_found(self, found: Extraction, earlier: EarlierPage | None, *, is_list: bool) -> bool:
        """Whether it says that it does not exist, and its message would become a record or end a list."""
        if not (found.records or is_list) or _is_filled(found) or self._is_real(found, earlier):
            return False
        return bool(_NOT_FOUND.search(f"{self._title} {self.text}"))

    def is_placeholder(self, found: Extraction, earlier: EarlierPage | None) -> bool:
        """Whether it says something and gives nothing. It is then an error page if many URLs give the same."""
        leads_on = found.document_urls or self.document.refresh
        is_real = self._is_real(found, earlier) or (_is_filled(found) and not earlier)
        return self._could_be_any_error and self.says_something and not (leads_on or is_real)

    @property
    def says_something(self) -> bool:
        return len(self.text.split()) > 1 or (len(self.text) > 3 and not self.text.isascii())

    @cached_property
    def _title(self) -> str:
        return tidy(self.document.title)

    @property
    def _could_be_any_error(self) -> bool:
        return self.is_bare and self.document.kind in ("html", "text") and not _EMPTY.search(self.text)

    def _says_error(self, words: str, page: PageRule | None, found: Extraction, earlier: EarlierPage | None) -> bool:
        has_rules = page is not None and page.has_locators
        if not _ERROR.search(words):
            found_nothing = has_rules and not values_of(found.records) and self._could_be_any_error
            return found_nothing and len(self.text) < 100 and bool(_TROUBLE.search(self.text))
        if earlier:
            said_so_before = _ERROR.search(f"{earlier.title} {earlier.outline and earlier.outline.heading}")
            return not said_so_before and (self.is_bare or not _is_filled(found))
        return (self.is_bare or has_rules) and not (_is_filled(found) or _ANNOUNCEMENT.search(_headings(self.document)))

    def _is_real(self, found: Extraction, earlier: EarlierPage | None) -> bool:
        """Whether it is a list, or still has a third of its earlier values, even if the template misses them."""
        if len(found.records) > 1 or found.requests:
            return True
        return earlier is not None and self._keeps_values(found, earlier)

    def _keeps_values(self, found: Extraction, earlier: EarlierPage) -> bool:
        now = values_of(found.records)
        kept = sum(value in now or (len(value) > 3 and value in self.text) for value in earlier.values)
        return 3 * kept > len(earlier.values)

    @property
    def names_trouble(self) -> bool:
        return names_trouble(self.text)

    def _has_only_menus_left(self, page: PageRule | None, found: Extraction, earlier: EarlierPage) -> bool:
        """Whether a message has taken the place of the page's rows or entries. An emptied list keeps its name."""
        if earlier.outline is None or found.document_urls:
            return False
        names = (self._title, earlier.title), (heading_of(self.document), earlier.outline.heading)
        keeps_name = all(_NOT_NAME.sub("", new) == _NOT_NAME.sub("", old) for new, old in names)
        keeps_values = self._keeps_values(found, earlier)
        if (keeps_name or keeps_values) and not self.names_trouble:
            return False
        followed = {*found.urls, *(spec.url for spec in found.requests)}
        if not {*map(without_session_id, followed)} <= (before := {*map(without_session_id, earlier.links)}):
            return False
        if not keeps_values and 2 * len(values_of(found.records)) <= len(earlier.values) > 0:
            return True
        linked = (self.document.resolve(anchor.attr("href") or "") or "" for anchor in self.anchors)
        lost = before - {*map(without_session_id, (*followed, *linked))}
        if page and page.has_locators and not found.urls:
            # A menu may be followed too, but it leads to pages of the same kind.
            return bool(lost) and all(spec.page == page.name for spec in found.requests)
        return len(lost) >= 3

    def _has_lost_most(self, found: Extraction, earlier: EarlierPage) -> bool:
        same_title = self._title == earlier.title or "".join(self._title.split()) == earlier.title
        heading = heading_of(self.document)
        links = {self.document.resolve(anchor.attr("href") or "") for anchor in self.anchors}
        if 5 * len(links & earlier.links) > len(earlier.links) or found.document_urls or self.document.refresh:
            return False
        if earlier.outline and heading and heading == earlier.outline.heading:
            return False
        now = values_of(found.records)
        lost_values = 2 * len(now) <= len(earlier.values) > 0
        lost_links = len(earlier.links) >= 3 and 2 * len(links) < len(earlier.links)
        shrank = earlier.outline is not None and earlier.outline.size > max(SHORT_TEXT, 4 * len(self.document.source))
        if not same_title:
            return lost_values or lost_links or shrank
        # With the same title, only a page that says something new is suspect. An emptied list says nothing.
        return bool(self.text) and self.text != self._title and (lost_links or (lost_values and (shrank or bool(now))))


def _is_filled(found: Extraction) -> bool:
    """Whether the template found what it looks for: several rows, or most of the fields of one and at least two."""
    if len(found.records) != 1:
        return bool(found.records)
    filled = sum(bool(as_text(value)) for value in found.records[0].values()) - 1
    return filled >= 2 and 2 * filled > len(found.records[0]) - 1
