"""Builds a request from a rule's URL, body or form. Text from the page stays one value wherever it is put."""

import json
import re
from collections.abc import Callable, Mapping
from html import escape
from urllib.parse import quote, unquote

from webharvest.extraction.follow.forms import form_of, submit
from webharvest.extraction.records.evaluator import Evaluator
from webharvest.extraction.request_spec import RequestSpec
from webharvest.template.follows import FORM_TYPE, PLACEHOLDER
from webharvest.template.rules import RequestForm
from webharvest.web.urls import form_encode, without_fragment

_JSON_LITERAL = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false", re.ASCII)


def build_request(
    evaluator: Evaluator, request: RequestForm, values: Mapping[str, str], link: str | None, raw: frozenset[str]
) -> RequestSpec | None:
    """`link` serves where the rule has no `url`. The values named in `raw` were cut from URLs or markup."""
    document = evaluator.document
    url = link
    if request.url is not None:
        url = document.resolve(_url(request.url, values, raw, document.encoding))
        if url is None:
            return None
    params = [(name, _fill(value, values, lambda text, _: text)) for name, value in request.params]
    if request.form:
        form = next(filter(None, map(form_of, evaluator.locate(request.form, document, "form"))), None)
        return submit(document, form, params, url=request.url and url, method=request.method) if form else None
    url = without_fragment(url or document.url)
    if request.body is not None:
        body = _body(request.body, request.content_type or "", values, document.encoding)
        return RequestSpec(url, body=body, content_type=request.content_type)
    if request.method == "get" or not (params or request.method):
        return RequestSpec(_with_query(url, params, document.encoding))
    return RequestSpec(url, body=form_encode(params, document.encoding), content_type=FORM_TYPE)


def _fill(text: str, values: Mapping[str, str], encode: Callable[[str, re.Match[str]], str]) -> str:
    return PLACEHOLDER.sub(lambda found: encode(values[found[1]], found), text)


def _form_value(text: str, encoding: str) -> str:
    return form_encode([("", text)], encoding)[1:]


def _url(written: str, values: Mapping[str, str], raw: frozenset[str], encoding: str) -> str:
    def encode(text: str, place: re.Match[str]) -> str:
        if place.start() == 0 and (place.end() == len(written) or "/" in text):
            return text
        # What was cut from a link is percent-encoded already.
        is_encoded = place[1] in raw and unquote(text) != text and re.fullmatch(r"(?:%[0-9A-Fa-f]{2}|[\w.~+-])+", text)
        if is_encoded:
            return text
        if "?" in written[: place.start()]:
            return _form_value(text, encoding).replace("+", "%20")
        # A value may hold folders, but cannot climb out of the rule's own or add to its host.
        in_host = re.fullmatch(r"(?:\w+:)?//[^/]*|/", written[: place.start()]) and (
            place.start() > 1 or text[0] == "/"
        )
        return quote(text, safe="" if in_host or ".." in text.split("/") else "/,:")

    return _fill(written, values, encode)


def _with_query(url: str, params: list[tuple[str, str]], encoding: str) -> str:
    if not params:
        return url
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) not in dict(params)]
    return f"{address}?{'&'.join([*kept, form_encode(params, encoding)])}"


def _body(written: str, content_type: str, values: Mapping[str, str], encoding: str) -> str:
    def in_json(text: str, place: re.Match[str]) -> str:
        quoted = json.dumps(text, ensure_ascii=False)
        if re.sub(r"\\.", "", written[: place.start()]).count('"') % 2:
            return quoted[1:-1]
        return text if _JSON_LITERAL.fullmatch(text) else quoted

    if "json" in content_type:
        return _fill(written, values, in_json)
    if content_type.startswith(FORM_TYPE):
        literal = re.sub(
            r"\{\w[\w-]*\}|([^\x00-\x7f]+)", lambda m: _form_value(m[1], encoding) if m[1] else m[0], written
        )
        return _fill(literal, values, lambda text, _: _form_value(text, encoding))
    return _fill(written, values, lambda text, _: escape(text) if "xml" in content_type else text)
