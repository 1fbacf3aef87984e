"""What may be wrong with a template that loads: empty and doubtful values, and pages that no crawl reaches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from webharvest.extraction.explain import SOME_ROWS, RuleResult
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Attempt, clip
from webharvest.extraction.records.values import is_empty
from webharvest.learning.doubts import Reading, doubts
from webharvest.template.model import Template
from webharvest.ui.workbench.evaluation import Evaluation, row_in
from webharvest.ui.workbench.pages import fetch_options
from webharvest.web.dom import Element

_SCRIPTED = "This page has scripts and hardly any text. If they write its content, choose More, and Use a browser."
_REFETCH = "The template now fetches or decodes this page in another way. Fetch it again to see the difference."
_UNREACHED = "No rule leads to this page, so a crawl will not read it. Use Follow on a link to it, or make it a seed."
_NAMED_ROWS = 5


def notes_of(evaluation: Evaluation) -> list[str]:
    """What concerns the open page as a whole."""
    opened, page = evaluation.opened, evaluation.page
    is_stale = opened.fetched_with not in (None, fetch_options(evaluation.buffer.template, page))
    notes = (
        (_UNREACHED, is_unreached(evaluation)),
        (_REFETCH, is_stale),
        (_SCRIPTED, opened.is_shell and not page.render),
    )
    return [note for note, applies in notes if applies]


def is_unreached(evaluation: Evaluation) -> bool:
    """Whether a crawl from the template's seeds would not read the open page with this <page>."""
    template, opened, page = evaluation.buffer.template, evaluation.opened, evaluation.page
    if not template.seeds or template.sitemaps:
        return False
    if page.name not in reached_pages(template):
        return True
    if evaluation.carried is not None or opened.fetched_with is None or opened.seed in template.seeds:
        return False
    follows = [(each, follow) for each in template.pages.values() for follow in each.follows]
    if any(follow.page is None or (follow.page == page.name and each is not page) for each, follow in follows):
        return False
    return not (page.paged and evaluation.lists)


def reached_pages(template: Template) -> set[str]:
    """The names of the <page>s that a seed or a <follow> can lead to."""
    reached = {page.name for seed in template.seeds[:100] if (page := template.page_for(seed))}
    for _ in template.pages:
        targets = [follow.page for name in reached for follow in template.pages[name].follows]
        reached |= set(template.pages) if None in targets else set(filter(None, targets))
    return reached


def filled_attempts(result: RuleResult) -> list[Attempt]:
    """Without those in rows that only make space, which give no record."""
    return [each for each in result.attempts if not is_empty(each.value) or not _is_spacer(row_in(each))]


def failures_of(result: RuleResult) -> list[Attempt]:
    """A field that a link brings needs nothing from this page."""
    if result.owner and result.rule.source == "none":
        return []
    return [each for each in result.failures if not _is_spacer(row_in(each))]


def reason_of(evaluation: Evaluation, result: RuleResult) -> str | None:
    """Why the rule finds nothing, or nothing in some rows."""
    if not (failures := failures_of(result)):
        return None
    name, total = result.name if result.tag != "follow" else "follow", len(filled_attempts(result))
    if result.tag == "continue":
        # Most articles have one part.
        return None
    if len(failures) < total and evaluation.reason(result) == SOME_ROWS:
        return f"{name}: {SOME_ROWS} ({len(failures)} of {total}). If one shows a value, use Correct."
    if result.owner and [each.origin for each in result.rule.locators] == ["attachments"]:
        return None
    reason = evaluation.reason(result) or ""
    if len(result.rule.locators) == 1:
        # The editor shows the locator beside the reason.
        reason = reason.removeprefix(f"{clip(result.rule.locators[0].written, 60)}: ")
    extent = f" is empty in {len(failures)} of {total} rows" if len(failures) < total else ""
    return f"{name or result.kind}{extent}: {reason}"


def reading_of(attempt: Attempt) -> Reading | None:
    match = matches.content(attempt.matches[0]) if attempt.matches else None
    return Reading(match, row_in(attempt)) if type(match) is Element else None


def doubts_of(evaluation: Evaluation, field: RuleResult) -> dict[int, str]:
    """What the field seems to read instead of its value, by the index of the attempt."""
    if field.owner is None or field.rule.many or evaluation.document.kind != "html":
        return {}
    return doubts(list(map(reading_of, field.attempts)), field.rule.name)


def doubt_messages(name: str, found: dict[int, str], numbers: Sequence[int | None]) -> Iterator[str]:
    """`numbers` has the number in the table of each attempt's row."""
    rows: dict[str, list[int]] = defaultdict(list)
    for index, what in sorted(found.items()):
        rows[what] += filter(None, [numbers[index]])
    for what, own in rows.items():
        named = ", ".join(map(str, own[:_NAMED_ROWS])) + f" and {len(own) - _NAMED_ROWS} more" * (
            len(own) > _NAMED_ROWS
        )
        place = f" in row{'s' * (len(own) > 1)} {named}" if len(numbers) > 1 and own else ""
        yield f"{name} reads {what}{place}. Use Correct, and click the right value."


def _is_spacer(row: Element | None) -> bool:
    return row is not None and not row.text.strip() and row.select_one("img") is None
