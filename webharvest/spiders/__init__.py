"""Every template is a spider. Python spiders in this package are found too, and can extend a generated one."""

from webharvest.spiders.loader import generated

__all__ = ["generated"]
