"""Why a locator finds nothing: how far it gets, and what the page has there."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

import jmespath
import regex
from jmespath.exceptions import JMESPathError

from webharvest.extraction.page.relaxed_json import Json
from webharvest.extraction.records import matches
from webharvest.extraction.records.evaluator import Evaluator, clip
from webharvest.extraction.records.json_stages import as_json
from webharvest.extraction.records.matches import Match
from webharvest.extraction.records.origins import ORIGINS
from webharvest.template.locators import Locator
from webharvest.template.patterns import Pattern, RegexMatch
from webharvest.template.selectors import Selector, compile_css, compile_xpath
from webharvest.web.dom import Element

_REGEX_TOKEN = re.compile(r"\\[pP]\{\w+\}|\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?P?<\w+>|\(\?<?[:=!>]|[*+?}]\??|.", re.S)
_BRACKETED = re.compile(r"""\[(?:"[^"]*"|'[^']*'|[^\]])*\]|\([^()]*\)""")
_TRIAL_SECONDS = 0.2


def why_nothing(evaluator: Evaluator, locator: Locator, scope: Match) -> str:
    """One sentence, for a locator that has no matches in the scope."""
    if id(locator) in evaluator.stopped:
        return "it timed out or could not be applied"
    scopes = list(evaluator.origin(locator.origin)) if locator.origin else [scope]
    if locator.origin and not scopes:
        return ORIGINS[locator.origin].missing
    path, locator = locator.json, replace(locator, origin=None, json=None)
    if path and (data := as_json(evaluator, scopes[0])):
        if not (scopes := matches.json_items(path.search(data.value), data)):
            return _why_json(path.expression, data)
        path = None
    if not (narrowed := [match for outer in scopes for match in evaluator.narrow(locator, outer)]):
        if locator.label and not (locator.selector and not evaluator.select(locator.selector, scopes[0])):
            return _why_label(locator.label.written, scopes[0])
        if locator.selector:
            return _why_selector(evaluator, locator.selector, scopes[0])
        return _why_meta(evaluator, locator.meta or "")
    found = [match for outer in scopes for match in evaluator.locate(locator, outer, "")]
    if locator.pattern and not found:
        views = [view for match in narrowed[:20] for view, _ in evaluator.views(locator.pattern, match)]
        return _why_pattern(locator.pattern, "\n".join(views[:20]))
    if path and (data := next(filter(None, (as_json(evaluator, match) for match in found)), None)):
        return _why_json(path.expression, data)
    return f'there is no JSON in "{clip(matches.source((found or narrowed)[0]), 60)}"; cut it out with css or regex'


def why_no_key(name: str, row: Match) -> str:
    """One sentence, for a field without a locator that finds nothing under its name in a row of JSON."""
    keys = row.value if isinstance(row, Json) and isinstance(row.value, dict) else {}
    if name in keys or not keys:
        return f'the row has no value for "{name}"'
    return f'the row has no "{name}", only {clip(", ".join(keys), 200)}'


def _beginnings(written: str, cut: str) -> Iterator[str]:
    """Ever shorter beginnings of a selector or path, cut outside its brackets."""
    masked = _BRACKETED.sub(lambda found: found[0][0] + "_" * (len(found[0]) - 1), written)
    for position in reversed([found.start() for found in re.finditer(cut, masked)]):
        if beginning := written[:position].rstrip(" >+~/:"):
            yield beginning


def _why_selector(evaluator: Evaluator, selector: Selector, scope: Match) -> str:
    if selector.with_tbody and evaluator.select(selector.with_tbody, scope):
        return f'browsers put rows in a tbody, so write "{selector.with_tbody.written}"'
    compiler, cut = (compile_css, r"[\s>+~.#\[]|:+") if selector.kind == "css" else (compile_xpath, r"/+|\[")
    reason = "nothing matches"
    for beginning in _beginnings(selector.written, cut):
        with suppress(ValueError, TimeoutError):
            if beginning != "." and (found := evaluator.select(compiler(beginning), scope)):
                rest = selector.written[len(beginning) :].strip()
                count = "1 match" if len(found) == 1 else f"{len(found)} matches"
                reason = f'"{beginning}" has {count}, but none goes on with "{rest}"'
                break
    if scope is not evaluator.document and evaluator.select(selector, evaluator.document):
        return f'{reason} in the row, though it does on the page; add from="page" to look there'
    return reason + _near_name(evaluator, selector.written)


def _near_name(evaluator: Evaluator, written: str) -> str:
    """A remedy, if the selector names a class, an id or an XML element that the page spells a little otherwise."""
    if evaluator.document.kind == "xml":
        names = {re.sub(r"^\{.*\}", f"{e.prefix}:" if e.prefix else "", e.tag) for e in evaluator.xml.iter("{*}*")}
        wanted = re.findall(r"(?<![@\w])[^\W\d][\w:-]*(?![\w(])", written)
    else:
        elements: list[Element] = evaluator.document.select("[class], [id]")
        names = {name for e in elements for name in f"{e.attr('class') or ''} {e.attr('id') or ''}".split()}
        wanted = re.findall(r"""(?:[.#]|@(?:class|id)\s*[=,]\s*["'])([\w-]+)""", written)
    for name in wanted:
        if name not in names:
            prefixed = [other for other in sorted(names) if other.endswith(f":{name}")]
            if near := prefixed or get_close_matches(name, sorted(names), n=1, cutoff=0.7):
                return f'; the page has no "{name}", did you mean "{near[0]}"?'
            in_script = rf"(?is)<script\b(?:(?!</script).)*?\b{re.escape(name)}\b"
            if re.search(in_script, evaluator.document.source[:200_000]):
                return f'; only a script mentions "{name}", so the page may need render="true"'
    return ""


def _why_label(written: str, scope: Match) -> str:
    labels = {re.split("[:：]", line)[0].strip() for line in matches.lines(matches.text(scope)).splitlines()}
    if (label := written.rstrip(":：")) in labels:
        return "no value stands beside the label"
    near = get_close_matches(label, sorted(labels), n=1)
    return "there is no such label" + "".join(f'; did you mean "{other}"?' for other in near)


def _why_meta(evaluator: Evaluator, path: str) -> str:
    for beginning in _beginnings(path, r"\."):
        if (found := evaluator.structured.find(beginning)) and isinstance(found[0].value, dict):
            return f'"{beginning}" has only {clip(", ".join(key for key in found[0].value if key[:1] != "@"), 200)}'
    names = [*evaluator.structured.types, *evaluator.structured.tags]
    return f"the page has only {clip(', '.join(names), 200)}" if names else "the page has no structured data"


def _why_json(path: str, data: Json) -> str:
    reached, value = "the JSON", data.value
    for beginning in _beginnings(path, r"[.\[|]"):
        with suppress(JMESPathError):
            if (found := jmespath.search(beginning, data.value)) not in (None, []):
                reached, value = f'"{beginning}"', found
                break
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return f"{reached} is a list, whose items ([*]) have the keys {clip(', '.join(value[0]), 200)}"
    if isinstance(value, dict) and value:
        return f"{reached} has the keys {clip(', '.join(value), 200)}"
    return f"{reached} is {clip(matches.text(Json(value)), 60)}"


def _regex_beginnings(written: str) -> Iterator[tuple[str, str]]:
    """Each beginning as written, and with its open groups closed."""
    depth = end = 0
    tokens = _REGEX_TOKEN.findall(written)[:400]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        end += len(token)
        depth += token.startswith("(") - (token == ")")
        if not token.startswith(("(", "|")) and not following.startswith(("*", "+", "?", "{")):
            with suppress(regex.error):
                yield written[:end], regex.compile(written[:end] + ")" * depth).pattern


def _why_pattern(pattern: Pattern, text: str) -> str:
    written, match = longest_beginning(pattern, text)
    if match is None or not match[0]:
        return f'not even its beginning matches "{clip(text, 60)}"'
    rest, there = clip(pattern.written[len(written) :], 40), clip(text[match.end() : match.end() + 200], 60)
    return f'it matches as far as "{clip(written[-60:])}"; then it wants "{rest}" but finds "{there}"'


def longest_beginning(pattern: Pattern, text: str) -> tuple[str, RegexMatch | None]:
    """The longest beginning of the pattern that matches in the text, as written, and its match."""
    beginnings = pattern.beginnings or tuple(_regex_beginnings(pattern.written))
    # By halving, since a beginning matches wherever a longer one does.
    best: tuple[str, RegexMatch | None] = ("", None)
    low, high = 0, len(beginnings)
    while low < high:
        middle = (low + high) // 2
        match = None
        with suppress(TimeoutError):
            match = regex.search(beginnings[middle][1], text, regex.DOTALL, timeout=_TRIAL_SECONDS)
        if match:
            best, low = (beginnings[middle][0], match), middle + 1
        else:
            high = middle
    return best
