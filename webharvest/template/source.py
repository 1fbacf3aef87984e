"""The text of a template, and where it came from."""

import re
from dataclasses import dataclass
from importlib.resources.abc import Traversable

from webharvest.errors import TemplateError
from webharvest.web.charsets import decode, encoding_named, marked_encoding, xml_label

MAX_BYTES = 2 * 2**20
TOO_LARGE = f"is larger than the limit of {MAX_BYTES >> 20} MiB; move long lists of seeds to a list file"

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
            raise TemplateError(file.name, None, TOO_LARGE)
        # Decoded as browsers do: an XML parser's Shift_JIS has no backslash, and its GB2312 few of GBK's characters.
        text = decode(data, _encoding(data, file.name))
        return cls(file.name[: -len(".xml")] if is_template(file.name) else file.name, file.name, text, folder)

    @property
    def hosts(self) -> str:
        """The root's `hosts`, found without parsing, so that a broken template still claims its sites."""
        match = _HOSTS.search(_COMMENT.sub("", self.text))
        return match[1] if match else ""


def _encoding(data: bytes, label: str) -> str:
    declared = marked_encoding(data) or xml_label(data) or "UTF-8"
    if not (encoding := encoding_meant(declared)):
        raise TemplateError(label, 1, f'unknown encoding "{declared}"; save the file as UTF-8 and declare that')
    return encoding


def encoding_meant(label: str) -> str | None:
    """The standard's name for a label that a person wrote, who may know the encoding by its name in Windows."""
    return encoding_named(_ALIASES.get(label.strip().lower(), label))


def is_template(file_name: str) -> bool:
    """Whether it is an XML file, and not a hidden one that an editor or an archive left."""
    return file_name.lower().endswith(".xml") and not file_name.startswith((".", "~$"))
