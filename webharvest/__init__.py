"""Harvest web sites again and again with Scrapy and XML templates.

`run`, `open` and `extract` are the interface for scripts and notebooks. They are loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from webharvest.errors import ArgumentError, HarvestError, TemplateError
from webharvest.version import __version__

if TYPE_CHECKING:
    from webharvest.api.crawls import run
    from webharvest.api.harvests import Harvest, open
    from webharvest.api.pages import Extracted, extract
else:
    _MODULES = {"run": "crawls", "Harvest": "harvests", "open": "harvests", "Extracted": "pages", "extract": "pages"}

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'webharvest' has no attribute {name!r}")
        return getattr(import_module(f"webharvest.api.{_MODULES[name]}"), name)


__all__ = [
    "ArgumentError",
    "Extracted",
    "Harvest",
    "HarvestError",
    "TemplateError",
    "__version__",
    "extract",
    "open",
    "run",
]
