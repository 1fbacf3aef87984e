"""What extraction returns to the crawler."""

from dataclasses import dataclass, field

from webharvest.extraction.follow.multipage import Article
from webharvest.extraction.request_spec import RequestSpec
from webharvest.items import Image, Link, Record


@dataclass(slots=True)
class Extraction:
    """All that a template takes from one response.

    The texts of title, links and images are raw, for the white space pipeline. Records are final.
    """

    title: str = ""
    links: list[Link] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    # From a bare <follow/>: distinct, without fragments, and not yet checked against the scope.
    urls: list[str] = field(default_factory=list)
    # From any other <follow>.
    requests: list[RequestSpec] = field(default_factory=list)
    # Whether it gives exactly what an earlier page of its list gave, and whether that was the first page.
    repeats: bool = False
    repeats_first: bool = False
    # To download: distinct, without fragments.
    image_urls: list[str] = field(default_factory=list)
    document_urls: list[str] = field(default_factory=list)
    # The next part of the same article. Its extraction, given this one as `earlier`, yields the records.
    continuation: RequestSpec | None = None
    # Reasons for errors.tsv, each with its field and value.
    problems: list[str] = field(default_factory=list)
    # While there is a continuation: what the parts so far have given. Only extraction reads it.
    article: Article | None = None
