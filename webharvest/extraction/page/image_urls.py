"""Which file an <img> stands for, past lazy-loading placeholders and among responsive sizes."""

import re
from collections.abc import Iterator

from webharvest.web.dom import Element

# What lazy-loading scripts copy into `src`, best first.
_LAZY = """
    data-original data-src data-lazy-src data-lazyload data-lazy data-lazy-load data-lazyload-src data-actualsrc
    data-original-src data-echo data-cfsrc data-ks-lazyload data-lazy-img lazy-src lazy_src lazysrc
""".split()  # noqa: SIM905
_SRCSETS = ("data-srcset", "data-lazy-srcset", "data-original-set", "srcset")
_PLAIN = frozenset({"src", "alt", "title", "width", "height", "class", "id", "style", "border", "align", "loading"})
# Other attributes count only where `src` has nothing to show, as they may equally name a link or a fallback.
_MAY_HOLD_URL = re.compile(r"src|original|file|lazy|delay|defer|^data-(?:url|img|image)(?:-url)?$")
_NEVER_URL = re.compile(r"^src$|srcset|fallback|error|default|placeholder|hover")
_ADDRESS = re.compile(r"/|\.[A-Za-z]")
_UNFILLED = re.compile(r"\{\{|\$\{|<%|\{width\}")
_BLANK_NAME = re.compile(
    r"(?:blank|spacer|pixel|transparent|trans|clear|empty|none|gr[ae]y|dummy|1x1|1px|loading|loader)\d*\.(?:gif|png|svg)"
)
_LAZY_NAME = re.compile(r"lazy(?:[-_]?load|\.)")
# As in the HTML Standard, a candidate's URL runs to white space, so it may contain commas.
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|([^,]*))", re.ASCII)
_DESCRIPTOR = re.compile(r"(\d++(?:\.\d++)?|\.\d++)([wx])(?:\s+\d+h)?", re.ASCII)
_MIN_WIDTH = re.compile(r"min-width\s*:\s*(\d{1,6})")

# Width in pixels, pixel density, and the least viewport width that the candidate is meant for.
_Size = tuple[float, float, int]
_NATURAL: _Size = (0, 1, 0)


def best_url(image: Element, in_picture: bool) -> str:
    """The address, as written, of the image's largest real file; else its placeholder; else nothing."""
    src = image.attr("src") or ""
    if not in_picture and _PLAIN.issuperset(image.attrs):
        return src
    # Among equals the first wins: the <img> has the format that every program reads.
    return max(candidates(image, in_picture), key=lambda candidate: candidate[1], default=(src, _NATURAL))[0]


def candidates(image: Element, in_picture: bool) -> Iterator[tuple[str, _Size]]:
    """Every real file that the image offers, with its size."""
    if single := _single_url(image):
        yield single, _NATURAL
    yield from _srcset(image)
    # A <source> applies to the image that follows it, which also keeps a <picture> of many images linear.
    for sibling in image.previous_siblings if in_picture else ():
        if isinstance(sibling, Element):
            if sibling.tag == "img":
                break
            yield from _srcset(sibling)


def is_placeholder(address: str) -> bool:
    """Whether an address is of the kind that stands in for an image until a script loads it."""
    address = address.strip()
    if address.startswith(("data:", "about:", "javascript:", "#")) or not address:
        return True
    name = address.partition("?")[0].rpartition("/")[2].lower()
    return "placeholder" in name or ("lazy" in name and bool(_LAZY_NAME.search(name))) or bool(_BLANK_NAME.match(name))


def _single_url(image: Element) -> str | None:
    for name in _LAZY:
        if (value := image.attr(name)) and _is_real(value):
            return value
    if not is_placeholder(src := image.attr("src") or ""):
        return src
    names = (name for name in image.attrs if _MAY_HOLD_URL.search(name) and not _NEVER_URL.search(name))
    return next(filter(_is_real, (image.attr(name) or "" for name in names)), None)


def _is_real(value: str) -> bool:
    """Whether the value names a real file, and is not a flag, JSON or a script template's placeholder."""
    is_address = _ADDRESS.search(value) and not value.startswith(("{", "[")) and not _UNFILLED.search(value)
    return bool(is_address) and not is_placeholder(value)


def _srcset(element: Element) -> Iterator[tuple[str, _Size]]:
    media = _MIN_WIDTH.search(element.attr("media") or "")
    viewport = int(media[1]) if media else 0
    for address, descriptor in _CANDIDATE.findall(next(filter(None, map(element.attr, _SRCSETS)), "")):
        size = _DESCRIPTOR.fullmatch(descriptor.strip() or "1x")
        if size and not is_placeholder(address := address.rstrip(",")) and not _UNFILLED.search(address):
            yield address, (float(size[1]), 1, viewport) if size[2] == "w" else (0, float(size[1]), viewport)
