"""What a page lists, and how the list goes on."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from webharvest.extraction.automatic.article.article import Article
from webharvest.extraction.automatic.lists.attachments import leads_to_file
from webharvest.extraction.automatic.lists.clicks import Clicks
from webharvest.extraction.automatic.lists.layout import Layout, width
from webharvest.extraction.automatic.lists.margins import Margins
from webharvest.extraction.automatic.lists.pager import NextPage, Pager
from webharvest.extraction.automatic.lists.rows import Candidate, ListRow, RowFinder
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData
from webharvest.extraction.page.text import text_of
from webharvest.web import dom
from webharvest.web.urls import origin_of

# Hanweb's lists hold each row's HTML as CDATA, both in the page and in the XML answers that follow it.
_RECORD = re.compile(r"<record>\s*<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)")
_NEXT_GROUP = re.compile(r"""<nextgroup>\s*(?:<!\[CDATA\[)?\s*<a\b[^<>]{0,80}?href=["']([^"']+)""")
_DECLARES_ARTICLE = (
    "meta[property='article:published_time'], meta[name=ArticleTitle], meta[property='og:type'][content=article]"
)
_ARTICLE_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:\w*Article|BlogPosting)"')
_ITEMS = ("li", "tr", "dl", "dt", "dd", "article")
_MIN_SCORE = 1.2
_SURE_SCORE = 3 * _MIN_SCORE
_STRONG_SCORE = 25
# The bytes of main text that outweigh one point of a list's score.
_PROSE_PER_POINT = 800
_SENTENCE = 50
_MENU_WIDTH = 24
_SHORT_LIST = 4
_LONG_LIST = 10
_MIN_PROSE = 600


@dataclass(frozen=True, slots=True)
class Listing:
    """The main list of a page. Without one, `rows` is empty.

    `embedded` says that the rows were read from a script or from CDATA, so their elements are not in the page's tree.
    `by_script` says that there are no rows, and that a script seems to fill them in.
    `whole_list` is the URL of the list's own page, if this page shows only its newest rows.
    `other_list` is the first title of a second list, whose rows are not taken.
    """

    rows: tuple[ListRow, ...] = ()
    next_page: NextPage | None = None
    embedded: bool = False
    by_script: bool = False
    whole_list: str | None = None
    other_list: str | None = None


def find_listing(document: Document, pages_before: int = 0) -> Listing:
    """`pages_before` is how many pages of the list led to this one. It shows whether they count from 0 or 1."""
    clicks = Clicks(document)
    records = _embedded(_RECORD.findall(document.source), clicks)
    group = _NEXT_GROUP.search(document.source) if records else None
    url = document.resolve(group[1].replace("&amp;", "&")) if group else None
    if (
        (records and "<nextgroup" in document.source)
        or document.kind != "html"
        or document.source.lstrip().startswith("<datastore")
    ):
        rows = tuple(records.rows) if records else ()
        return Listing(rows, NextPage(None, url) if url else None, embedded="<recordset" in document.source)
    layout = Layout(document.tree)
    pager = Pager(layout, clicks, pages_before)
    # The last page of a list may have fewer rows than the box of popular entries beside it.
    found = RowFinder(layout, clicks, pager.marks).best(extras=not pages_before)
    if found and not pages_before and _is_article(found, document, layout):
        return Listing()
    if found and (_is_menu(found, layout, pager.marks) or not _is_main(found, document, layout)):
        found = None
    written = records or _embedded(clicks.scripts.written_html, clicks)
    if written and (records or written.score > (found.score if found else _SURE_SCORE)):
        return Listing(tuple(written.rows), pager.next_page(()), embedded=True)
    is_weak = found is None or not (
        found.paged or (found.score > _SURE_SCORE and layout.weight(found.rows[0].element) == 1)
    )
    if is_weak and _awaits_rows(document, layout) and not _has_prose(document):
        return Listing(by_script=True)
    if found is None:
        return Listing((), pager.next_page(()), by_script=_is_nearly_blank(document))
    elements = {row.element for row in found.rows}
    next_page = pager.next_page(elements)
    if next_page and _is_front_page(document, found, next_page):
        next_page = None
    if next_page or pages_before:
        return Listing(tuple(found.rows), next_page)
    return Listing(tuple(found.rows), whole_list=pager.whole_list(elements), other_list=found.other)


def is_only_list(article: Article, listing: Callable[[], Listing]) -> bool:
    """Whether the main text is just dated rows that lead to other pages. `listing` is called only if needed."""
    main = article.main.value
    if main is None or len(main.select("a[href]")) < _SHORT_LIST:
        return False
    rows = [row for row in listing().rows if row.date and row.url and not leads_to_file(row.url, row.title)]
    inside, outside = article.text_sizes({row.element for row in rows})
    whole = sum(article.layout.lines[number].size for number in article.text_lines)
    return len(rows) >= _SHORT_LIST and inside > 0.6 * whole and outside < _MIN_PROSE / 2


def _is_menu(found: Candidate, layout: Layout, pager: Collection[dom.Element]) -> bool:
    """Whether these are only a few words each, apart from the pager. They come closest to it if the list is empty."""
    rows = found.rows
    if not found.paged or any(row.date or width(row.element.text.strip()) > _MENU_WIDTH for row in rows):
        return False
    below = Margins.around([row.element for row in rows], layout).below
    return layout.weight(rows[0].element) < 1 or not any(node in pager for node in below)


def _is_main(found: Candidate, document: Document, layout: Layout) -> bool:
    if found.score < (_MIN_SCORE / 6 if found.paged else _MIN_SCORE):
        return False
    if len(found.rows) == 1 and not found.paged and (found.rows[0].element.tag not in _ITEMS or _has_prose(document)):
        return False
    return found.paged or not (found.is_extra or _is_beside_article(found, document, layout))


def _is_article(found: Candidate, document: Document, layout: Layout) -> bool:
    """Whether the links are part of running text, or stand beside a long main text that matters more."""
    sample = found.rows[:_LONG_LIST]
    # A list of changes may be written in sentences too, but each has its date.
    if len({row.date for row in sample}) < 3 and 2 * sum(_is_in_sentence(row.link) for row in sample) > len(sample):
        return True
    is_declared = document.select(_DECLARES_ARTICLE) or _ARTICLE_TYPE.search(document.source)
    is_aside = layout.weight(sample[0].element) < 1
    is_weak = found.score < _STRONG_SCORE and not any(row.date for row in sample)
    if not (is_declared or is_aside or is_weak):
        return False
    article = Article(document, StructuredData(document))
    inside, outside = article.text_sizes({row.element for row in found.rows})
    if outside <= max(2 * _MIN_PROSE, 1.5 * inside):
        return False
    if is_weak and outside > _PROSE_PER_POINT * found.score:
        return True
    return bool(is_declared or is_aside) and article.date.value is not None


def _is_in_sentence(link: dom.Element) -> bool:
    before, after = (node.text if type(node) is dom.Text else "" for node in (link.previous_sibling, link.next_sibling))
    words = [width("".join(re.findall(r"[^\W\d]", text))) for text in (before, after)]
    return words[0] > 0 and bool(after.strip()) and sum(words) > _SENTENCE


def _has_prose(document: Document) -> bool:
    """Whether the page has much text that is not in links."""
    linked = sum(width("".join(link.text.split())) for link in document.select("a"))
    return width("".join(text_of(document.tree).split())) - linked > 2 * _MIN_PROSE


def _awaits_rows(document: Document, layout: Layout) -> bool:
    """Whether the content has a pattern for rows, or an empty list, for a script to fill."""
    if any(layout.weight(each) == 1 for each in document.select("[v-for], [ng-repeat], [x-for]")):
        return True
    boxes = (box for box in document.select("ul:not(:has(*)), tbody:not(:has(*)), div[id]:not(:has(*))"))
    named = (box for box in boxes if re.search("list|news", f"{box.attr('id')} {box.attr('class')}", re.I))
    return any(layout.weight(box) == 1 and not box.text.strip() for box in named) and bool(document.select("script"))


def _is_nearly_blank(document: Document) -> bool:
    scripts = " ".join(script.attr("src") or script.text for script in document.select("script"))
    loads = re.search(r"fetch\(|ajax|XMLHttpRequest|axios|\$\.(?:get|post)", scripts, re.I)
    return bool(
        (loads and not _has_prose(document))
        or (scripts and len("".join(text_of(document.tree).split())) < _MIN_PROSE / 3)
    )


def _is_front_page(document: Document, found: Candidate, next_page: NextPage) -> bool:
    """Blog software names a second page in the <head> of any front page, also of one that is made of boxes."""
    is_unseen = next_page.element is not None and next_page.element.tag == "link"
    boxes = {row.element.parent for row in found.rows}
    return is_unseen and len(boxes) > 1 and document.url == f"{origin_of(document.url)}/"


def _embedded(parts: Sequence[str], clicks: Clicks) -> Candidate | None:
    if not parts:
        return None
    # Only in a <template> do table rows parse outside a table.
    root = dom.parse_fragment("".join(parts), "template")
    return RowFinder(Layout(root), clicks, ()).best()


def _is_beside_article(found: Candidate, document: Document, layout: Layout) -> bool:
    """Whether the page is a text to read, and the list only names other pages beside it."""
    rows = {row.element for row in found.rows}
    is_declared = bool(document.select(_DECLARES_ARTICLE))
    filled = sum(layout.size(row) for row in rows if layout.weight(row) == 1) / len(layout.order)
    if len(rows) >= _LONG_LIST and filled > (0.4 if is_declared else 0.15):
        return False
    paragraphs = (each for each in document.select("p") if len(each.text) > 40 and layout.weight(each) == 1)
    prose = sum(width(each.text.strip()) for each in paragraphs if rows.isdisjoint((each, *each.ancestors)))
    listed = sum(min(width(" ".join(row.element.text.split())), 300) for row in found.rows)
    if is_declared:
        return prose > _MIN_PROSE and prose > listed / 2
    return prose > _MIN_PROSE and prose > listed * found.score / 3
