"""A seed that is a POST is one word, `URL#post=BODY`, so that it fits wherever a URL does."""

import re
from urllib.parse import quote, unquote

from webharvest.web.session_ids import form_without_session_id

_MARK = "#post="
_FORM_TYPE = "application/x-www-form-urlencoded"


def body_type(body: str) -> str:
    """The content type that a request's body has by its looks: JSON, XML or a form."""
    if re.match(r"""\s*(?:\{+\s*["'}]|\[)""", body):
        return "application/json"
    return "application/xml" if body.startswith("<") else _FORM_TYPE


def post_seed(url: str, body: str) -> str:
    """The seed that posts the body. A form's body is percent-encoded already."""
    return url + _MARK + quote(body, safe="=&+%" if body_type(body) == _FORM_TYPE else "")


def split_seed(seed: str) -> tuple[str, str | None]:
    """The URL without its fragment, and the body if the seed is a POST. A form loses its session id."""
    url, mark, written = seed.partition(_MARK)
    is_form = body_type(unquote(written)) == _FORM_TYPE
    return url.partition("#")[0], (form_without_session_id(written) if is_form else unquote(written)) if mark else None
