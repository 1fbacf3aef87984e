"""Applies a locator's `json` path before, between or after its selector and its pattern."""

from collections.abc import Callable, Sequence

from jmespath.parser import ParsedResult

from webharvest.extraction.page.document import Document
from webharvest.extraction.page.relaxed_json import Json, parse_json
from webharvest.extraction.records import matches
from webharvest.extraction.records.matches import Capture, Match
from webharvest.extraction.records.origins import ParsedPage
from webharvest.web.dom import Element

# Takes the matches so far, and whether the path was already applied to them.
Stage = Callable[[list[Match], bool], list[Match]]


def as_json(page: ParsedPage, match: Match) -> Json | None:
    """The JSON that the match is, or that its text begins with."""
    if isinstance(match, Document):
        return page.json
    if isinstance(match, Json) and not isinstance(match.value, str):
        return match
    written = match.text if isinstance(match, Element | Capture) else matches.text(match)
    return parse_json(written) or (parse_json(matches.text(match)) if "&" in written else None)


def run_stages(page: ParsedPage, path: ParsedResult, stages: Sequence[Stage], scope: Match, skip: int) -> list[Match]:
    """Runs the stages in order. The path is applied as soon as there is JSON, but after the first `skip` stages."""
    found = [scope]
    for done in range(len(stages) + 1):
        if done >= skip and (values := [value for match in found if (value := as_json(page, match))]):
            found = [result for value in values for result in matches.json_items(path.search(value.value), value)]
            for stage in stages[done:]:
                found = stage(found, True)
            return found
        if done < len(stages):
            found = stages[done](found, False)
    return []
