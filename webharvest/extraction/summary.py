"""What a template takes from one page, as plain values."""

from typing import Any

from webharvest.errors import ArgumentError, suggest
from webharvest.extraction.explain import Explanation
from webharvest.extraction.page.document import Document
from webharvest.extraction.page.text import tidy
from webharvest.template.model import PageRule, Template


def check_page_name(template: Template, name: str | None) -> None:
    """Raises ArgumentError if a name is given and the template has no such <page>."""
    if name and name not in template.pages:
        raise ArgumentError(f'{template.name} has no page "{name}"; {suggest(name, template.pages)}')


def summarize(document: Document, template: Template, name: str | None, *, by_url: bool) -> dict[str, Any]:
    """Applies the named <page>, or else the one that fits best. `by_url` says whether the document's URL is its own."""
    check_page_name(template, name)
    pages = _candidates(template, document.url, name, by_url=by_url)
    results = [Explanation(document, template, page, seed=True) for page in pages]
    best = max(results, key=lambda each: sum(bool(r.attempts) and not r.failures for r in each.rules.values()))
    return _summary(document, best)


def _candidates(template: Template, url: str, name: str | None, *, by_url: bool) -> list[PageRule]:
    """The <page>s to try: the named one, or the one whose pattern fits the URL, or else all."""
    if name:
        return [template.pages[name]]
    chosen = template.page_for(url)
    if chosen and chosen.url and by_url:
        return [chosen]
    return sorted(template.pages.values(), key=lambda page: page is not chosen)


def _summary(document: Document, explanation: Explanation) -> dict[str, Any]:
    found, page = explanation.extraction, explanation.page
    records: dict[str, list[dict[str, Any]]] = {}
    for record in found.records:
        records.setdefault(record.kind, []).append(dict(record))
    follows = [
        {
            "url": target.url,
            "page": target.page,
            "body": target.body,
            "fields": {name: v[1] if len(v) == 2 else v[1:] for name, v in target.state.fields.items()},
        }
        for target in found.requests
    ]
    return {
        "url": document.url,
        "page": page.name,
        "title": tidy(document.title),
        "records": records,
        "follow": follows + [{"url": url, "page": None, "body": None, "fields": {}} for url in found.urls],
        "continue": found.continuation and found.continuation.url,
        "links": [{**link, "text": tidy(link["text"])} for link in found.links],
        "images": [{"url": image["url"], "alt": tidy(image["alt"])} for image in found.images],
        "downloads": list(dict.fromkeys(found.document_urls + found.image_urls)),
        "empty": [
            {
                "rule": ".".join(filter(None, (r.owner.name if r.owner else None, r.name))),
                "kind": r.kind,
                "line": r.line,
                "reason": reason,
            }
            for r in explanation.rules.values()
            if (reason := explanation.reason(r))
        ],
        "problems": found.problems,
    }
