"""Splits an XPath at the step with which it leaves a row.

XPath engines apply such a step by looking at every row of the page, so a list would take quadratic time. Split, the
step can be answered from an index, and what follows it is applied only to the element that the step leads to.
"""

import re
from dataclasses import dataclass

_FILTERS = r"(?:\[_*\])*"
_STEP = rf"(?:[\w-]+::|@)?(?:[\w.:*-]+(?:\(\))?){_FILTERS}"
# A path, perhaps as the first argument of functions whose other arguments are literals.
_ONE_PATH = re.compile(
    rf"\s*(?P<open>(?:[a-z-]*\(\s*)*)(?P<path>/{{0,2}}{_STEP}(?://?{_STEP})*)"
    rf"""(?P<close>(?:\s*(?:\){_FILTERS}(?://?{_STEP})*|,\s*(?:"_*"|'_*'|\d+)))*)\s*"""
)
_UP = re.compile(rf"(?:\./)?(?:\.\.|(?:parent|ancestor)::[\w*-]+{_FILTERS})(?=/|$)")
_ACROSS = re.compile(
    rf"(?:(?P<start>.*[^/])/)??(?P<axis>(?:following|preceding)(?:-sibling)?)::(?P<test>[\w*-]+{_FILTERS})(?=/|$)"
)
_POSITION = re.compile(r"\[\s*(?:position\(\)\s*=\s*)?([1-9]\d*)\s*\]$")
_POSITIONAL_FILTER = re.compile(r"\[\s*\d|position\(|last\(|\[\s*(?:count|number|string-length|sum)\(")


@dataclass(frozen=True, slots=True)
class Split:
    """An XPath in parts, each an XPath itself.

    `axis` is "root", "up", or one of XPath's four axes that go across. `step` finds the elements that the axis may
    lead to: for "up" from the row, for a sibling axis from the row's parent, and otherwise in the whole page.
    `rest` goes on from one of them, and `empty` gives the result where there is none.
    """

    axis: str
    rest: str
    step: str = ""
    empty: str = ""
    # The path that leads to where the step begins, if that is not the row itself.
    start: str = ""
    # Which of the elements along the axis is meant, from 1. None means each of them.
    position: int | None = None


def split_xpath(xpath: str, *, is_page_wide: bool = False) -> Split | None:
    """None if the XPath stays in the row, or has a form that cannot be split.

    `is_page_wide` says that it is the `rest` of a split at the root.
    """
    masked = _masked(xpath)
    if not (whole := _ONE_PATH.fullmatch(masked)):
        return None
    begin, end = whole.span("path")

    def continued(head: str, position: int) -> str:
        return xpath[:begin] + head + xpath[position:]

    if masked[begin] == "/" and not is_page_wide:
        return Split("root", xpath)
    if up := _UP.match(masked, begin, end):
        return Split("up", continued(".", up.end()), xpath[begin : up.end()])
    if across := _ACROSS.match(masked, begin, end):
        test = xpath[slice(*across.span("test"))]
        position = _POSITION.search(test)
        test = test[: position.start()] if position else test
        start = xpath[slice(*across.span("start"))] if across["start"] not in (None, ".") else ""
        # A function needs all its elements at once, so the step must lead to just one.
        is_single = position is not None and not start
        is_simple = not whole["open"] and (position or (not start and across["axis"] == "following-sibling"))
        if (is_single or is_simple) and not _POSITIONAL_FILTER.search(test):
            step = test if across["axis"].endswith("sibling") else f"//{test}"
            rest, empty = continued(".", across.end()), continued("self::*[false()]", across.end())
            return Split(across["axis"], rest, step, empty, start, int(position[1]) if position else None)
    return None


def _masked(xpath: str) -> str:
    """The XPath with an underscore for each character inside quotes or square brackets."""
    masked, depth = [], 0
    for character in re.sub(r"""(["'])(.*?)\1""", lambda text: text[1] + "_" * len(text[2]) + text[1], xpath):
        depth -= character == "]"
        masked.append("_" if depth > 0 else character)
        depth += character == "["
    return "".join(masked)
