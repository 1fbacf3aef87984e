"""Refuses a setting of the wrong kind before any request, rather than when it is first needed."""

from scrapy.settings import BaseSettings

from webharvest.errors import ArgumentError

_SWITCHES = ("WEBHARVEST_ALARMS", "WEBHARVEST_VALIDATORS", "REFERER_ENABLED")
_COUNTS = ("CONCURRENT_REQUESTS", "DEPTH_LIMIT", "URLLENGTH_LIMIT", "WEBHARVEST_RENDER_TABS")
_AMOUNTS = (
    *("LOGSTATS_INTERVAL", "WEBHARVEST_BACKOFF", "WEBHARVEST_HISTORY_DAYS", "WEBHARVEST_LEASE"),
    *("WEBHARVEST_MAX_PAUSE", "WEBHARVEST_PATIENCE", "WEBHARVEST_STORE_PATIENCE"),
)


def check_settings(settings: BaseSettings) -> None:
    """Those that a template can set for its own site are checked with its SiteSettings."""
    kinds = (
        (_SWITCHES, settings.getbool, "0 or 1"),
        (_COUNTS, settings.getint, "a whole number, as in 30"),
        (_AMOUNTS, settings.getfloat, "a number, as in 30"),
    )
    for names, read, wanted in kinds:
        for name in names:
            try:
                value = read(name)
                valid = value > 0 if name == "WEBHARVEST_LEASE" else value >= 0
            except (ValueError, TypeError):
                valid = False
            if not valid:
                raise ArgumentError(f'{name} is "{settings[name]}"; give {wanted}')
