"""The text of a template, and where it came from."""

import re
from dataclasses import dataclass
from importlib.resources.abc import Traversable

from w3lib.encoding import html_to_unicode

from webharvest.errors import TemplateError

MAX_BYTES = 2 * 2**20

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_HOSTS = re.compile(r"""<template\b[^<>]*?\shosts\s*=\s*["'“]?([^"'”<>]*)""", re.I)


@dataclass(frozen=True, slots=True)
class Source:
    """`label` names the template in errors, and its relative paths start at `folder`."""

    name: str
    label: str
    text: str
    folder: Traversable

    @classmethod
    def read(cls, file: Traversable, folder: Traversable) -> "Source":
        try:
            with file.open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise TemplateError(str(file), None, f"cannot be read ({error.strerror}); check the path") from None
        if len(data) > MAX_BYTES:
            cause = f"is larger than the limit of {MAX_BYTES >> 20} MiB; move long lists of seeds to a list file"
            raise TemplateError(file.name, None, cause)
        # Decoded as browsers do: an XML parser's Shift_JIS has no backslash, and its GB2312 few of GBK's characters.
        declared = _DECLARED.match(data)
        _, text = html_to_unicode(f"charset={declared[1].decode() if declared else 'utf-8'}", data)
        return cls(file.name[: -len(".xml")] if is_template(file.name) else file.name, file.name, text, folder)

    @property
    def hosts(self) -> str:
        """The root's `hosts`, found without parsing, so that a broken template still claims its sites."""
        match = _HOSTS.search(_COMMENT.sub("", self.text))
        return match[1] if match else ""


def is_template(file_name: str) -> bool:
    """Editors and archives leave hidden files beside the real ones."""
    return file_name.lower().endswith(".xml") and not file_name.startswith((".", "~$"))
