"""The download handler for saved pages and their files."""

import os
import stat

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import HtmlResponse, Response
from scrapy.http.response.body_file import BodyFileResponse

from webharvest.crawl.download_state import DownloadState
from webharvest.crawl.sites import Sites
from webharvest.download.body import SNIFF_BYTES, Body, headers_of, page_class
from webharvest.download.errors import RefusedError
from webharvest.download.meta import FILE, SITE
from webharvest.web.media_types import looks_like_html, media_type_for
from webharvest.web.urls import path_of

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")


class LocalHandler(BaseDownloadHandler):
    lazy = True

    async def download_request(self, request: Request) -> Response:
        return read_file(request, DownloadState.of(self.crawler).sites)


def read_file(request: Request, sites: Sites) -> Response:
    """Answers as a web server would. Raises RefusedError for anything outside the seeds' folders."""
    try:
        path = sites.local_path(path_of(request.url))
        if path is None:
            raise RefusedError("refused: outside the seed's folder")
        return _response_for(request, path)
    except (FileNotFoundError, NotADirectoryError):
        return Response(request.url, 404)
    except (OSError, ValueError) as error:
        raise RefusedError(f"cannot read the file: {getattr(error, 'strerror', error)}") from None


def _response_for(request: Request, path: str) -> Response:
    url, wanted, status = request.url, request.meta.get(FILE), os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return Response(url, flags=["skipped"])
    if not stat.S_ISREG(status.st_mode):
        raise RefusedError("not a regular file")
    etag = f'"{status.st_mtime_ns:x}-{status.st_ctime_ns:x}-{status.st_size:x}"'.encode()
    if request.headers.get(b"If-None-Match") == etag:
        return Response(url, 304)
    is_html = path.lower().endswith(_HTML_SUFFIXES)
    media_type = "text/html" if is_html else media_type_for(os.path.splitext(path)[1])
    response = _page(request, path, media_type, status.st_size) if wanted != "only" else None
    if response is None and wanted == "never":
        return Response(url, flags=["skipped"])
    response = response or BodyFileResponse(url, body_file=path)
    response.headers = headers_of([(b"Content-Type", media_type.encode()), (b"ETag", etag)])
    return response


def _page(request: Request, path: str, media_type: str, size: int) -> Response | None:
    with open(path, "rb", buffering=0) as file:
        head = file.read(SNIFF_BYTES)
        # A saved page keeps the name that its server gave it, such as index.php.
        kind = page_class(media_type, None, head) or (HtmlResponse if looks_like_html(head) else None)
        if kind is None:
            return None
        Body(request.meta[SITE].settings.page_limit, "DOWNLOAD_MAXSIZE").expect(size)
        return kind(request.url, body=head + file.readall())
