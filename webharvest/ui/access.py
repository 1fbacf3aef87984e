"""Who may talk to a local server, and what a browser may do with its answers."""

import secrets
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.typedefs import Handler

ADDRESS = "127.0.0.1"

_OWN_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
# For a harvested file. An SVG image is a document too, when its address is opened.
FILE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
# The interface's own code is no secret, and the address of a page or asset holds that page's unguessable key.
_WITHOUT_TOKEN = ("/static/", "/pages/")


def new_secret() -> str:
    return secrets.token_urlsafe(24)


def page_policy(assets: str) -> str:
    """For a harvested page: no script, form, frame or refresh, and no request but to the folder `assets`."""
    return (
        f"sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline' {assets}; img-src data: {assets}; "
        f"font-src data: {assets}; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
    )


@dataclass(slots=True)
class Access:
    """Admits requests that name this server as their host and origin, and that have its token."""

    # The command that runs the server, such as "workbench".
    name: str
    port: int
    token: str = field(default_factory=new_secret)
    # Good for one visit, because every user of this machine can read the command that starts a browser.
    ticket: str | None = field(default_factory=new_secret)

    @property
    def url(self) -> str:
        return f"http://{ADDRESS}:{self.port}/?token={self.token}"

    @property
    def ticket_url(self) -> str:
        return f"http://{ADDRESS}:{self.port}/?ticket={self.ticket}"

    @property
    def hosts(self) -> tuple[str, str]:
        return f"{ADDRESS}:{self.port}", f"localhost:{self.port}"

    def other_origin(self, host: str) -> str:
        """This server under its other name, to which a browser opens other connections and gives other rights."""
        return f"http://{self.hosts[host == self.hosts[0]]}"

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host")
        if host not in self.hosts:
            raise web.HTTPForbidden(text=f"The {self.name} answers only at {' and '.join(self.hosts)}.")
        origins = [f"http://{name}" for name in (self.hosts if request.path.startswith("/pages/") else [host])]
        if request.headers.get("Origin", origins[0]) not in origins:
            raise web.HTTPForbidden(text=f"The {self.name} does not answer other sites.")
        if self.ticket and _same(request.query.get("ticket", ""), self.ticket):
            self.ticket = None
            raise web.HTTPSeeOther(self.url)
        given = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not request.path.startswith(_WITHOUT_TOKEN) and not _same(given, self.token):
            raise web.HTTPForbidden(
                text=f"The token is missing or old. Open the address that scrapy {self.name} printed."
            )
        return await handler(request)


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Adds the headers that keep a browser from caching, sniffing or framing an answer."""
    response.headers.setdefault("Content-Security-Policy", _OWN_POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["X-DNS-Prefetch-Control"] = "off"


def _same(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)
