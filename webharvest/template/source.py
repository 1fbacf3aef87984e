"""The text of a template, and where it came from."""

import re
from dataclasses import dataclass
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from webharvest.errors import TemplateError
from webharvest.web.charsets import decode, encoding_named

MAX_BYTES = 2 * 2**20

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_UTF_16_MARKS = {b"\xff\xfe": "UTF-16LE", b"\xfe\xff": "UTF-16BE"}
# Windows' names for its code pages.
_ALIASES = {"cp932": "Shift_JIS", "cp936": "GBK", "cp949": "EUC-KR", "cp950": "Big5"}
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
        text = decode(data, _encoding(data, file.name))
        return cls(file.name[: -len(".xml")] if is_template(file.name) else file.name, file.name, text, folder)

    @property
    def hosts(self) -> str:
        """The root's `hosts`, found without parsing, so that a broken template still claims its sites."""
        match = _HOSTS.search(_COMMENT.sub("", self.text))
        return match[1] if match else ""


def _encoding(data: bytes, label: str) -> str:
    if mark := _UTF_16_MARKS.get(data[:2]):
        return mark
    declared = found[1].decode() if (found := _DECLARED.match(data)) else "UTF-8"
    if not (encoding := encoding_meant(declared)):
        raise TemplateError(label, 1, f'unknown encoding "{declared}"; save the file as UTF-8 and declare that')
    # A declaration that can be read as ASCII is not in UTF-16.
    return "UTF-8" if encoding.startswith("UTF-16") else encoding


def encoding_meant(label: str) -> str | None:
    """The standard's name for a label that a person wrote, who may know the encoding by its name in Windows."""
    return encoding_named(_ALIASES.get(label.strip().lower(), label))


def is_template(file_name: str) -> bool:
    """Editors and archives leave hidden files beside the real ones."""
    return file_name.lower().endswith(".xml") and not file_name.startswith((".", "~$"))


def shipped_folder() -> Traversable:
    try:
        return resources.files("webharvest.templates")
    except ModuleNotFoundError:
        return Path(__file__).parents[2] / "templates"
