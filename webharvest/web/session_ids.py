"""The session ids that some sites write into their links and forms."""

import re
from collections.abc import Iterable

# The names that web frameworks reserve.
_RESERVED = r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)"
# These may well choose the content. Their value is a session id only if a session cookie has it too.
_COMMON = r"(?:s|sid|sess\w{0,8})"
_VALUE = r"[\w-]{16,}+"
_IN_PATH = re.compile(r";jsessionid=[^?/#;]*", re.IGNORECASE)
_IN_QUERY = re.compile(rf"(?<=[?&])(?:{_RESERVED}=[^&#]*|{_COMMON}=(?P<value>{_VALUE})(?=&|$))&?", re.IGNORECASE)
_ANY = re.compile(rf"[;?&](?:{_RESERVED}=([^?/&#;]*)|{_COMMON}=(?P<value>{_VALUE}))", re.IGNORECASE)
_COOKIE = re.compile(rf'[^=;]*(?:sess|sid)[^=;]*="?({_VALUE})"?(?:;|$)', re.IGNORECASE)
# Stands between the URL and the body of a posted form, so that the two can be treated as one link.
FORM_MARK = " ?"

_MOST_REMEMBERED = 100_000
_in_cookies: dict[str, None] = {}


def ids_in_cookies(set_cookies: Iterable[str], asked_url: str) -> list[str]:
    """The session ids in a response's Set-Cookie headers. A cookie that repeats a part of the URL proves nothing."""
    return [found[1] for found in map(_COOKIE.match, set_cookies) if found and found[1] not in asked_url]


def remember_ids(session_ids: Iterable[str]) -> None:
    """From now on, this process knows these values under names such as `sid`."""
    _in_cookies.update(dict.fromkeys(session_ids))
    while len(_in_cookies) > _MOST_REMEMBERED:
        del _in_cookies[next(iter(_in_cookies))]


def _is_id(found: re.Match[str]) -> bool:
    """In a kept page, the value of a session cookie is all zeros."""
    return (value := found["value"]) is None or value in _in_cookies or not value.strip("0")


def session_id_of(url: str) -> str | None:
    """The value of the URL's first session id."""
    if "=" not in url or not _ANY.search(url):
        return None
    return next((found["value"] or found[1] for found in _ANY.finditer(url) if _is_id(found)), None)


def without_session_id(url: str) -> str:
    if "=" not in url or session_id_of(url) is None:
        return url
    address, mark, fragment = url.partition("#")
    plain = _IN_QUERY.sub(lambda found: "" if _is_id(found) else found[0], _IN_PATH.sub("", address))
    return plain.rstrip("?&") + mark + fragment


def form_without_session_id(body: str) -> str:
    return without_session_id(f"?{body}")[1:]


def without_session_ids(text: str) -> str:
    """Text or HTML without the session ids of the URLs in it."""
    if session_id_of(text) is None:
        return text

    def plain(found: re.Match[str]) -> str:
        url = found[0].replace("&amp;", "&")
        if session_id_of(url) is None:
            return found[0]
        return without_session_id(url).replace("&", "&" if url == found[0] else "&amp;")

    return re.sub(r"""[^\s"'<>]+""", plain, text)
