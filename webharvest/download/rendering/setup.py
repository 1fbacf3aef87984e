"""What rendering needs of this machine, checked without importing any of it."""

import shutil
from importlib.util import find_spec

from scrapy.exceptions import IgnoreRequest
from scrapy.settings import BaseSettings

from webharvest.download.errors import DiskError
from webharvest.errors import HarvestError

# In a rendered page's meta: the reason and the URL of each thing that it had to do without.
MISSED = "webharvest_missed"

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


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
        raise HarvestError(f"{template}: rendering needs Playwright; run pip install '.[render]' in the project")
    if given := str(settings["WEBHARVEST_CHROMIUM"] or ""):
        if found := shutil.which(given):
            return found
        raise HarvestError(f'WEBHARVEST_CHROMIUM: "{given}" is not a program; give the path of Chromium or Chrome')
    if found := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return found
    raise HarvestError(
        f"{template}: rendering needs Chromium; run apt install chromium, or set WEBHARVEST_CHROMIUM to its path"
    )
