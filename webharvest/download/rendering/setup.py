"""What rendering needs of this machine, checked without importing any of it."""

import os
import shutil
import sys
from importlib.util import find_spec

from scrapy.exceptions import IgnoreRequest
from scrapy.settings import BaseSettings

from webharvest.download.errors import DiskError
from webharvest.errors import HarvestError

# In a rendered page's meta: the reason and the URL of each thing that it had to do without.
MISSED = "webharvest_missed"

SANDBOX_REMEDY = "run as another user, or set WEBHARVEST_CHROMIUM_SANDBOX=0 if you trust the sites"

_ON_PATH = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_ON_WINDOWS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_ON_MACOS = ("Google Chrome", "Chromium", "Microsoft Edge")


class RenderError(IgnoreRequest):
    """The page could not be rendered. After a `temporary` failure, another try is worth making."""

    def __init__(self, reason: str, *, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


class BrowserError(DiskError):
    """Chromium does not start. That too is a fault of this machine, so the run stops and the page stays queued."""


def find_chromium(settings: BaseSettings, template: str) -> str:
    """The browser's path. Raises HarvestError, naming the template that asks for it, if anything is missing."""
    if find_spec("playwright") is None:
        raise HarvestError(f"{template}: rendering needs Playwright; run pip install playwright")
    if given := str(settings["WEBHARVEST_CHROMIUM"] or ""):
        if not (found := shutil.which(given)):
            raise HarvestError(f'WEBHARVEST_CHROMIUM: "{given}" is not a program; give the path of Chromium or Chrome')
    elif not (found := next(filter(None, map(shutil.which, (*_ON_PATH, *_usual_places()))), None)):
        install = "run apt install chromium" if sys.platform == "linux" else "install Chrome"
        raise HarvestError(f"{template}: rendering needs Chromium; {install}, or set WEBHARVEST_CHROMIUM to its path")
    if uses_sandbox(settings) and sys.platform == "linux" and os.geteuid() == 0:
        raise HarvestError(f"{template}: Chromium's sandbox cannot run as root; {SANDBOX_REMEDY}")
    return found


def uses_sandbox(settings: BaseSettings) -> bool:
    """True unless the user has chosen to go without it."""
    chosen = settings.getbool("WEBHARVEST_CHROMIUM_SANDBOX", True)
    return bool(settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS").get("chromium_sandbox", chosen))


def _usual_places() -> list[str]:
    """Where installers put a browser on Windows and macOS. They do not add it to PATH."""
    if sys.platform == "darwin":
        folders = ("/Applications", os.path.expanduser("~/Applications"))
        return [f"{folder}/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS for folder in folders]
    roots = [root for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA") if (root := os.environ.get(name))]
    return [os.path.join(root, program) for program in _ON_WINDOWS for root in roots]
