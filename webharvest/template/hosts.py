"""The entries of a template's `hosts`."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

import can_ada

_DEFAULT_PORTS = {"http": 80, "https": 443}
_ENTRY = re.compile(r"(?i)(?:https?://)?(\*\.)?(\[[\da-f:.]+\]|[^/:*?#@\[\]]+)(:\d{1,5})?/?")


def split_hosts(text: str) -> list[str]:
    return re.findall(r"[^\s,;，、]+", text)


def canonical_host(entry: str) -> str | None:
    """The entry as URLs spell hosts (lower case, Punycode), or None if it names no host."""
    match = _ENTRY.fullmatch(entry)
    if not match or not can_ada.can_parse(f"http://{match[2]}/"):
        return None
    return (match[1] or "") + str(can_ada.parse(f"http://{match[2]}/").hostname) + (match[3] or "")


def entries_for(url: str) -> Iterable[str]:
    """Every entry that covers the URL, the most specific first."""
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return ()
    name = (parts.hostname or "").removesuffix(".")
    if not (host := canonical_host(f"[{name}]" if ":" in name else name)):
        return ()
    labels = host.split(".")
    twin = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
    wildcards = ("*." + ".".join(labels[start:]) for start in range(len(labels)))
    return [name + suffix for name in (host, twin, *wildcards) for suffix in (f":{port}", "")]
