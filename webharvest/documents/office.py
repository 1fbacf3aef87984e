"""The text of Word, Excel and PowerPoint files, in the old binary formats and in Office Open XML."""

import io
import re
import struct
from typing import Literal
from zipfile import ZipFile

from office_oxide import Document
from olefile import OleFileIO

from webharvest.documents.text import LockedError, Text, UnreadableError

Format = Literal["doc", "xls", "ppt", "docx", "xlsx", "pptx"]

_STREAMS: dict[str, Format] = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt"}
_FOLDERS: dict[str, Format] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
# [MS-DOC] FibBase.fEncrypted, and [MS-XLS] FilePass, which is among a workbook's first records.
_WORD_ENCRYPTED, _EXCEL_FILE_PASS, _EXCEL_FIRST_RECORDS = 0x0100, 0x002F, 4
_RUBY_START = re.compile(rb"<w:ruby>.*?<w:rubyBase>", re.DOTALL)
_RUBY_END = re.compile(rb"</w:rubyBase>\s*</w:ruby>")


def read_binary(content: bytes) -> Text:
    """Reads a compound file. Kingsoft's .wps, .et and .dps files have the same streams as Microsoft's."""
    with OleFileIO(io.BytesIO(content)) as compound:
        if compound.exists("EncryptedPackage") or compound.exists("EncryptedSummary"):
            raise LockedError
        stream = next(filter(compound.exists, _STREAMS), None)
        if stream is None:
            raise UnreadableError("it is no Word, Excel or PowerPoint document, or it is damaged")
        if _is_encrypted(_STREAMS[stream], compound.openstream(stream).read(512)):
            raise LockedError
    return Text(Document.from_bytes(content, _STREAMS[stream]).plain_text())


def package_format(package: ZipFile) -> Format | None:
    """None for a ZIP file that is not in Office Open XML."""
    names = package.namelist()
    found = (_FOLDERS.get(name.partition("/")[0]) for name in names if "/" in name)
    return next(filter(None, found), None) if "[Content_Types].xml" in names else None


def read_package(content: bytes, package: ZipFile, kind: Format) -> Text:
    return Text(
        Document.from_bytes(_without_ruby(package) or content if kind == "docx" else content, kind).plain_text()
    )


def _is_encrypted(kind: Format, head: bytes) -> bool:
    if kind == "doc":
        return bool(int.from_bytes(head[10:12], "little") & _WORD_ENCRYPTED)
    start = 0
    for _ in range(_EXCEL_FIRST_RECORDS if kind == "xls" else 0):
        record, size = struct.unpack("<HH", head[start : start + 4].ljust(4, b"\0"))
        if record == _EXCEL_FILE_PASS:
            return True
        start += 4 + size
    return False


def _without_ruby(package: ZipFile) -> bytes | None:
    """The file with plain words in place of those that have a reading above them, which office-oxide would drop."""
    parts = {name: package.read(name) for name in package.namelist() if name.endswith(".xml")}
    if not any(b"<w:ruby>" in part for part in parts.values()):
        return None
    with ZipFile(rewritten := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(package.namelist()):
            # The ruby is inside a run, and its base holds runs of its own.
            plain = name in parts and _RUBY_END.sub(b"<w:r>", _RUBY_START.sub(b"</w:r>", parts[name]))
            copy.writestr(name, plain or package.read(name))
    return rewritten.getvalue()
