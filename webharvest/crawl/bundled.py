"""Finds the files that a deployed egg has brought along in its templates/."""

from pathlib import Path

from webharvest.installation import shipped
from webharvest.seeds.spelling import existing_path


def resolve_bundled_path(argument: str, home: Path) -> str:
    """Returns the path in a templates/ folder if the argument names nothing in `home`, else the argument."""
    written = argument.strip()
    if not existing_path(written, home):
        for folder in (home / "templates", shipped("templates")):
            if path := existing_path(written.removeprefix("./").removeprefix("templates/"), folder):
                return str(path)
    return argument
