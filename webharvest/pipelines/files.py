"""Downloads images and linked files, through the hooks of Scrapy's FilesPipeline."""

import asyncio
import hashlib
import io
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.http.response.body_file import BodyFileResponse
from scrapy.pipelines.files import FilesPipeline
from scrapy.pipelines.media import FileException, FileInfo, MediaPipeline
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import arg_to_iter

from webharvest.crawl.keeping import kept_document
from webharvest.crawl.links import as_fetched
from webharvest.crawl.state import CrawlState
from webharvest.crawl.user_components import user_components
from webharvest.crawl.visit import Visit, current
from webharvest.download.body import header
from webharvest.download.errors import DiskError, RefusedError
from webharvest.download.naming import FileType, identify
from webharvest.items import File, Page, Record
from webharvest.pipelines.storage import FileStorage, open_body, storage_errors, storage_uri
from webharvest.store.archive.reading import Archive
from webharvest.web.urls import path_of, without_fragment

SpiderInfo = MediaPipeline.SpiderInfo

_HEAD_BYTES = 256 * 1024
_IDENTIFYING_BYTES = 4096
_LEGACY_ENCODINGS = {
    "zh": "GBK",
    "zh-tw": "Big5",
    "zh-hk": "Big5",
    "zh-hant": "Big5",
    "ja": "Shift_JIS",
    "ko": "EUC-KR",
}
_IDENTITY = "webharvest_identity"
_FILE = "webharvest_download"


class DownloadsPipeline(FilesPipeline):
    """Queues a page's files in the frontier, and stores each as it arrives.

    So a page never waits for its files, a file is fetched once however many pages want it, and a download survives a
    crash. An item of your own with `file_urls` waits for them, as in Scrapy. A subclass that ITEM_PIPELINES names
    takes the place of this class.
    """

    needs_unchanged_pages = False

    def __init__(self, store_uri: str, *, crawler: Crawler) -> None:
        self._state = state = CrawlState.of(crawler)
        with storage_errors(store_uri):
            super().__init__(store_uri, crawler=crawler)
        self._storage = FileStorage(self.store, store_uri, state.options.out, state.spool)
        self._chooses_requests = type(self).get_media_requests is not DownloadsPipeline.get_media_requests
        # The checksum at each path that a subclass has chosen.
        self._chosen_paths: dict[str, str] = {}
        # Of the last page whose encoding was needed for a file's name.
        self._encodings: dict[str, str | None] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        own = user_components(crawler, "ITEM_PIPELINES")
        if cls not in own and any(issubclass(each, cls) for each in own):
            raise NotConfigured
        state = CrawlState.of(crawler)
        return cls(
            storage_uri(crawler.settings["FILES_STORE"] or state.options.out / "files", state.home), crawler=crawler
        )

    def process_item(self, item: Any) -> Any:  # type: ignore[override]
        if isinstance(item, Record):
            return item
        if isinstance(item, Page):
            if visit := current.get():
                self._queue(visit, item)
        elif isinstance(item, File):
            return self.item_completed([(True, _file_info(item))], item, self.spiderinfo)
        elif self._chooses_requests or ItemAdapter(item).get(self.files_urls_field):
            return super().process_item(item)
        return item

    def get_media_requests(self, item: Any, info: SpiderInfo) -> list[Request]:
        """For a Page: its images, and the files of its links and records. Only the URLs of these requests are used."""
        if isinstance(item, Page) and (visit := current.get()):
            return [Request(url, NO_CALLBACK, meta={"verbatim_url": True}) for url in _wanted_urls(visit, item)]
        return super().get_media_requests(item, info)

    def media_to_download(self, request: Request, info: SpiderInfo, *, item: Any = None) -> None:
        """A stored file's path depends on its content, so there is nothing to look up before the download."""

    def file_path(
        self, request: Request, response: Response | None = None, info: SpiderInfo | None = None, *, item: Any = None
    ) -> str:
        """The path inside FILES_STORE. For a page's file, `item` is its File, complete but for `path`."""
        identity: FileType = request.meta[_IDENTITY]
        file: File = request.meta[_FILE]
        return identity.path(file.url, file.sha256)

    async def media_downloaded(
        self, response: Response, request: Request, info: SpiderInfo, *, item: Any = None
    ) -> FileInfo:
        """Stores the response at `file_path`. A saved page's file stays where it is."""
        if not 200 <= response.status < 300:
            raise FileException(f"HTTP {response.status}")
        file = request.meta.get(_FILE) or await _describe(request.url, request, response, lambda: None)
        if file.url.startswith("file:"):
            file.path = self._storage.exported_path(str(path_of(file.url)))
        else:
            path = self._checked(str(self.file_path(request, response=response, info=info, item=item)), request)
            file.path = await self._storage.save(path, response, file.media_type, info)
        self.inc_stats("downloaded")
        return _file_info(file)

    async def receive(self, visit: Visit, response: Response) -> File | None:
        """Returns the item for a visit's download. None if it is not wanted, or if the visit has failed."""
        entry, request = visit.lease.entry, response.request
        assert request is not None
        try:
            if "skipped" in response.flags:
                if visit.is_seed:
                    visit.fail("is a file, and files=none")
                return None
            file = await _describe(entry.url, request, response, lambda: self._legacy_encoding(visit))
            unwanted = "documents" if file.media_type.startswith("image/") else "images"
            if entry.file or visit.site.options.files != unwanted:
                request.meta["page_url"] = entry.source
                stored = await ensure_awaitable(self.media_downloaded(response, request, self.spiderinfo, item=file))
                file.path = stored["path"]
                return file
        except (RefusedError, FileException) as error:
            visit.fail(str(error))
        except DiskError as error:
            visit.abandoned = True
            self._state.abort(str(error))
        finally:
            if isinstance(response, BodyFileResponse) and not entry.url.startswith("file:"):
                Path(response.body_file).unlink(missing_ok=True)
        return None

    def _legacy_encoding(self, visit: Visit) -> str | None:
        """The encoding of the page that links to the file. For a page in UTF-8, the old one of its language."""
        source = visit.lease.entry.source
        if source not in self._encodings:
            with self._state.store.read() as connection:
                kept = Archive(connection).versions_behind(source)
            page = kept_document(kept[-1], visit.site.template.encoding) if kept else None
            encoding = page.encoding if page else visit.site.template.encoding
            by_language = (
                _LEGACY_ENCODINGS.get(page.language) or _LEGACY_ENCODINGS.get(page.language[:2]) if page else None
            )
            self._encodings = {source: by_language if encoding == "UTF-8" else encoding}
        return self._encodings[source]

    def _queue(self, visit: Visit, page: Page) -> None:
        # A page can have thousands of images, so requests are built only for a subclass that wants to see them.
        if self._chooses_requests:
            wanted: Iterable[str] = (each.url for each in arg_to_iter(self.get_media_requests(page, self.spiderinfo)))
        else:
            wanted = _wanted_urls(visit, page)
        urls = list(map(as_fetched, wanted))
        visit.outlinks.files += urls
        for entry in self._state.links.files(visit, urls):
            self._state.links.add(visit, entry)

    def _checked(self, path: str, request: Request) -> str:
        """A subclass may build its path from a name that the server gave."""
        if type(self).file_path is not DownloadsPipeline.file_path:
            checksum, parts = request.meta[_FILE].sha256, PureWindowsPath(path)
            if parts.anchor or ".." in parts.parts or not parts.name or "\0" in path:
                raise RefusedError(f'file_path returned "{path}"; it must be a path inside FILES_STORE')
            if self._chosen_paths.setdefault(os.path.normpath(path), checksum) != checksum:
                raise RefusedError(f'file_path returned "{path}" for two different files; add a part of item.sha256')
        return path


def _wanted_urls(visit: Visit, page: Page) -> list[str]:
    """An image that an earlier pipeline took out of the item is not downloaded."""
    if not visit.image_urls:
        return visit.other_urls
    listed = {without_fragment(image["url"]) for image in page.images}
    if not listed.issuperset(visit.image_urls):
        listed.update(without_fragment(link["url"]) for link in page.links)
    return [url for url in visit.image_urls if url in listed] + visit.other_urls


async def _describe(url: str, request: Request, response: Response, encoding: Callable[[], str | None]) -> File:
    """Returns the item without a path, and notes it on the request. Raises RefusedError for an error page."""
    with open_body(response) as body:
        head = body.read(_HEAD_BYTES)
        disposition = response.headers.get(b"Content-Disposition")
        identity = identify(url, header(response, b"Content-Type"), disposition, head[:_IDENTIFYING_BYTES], encoding)
        size = body.seek(0, io.SEEK_END)
        checksum = await asyncio.to_thread(_checksum, body) if size > 2**20 else _checksum(body)
    width, height = _dimensions(head) if identity.media_type.startswith("image/") else (None, None)
    file = File(url, "", checksum, size, identity.media_type, identity.name, width, height)
    request.meta.update({_IDENTITY: identity, _FILE: file})
    return file


def _file_info(file: File) -> FileInfo:
    return {"url": file.url, "path": file.path, "checksum": file.sha256, "status": "downloaded"}


def _checksum(body: io.BufferedIOBase) -> str:
    body.seek(0)
    return hashlib.file_digest(body, "sha256").hexdigest()


def _dimensions(head: bytes) -> tuple[int | None, int | None]:
    import imagesize

    # An image with a broken header is still the file that was asked for.
    with suppress(Exception):
        width, height = imagesize.get(io.BytesIO(head))
        if 0 < width < 2**31 and 0 < height < 2**31:
            return int(width), int(height)
    return None, None
