"""The defaults. A working folder's own settings override them, then a template, then the command line."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

from webharvest.installation import PACKAGE, USER_PACKAGE
from webharvest.version import __version__

BOT_NAME = "webharvest"
COMMANDS_MODULE = "webharvest.cli.commands"
SPIDER_LOADER_CLASS = "webharvest.spiders.loader.TemplateSpiderLoader"
SPIDER_MODULES = ["webharvest.spiders"]
# An installed package is no place for the user's spiders.
NEWSPIDER_MODULE = "webharvest.spiders" if (PACKAGE.parent / "scrapy.cfg").is_file() else ""

# Relative paths resolve against this folder, and its templates/ adds to the shipped ones.
WEBHARVEST_HOME = os.environ.get("WEBHARVEST_HOME", ".")

# Politeness. Without jitter, no two requests to a host are ever closer than the delay.
USER_AGENT = f"webharvest/{__version__} (Scrapy)"
ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = 0.25
DOWNLOAD_DELAY_JITTER = 0
CONCURRENT_REQUESTS_PER_DOMAIN = 2
# Only requests that are on the wire count, so this many hosts can stall before any other has to wait.
CONCURRENT_REQUESTS = 256
# Seconds that a host is left alone after a failure; it doubles while the failure lasts.
WEBHARVEST_BACKOFF = 1.0
# Seconds to keep trying a host that has answered before and can no longer be reached.
WEBHARVEST_PATIENCE = 30.0
# The longest Retry-After or Crawl-delay to wait out. A host that asks for more is left for the next run.
WEBHARVEST_MAX_PAUSE = 900.0

# Safety. Both consoles run Python for whoever connects.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
# Hosts on private addresses that pages may lead to, beside the seeds' own.
WEBHARVEST_PRIVATE_HOSTS: list[str] = []

# Limits. Sizes are in bytes, after decompression.
DOWNLOAD_MAXSIZE = 64 * 2**20
WEBHARVEST_FILE_MAXSIZE = 16 * 2**30
URLLENGTH_LIMIT = 32_768
# The longest silence. A transfer of any length goes on while it averages 1 KB a second.
DOWNLOAD_TIMEOUT = 60
RESPONSE_MAX_ACTIVE_SIZE = 64 * 2**20
DOWNLOAD_WARNSIZE = 0
# Unused connections close soon, because a crawl may touch many hosts.
CONNECTION_KEEPALIVE_TIMEOUT = 5.0
REDIRECT_HTTP_CODES = [300, 301, 302, 303, 307, 308]

# No Accept-Language: a site should answer in its own.
DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Language": None,
}

# Rendering. The browser is an installed Chromium, Chrome or Edge, unless this names another.
WEBHARVEST_CHROMIUM = os.environ.get("WEBHARVEST_CHROMIUM")
# Chromium's sandbox cannot run as root or in most containers. Set this to 0 to render without it.
WEBHARVEST_CHROMIUM_SANDBOX = os.environ.get("WEBHARVEST_CHROMIUM_SANDBOX") or True
# Pages that one process renders at a time.
WEBHARVEST_RENDER_TABS = 4
# A page fails to render in `process_response`. This is Scrapy's coming default for that, without which it warns.
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True

# Runs.
WEBHARVEST_CLOCK = "time.time"
WEBHARVEST_ALARMS = True
# The ids of alarms and error pages to accept, as their messages give them.
WEBHARVEST_ACCEPT: list[str] = []
WEBHARVEST_HISTORY_DAYS = 730
WEBHARVEST_WEBHOOK = os.environ.get("WEBHARVEST_WEBHOOK")
# Whether to ask servers only for what changed. None does, unless your own item pipelines need to see every item.
WEBHARVEST_VALIDATORS = None
# Seconds of silence after which a worker's pages go to the others.
WEBHARVEST_LEASE = 30.0
# Seconds to wait for a shared store that has gone away.
WEBHARVEST_STORE_PATIENCE = 300.0

LOG_LEVEL = "INFO"
# Lifted by `-L DEBUG`.
LOG_LEVELS = {"scrapy": "WARNING"}
LOG_VERSIONS: list[str] = []
LOG_ROOT_FORMATTER = "webharvest.crawl.logs.RedactingFormatter"
LOG_FORMATTER = "webharvest.crawl.logs.QuietLogFormatter"
# These failures are logged once, as they go to errors.tsv.
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"
# It reads and parses each callback's source.
WARN_ON_GENERATOR_RETURN_VALUE = False

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"tsv": "webharvest.extensions.feed_formats.TsvItemExporter"}
MEDIA_STORAGES = {"s3": "webharvest.pipelines.buckets.S3FilesStore", "gs": "webharvest.pipelines.buckets.GCSFilesStore"}

if sys.platform != "win32":
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"

# Generated spiders add these to Scrapy's own components. ITEM_PIPELINES, DOWNLOADER_MIDDLEWARES and the like stay
# free for yours, so that setting one never switches off the store, and a plain Scrapy spider here works as anywhere.
WEBHARVEST_DOWNLOAD_COMPONENTS = {
    "DOWNLOAD_HANDLERS": {
        "http": "webharvest.download.web.WebHandler",
        "https": "webharvest.download.web.WebHandler",
        "file": "webharvest.download.local.LocalHandler",
        "data": None,
        "ftp": None,
        "s3": None,
    },
    "DOWNLOADER_MIDDLEWARES": {
        "webharvest.middlewares.site_settings.SiteSettingsMiddleware": 90,
        "webharvest.middlewares.robots.RobotsMiddleware": 100,
        "webharvest.middlewares.backoff.BackoffMiddleware": 570,
        "webharvest.download.rendering.middleware.RenderMiddleware": 610,
        "webharvest.middlewares.login.LoginMiddleware": 650,
        "webharvest.middlewares.credentials.CredentialsMiddleware": 700,
        "webharvest.middlewares.proxies.ProxyMiddleware": 750,
        "webharvest.middlewares.saved.SavedFilesMiddleware": 10_000,
        # The ones above do the work of these, host by host.
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.uriuserinfo.UriUserInfoMiddleware": None,
        "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": None,
        "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": None,
        "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": None,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
        "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": None,
        # A refresh is followed as a link is, within scope and depth.
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
    },
    "EXTENSIONS": {
        "scrapy.extensions.telnet.TelnetConsole": None,
        "scrapy.extensions.remote_control.RemoteControl": None,
        "scrapy.extensions.logstats.LogStats": None,
    },
}
WEBHARVEST_HARVEST_COMPONENTS = {
    "ITEM_PIPELINES": {
        "webharvest.pipelines.whitespace.WhitespacePipeline": 1,
        "webharvest.pipelines.files.DownloadsPipeline": 1010,
        "webharvest.pipelines.store.StorePipeline": 1020,
        "webharvest.pipelines.export.ExportPipeline": 1030,
    },
    "DOWNLOADER_MIDDLEWARES": {"webharvest.middlewares.sessions.SessionMiddleware": 690},
    "SPIDER_MIDDLEWARES": {
        "webharvest.middlewares.visits.VisitMiddleware": -1000,
        "webharvest.middlewares.visits.RefererPolicy": 700,
        # The frontier does the work of these, once for a request and not for every item.
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
    },
    "EXTENSIONS": {
        "webharvest.extensions.progress.ProgressLine": 0,
        "webharvest.extensions.workers.Workers": 0,
        "webharvest.extensions.feeds.StoreFeedExporter": 0,
        "scrapy.extensions.feedexport.FeedExporter": None,
    },
}

# The user's own modules are found in the working folder, and `webharvest init` makes a package for them there.
if (_home := os.path.abspath(os.path.expanduser(WEBHARVEST_HOME))) not in sys.path:
    sys.path.append(_home)
if find_spec(USER_PACKAGE):
    if find_spec(f"{USER_PACKAGE}.spiders"):
        NEWSPIDER_MODULE = f"{USER_PACKAGE}.spiders"
        SPIDER_MODULES.append(NEWSPIDER_MODULE)
    if find_spec(f"{USER_PACKAGE}.settings"):
        _own = vars(import_module(f"{USER_PACKAGE}.settings"))
        globals().update({name: value for name, value in _own.items() if name.isupper()})
