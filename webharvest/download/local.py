"""The download handler for saved pages and their files."""

import mimetypes
import os
import stat
from pathlib import Path
from typing import TYPE_CHECKING, cast

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import HtmlResponse, Response
from scrapy.http.response.body_file import BodyFileResponse

from webharvest.download.body import SNIFF_BYTES, Body, page_class
from webharvest.download.errors import RefusedError
from webharvest.download.meta import FILE, SITE
from webharvest.urls import path_of

if TYPE_CHECKING:
    from webharvest.spiders.polite import PoliteSpider


class LocalHandler(BaseDownloadHandler):
    """Answers as a web server would, and reads nothing outside the seeds' folders."""

    lazy = True

    async def download_request(self, request: Request) -> Response:
        try:
            return self.read(request)
        except (FileNotFoundError, NotADirectoryError):
            return Response(request.url, 404)
        except (OSError, ValueError) as error:
            raise RefusedError(f"cannot read the file: {getattr(error, 'strerror', error)}") from None

    def read(self, request: Request) -> Response:
        url, wanted = request.url, request.meta.get(FILE)
        sites = cast("PoliteSpider", self.crawler.spider).sites
        path = sites.local_path(path_of(url))
        if path is None:
            raise RefusedError("refused: outside the seed's folder")
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return Response(url, flags=["skipped"])
        if not stat.S_ISREG(status.st_mode):
            raise RefusedError("not a regular file")
        etag = f'"{status.st_mtime_ns:x}-{status.st_ctime_ns:x}-{status.st_size:x}"'.encode()
        if request.headers.get(b"If-None-Match") == etag:
            return Response(url, 304)
        is_html = path.endswith((".html", ".htm", ".xhtml", ".shtml"))
        media_type = "text/html" if is_html else mimetypes.guess_type(Path(path).name)[0] or ""
        headers = {b"Content-Type": media_type, b"ETag": etag}
        if wanted != "only":
            with open(path, "rb") as file:
                head = file.read(SNIFF_BYTES)
                # A saved page keeps the name that its server gave it, such as index.php.
                if (
                    kind := HtmlResponse
                    if is_html
                    else page_class(media_type, None, head) or page_class("", None, head)
                ):
                    Body(request.meta[SITE].manners.page_limit, "DOWNLOAD_MAXSIZE").expect(status.st_size)
                    return kind(url, headers=headers, body=head + file.read())
        if wanted == "never":
            return Response(url, flags=["skipped"])
        return BodyFileResponse(url, headers=headers, body_file=path)
