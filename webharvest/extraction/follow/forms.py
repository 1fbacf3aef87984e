"""Submits a page's form as a browser does."""

import copy
from collections.abc import Sequence
from itertools import takewhile

from webharvest.extraction.page.document import Document
from webharvest.extraction.request_spec import RequestSpec
from webharvest.template.follows import FORM_TYPE
from webharvest.web.dom import Element
from webharvest.web.urls import form_encode, without_fragment

Pairs = Sequence[tuple[str, str]]

_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr")


def form_of(element: object) -> Element | None:
    """The form that the element is, is in, or holds."""
    form = (element.closest("form") or element.select_one("form")) if isinstance(element, Element) else None
    return None if form is None else with_controls(form)


def with_controls(form: Element) -> Element:
    """The parser leaves a <form> between a table's rows empty, but a browser still gives it the inputs that follow."""
    if len(form) or getattr(form.parent, "tag", "") not in _TABLE_PARTS or not (table := form.closest("table")):
        return form
    elements = table.select("form, input, select, textarea, button")
    controls = takewhile(lambda element: element.tag != "form", elements[elements.index(form) + 1 :])
    filled = copy.deepcopy(form)
    for control in controls:
        filled.append(copy.deepcopy(control))
    return filled


def submit(
    document: Document, form: Element, params: Pairs, *, url: str | None = None, method: str | None
) -> RequestSpec:
    """The form's own values, hidden ones included, with `params` in place of those of the same names."""
    given = {name for name, _ in params}
    pairs = [*((name, value) for name, value in form.form_data() if name not in given), *params]
    action = form.attr("action")
    url = url or (action and document.resolve(action)) or document.url
    charset = next(iter((form.attr("accept-charset") or "").replace(",", " ").split()), document.encoding)
    encoded = form_encode(pairs, charset)
    if (method or form.attr("method") or "").lower() == "post":
        return RequestSpec(without_fragment(url), body=encoded, content_type=FORM_TYPE)
    return RequestSpec(f"{without_fragment(url).partition('?')[0]}?{encoded}")
