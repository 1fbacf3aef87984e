"""Puts templates and their samples on disk."""

import re
from itertools import count
from pathlib import Path

from webharvest.errors import HarvestError

_DECLARED = re.compile(r"""\A(\s*<\?xml[^>]*?encoding\s*=\s*["'])(?!(?i:utf-8))[\w.:-]+""")


def sample_path(template: Path, content: bytes) -> Path:
    """A place beside the template that is free, or that already has this content."""
    paths = (template.parent / "samples" / template.stem / f"{number}.html" for number in count(1))
    return next(path for path in paths if not path.exists() or (path.is_file() and path.read_bytes() == content))


def write_template(path: Path, text: str) -> None:
    """Always as UTF-8, since another encoding may lack a character of the new locators."""
    write(path, _DECLARED.sub(r"\1UTF-8", text).encode())


def write(path: Path, content: bytes) -> None:
    """All of the content, or nothing."""
    path = path.resolve()
    partial = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        if path.exists():
            # A template may hold a password, and have been made private for that.
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    except OSError as error:
        if partial.is_file():
            partial.unlink()
        raise HarvestError(f"cannot write {path}: {error.strerror}; choose another place") from None
