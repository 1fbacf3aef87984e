"""Tells a document's format from its bytes, and reads it. This runs in the process of `worker`."""

import io
import posixpath
import re
from collections.abc import Iterator
from zipfile import ZipFile, ZipInfo

from webharvest.documents import office
from webharvest.documents.ofd import read_ofd
from webharvest.documents.pdf import read_pdf
from webharvest.documents.plain import read_plain, xml_text
from webharvest.documents.text import MEGABYTE, Limits, LockedError, Text, UnreadableError
from webharvest.web import dom
from webharvest.web.charsets import decode
from webharvest.web.media_types import is_text, media_type_for

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
_COMPOUND_START = b"\xd0\xcf\x11\xe0"
_OTHER_ARCHIVES = {b"Rar!": "RAR", b"7z\xbc\xaf": "7z", b"\x1f\x8b": "gzip"}
_ENCRYPTED, _UTF8_NAME, _WINDOWS = 0x1, 0x800, 0
# A few names are too little text to choose among all encodings.
_NAME_ENCODINGS = frozenset({"GBK", "Shift_JIS", "Big5"})
_WIDE_UTF8 = re.compile(rb"[\xe3-\xef][\x80-\xbf]{2}")
_SYSTEM_MEMBER = re.compile(r"(?:^|/)(?:__MACOSX/|\.DS_Store$|Thumbs\.db$|~\$)")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
_DEEPEST_ZIP = 4
_MOST_PROBLEMS = 20


def read_content(content: bytes, limits: Limits) -> Text:
    """Raises nothing but MemoryError: what cannot be read is among the problems."""
    found = _Reader(limits).read(content, 0)
    text, problems = found.text, list(found.problems[:_MOST_PROBLEMS])
    if len(found.problems) > _MOST_PROBLEMS:
        problems.append(f"{len(found.problems) - _MOST_PROBLEMS:,} more of its files were not read")
    if len(text) > limits.characters:
        text = text[: limits.characters]
        problems.append(f"its text is cut at the limit of {limits.characters:,} characters")
    return Text(text, tuple(_NOT_TEXT.sub("", problem) for problem in problems))


class _Reader:
    """Reads one file, and counts what is unpacked from it at any depth."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._unpacked = 0

    def read(self, content: bytes, depth: int) -> Text:
        try:
            found = self._read(content, depth)
        except (MemoryError, KeyboardInterrupt):
            raise
        # A panic in a library written in Rust is no Exception.
        except BaseException as error:
            return Text(problems=(_reason(error),))
        lines = (line.rstrip() for line in _NOT_TEXT.sub("", found.text).splitlines())
        text = "\n".join(filter(None, lines))
        return Text(text, found.problems or (() if text else ("it holds no text; any pictures in it need OCR",)))

    def _read(self, content: bytes, depth: int) -> Text:
        if content.startswith(_ZIP_STARTS):
            return self._read_zip(content, depth)
        if content.startswith(_COMPOUND_START):
            return office.read_binary(content)
        if name := next((name for start, name in _OTHER_ARCHIVES.items() if content.startswith(start)), None):
            raise UnreadableError(f"{name} archives are not read")
        if b"%PDF-" in content[:1024]:
            return read_pdf(content)
        if not is_text(content[:1024]):
            raise UnreadableError("its format is not one that is read, or it is damaged")
        return read_plain(content)

    def _read_zip(self, content: bytes, depth: int) -> Text:
        with ZipFile(io.BytesIO(content)) as package:
            names, kind = package.namelist(), office.package_format(package)
            is_ofd = any(name.lower().lstrip("/") == "ofd.xml" for name in names)
            if not (kind or is_ofd or {"content.xml", "META-INF/manifest.xml"}.issubset(names)):
                return self._read_members(package, depth)
            self._admit(package.infolist())
            if kind:
                return office.read_package(content, package, kind)
            if is_ofd:
                return read_ofd(package)
            if b"encryption-data" in package.read("META-INF/manifest.xml"):
                raise LockedError
            return Text(xml_text(package.read("content.xml").decode()))

    def _read_members(self, package: ZipFile, depth: int) -> Text:
        """Each member's name is a line, and its text follows."""
        if depth == _DEEPEST_ZIP:
            raise UnreadableError(f"it is inside {_DEEPEST_ZIP} other ZIP files, which is the limit")
        lines, problems, has_documents = [], [], False
        for name, member in _named_members(package):
            lines.append(name)
            if media_type_for(posixpath.splitext(name)[1]).startswith(("image/", "audio/", "video/")):
                continue
            has_documents = True
            try:
                self._admit([member])
                content = package.read(member)
            except MemoryError:
                raise
            except Exception as error:
                found = Text(problems=(_reason(error),))
            else:
                found = self.read(content, depth + 1)
            lines.append(found.text)
            problems += [f"{name}: {problem}" for problem in found.problems]
        return Text("\n".join(lines), tuple(problems) if has_documents else ("it holds no document",))

    def _admit(self, members: list[ZipInfo]) -> None:
        """Raises UnreadableError unless they can be unpacked. zipfile stops at the size that a member states."""
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise LockedError
        size = sum(member.file_size for member in members)
        if self._unpacked + size > self._limits.unpacked:
            raise UnreadableError(f"unpacking it would pass the limit of {self._limits.unpacked / MEGABYTE:g} MB")
        self._unpacked += size


def _named_members(package: ZipFile) -> Iterator[tuple[str, ZipInfo]]:
    """Windows writes names in the system's own encoding, and does not say which it is."""
    members = package.infolist()
    raw = {member: member.orig_filename.encode("cp437") for member in members if not member.flag_bits & _UTF8_NAME}
    names = b" ".join(raw.values())
    # A short name in GBK, such as 图纸, is often valid UTF-8 too. It then reads as letters of other scripts.
    may_be_utf8 = _WIDE_UTF8.search(names) or any(member.create_system != _WINDOWS for member in raw)
    allowed = _NAME_ENCODINGS | {"UTF-8"} if may_be_utf8 else _NAME_ENCODINGS
    encoding = dom.detect(names, dom.Detection(allowed=allowed)).encoding or ("UTF-8" if may_be_utf8 else "GBK")
    for member in members:
        name = (decode(raw[member], encoding) if member in raw else member.orig_filename).replace("\\", "/")
        if not name.endswith("/") and not _SYSTEM_MEMBER.search(name):
            yield name, member


def _reason(error: BaseException) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    cause = " ".join(str(error).split())[:200] or type(error).__name__
    return (
        f"it is packed in a way that is not read ({cause})"
        if isinstance(error, NotImplementedError)
        else f"it is damaged ({cause})"
    )
