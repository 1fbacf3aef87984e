"""How people write one seed: with or without a scheme, in quotes, as a path."""

import os
import re
from pathlib import Path

from webharvest.web import urls

SCHEME = re.compile(r"(?:https?|file):/", re.IGNORECASE)

# Besides white space: the marks of joined files and of text copied from pages and chats.
_INVISIBLE = " \t\r\n\xa0\u3000\ufeff\u200b\u200e\u200f\u2060\x1a"
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "<": ">", "「": "」"}
_BARE = re.compile(r"(?://)?(?:[^\s/:@]+:[^\s/]*@)?([\w.。-]+|\[[0-9a-fA-F:]+\])(:\d+)?(?:([/?#]).*)?")
_IP_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+|\[.*")
_PRIVATE_ENDINGS = frozenset({"localhost", "test", "example", "invalid", "local", "internal", "lan", "corp"})
# Top-level domains that, with nothing after them, more likely end the name of a missing file.
_FILE_ENDINGS = frozenset({"zip", "mov", "md", "py", "sh", "data", "new"})
# As in 市政府：https://…, 3.https://…, [name](https://…) and a spreadsheet's =HYPERLINK("https://…").
_LABELLED = re.compile(
    r"""[^\s/,;|#?]*?(?:[(（]"?(?P<enclosed>https?://[^\s"]+?)(?:"[^\s]*)?[)）]|(?<![A-Za-z"'])(?P<url>https?://\S+))"""
)
_NEXT_URL = re.compile(r"[,;，；、|](?=https?://|$)", re.IGNORECASE)


def unwrapped(value: str) -> str:
    """The value without the white space and quotes around it, and a URL without the label or brackets that touch it."""
    value = value.strip(_INVISIBLE).replace("：//", "://")
    if value and _QUOTES.get(value[0]) == value[-1]:
        value = value[1:-1].strip(_INVISIBLE)
    if value.startswith("http") or not (found := _LABELLED.fullmatch(value)):
        return value
    return found["enclosed"] or found["url"].rstrip("。")


def split_urls(word: str) -> list[str]:
    """URLs that were joined by commas or the like. A query may hold such a list itself, so it is never split."""
    address, mark, query = word.partition("?")
    parts = _NEXT_URL.split(address)
    parts[-1] += mark + query
    return [part for part in parts if part]


def is_bare_url(value: str) -> bool:
    """Whether the value is a URL without its scheme, like `example.org/x` and unlike `list.txt` or `data/a.html`."""
    if not (found := _BARE.fullmatch(value)):
        return False
    host, port, rest = found.groups()
    name, _, ending = host.lower().replace("。", ".").removesuffix(".").rpartition(".")
    if _IP_ADDRESS.fullmatch(host) or ending == "localhost" or (port and not host.isdigit()):
        return True
    if not name.strip(".") or (ending in _FILE_ENDINGS and not rest and not name.startswith("www.")):
        return False
    return ending in _PRIVATE_ENDINGS or urls.is_top_level_domain(ending)


def is_seed(value: str, folder: Path) -> bool:
    """Whether the value is a URL, with or without its scheme, or a path that exists."""
    return bool(SCHEME.match(value) or existing_path(value, folder) or is_bare_url(value))


def existing_path(value: str, folder: Path) -> Path | None:
    """The file or folder that the value names, also if it was written on Windows."""
    if not value.strip("/\\~"):
        return None  # a spreadsheet's mark for "none", which must not make the whole disk a seed
    path = os.path.join(folder, os.path.expanduser(value) if value.startswith("~") else value)
    # Unlike Path.exists, this does not raise on a name that is too long or holds a NUL.
    if os.path.exists(path):
        return Path(path)
    return existing_path(value.replace("\\", "/"), folder) if "\\" in value else None


def redacted(value: str) -> str:
    """The value with its password hidden, even where it is too broken to be parsed."""
    start = value.find("//") + 2 if "//" in value.partition("@")[0] else 0
    colon, at = value.find(":", start), value.rfind("@")
    return f"{value[:colon]}:***{value[at:]}" if 0 <= colon < at else value
