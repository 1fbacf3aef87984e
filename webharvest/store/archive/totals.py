"""How many entries a list says that it has, as in `共120条` or `120 results`."""

import re

from webharvest.extraction.request_spec import RequestSpec
from webharvest.store.archive.page import KeptPage
from webharvest.store.archive.reading import Archive
from webharvest.web.charsets import decode, detect_encoding

_TAG = re.compile(r"<[^<>]*>|&nbsp;")
_TOTAL = re.compile(
    r"""[共全计計总總][有计計]?[:：]?\s*(\d[\d,]*)\s*[条條件项項篇]|(?<![\d,])(\d[\d,]*)\s*(?:件中|(?:results|items|products"""
    r"""|entries|records)\b)|\d\s*(?:[-–]|to)\s*\d+\s+of\s+(\d[\d,]*)"""
    r"""|"(?:total_?(?:count|results|records?|elements|items|rows)?|(?:record|row)_?count)"\s*:\s*"?(\d+)""",
    re.IGNORECASE,
)


def totals_of(archive: Archive, spec: RequestSpec) -> list[int]:
    """The number of the list's entries, as each of the last two kept versions of the page gives it."""
    versions = archive.find(spec.url, None if spec.body is None else spec.body.encode())
    return [_total(archive.read(version)) for version in versions[-2:]]


def _total(page: KeptPage) -> int:
    """0 unless the page gives exactly one such number."""
    text = _TAG.sub(" ", decode(page.body, detect_encoding(page.body)))
    numbers = {int("".join(groups).replace(",", "")[:18]) for groups in _TOTAL.findall(text)}
    return numbers.pop() if len(numbers) == 1 else 0
