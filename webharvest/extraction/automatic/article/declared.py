"""What a page declares about its article in structured data and <meta> tags. Any of it may be wrong."""

import re
from dataclasses import dataclass

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.structured import StructuredData, label_of
from webharvest.extraction.page.text import tidy

_FORUM = re.compile(r"forum|thread|/topics?/|/t/|discu[sz]|discourse|community|/questions/|bbs|phpbb|vbulletin|/r/")
_FORUM_TYPES = frozenset({"DiscussionForumPosting", "QAPage"})
_PUBLISHED = """
    article:published_time datepublished pubdate publishdate publish_date publish-date publication_date
    og:release_date og:published_time og:article:published_time citation_publication_date citation_date
    dc.date.issued dcterms.issued dcterms.created parsely-pub-date sailthru.date firstpublishedtime
"""
_AUTHORS = "citation_author parsely-author dc.creator dcterms.creator article:author author sailthru.author byl"
_LONGEST = 1000
_LONGEST_BODY = 100_000


@dataclass(frozen=True, slots=True)
class Declared:
    # Titles meant for the article alone, then those that often carry the site's name as well.
    headlines: tuple[str, ...]
    page_titles: tuple[str, ...]
    site_names: tuple[str, ...]
    # Dates that are said to be those of publication, and dates that could be anything.
    published: tuple[str, ...]
    other_dates: tuple[str, ...]
    modified: tuple[str, ...]
    # The authors that each source names. The article's structured data comes first, even if it names none.
    authors: tuple[tuple[str, ...], ...]
    description: str
    body: str
    language: str
    urls: tuple[str, ...]
    # How many signs there are that the page is of each kind.
    article_signs: int
    forum_signs: int
    product_signs: int


def declared_by(document: Document, data: StructuredData) -> Declared:
    def tagged(names: str) -> tuple[str, ...]:
        return tuple(tidy(value[:_LONGEST]) for name in names.split() for value in data.tags.get(name, ())[:1])

    def of_article(path: str, longest: int = _LONGEST) -> tuple[str, ...]:
        values = (match.value for match in (data.find(path, article) if article else ()))
        labels = (label_of(value) if isinstance(value, dict) else value for value in values)
        return tuple(label[:longest].strip() for label in labels if isinstance(label, str))

    types = set(data.types)
    articles = [match.value for match in data.find("Article")]
    # The others are teasers of related articles.
    titles = " ".join([document.title, *tagged("og:title")])
    article = next((each for each in articles if str(each.get("headline"))[:20] in titles), None)
    if article is None and 0 < len(articles) <= 2:
        article = articles[0]
    canonical = document.tree.select_one("link[rel=canonical]")
    urls = (document.url, *tagged("og:url"), (canonical and canonical.attr("href")) or "")
    kind, root = "".join(tagged("og:type")).lower(), document.tree.root
    addresses = [url for url in urls if not url.startswith("file:")]
    return Declared(
        headlines=(*tagged("articletitle citation_title"), *map(tidy, of_article("headline")[:1])),
        page_titles=(*tagged("og:title twitter:title"), tidy(document.title[:_LONGEST])),
        site_names=(*tagged("og:site_name sitename application-name"), *of_article("publisher.name")[:1]),
        published=(*of_article("datePublished")[:1], *tagged(_PUBLISHED)),
        other_dates=(*of_article("dateCreated")[:1], *tagged("dc.date dcterms.date date")),
        modified=(*of_article("dateModified")[:1], *tagged("article:modified_time")),
        authors=(of_article("author.name"), *(tuple(data.tags[n]) for n in _AUTHORS.split() if n in data.tags)),
        description=" ".join(tagged("description og:description")),
        body="".join(of_article("articleBody", _LONGEST_BODY)[:1]),
        language=((root and root.attr("lang")) or "").strip().lower().replace("_", "-"),
        urls=urls,
        article_signs=("article" in kind)
        + ("article:published_time" in data.tags)
        + any(name.endswith(("Article", "BlogPosting")) for name in types),
        forum_signs=bool(_FORUM.search(" ".join([*addresses, *tagged("generator")]).lower()))
        + bool(types & _FORUM_TYPES),
        product_signs=("product" in kind) + bool(types & {"Product", "ProductGroup"}),
    )
