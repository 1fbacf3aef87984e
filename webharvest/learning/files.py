"""Puts templates and their samples on disk."""

import re
from itertools import count
from pathlib import Path

_DECLARED = re.compile(r"""\A(\s*<\?xml[^>]*?encoding\s*=\s*["'])(?!(?i:utf-8))[\w.:-]+""")


def sample_path(template: Path, content: bytes) -> Path:
    """A place beside the template that is free, or that already has this content."""
    paths = (template.parent / "samples" / template.stem / f"{number}.html" for number in count(1))
    return next(path for path in paths if not path.exists() or (path.is_file() and path.read_bytes() == content))


def encode_template(text: str) -> bytes:
    """The template in UTF-8, and declared as such, since another encoding may lack a character of the new locators."""
    return _DECLARED.sub(r"\1UTF-8", text).encode()
