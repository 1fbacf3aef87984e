"""Reads the seeds in a line of text, and the label beside them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from webharvest.seeds.spelling import SCHEME, existing_path, is_bare_url, is_seed, split_urls, unwrapped

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
# Printable ASCII without quotes and separators.
_PLAIN_URL = re.compile(r"https?://[!#-+\--:<-{}~]*")
_COMMENT = re.compile(r"\s#")
_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)
_MISTYPED = re.compile(r"[:：][/／]|(?:^|\s)[!-~]*[./\\][a-z][!-~]*$|www[.．]", re.IGNORECASE)
# What joins a label to an address without a scheme, as in 市政府：a.example, 1、a.example and 市政府(a.example).
_JOINT = re.compile(r"[：、，；。（）()【】「」\[\]•・①-⑳]|:(?=[a-z][^@]*$)|(?<=[^\x00-\x7f])(?=www\.)", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(?:[-*•・①-⑳]|[(（]?\d{1,6}(?:[)）、．]|\.(?!\d)))\s*")
_PUNCTUATION = " \t\u3000-–—:：,，;；、。|#=\"'“”‘’<>「」"
_EMPTY_BRACKETS = re.compile(r"[(（\[【]\s*[)）\]】]")


class Listed(NamedTuple):
    """What one line or row of a list offers as a seed. The value may be unusable."""

    number: int
    value: str
    label: str = ""


def lines_of(text: str) -> Iterator[str]:
    """Line by line, as `splitlines` would double the memory that a long list takes."""
    return map(re.Match.group, _LINE.finditer(text))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "```"))


def is_title(value: str, folder: Path) -> bool:
    """Whether text above a list's first seed may be passed over. A mistyped seed is no title."""
    return not is_seed(value, folder) and not _MISTYPED.search(value[:200])


def seeds_in_line(number: int, line: str, folder: Path) -> list[Listed]:
    """The seeds of one line or cell, with the other words as their label. With no seed, the whole line is given."""
    if _PLAIN_URL.fullmatch(line := line.strip()):
        return [Listed(number, line)]
    values = _values(line, folder)
    rest = line
    for value in values:
        rest = rest.replace(value, " ", 1)
    label = " ".join(_EMPTY_BRACKETS.sub("", _LIST_MARK.sub("", rest)).split()).strip(_PUNCTUATION)
    if label[:1] in "[(（" and label[-1:] in "])）":
        label = label[1:-1]
    return [Listed(number, value, label if any(map(str.isalpha, label)) else "") for value in values]


def _values(line: str, folder: Path) -> list[str]:
    """A line may hold several URLs. A path or a URL may also contain spaces."""
    line = unwrapped(line)
    if not SCHEME.match(line) and existing_path(line, folder):
        return [line]
    line = unwrapped(_COMMENT.split(line, 1)[0])
    words = [unwrapped(part) for word in line.split() for part in split_urls(word)] or [line]
    found = [word for word in words if SCHEME.match(word)]
    if found == words[:1] and len(words) > 1 and _continues_url(words[0], words[-1]):
        return [line]
    addresses = [word if SCHEME.match(word) else _bare_url_in(word) for word in words]
    if all(addresses):
        return addresses
    # Beside a whole URL or another address, a word such as "Amazon.com" is a label.
    bare = [address for address in addresses if address]
    return found or [address for address in bare if address.startswith("www.") or "/" in address] or bare or [line]


def _bare_url_in(word: str) -> str:
    """The address without a scheme that the word is or holds, or an empty text."""
    start, slash, path = word.partition("/")
    *others, last = _JOINT.split(start)
    if others and (found := next(filter(is_bare_url, [(last + slash + path).rstrip(")）。"), *others[::-1]]), "")):
        # An ideographic full stop can also be a dot inside the host.
        return word if "。" in start.rstrip("。") and is_bare_url(word) else found
    return word if is_bare_url(word) else ""


def _continues_url(start: str, end: str) -> bool:
    """As in `https://example.org/annual report.pdf`."""
    in_path = start.count("/") > 2 and not start.endswith("/") and not _FILE_NAME.search(start)
    return in_path and bool(_FILE_NAME.search(end)) and not is_bare_url(end)
