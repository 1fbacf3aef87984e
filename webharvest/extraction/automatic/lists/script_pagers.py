"""Pagers that a script writes from a few numbers, as the content systems of many Chinese sites do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from webharvest.extraction.automatic.lists.scripts import Scripts, Value, calls_in, without_comments
from webharvest.extraction.page.document import Document
from webharvest.web.dom import Element

_MENTIONS_PAGES = re.compile(r"page|Page|PAGE")
_SETTING = re.compile(
    r"""(?<![\w$])([A-Za-z_]\w*+)["']?\s*+[:=]\s*+(?:parseInt\(|Number\()?["']?([\w-]++)["']?\)?[ \t]*+(?=[,;}\r\n]"""
    r"""|\Z)"""
)
_SETTING_NAMES = {
    "count": re.compile(r"(?:m?n)?(?:countpages?|pagecount|totalpages?|pagetotal|pages|maxpage)"),
    "current": re.compile(r"(?:m?n)?(?:curr?(?:ent)?(?:page|index)?|page(?:index|no|now)|nowpage)"),
    "size": re.compile(r"(?:page)?size|perpage|limit"),
    "total": re.compile(r"total(?:count|records?|size|num)?|(?:record)?count"),
    "name": re.compile(r"prefix|s?pagename"),
    "extension": re.compile(r"suffix|s?pageext"),
}
_FILE = re.compile(r"(?P<name>.*?)(?:_(?P<number>\d{1,6}))?\.(?P<extension>s?html?|jhtml)")
_EXTENSION = re.compile(r"""["']\.?(s?html?)["'?]""")
_PAGE_IN_QUERY = re.compile(
    r"""location(?:\.href)?\s*=\s*["']([^"'\s]*[?&](\w*page\w*)=)["']\s*\+\s*(?:[\w.]+|\([\w.]+\s*(\+)\s*1\))\s*[;}\n]""",
    re.I,
)
_MAX_SCRIPT_LENGTH = 20_000


@dataclass(frozen=True, slots=True)
class ScriptPager:
    """`more` says whether there is a next page. `url` is its address, if the script tells."""

    script: Element
    more: bool
    url: str | None = None


@dataclass(frozen=True, slots=True)
class _NumberedFiles:
    """The pages are NAME.html, and then NAME_N.html. `first` is the number that the system usually gives the first."""

    script: Element
    count: int
    current: int
    # The `name` and the `extension`, where the script gives them.
    parts: Mapping[str, str]
    first: int
    # Whether the script counts the pages from 1 and their files from 0.
    is_shifted: bool = False

    def on(self, document: Document, pages_before: int) -> ScriptPager:
        own = _FILE.fullmatch(document.url.partition("?")[0].partition("#")[0].rpartition("/")[2])
        name = self.parts.get("name") or (own["name"] if own else "index")
        extension = self.parts.get("extension") or (own["extension"] if own else "html")
        number, first = self.current, self.first
        if own and own["number"] and own["name"] == name:
            number = int(own["number"])
            if self.current > number or (pages_before and self.current == pages_before + 1):
                first = 1
        elif self.current in (0, 1):
            first = self.current
        if self.current + 1 - first >= self.count:
            return ScriptPager(self.script, more=False)
        following = self.current if self.is_shifted else number + 1
        return ScriptPager(self.script, True, document.resolve(f"{name}_{following}.{extension.lstrip('.')}"))


def script_pager(document: Document, scripts: Scripts, pages_before: int) -> ScriptPager | None:
    """The first pager whose next page is known, or else any."""
    found: list[ScriptPager] = []
    for script in scripts.elements:
        if len(code := script.text) < _MAX_SCRIPT_LENGTH and _MENTIONS_PAGES.search(code):
            code = without_comments(code)
            pager = _from_call(script, code, scripts) or _from_settings(document, script, code)
            if isinstance(pager, _NumberedFiles):
                pager = pager.on(document, pages_before)
            found += filter(None, [pager])
    return max(found, key=lambda pager: pager.url is not None, default=None)


def _from_call(script: Element, code: str, scripts: Scripts) -> _NumberedFiles | None:
    """createPageHTML(count, current, name, extension) counts from 0. With an element's id first, it counts from 1."""
    for call in calls_in(code, scripts.variables) if re.search("createPage", code, re.I) else ():
        if not call.name.lower().startswith("createpage") or not call.arguments:
            continue
        has_id = _number(call.arguments[0]) is None
        arguments = call.arguments[has_id:]
        if (
            len(arguments) >= 4
            and (count := _number(arguments[0])) is not None
            and (current := _number(arguments[1])) is not None
        ):
            return _NumberedFiles(
                script,
                count,
                current,
                {"name": str(arguments[2]), "extension": str(arguments[3])},
                int(has_id),
            )
    return None


def _from_settings(document: Document, script: Element, code: str) -> ScriptPager | _NumberedFiles | None:
    settings: dict[str, str] = {}
    for key, value in _SETTING.findall(code):
        for meaning, names in _SETTING_NAMES.items():
            if names.fullmatch(key.lower().replace("_", "")) and (
                value.isdecimal() or meaning in ("name", "extension")
            ):
                settings.setdefault(meaning, value)
    count, current, size, total = (_number(settings.get(name, "")) for name in ("count", "current", "size", "total"))
    if count is None and total is None and "name" in settings:
        count = size
    extension = _EXTENSION.search(code)
    if count is None and size and total is not None:
        count = -(-total // size)
    if count is None:
        return None
    if current is not None and (
        "name" in settings or "countPage" in code or (extension and re.search(r"""_["']\s*\+""", code))
    ):
        written = re.search(r"""([A-Za-z]\w*?)(?:\\?["']\s*\+\s*["'])?_["']\s*\+""", code)
        parts = {"extension": extension[1]} if extension else {}
        parts |= {"name": written[1]} if written else {}
        terms = re.findall(r"""_["']\s*\+([^"']*)""", code)
        is_shifted = current > 0 and len(terms) == 1 and re.search(r"-\s*1\s*\)", terms[0]) is not None
        return _NumberedFiles(script, count, current, parts | settings, int(is_shifted), is_shifted)
    if re.search(r"""\+\s*["']\.html["'?]""", code):
        # The pages are 2.html, 3.html and so on, in the folder of the first.
        own = re.search(r"/(\d{1,4})\.html(?:\?|$)", document.url)
        number = int(own[1]) if own else 1
        folder = re.search(r"""["']([^"'\s]*/)["']\s*\+[^;"']+\+\s*["']\.html""", code)
        url = document.resolve(f"{folder[1] if folder else './'}{number + 1}.html")
        return ScriptPager(script, number < count, url if number < count else None)
    if found := _PAGE_IN_QUERY.search(code):
        # Such pagers count from 1 in the URL.
        own = re.search(rf"[?&]{found[2]}=(\d{{1,6}})", document.url)
        number = int(own[1]) if own else 1
        if found[3] or current != 0:
            url = document.resolve(f"{found[1]}{number + 1}")
            return ScriptPager(script, number < count, url if number < count else None)
    return ScriptPager(script, more=True) if max(current or 1, 1) < count else None


def _number(value: Value) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,9}", str(value)) else None
