"""The session ids that some sites write into their links."""

import re

# Only the names that web frameworks reserve: `sid` or `session` may well choose the content.
_NAMES = r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)"
_IN_PATH = re.compile(r";jsessionid=[^?/#;]*", re.IGNORECASE)
_IN_QUERY = re.compile(rf"(?<=[?&]){_NAMES}=[^&#]*&?", re.IGNORECASE)
_ANY = re.compile(rf"[;?&]{_NAMES}=([^?/&#;]*)", re.IGNORECASE)


def session_id_of(url: str) -> str | None:
    """The value of the URL's first session id."""
    return found[1] if "=" in url and (found := _ANY.search(url)) else None


def without_session_id(url: str) -> str:
    if "=" not in url or not _ANY.search(url):
        return url
    address, mark, fragment = url.partition("#")
    return _IN_QUERY.sub("", _IN_PATH.sub("", address)).rstrip("?&") + mark + fragment


def without_session_ids(text: str) -> str:
    """Text or HTML without the session ids of the URLs in it."""
    if "=" not in text or not _ANY.search(text):
        return text

    def plain(found: re.Match[str]) -> str:
        url = found[0].replace("&amp;", "&")
        if session_id_of(url) is None:
            return found[0]
        return without_session_id(url).replace("&", "&" if url == found[0] else "&amp;")

    return re.sub(r"""[^\s"'<>]+""", plain, text)
