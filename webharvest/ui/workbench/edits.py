"""Passes each edit that the page asks for to the code that makes it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from webharvest.errors import ArgumentError
from webharvest.extraction.explain import RuleResult
from webharvest.learning.pointer import Pointer
from webharvest.ui.workbench import changes, clicks, corrections, follows, keys, lists, options
from webharvest.ui.workbench.buffer import Buffer
from webharvest.ui.workbench.evaluation import Edit, Evaluation
from webharvest.ui.workbench.pages import OpenPage, Pages
from webharvest.ui.workbench.peers import Peers
from webharvest.ui.workbench.requests import ApiRequest, Place
from webharvest.ui.workbench.samples import like_samples
from webharvest.ui.workbench.warnings import is_unreached

# Each takes the evaluation and that many pointers.
_CLICKS: dict[str, tuple[Callable[..., Edit], int]] = {
    "field": (clicks.add_field, 1),
    "link": (clicks.add_link, 1),
    "rows": (lists.make_rows, 2),
    "follow": (follows.add_follow, 1),
    "more": (options.add_load_more, 1),
}
_FOLLOWED = "No rule led to this page, so one was added to the page that links here."


class Editor:
    """Edits one valid text."""

    def __init__(self, pages: Pages, peers: Peers, buffer: Buffer) -> None:
        self._pages = pages
        self._peers = peers
        self._buffer = buffer

    def apply(self, request: ApiRequest) -> Edit:
        opened = self._pages[request.key or ""]
        evaluation = Evaluation(self._buffer, opened, request.page_rule, request.carried)
        if request.edit == "option":
            return options.set_option(evaluation, request.rule, request.value)
        if request.edit not in _CLICKS:
            return self._change(self._with_peers(evaluation), request)
        click, count = _CLICKS[request.edit]
        if len(request.places) != count:
            raise ArgumentError(f'the edit "{request.edit}" needs {count} places')
        pointers = [_pointer(opened, each) for each in request.places]
        if (way := self._way_to(evaluation)) is None:
            return click(self._with_peers(evaluation), *pointers)
        evaluation = Evaluation(self._buffer.with_text(way.text), opened, way.page_rule, way.carried)
        edit = click(self._with_peers(evaluation), *pointers)
        return replace(edit, remark=_FOLLOWED, page_rule=way.page_rule, carried=way.carried)

    def _change(self, evaluation: Evaluation, request: ApiRequest) -> Edit:
        wanted = bool(request.value)
        if request.edit == "key" and request.rule in evaluation.rules:
            # Also for a field that a link brings, which has no element in this <page>.
            return keys.set_key(evaluation, evaluation.rules[request.rule], wanted)
        rule = changes.rule_of(evaluation, request.rule)
        if request.edit == "rename":
            return changes.rename(evaluation, rule, request.value)
        if request.edit == "remove":
            return changes.remove(evaluation, rule)
        of_field: dict[str, Callable[[], Edit]] = {
            "retype": lambda: changes.retype(evaluation, rule, request.value, many=request.many),
            "continued": lambda: changes.set_flag(evaluation, rule, "continued", wanted),
            "widen": lambda: corrections.widen(evaluation, rule),
            "correct": lambda: self._correct(evaluation, rule, request.places),
        }
        if request.edit not in of_field or rule.owner is None:
            raise ArgumentError(f'there is no edit "{request.edit}" for a <{rule.tag}>')
        return of_field[request.edit]()

    def _correct(self, evaluation: Evaluation, field: RuleResult, places: Sequence[Place]) -> Edit:
        if not places:
            raise ArgumentError("click the right value")
        *before, last = places
        like = {evaluation.document.url, *(each.url for each in evaluation.peers)}
        pages = (each for each in self._pages.latest() if each.document.url in like)
        read = {each.key: Evaluation(self._buffer, each, evaluation.page.name) for each in pages}
        earlier = [(read[each.key], _pointer(read[each.key].opened, each)) for each in before if each.key in read]
        return corrections.correct(evaluation, field, _pointer(evaluation.opened, last), earlier, list(read.values()))

    def _with_peers(self, evaluation: Evaluation) -> Evaluation:
        seen = self._peers.like(evaluation.document, evaluation.buffer.template, evaluation.page)
        documents = (*like_samples(evaluation), *(each.document for each in seen))
        evaluation.peers = list({each.url: each for each in documents}.values())
        return evaluation

    def _way_to(self, evaluation: Evaluation) -> Edit | None:
        """For a page that no crawl reaches and that is no further list: the edit that follows a link to it."""
        if not is_unreached(evaluation) or evaluation.lists:
            return None
        earlier = (each for each in self._pages.latest() if each.document.url != evaluation.document.url)
        sources = (Evaluation(self._buffer, each, each.page_rule) for each in earlier if each.outline.elements)
        ways = (follows.follow_to(each, evaluation.opened.seed) for each in sources if not is_unreached(each))
        return next(filter(None, ways), None)


def _pointer(opened: OpenPage, place: Place) -> Pointer:
    return Pointer(opened.outline.element(place.element), place.text, place.offset, place.selected)
