"""A web site on loopback that a test fills, changes and watches."""

import hashlib
import mimetypes
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    method: str
    path: str
    headers: Any
    body: bytes
    time: float
    handler: BaseHTTPRequestHandler
    status: int | None = None


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


class Site:
    """`site[path] = answer`, where the path includes any query.

    An answer is text, bytes, a Reply, or a function of the Hit that returns one of them. A function that returns
    None has written to `hit.handler.wfile` itself. `site.fallback` answers every other path.
    """

    def __init__(self, address="127.0.0.1", tls=None):
        self.answers = {}
        self.fallback = Reply("not found", 404)
        self.hits = []
        self.etags = True
        self._tls = tls
        self._address = (address, 0)
        self.start()
        self.origin = f"{'https' if tls else 'http'}://{address}:{self._address[1]}"

    def start(self):
        self._server = _Server(self._address, _Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self._server.site = self
        self._address = self._server.server_address
        self.running = True
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self.running:
            self.running = False
            self._server.shutdown()
            self._server.server_close()

    def __setitem__(self, path, answer):
        self.answers[path] = answer

    def __delitem__(self, path):
        del self.answers[path]

    def url(self, path="/"):
        return self.origin + path

    def paths(self):
        """The paths asked for so far, in order, without robots.txt."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients that hang up are what many tests are about."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        if not site.running:
            self.close_connection = True
            return
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        hit = Hit(self.command, self.path, self.headers, body, time.monotonic(), self)
        site.hits.append(hit)
        answer = site.answers.get(self.path, site.fallback)
        if callable(answer):
            answer = answer(hit)
        if answer is None:
            self.close_connection = True
            return
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        media_type = mimetypes.guess_type(self.path.partition("?")[0])[0] or "text/html"
        headers = {"Content-Type": media_type + "; charset=utf-8" * isinstance(reply.body, str)}
        hit.status = reply.status
        if site.etags and reply.status == 200:
            headers["ETag"] = f'"{hashlib.sha1(content).hexdigest()}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                hit.status, content = 304, b""
        self.send_response(hit.status)
        for name, value in {**headers, "Content-Length": len(content), **reply.headers}.items():
            if value is not None:
                self.send_header(name, value)
        with suppress(OSError):
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_PUT = do_GET

    def log_message(self, *args):
        pass
