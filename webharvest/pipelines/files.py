"""Downloads images and linked binaries."""

import asyncio
import hashlib
import io
import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.response.body_file import BodyFileResponse
from scrapy.pipelines.files import FilesPipeline, FilesStoreProtocol, FSFilesStore
from scrapy.pipelines.media import FileException, FileInfo, MediaPipeline

from webharvest.crawl.links import as_fetched
from webharvest.crawl.state import CrawlState
from webharvest.crawl.visit import Visit, current
from webharvest.download.body import header
from webharvest.download.errors import RefusedError
from webharvest.download.naming import identify
from webharvest.items import File, Page, Record
from webharvest.pipelines.storage import open_storage, upload
from webharvest.web.urls import path_of, without_fragment

_HEAD_BYTES = 4096


class DownloadsPipeline(FilesPipeline):
    """Queues a page's files in the frontier, in the page's own transaction, and stores each as it arrives.

    So a page never waits for its files, a file is fetched once however many pages and workers want it, and a
    download that was under way survives a crash. An item of your own with `file_urls` waits for them, as in Scrapy.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._state = CrawlState.of(crawler)
        self._uri = str(crawler.settings["FILES_STORE"] or self._state.options.out / "files")
        if "://" not in self._uri:
            self._uri = str(self._state.home / Path(self._uri).expanduser())
        super().__init__(self._uri, crawler=crawler)
        self._handle_statuses(allow_redirects=True)
        self._cache_size = 10_000
        self._folders: set[str] = set()
        # The umask is only readable by setting it.
        os.umask(umask := os.umask(0o022))
        self._mode = 0o666 & ~umask

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _get_store(self, uri: str) -> FilesStoreProtocol:
        return open_storage(uri, super()._get_store)

    def process_item(self, item: Any) -> Any:  # type: ignore[override]
        visit = current.get()
        if isinstance(item, Page):
            if visit and (visit.image_urls or visit.other_urls):
                self._queue(visit, item)
        elif not isinstance(item, Record | File) and ItemAdapter(item).get(self.files_urls_field):
            return super().process_item(item)
        return item

    def _queue(self, visit: Visit, page: Page) -> None:
        """An image that an earlier pipeline took out of the item is not downloaded."""
        listed = {without_fragment(image["url"]) for image in page.images}
        linked = (
            {without_fragment(link["url"]) for link in page.links} if not listed.issuperset(visit.image_urls) else ()
        )
        images = (url for url in visit.image_urls if url in listed or url in linked)
        urls = [as_fetched(url) for url in (*images, *visit.other_urls)]
        visit.outlinks.files += urls
        for entry in self._state.links.files(visit, urls):
            self._state.links.add(visit, entry)

    async def keep(self, visit: Visit, response: Response) -> File | None:
        """Stores a visit's response. None if it is not wanted, or not a file, which the visit then says."""
        url = visit.lease.entry.url
        try:
            if "skipped" in response.flags:
                if visit.is_seed:
                    visit.fail("is a file, and files=none")
                return None
            return await self._store(url, response, visit)
        except RefusedError as error:
            visit.fail(str(error))
        except Exception as error:
            visit.abandoned = True
            self._state.abort(f"cannot store a download in {self._uri}: {getattr(error, 'strerror', None) or error}")
        finally:
            if isinstance(response, BodyFileResponse) and not url.startswith("file:"):
                Path(response.body_file).unlink(missing_ok=True)
        return None

    async def _store(self, url: str, response: Response, visit: Visit | None = None) -> File | None:
        spooled = isinstance(response, BodyFileResponse)
        with (
            open(response.body_file, "rb")
            if isinstance(response, BodyFileResponse)
            else io.BytesIO(response.body) as body
        ):
            disposition = response.headers.get(b"Content-Disposition")
            identity = identify(url, header(response, b"Content-Type"), disposition, body.read(_HEAD_BYTES))
            is_image = identity.media_type.startswith("image/")
            if (
                visit
                and not visit.lease.entry.file
                and visit.site.options.files == ("documents" if is_image else "images")
            ):
                return None
            size = body.seek(0, io.SEEK_END)
            checksum = await asyncio.to_thread(_checksum, body) if spooled and size > 2**20 else _checksum(body)
            width, height = _dimensions(body) if is_image else (None, None)
            if url.startswith("file:"):
                path = self._as_seen_from_out(str(path_of(url)))
            else:
                path = await self._persist(identity.path(url, checksum), body, size, identity.media_type)
        self.inc_stats("downloaded")
        return File(url, path, checksum, size, identity.media_type, identity.name, width, height)

    async def _persist(self, path: str, body: BinaryIO, size: int, media_type: str) -> str:
        body.seek(0)
        if type(self.store) is not FSFilesStore:
            headers = {"Content-Type": media_type}
            await upload(lambda: self.store.persist_file(path, _Upload(body), self.spiderinfo, headers=headers))
            scheme, _, place = self._uri.partition("://")
            return f"{scheme}://{place.rpartition('@')[2].rstrip('/')}/{path}"
        target = os.path.join(self.store.basedir, path)
        if (folder := os.path.dirname(target)) not in self._folders:
            os.makedirs(folder, exist_ok=True)
            os.makedirs(self._state.spool, exist_ok=True)
            self._folders.add(folder)
        if isinstance(body, io.BytesIO):
            source = os.path.join(self._state.spool, secrets.token_hex(8))
            with open(source, "wb") as file:
                file.write(body.getbuffer())
        else:
            source = body.name
            os.chmod(source, self._mode)
        _move(source, target)
        return self._as_seen_from_out(target)

    def _as_seen_from_out(self, path: str) -> str:
        out = os.path.join(self._state.options.out, "")
        relative = path.removeprefix(out) if path.startswith(out) else os.path.relpath(path, out)
        return os.fsencode(relative.replace(os.sep, "/")).decode(errors="replace")

    def media_to_download(self, request: Request, info: MediaPipeline.SpiderInfo, *, item: Any = None) -> None:
        """A stored file's name depends on its content, so there is nothing to look up beforehand."""

    async def media_downloaded(
        self, response: Response, request: Request, info: MediaPipeline.SpiderInfo, *, item: Any = None
    ) -> FileInfo:
        if response.status != 200:
            raise FileException(f"HTTP {response.status}")
        file = await self._store(request.url, response)
        assert file is not None
        return {"url": file.url, "path": file.path, "checksum": file.sha256, "status": "downloaded"}


class _Upload(io.BytesIO):
    """Scrapy's storages take a BytesIO. This one reads from a file, for those that stream."""

    def __init__(self, body: BinaryIO) -> None:
        super().__init__()
        self._body = body
        self.read, self.seek, self.tell = body.read, body.seek, body.tell  # type: ignore[method-assign, assignment]

    def getvalue(self) -> bytes:
        self._body.seek(0)
        return self._body.read()


def _checksum(body: BinaryIO) -> str:
    body.seek(0)
    return hashlib.file_digest(cast("io.BufferedIOBase", body), "sha256").hexdigest()


def _dimensions(body: BinaryIO) -> tuple[int | None, int | None]:
    import imagesize

    body.seek(0)
    # Whatever is wrong with an image's header, the file is still the one that was asked for.
    with suppress(Exception):
        width, height = imagesize.get(io.BytesIO(body.read(256 * 1024)))
        if 0 < width < 2**31 and 0 < height < 2**31:
            return int(width), int(height)
    return None, None


def _move(source: str, target: str) -> None:
    """The target appears whole or not at all, also on another file system."""
    try:
        os.replace(source, target)
    except OSError:
        beside = f"{target}.{secrets.token_hex(4)}.part"
        shutil.move(source, beside)
        os.replace(beside, target)
