"""Where a click on an element leads: by its `href`, by a script, or by submitting a form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from webharvest.extraction.automatic.lists.scripts import Scripts, Value, calls_in, value_at
from webharvest.extraction.page.document import Document
from webharvest.web.dom import Element
from webharvest.web.urls import FETCHABLE, is_image, without_fragment

CLICKABLE = "a, [onclick], [data-href], [data-url]"

_NAVIGATION = re.compile(r"\blocation(?:\.href)?\s*=(?!=)|\b(?:location\.(?:assign|replace)|open|navigate)\s*\(")
_ADDRESS = re.compile(
    r"(?:https?://|\.{0,2}/|\?\w+=)\S+|[\w./%-]+\.(?:[sx]?html?|aspx?|jspx?|php|do|action|pdf|docx?|xlsx?)(?:\?\S*)?",
    re.I,
)
_SETS_INPUT = re.compile(
    r"""(?:\.([\w$]++)|[(\[]\s*+["']#?([\w$.-]++)["']\s*+[)\]](?:\[0\])?|name=\W?([\w$.-]++)\W{2,4})"""
    r"\.(?:value\s*+=(?!=)|val\()"
)
_SETS_ACTION = re.compile(r"""\.action\s*=(?!=)|\.attr\(\s*["']action["']\s*,""")
_LATER_PAGE = re.compile(r"page_?(?:no|num|number|index)?=(?:[2-9]|[1-9]\d+)", re.I)
_DOES_NOTHING = re.compile(r"(?:[\s;]|void\s*\(?\s*0?\s*\)?|return(?: false| true)?|alert\([^()]*\))*+")


@dataclass(frozen=True, slots=True)
class Submission:
    """A form, sent with its own values and these. `url` replaces the form's action."""

    form: Element
    values: tuple[tuple[str, str], ...]
    url: str | None = None


def script_of(element: Element) -> str:
    """The script that a click runs; empty if there is none, or if it does nothing."""
    href = (element.attr("href") or "").strip()
    scripts = (element.attr("onclick") or "", unquote(href[11:]) if href[:11].lower() == "javascript:" else "")
    return ";".join(script for script in scripts if not _DOES_NOTHING.fullmatch(script))


class Clicks:
    """Answers for the elements of one page."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.scripts = Scripts(document)

    def url(self, element: Element) -> str | None:
        """The URL that a click opens, without its fragment."""
        for name in ("href", "data-href", "data-url", "hx-get"):
            written = (element.attr(name) or "").strip()
            if written and written[0] != "#" and (url := self._fetchable(written)):
                return url
        for name in ("value",) if element.tag == "option" else ("data-next", "data-next-url"):
            if _ADDRESS.fullmatch(written := (element.attr(name) or "").strip()):
                return self._fetchable(written)
        if not (script := script_of(element)):
            return None
        for code, names in self._run(script):
            found = _NAVIGATION.finditer(code)
            addresses = {value_at(code, each.end(), names) for each in found}
            # With several, a condition chooses among them.
            if len(addresses) == 1 and isinstance(address := addresses.pop(), str) and address.strip("#"):
                return self._fetchable(address)
        # A number beside the address is a page or an id that the function adds to it, unless it is a window's size.
        calls = (
            call
            for call in calls_in(script, {"this": ""})
            if re.search("open|win|pop", call.name, re.I) or not any(str(each).isdecimal() for each in call.arguments)
        )
        arguments = (argument for call in calls for argument in call.arguments)
        urls = (self._fetchable(each) for each in arguments if isinstance(each, str) and _ADDRESS.fullmatch(each))
        return next((url for url in urls if url and not is_image(url)), None)

    def submission(self, element: Element) -> Submission | None:
        """The form that a click submits."""
        script = script_of(element)
        for call in calls_in(script, {}):
            if call.name in ("__doPostBack", "WebForm_PostBackOptions") and call.arguments:
                form = self._form_with("__VIEWSTATE") or element.closest("form")
                values = zip(("__EVENTTARGET", "__EVENTARGUMENT"), (*map(str, call.arguments), ""), strict=False)
                return None if form is None else Submission(form, tuple(values))
        for code, names in self._run(script):
            if "submit(" in code and (found := self._scripted_submission(element, code, names)):
                return found
        form, name = element.closest("form"), element.attr("name")
        kind = (element.attr("type") or ("submit" if element.tag == "button" else "")).lower()
        if form is None or kind not in ("submit", "image"):
            return None
        if not name:
            # The form may hold the number of the page that its only button opens.
            pages = tuple(pair for pair in form.form_data() if _LATER_PAGE.fullmatch("=".join(pair)))
            is_only = not script and len(form.select("button, [type=submit]")) == 1
            return Submission(form, pages) if pages and is_only else None
        if kind == "image":
            return Submission(form, ((f"{name}.x", "1"), (f"{name}.y", "1")))
        return Submission(form, ((name, element.attr("value") or ""),))

    def _run(self, script: str) -> list[tuple[str, Mapping[str, Value]]]:
        """The script and the functions that it calls, each with the values of its names."""
        entered = (self.scripts.enter(call) for call in calls_in(script, {}))
        return [(script, {}), *filter(None, entered)]

    def _scripted_submission(self, element: Element, code: str, names: Mapping[str, Value]) -> Submission | None:
        form, values = None, {}
        for found in _SETS_INPUT.finditer(code):
            control = self._control(found[1] or found[2] or found[3])
            if control is not None and (value := value_at(code, found.end(), names)) is not None:
                form, values[control.attr("name") or ""] = control.closest("form"), str(value)
        action = _SETS_ACTION.search(code)
        address = value_at(code, action.end(), names) if action else None
        url = self._fetchable(address) if isinstance(address, str) else None
        if form is None and url:
            form = element.closest("form") or next(iter(self.document.select("form")[-1:]), None)
        return None if form is None or (action and not url) else Submission(form, tuple(values.items()), url)

    def _control(self, name: str) -> Element | None:
        controls = self.document.select("input[name], select[name]")
        return next((each for each in controls if name in (each.attr("name"), each.attr("id"))), None)

    def _form_with(self, name: str) -> Element | None:
        control = self._control(name)
        return None if control is None else control.closest("form")

    def _fetchable(self, written: str) -> str | None:
        url = self.document.resolve(written)
        return without_fragment(url) if url and url.startswith(FETCHABLE) else None
