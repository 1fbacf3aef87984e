"""Packs this copy of webharvest, with the user's templates and code, as the egg that Scrapyd takes."""

import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from webharvest.errors import HarvestError
from webharvest.installation import PACKAGE, USER_PACKAGE, shipped
from webharvest.template.source import is_template
from webharvest.version import __version__

# Scrapyd holds an upload in memory several times over.
MOST_BYTES = 256 * 2**20
_TEMPLATES = "webharvest/templates"


def write_egg(file: IO[bytes], home: Path) -> None:
    """Writes the egg. The same files always give the same bytes."""
    with zipfile.ZipFile(file, "w") as egg:
        for name, content in sorted(_contents(home).items()):
            egg.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _contents(home: Path) -> dict[str, bytes]:
    folders = {f"webharvest/{name}": shipped(name) for name in ("templates", "examples")}
    folders |= {"webharvest": PACKAGE, USER_PACKAGE: home / USER_PACKAGE}
    contents = {f"{prefix}/{name}": content for prefix, folder in folders.items() for name, content in _files(folder)}
    if (own := home / "templates").resolve() != shipped("templates").resolve():
        for name, content in _files(own):
            if "/" not in name and is_template(name) and (hidden := contents.get(f"{_TEMPLATES}/{name}")):
                # In the egg the two share a folder, and the user's may extend the one that it replaces.
                contents[f"{_TEMPLATES}/shipped/{name}"] = hidden
                extends = rb"""(extends\s*=\s*["']\s*)%b(?:\.xml)?(?=\s*["'])""" % re.escape(Path(name).stem.encode())
                content = re.sub(extends, rb"\1shipped/" + name.encode(), content)
            contents[f"{_TEMPLATES}/{name}"] = content
    return contents | {
        "webharvest_egg.py": contents["webharvest/deployment/egg_settings.py"],
        # Under the project's own name, Scrapyd would mistake an installed webharvest for it.
        "EGG-INFO/PKG-INFO": f"Metadata-Version: 2.1\nName: webharvest-egg\nVersion: {__version__}\n".encode(),
        "EGG-INFO/entry_points.txt": b"[scrapy]\nsettings = webharvest_egg\n",
    }


def _files(folder: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file. Hidden files are left out, as they may hold secrets."""
    size = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name != "__pycache__" and not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            try:
                size += path.stat().st_size
                if size > MOST_BYTES:
                    raise HarvestError(f"{folder} holds over {MOST_BYTES >> 20} MiB; keep large files on the server")
                yield path.relative_to(folder).as_posix(), path.read_bytes()
            except OSError as error:
                raise HarvestError(f"{path} cannot be read: {error.strerror}") from None
