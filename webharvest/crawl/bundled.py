"""Finds the files that a deployed egg has brought along in its templates/."""

from pathlib import Path

from webharvest.seeds.spelling import existing_path
from webharvest.template.source import shipped_folder


def resolve_bundled_path(argument: str, home: Path) -> str:
    """An argument that names nothing in `home` but something in a templates/ folder, as that path. Else unchanged."""
    written = argument.strip()
    if not existing_path(written, home):
        for folder in (home / "templates", Path(str(shipped_folder()))):
            if path := existing_path(written.removeprefix("./").removeprefix("templates/"), folder):
                return str(path)
    return argument
