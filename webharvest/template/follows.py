"""Builds the rules for <follow> and <continue>, and works out which fields reach which page."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from webharvest.errors import suggest
from webharvest.template.fields import fields_of, group_names
from webharvest.template.locators import css_locator, locators_of, pattern_of
from webharvest.template.node import Node
from webharvest.template.rules import Counter, FieldRule, FollowRule, RequestForm
from webharvest.template.variables import refuse_variables
from webharvest.web.post_seeds import body_type

PLACEHOLDER = re.compile(r"\{(\w[\w-]*)\}")
CAPTURED_BOUND = re.compile(rf"{PLACEHOLDER.pattern} ?([-+] ?\d{{1,9}})?")
FORM_TYPE = "application/x-www-form-urlencoded"
_MEDIA_TYPES = {"json": "application/json", "xml": "application/xml", "form": FORM_TYPE}
# A group or field of one of these names is the link, where a pattern has several.
LINK_NAMES = ("link", "url", "href")


def follow_of(node: Node, page: Node, pages: Sequence[str], locale: str | None) -> FollowRule:
    target = page.name if node.tag == "continue" else node.get("page")
    if target is not None and target not in pages:
        raise node.error(f'there is no page "{target}"; {suggest(target, pages)}')
    locators = locators_of(node)
    groups = group_names(locators)
    fields = fields_of(node, groups, locale)
    request = _request(node, {field.name for field in fields}, bool(locators))
    if node.tag == "continue" and not (locators or request):
        raise node.error('<continue> has no locator; name the link to the next part, as in css="a.next"')
    if fields and not (locators or request):
        raise node.error('a <follow> with fields needs a locator; add one, such as css="li"')
    if request and request.counters and target is None:
        target = page.name
    # Cursors, page numbers and the link itself only address the next page, so they are not passed on.
    declared = {child.name for child in node.all("field")}
    if request is None:
        addressing = {link_group(groups)} - declared if groups else set()
    else:
        addressing = {*request.placeholders} if target in (page.name, None) else {*request.placeholders} - declared
    return FollowRule(
        node.line,
        target,
        locators,
        tuple(fields),
        tuple(field.name for field in fields if field.name not in addressing),
        request,
        node.integer("max"),
        node.get("stop") == "known",
        pattern_of(node, "allow"),
        pattern_of(node, "deny"),
        max_empty=node.integer("max-empty"),
    )


def link_group(groups: Collection[str]) -> str:
    return next((name for name in LINK_NAMES if name in groups), next(iter(groups)))


def _request(node: Node, captures: set[str], located: bool) -> RequestForm | None:
    body_node = node.one("body")
    if body_node and "body" in node.attributes:
        raise body_node.error("the body is given twice; keep the attribute or the element")
    url, body = node.get("url"), body_node.text if body_node else node.get("body")
    params = tuple((param.name, param.value) for param in node.all("param"))
    if body is not None and (params or node.get("form") or node.get("method") == "get"):
        raise node.error('a body cannot go with <param>, form or method="get"; keep one of them')
    counters = tuple(map(_counter, node.named("counter").values()))
    texts = [
        url or "",
        body or "",
        *(value for _, value in params),
        *(f"{counter.start} {counter.to}" for counter in counters),
    ]
    used = frozenset(name for text in texts for name in PLACEHOLDER.findall(refuse_variables(text, node)))
    own = {*captures, *(counter.name for counter in counters)}
    brought = frozenset(name for name in used - own if not (located and (name == "value" or name.isdecimal())))
    for counter in counters:
        if counter.name not in used:
            raise node.error(f'the counter "{counter.name}" is not used; put {{{counter.name}}} in the url or body')
    if url is None and body is None and not (params or node.get("form") or node.get("method")):
        return None
    if url and not used and re.search(r"\\[d.w]|\.[*+]|^\^|\$$", url):
        raise node.error(f'url="{url}" looks like a pattern, but is the URL to request; to filter links, write allow=')
    if numbers := re.search(r"\{\s*(\d+)\s*\.\.\s*(\d+)[\s.\d]*\}", "\n".join(texts)):
        counter_text = f'<counter name="n" start="{numbers[1]}" to="{numbers[2]}"/>'
        raise node.error(f"only a <seed> takes a range such as {numbers[0]}; write {{n}} and add {counter_text}")
    content_type = (body_node and body_node.get("type")) or (None if body is None else body_type(body))
    content_type = _MEDIA_TYPES.get(content_type or "", content_type)
    if body and "json" in (content_type or ""):
        _check_json(body, body_node or node)
    form = css_locator(node, "form")
    return RequestForm(
        url and url.strip(), body, content_type, params, node.get("method"), form, counters, used, brought
    )


def check_placeholders(follow: FollowRule, node: Node, inherited: Collection[str]) -> None:
    """`inherited` names the fields that reach the rule's page."""
    if follow.request and (unfilled := sorted(follow.request.brought.difference(inherited))):
        name = unfilled[0]
        own = [field.name for field in follow.fields] + [counter.name for counter in follow.request.counters]
        known = sorted({*own, *inherited, *(["value"] if follow.locators else [])})
        remedy = f'add <counter name="{name}" start="2"/>, or a <field> or group of that name'
        choices = f" (there are: {', '.join(known)})" if known else ""
        raise node.error(f"nothing fills {{{name}}}; {remedy}{choices}")


def _check_json(body: str, node: Node) -> None:
    try:
        json.loads(PLACEHOLDER.sub("1", body))
    except (ValueError, RecursionError):
        remedy = 'use double quotes and single braces, as in {"page": {n}}, or give it type="text/plain"'
        raise node.error(f"the body is not valid JSON; {remedy}") from None


def _counter(node: Node) -> Counter:
    start, step, to = node.get("start") or "1", node.integer("step"), node.get("to")
    if step == 0:
        raise node.error('step="0" never moves on; write 1, or the number of rows on a page')
    for name, bound in (("start", start), ("to", to)):
        if bound is not None and not (re.fullmatch(r" *[-+]?\d{1,30} *", bound) or CAPTURED_BOUND.fullmatch(bound)):
            raise node.error(
                f'{name}="{bound}" is not valid; write a whole number or one {{capture}}, as in {{pages}}-1'
            )
    return Counter(node.name, start, step or 1, to)


def with_inheritance(pages: Mapping[str, Node], follows: dict[str, list[FollowRule]]) -> dict[str, list[FollowRule]]:
    """Sets each rule's `inherit`. By default it is off for a link back up the site, or between two detail pages."""
    order = list(pages)

    def reaches(start: str, goal: str) -> bool:
        seen, waiting = {start}, [start]
        while waiting:
            targets = {follow.page for follow in follows[waiting.pop()] if follow.page} - seen
            seen |= targets
            waiting += targets
        return goal in seen

    def inherits(name: str, follow: FollowRule, node: Node) -> bool:
        if (chosen := node.flag("inherit")) is not None:
            return chosen
        if follow.request and follow.request.brought and follow.page == name:
            return True
        if follow.page is None or follow.page == name:
            return all(locators_of(record) for record in pages[name].all("record"))
        return not (order.index(follow.page) < order.index(name) and reaches(follow.page, name))

    return {
        name: [
            replace(follow, inherit=inherits(name, follow, node))
            for follow, node in zip(follows[name], page.all("follow"), strict=True)
        ]
        for name, page in pages.items()
    }


def with_counting(pages: Mapping[str, Node], follows: dict[str, list[FollowRule]]) -> dict[str, list[FollowRule]]:
    """A counter that leads to another page goes on counting there, unless that page does its own paging."""
    counting = {name: [*rules] for name, rules in follows.items()}
    for name, page in pages.items():
        for follow, node in zip(follows[name], page.all("follow"), strict=True):
            request, target = follow.request, follow.page
            if not (request and request.counters and target) or follow.max == 1:
                continue
            if any(own.page == target or (own.request and own.request.counters) for own in follows[target]):
                continue
            brought = request.placeholders - {counter.name for counter in request.counters}
            # What stays behind on the first page, or a path down from its folder, means something else on the next.
            stays = brought - request.brought - {*follow.carries}
            if stays or request.form or re.match(r"[^/?:]+/|\{", request.url or ""):
                remedy = f'give that page a <follow page="{target}"> with the same counter'
                raise node.error(f'the counter would stop at the page "{target}"; {remedy}')
            repeated = replace(follow, locators=(), fields=(), carries=(), request=replace(request, brought=brought))
            counting[target].append(replace(repeated, inherit=True, max=follow.max and follow.max - 1))
    return counting


def inherited_fields(follows: Mapping[str, Sequence[FollowRule]]) -> dict[str, dict[str, FieldRule]]:
    """For each page, the fields that some chain of follows brings to it."""
    arriving: dict[str, dict[str, FieldRule]] = {name: {} for name in follows}
    for _ in follows:
        for name, rules in follows.items():
            for follow in rules:
                own = {field.name: field for field in follow.fields if field.name in follow.carries}
                passed = {**arriving[name], **own} if follow.inherit and not follow.bare else own
                for target in follows if follow.page is None else [follow.page]:
                    for field in passed.values():
                        arriving[target].setdefault(field.name, field)
    return arriving
