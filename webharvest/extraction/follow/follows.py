"""The requests that one <follow> or <continue> asks for."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from webharvest.extraction.follow.requests import build_request
from webharvest.extraction.page.links import frame_urls, links_of
from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.page.text import tidy
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.matches import Capture, Match
from webharvest.extraction.records.values import as_text, is_empty, read_field, to_state
from webharvest.extraction.request_spec import FollowState, RequestSpec
from webharvest.template.follows import CAPTURED_BOUND, FORM_TYPE, LINK_NAMES, link_group
from webharvest.template.rules import Counter, FollowRule, RequestForm
from webharvest.web.dom import Element
from webharvest.web.session_ids import FORM_MARK, form_without_session_id, session_id_of
from webharvest.web.urls import host_of, is_document, without_fragment

FETCHABLE = ("http:", "https:", "file:")


def allows(rule: FollowRule, url: str) -> bool:
    return (not rule.allow or rule.allow.occurs_in(url)) and not (rule.deny and rule.deny.occurs_in(url))


def requests_of(evaluator: Evaluator, rule: FollowRule, state: FollowState) -> list[RequestSpec]:
    """The rule's distinct requests, each with the fields and counters that it sets. `state` is that of this page."""
    specs: dict[tuple[str, str | None], RequestSpec] = {}
    for spec in _requests(evaluator, rule, state):
        if spec.url.startswith(FETCHABLE) and allows(rule, spec.url):
            # A row often links twice, by picture and by title.
            first = specs.setdefault((spec.url, spec.body), spec).state.fields
            first.update({**spec.state.fields, **first})
    return list(specs.values())


def _requests(evaluator: Evaluator, rule: FollowRule, state: FollowState) -> Iterator[RequestSpec]:
    document = evaluator.document
    if not rule.locators and not rule.request:
        for url in (*(link["url"] for link in links_of(document)), *frame_urls(document)):
            if host_of(url) == host_of(document.url) and not is_document(url):
                yield RequestSpec(without_fragment(url))
        return
    what = f"follow on line {rule.line}"
    linked: dict[str, Match] = {}
    scripts: list[str] = []
    found: list[Match] = evaluator.matches(rule, document, what) if rule.locators else [document]
    for match in found if rule.request else matches.without_repeated_words(found):
        if type(match) is Json and (match.value is False or match.value == ""):
            continue
        values = {field.name: read_field(evaluator, field, match) for field in rule.fields}
        values |= {f.name: f.default for f in rule.fields if f.default is not None and is_empty(values[f.name])}
        if missing := [field.name for field in rule.fields if field.required and is_empty(values[field.name])]:
            shown = clip(matches.text(match))
            evaluator.report(f'required field "{missing[0]}" is empty, so the row "{shown}" was not followed')
            continue
        fields = {
            field.name: to_state(field, values[field.name])
            for field in rule.fields
            if field.name in rule.carries and not is_empty(values[field.name])
        }
        if rule.request:
            values |= {name: state.fields.get(name, [])[1:] for name in rule.request.brought}
            yield from _built(
                evaluator, rule, rule.request, match, values, fields, state.counters, is_row=len(found) > 1
            )
        elif type(match) is matches.Detected and (spec := match.request):
            yield spec.but(state=FollowState(fields, spec.state.posted))
        elif links := _links(evaluator, rule, match, values):
            if (first := linked.setdefault(links[0], match)) is not match and _are_different_rows(
                evaluator, rule, first, match
            ):
                cause = f'{what}: the row "{clip(matches.text(match))}" begins with the same link as another'
                evaluator.report(f'{cause}; choose among its links with allow="..."')
            for link in links:
                yield RequestSpec(without_fragment(link), state=FollowState({**fields}))
        elif fields:
            evaluator.report(f'{what}: the row "{clip(matches.text(match))}" has no link; build its URL with url="..."')
        elif not scripts:
            scripts += filter(None, [matches.script_link(match)])
    if scripts:
        remedy = 'take its arguments with a regex, and build the request with url="..."'
        evaluator.report(f'{what}: the link is the script "{clip(scripts[0])}"; {remedy}')


def _are_different_rows(evaluator: Evaluator, rule: FollowRule, first: Match, row: Match) -> bool:
    """Whether two rows of a list differ in their later links, as they do where each begins with its section's."""
    if type(first) is not Element or type(row) is not Element or first.parent != row.parent:
        return False
    ours, theirs = (
        {url for url in matches.addresses(hit, evaluator.document) if allows(rule, url)} for hit in (first, row)
    )
    return bool(ours - theirs and theirs - ours)


def _links(evaluator: Evaluator, rule: FollowRule, match: Match, values: Mapping[str, Any]) -> list[str]:
    """The match's first link, or all that a pattern chose by their words."""
    if type(match) is Capture and match.pattern.groups:
        match = match.group(link_group(match.pattern.groups)) or ""
    elif type(match) is Json and isinstance(match.value, dict):
        match = next((values[name] for name in LINK_NAMES if isinstance(values.get(name), str)), match)
    urls = (
        url for url in matches.addresses(match, evaluator.document) if url.startswith(FETCHABLE) and allows(rule, url)
    )
    return [*islice(urls, None if type(match) is Capture and "<" not in match.text else 1)]


def _built(
    evaluator: Evaluator,
    rule: FollowRule,
    request: RequestForm,
    match: Match,
    values: Mapping[str, Any],
    fields: dict[str, Any],
    before: Mapping[str, int],
    *,
    is_row: bool,
) -> Iterator[RequestSpec]:
    counters = {}
    for counter in request.counters:
        if counter.name in before:
            number: int | None = before[counter.name] + counter.step
        else:
            number = _counter_bound(evaluator, counter, counter.start, match, values)
        last = _counter_bound(evaluator, counter, counter.to, match, values) if counter.to else number
        if number is None or last is None or (number - last) * counter.step > 0:
            return
        counters[counter.name] = number
    texts = {name: _placeholder(name, match, {**values, **counters}) for name in sorted(request.placeholders)}
    if empty := [name for name, text in texts.items() if not text]:
        # A cursor runs out at the end of every list.
        if fields or is_row:
            evaluator.report(f'follow on line {rule.line}: the row "{clip(matches.text(match))}" has no {{{empty[0]}}}')
        return
    links = (
        _links(evaluator, rule, match, values)
        if type(matches.content(match)) is Element and request.url is None
        else []
    )
    raw = frozenset(texts if type(match) is Capture or isinstance(match, str) else ())
    if spec := build_request(evaluator, request, texts, next(iter(links), None), raw):
        if spec.content_type == FORM_TYPE and (
            session_id := session_id_of(form := f"{spec.url}{FORM_MARK}{spec.body}")
        ):
            evaluator.document.session_links.append(form)
            spec = spec.but(body=form_without_session_id(spec.body or ""))
            texts = {name: text for name, text in texts.items() if text != session_id}
        posted = "&".join(f"{name}={text}" for name, text in (texts.items() if texts else request.params))
        yield spec.but(state=FollowState(fields, "" if spec.body is None else posted or spec.body, counters))


def _counter_bound(
    evaluator: Evaluator, counter: Counter, written: str, match: Match, values: Mapping[str, Any]
) -> int | None:
    """The number that `7`, `{pages}` or `{pages}-1` stands for. None if the page does not give one."""
    if not (found := CAPTURED_BOUND.fullmatch(written)):
        return int(written)
    text = _placeholder(found[1], match, values).replace(",", "")
    if text.removeprefix("-").isdecimal() and len(text) <= 18:
        return int(text) + int((found[2] or "0").replace(" ", ""))
    if text:
        end = "end" if written == counter.to else "start"
        evaluator.report(f'counter "{counter.name}": its {end} "{clip(text)}" is no whole number; narrow the locator')
    return None


def _placeholder(name: str, match: Match, values: Mapping[str, Any]) -> str:
    if name in values:
        return as_text(values[name])
    if type(match) is Capture and name.isdecimal():
        match = match.group(int(name)) or ""
    return tidy(matches.text(match))
