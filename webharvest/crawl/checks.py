"""Refuses a setting that is not valid, or that would have no effect, before any request."""

from scrapy.settings import BaseSettings, default_settings
from scrapy.spidermiddlewares.referer import RefererMiddleware

from webharvest.download.open_files import max_downloads
from webharvest.errors import ArgumentError

_SWITCHES = (
    "WEBHARVEST_ALARMS",
    "WEBHARVEST_VALIDATORS",
    "REFERER_ENABLED",
    "WEBHARVEST_CHROMIUM_SANDBOX",
    "DNSCACHE_ENABLED",
    "HTTPPROXY_ENABLED",
)
_COUNTS = (
    "CONCURRENT_REQUESTS",
    "DEPTH_LIMIT",
    "URLLENGTH_LIMIT",
    "WEBHARVEST_RENDER_TABS",
    "DNSCACHE_SIZE",
    "DOWNLOAD_WARNSIZE",
)
_AMOUNTS = (
    *("LOGSTATS_INTERVAL", "WEBHARVEST_BACKOFF", "WEBHARVEST_HISTORY_DAYS", "WEBHARVEST_LEASE"),
    *("WEBHARVEST_MAX_PAUSE", "WEBHARVEST_PATIENCE", "WEBHARVEST_STORE_PATIENCE"),
    *("CONNECTION_KEEPALIVE_TIMEOUT", "DNS_TIMEOUT"),
)
# Scrapy's settings that must keep their defaults with a template's spider, by the reason.
UNSUPPORTED = {
    "cached pages would be stored as fresh; a repeat run already fetches only what changed": ("HTTPCACHE_ENABLED",),
    "a page that was cut short would be stored as whole": ("DOWNLOAD_FAIL_ON_DATALOSS",),
    "content codings are always undone; to ask for none, put Accept-Encoding in DEFAULT_REQUEST_HEADERS": (
        *("COMPRESSION_ENABLED", "COMPRESSION_MAX_ENCODINGS"),
    ),
    "use DOWNLOAD_TLS_MIN_VERSION, DOWNLOAD_TLS_MAX_VERSION or DOWNLOADER_CLIENT_TLS_CIPHERS": (
        *("DOWNLOADER_CLIENTCONTEXTFACTORY", "DOWNLOADER_CLIENT_TLS_METHOD", "DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING"),
    ),
    "names are looked up by the system's resolver": ("DNS_RESOLVER", "TWISTED_DNS_RESOLVER"),
    "use CONCURRENT_REQUESTS or CONCURRENT_REQUESTS_PER_DOMAIN": (
        *("CONCURRENT_CONNECTIONS_PER_HANDLER", "CONCURRENT_REQUESTS_PER_IP"),
    ),
    "requests use HTTP/1.1": ("HTTP2_MAX_FRAME_SIZE", "HTTPX_HTTP2_ENABLED"),
    "the store queues the requests, orders them and drops repeats": (
        *("DEPTH_PRIORITY", "DEPTH_STATS_VERBOSE", "DUPEFILTER_CLASS", "DUPEFILTER_DEBUG"),
        *("REQUEST_FINGERPRINTER_CLASS", "SCHEDULER_DEBUG", "SCHEDULER_PRIORITY_QUEUE"),
        *(
            "SCHEDULER_DISK_QUEUE",
            "SCHEDULER_MEMORY_QUEUE",
            "SCHEDULER_START_DISK_QUEUE",
            "SCHEDULER_START_MEMORY_QUEUE",
        ),
    ),
    "a refresh is followed as a link is, within scope and depth": (
        *("METAREFRESH_ENABLED", "METAREFRESH_IGNORE_TAGS", "METAREFRESH_MAXDELAY", "METAREFRESH_SCRIPTING"),
    ),
    "the consoles would run Python for whoever connects": ("TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED"),
    "the download handlers need asyncio": ("TWISTED_REACTOR",),
    "the store holds the queue; to share it between machines, use -a store=": ("SCHEDULER",),
}
_TLS = ("DOWNLOAD_TLS_MIN_VERSION", "DOWNLOAD_TLS_MAX_VERSION", "DOWNLOADER_CLIENT_TLS_CIPHERS")
_OWN_DEFAULTS = {
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "SCHEDULER": "webharvest.crawl.scheduler.StoreScheduler",
}


def check_settings(settings: BaseSettings) -> None:
    """Raises ArgumentError. Also lowers CONCURRENT_REQUESTS to what the limit on open files allows.

    The settings that a template can give its own site are checked with its SiteSettings.
    """
    _check_kinds(settings)
    for reason, names in UNSUPPORTED.items():
        for name in names:
            if settings.getpriority(name) and not _has_default(settings, name):
                raise ArgumentError(f"{name} cannot be changed for a template's spider: {reason}")
    try:
        RefererMiddleware(settings)
    except (RuntimeError, ImportError, NameError):
        policy = settings["REFERRER_POLICY"]
        raise ArgumentError(f'REFERRER_POLICY is "{policy}"; give a policy such as no-referrer or origin') from None
    if any(settings.getpriority(name) for name in _TLS):
        from webharvest.download.tls import TlsContexts

        TlsContexts(settings)
    if not 0 < settings.getint("CONCURRENT_REQUESTS") <= max_downloads():
        settings.set("CONCURRENT_REQUESTS", max_downloads(), priority=settings.getpriority("CONCURRENT_REQUESTS") or 0)


def _has_default(settings: BaseSettings, name: str) -> bool:
    default = _OWN_DEFAULTS.get(name, getattr(default_settings, name, None))
    if isinstance(default, bool):
        return str(settings[name]).lower() in (("1", "true") if default else ("0", "false"))
    return str(settings[name] or 0) == str(default or 0)


def _check_kinds(settings: BaseSettings) -> None:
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
