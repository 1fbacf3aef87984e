"""Reads and writes the user's templates/ folder. The workbench writes nowhere else."""

import codecs
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from webharvest.errors import ArgumentError, HarvestError
from webharvest.export.staging import write_file, writing
from webharvest.learning.writing import encode_template
from webharvest.template.source import Source

# No separator or leading dot, and none of the names that Windows keeps for devices.
_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z))\w[\w.-]{0,59}(?<!\.)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Stored:
    """A template as the editor holds it, with LF line ends. `version` is None where the folder has no such file."""

    name: str
    text: str
    version: str | None


class ConflictError(HarvestError):
    """The file is not the version that the editor knows."""

    def __init__(self, message: str, found: Stored) -> None:
        super().__init__(message)
        self.found = found


def for_editor(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


class Folder:
    """Refuses names that could lead out of the folder, and never overwrites a version that it has not read."""

    def __init__(self, home: Path) -> None:
        self._root = home / "templates"

    def read(self, name: str) -> Stored:
        path = self._template_path(name)
        if not path.exists():
            return Stored(name, "", None)
        # The version first: should the file change in between, saving asks, and loses nothing.
        with writing(path):
            version = _version(path.read_bytes())
        return Stored(name, for_editor(Source.read(path, self._root).text), version)

    def check(self, name: str, version: str | None) -> None:
        """Raises ConflictError unless saving would replace that version, or nothing."""
        found = self.read(name)
        if found.version not in (None, version):
            cause = "has changed on disk since it was opened" if version else "already exists"
            raise ConflictError(f"templates/{name}.xml {cause}.", found)

    def write(self, name: str, text: str, version: str | None) -> Stored:
        """In UTF-8, with the line ends and any UTF-8 byte order mark that the file had."""
        self.check(name, version)
        if "\ufffd" in text:
            raise HarvestError("saving would lose the characters shown as \ufffd; convert the file to UTF-8 first")
        path = self._template_path(name)
        text = encode_template(for_editor(text)).decode()
        old = path.read_bytes() if path.exists() else b""
        content = (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode()
        content = codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + content
        write_file(path, content)
        return Stored(name, text, _version(content))

    def add_sample(self, name: str, content: bytes, suffix: str) -> str:
        """Its path from the folder. It is named by its content, so it never takes another's place."""
        self._template_path(name)
        relative = f"samples/{name}/{_version(content)[:10]}{suffix}"
        if not (path := self._inside(relative)).exists():
            write_file(path, content)
        return relative

    def _template_path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise ArgumentError(f'"{name}" cannot name a template; use up to 60 letters, digits, _ and -')
        return self._inside(f"{name}.xml")

    def _inside(self, relative: str) -> Path:
        path = self._root
        for step in relative.split("/"):
            if (path := path / step).is_symlink():
                raise HarvestError(f"{path} is a symbolic link, which could lead out of templates/; use another name")
        return path


def _version(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
