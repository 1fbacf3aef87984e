"""Names and paths that work on Windows and macOS as well as on Linux."""

import ntpath
import os
import re
import sys
from pathlib import Path

_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^\.|[. ]$')
# Windows takes these for devices, with any extension.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³])(?= *(?:\.|$))", re.IGNORECASE)


def portable_name(name: str) -> str:
    """The name of one file or folder, with `_` in place of whatever some system does not allow."""
    name = _UNSAFE.sub("_", name)
    return f"_{name}" if _DEVICE.match(name) else name


def long_path(path: str | Path) -> str:
    """The path in the form that Windows needs above 259 characters. On other systems, the path itself."""
    if sys.platform != "win32" or str(path).startswith("\\\\?\\"):
        return str(path)
    whole = ntpath.abspath(path)
    return "\\\\?\\UNC" + whole[1:] if whole.startswith("\\\\") else "\\\\?\\" + whole


def relative_path(path: str | Path, start: str | Path) -> str:
    """`path` as seen from `start`, with forward slashes. A path on another Windows drive stays absolute."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return str(path).replace(os.sep, "/")
