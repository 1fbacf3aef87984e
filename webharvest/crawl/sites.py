"""The templates of one run, each with its seeds, options and manners."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from scrapy.settings import BaseSettings

from webharvest import installation
from webharvest.crawl import logs
from webharvest.crawl.options import Options, home_of
from webharvest.crawl.scope import Bounds
from webharvest.crawl.site_settings import PER_HOST, SiteSettings
from webharvest.seeds import Seeds
from webharvest.template.library import Library
from webharvest.template.model import Template
from webharvest.web.urls import origin_of, path_of, plain_twin

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Site:
    template: Template
    options: Options
    settings: SiteSettings
    bounds: Bounds
    origins: set[str] = field(default_factory=set)
    has_http_seed: bool = False

    @cached_property
    def downloads_links(self) -> bool:
        rules = (page.links for page in self.template.pages.values() if page.links)
        return any(rule.download_documents or rule.download_images for rule in rules)

    def trusts(self, url: str) -> bool:
        """Whether the URL may have the template's headers, cookies and login."""
        origin = origin_of(url)
        if not self.template.hosts:
            return origin in self.origins or plain_twin(origin) in self.origins
        return self.template.owns(url) and (self.has_http_seed or origin.startswith("https:"))

    def may_log_in_at(self, url: str) -> bool:
        login = self.template.login
        return self.trusts(url) or (login is not None and origin_of(url) == origin_of(login.url))

    def lax_for(self, url: str) -> bool:
        """Whether turning off certificate checks applies to the URL. In a template, it applies to its own hosts."""
        return self.template.tuning.verify is None or self.trusts(url)


class Sites:
    """With a `library`, each seed goes to the template whose hosts match it, and otherwise to `template`."""

    def __init__(
        self,
        template: Template,
        seeds: Seeds,
        arguments: Mapping[str, object],
        settings: BaseSettings,
        library: Library | None = None,
    ) -> None:
        self.arguments = arguments
        self._settings = settings
        self._library = library
        self.by_name: dict[str, Site] = {}
        self.main = self._add(template)
        settings.setdict({n: v for n, v in template.tuning.settings.items() if n not in PER_HOST}, priority="spider")
        self.credentials = seeds.credentials
        logs.hide(password for _, password in seeds.credentials.values())
        self._real_folder = lru_cache(maxsize=1024)(os.path.realpath)
        self._roots = tuple(os.path.join(os.path.realpath(path_of(folder)), "") for folder in seeds.folders)
        # Where the user has sent the crawl, so that these may be on private addresses.
        self.origins: set[str] = set()
        self._by_origin: dict[str, Site] = {}
        for url in seeds.urls:
            self.add_seed(url)
        for folder in seeds.folders:
            self.main.bounds.add(folder)
        every = self.by_name.values()
        self.origins.update(origin_of(site.template.login.url) for site in every if site.template.login)
        self.have_credentials = bool(seeds.credentials) or any(
            site.settings.private_headers or site.settings.cookies for site in every
        )

    def add_seed(self, url: str) -> Site:
        origin = origin_of(url)
        site = self._by_origin.get(origin) or self._route(url, origin)
        site.bounds.add(url)
        return site

    def for_url(self, url: str) -> Site:
        """The template of this run that owns the URL's host, or else the main one."""
        if len(self.by_name) == 1 or self._library is None:
            return self.main
        if site := self._by_origin.get(origin_of(url)):
            return site
        return next((site for site in self.by_name.values() if site.template.owns(url)), self.main)

    def local_path(self, path: Path) -> str | None:
        """The path with its links resolved, if that is inside a seed's folder."""
        if path.drive.startswith("\\") and not any(
            Path(root).drive.lower() == path.drive.lower() for root in self._roots
        ):
            # Even to resolve a path on another machine, Windows would log in there.
            return None
        folder, name = os.path.split(path)
        real = os.path.join(self._real_folder(folder), name)
        real = os.path.realpath(real) if name == ".." or os.path.islink(real) else real
        return real if os.path.join(real, "").startswith(self._roots) else None

    def _route(self, url: str, origin: str) -> Site:
        template = self._library.for_url(url) if self._library and not url.startswith("file:") else None
        site = self.main if template is None else self.by_name.get(template.name) or self._add_routed(template)
        self._by_origin[origin] = site
        self.origins.add(origin)
        site.origins.add(origin)
        site.has_http_seed |= origin.startswith("http:")
        return site

    def _add_routed(self, template: Template) -> Site:
        outputs = template.arguments.keys() & ({"format", "db"} - self.arguments.keys())
        if ignored := sorted({*outputs, *template.tuning.settings} - PER_HOST):
            logger.warning(
                "%s.xml: %s can only hold for a whole run; use `%s crawl %s`, or the command line",
                template.name,
                ", ".join(ignored),
                installation.command(),
                template.name,
            )
        return self._add(template)

    def _add(self, template: Template) -> Site:
        defaults = {"depth": self._settings.getint("DEPTH_LIMIT") or None}
        arguments = {**defaults, **template.arguments, **self.arguments}
        options = Options.parse(template.name, arguments, home_of(self._settings))
        site_settings = SiteSettings.of(template.tuning, self._settings)
        logs.hide(template.secrets)
        site = self.by_name[template.name] = Site(template, options, site_settings, Bounds(options.scope or "folder"))
        return site
