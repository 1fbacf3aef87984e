"""Prepares a robots.txt and the URLs to check, so that a parser of UTF-8 text matches them as RFC 9309 says."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes

from webharvest.web.charsets import decode, detect_encoding
from webharvest.web.octets import escape_octets

# The RFC's figure: a parser must read at least this much.
PARSED_BYTES = 500 * 1024

_TOKEN = re.compile(r"[A-Za-z_-][\w-]*", re.ASCII)
_COMPATIBLE = re.compile(r"\bcompatible;\s*(?!MSIE)([A-Za-z_-][\w-]*)", re.ASCII)
_AGENT_LINE = re.compile(r"\s*user[- ]?agent\s*:?\s*(.*)", re.IGNORECASE)
_HIGH_ESCAPES = re.compile(r"(?:%[89a-f][0-9a-f])+", re.IGNORECASE)


@lru_cache
def product_token(user_agent: str) -> str:
    """The name that a robots.txt group must have: `a` for `a/1.0 (b)`, and for `Mozilla/5.0 (compatible; a/1.0)`."""
    if found := _COMPATIBLE.search(user_agent):
        return found[1].lower()
    return found[0].lower() if (found := _TOKEN.search(user_agent)) else "webharvest"


def comparable(text: str) -> str:
    """A URL or a rule, in which the escapes of bytes that are not UTF-8 stay different from each other."""
    return _HIGH_ESCAPES.sub(lambda found: quote(escape_octets(unquote_to_bytes(found[0]))), text)


def rules_for(body: bytes, token: str, encoding: str | None) -> bytes:
    """The file in UTF-8, cut at a line's end. Only the groups for `token` and `*` keep a name that can match.

    A rule in a legacy encoding is given twice: as its bytes, and as the text that a link would send in UTF-8.
    """
    if len(body) >= PARSED_BYTES:
        body = body[: max(body.rfind(end, 0, PARSED_BYTES) for end in (b"\n", b"\r")) + 1]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", errors="replace").encode()
    lines = []
    for raw in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        line = escape_octets(raw.partition(b"#")[0])
        if agent := _AGENT_LINE.match(line):
            name = (found := _TOKEN.match(agent[1])) and found[0].lower()
            lines.append(
                f"User-agent: {'*' if agent[1].split()[:1] == ['*'] else token if name == token else '(other)'}"
            )
            continue
        lines.append(comparable(line))
        if line.encode() != raw.partition(b"#")[0]:
            encoding = encoding or detect_encoding(body)
            lines.append(comparable(decode(raw, encoding)))
    return "\n".join(lines).encode()
