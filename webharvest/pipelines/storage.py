"""Writes downloads to the FILES_STORE: whole or not at all, and without reading a large one into memory."""

import asyncio
import io
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.response.body_file import BodyFileResponse
from scrapy.pipelines.files import FilesStoreProtocol, FSFilesStore, FTPFilesStore
from scrapy.pipelines.media import MediaPipeline
from scrapy.utils.defer import ensure_awaitable

from webharvest.download.errors import DiskError
from webharvest.errors import ArgumentError
from webharvest.export.file_names import long_path, relative_path
from webharvest.export.staging import move

_LIBRARIES = {"s3": "pip install boto3", "gs": "pip install google-cloud-storage"}
_PAUSES = (0.1, 0.4, 1.6)


def storage_uri(written: object, home: Path) -> str:
    """Returns FILES_STORE as Scrapy's storages need it."""
    uri = str(written)
    if "://" not in uri:
        return str(home / Path(uri).expanduser())
    with storage_errors(uri):
        # A bucket's prefix is joined to a file's name with nothing between them.
        parts = urlsplit(uri.rstrip("/") + "/")
        if parts.scheme == "ftp" and not parts.port:
            parts = parts._replace(netloc=f"{parts.netloc}:21")
    return parts.geturl()


@contextmanager
def storage_errors(uri: str) -> Iterator[None]:
    """Raises ArgumentError where Scrapy would crash, or go on without storing anything."""
    scheme = uri.partition("://")[0]
    try:
        yield
    except (NotConfigured, ImportError):
        remedy = _LIBRARIES.get(scheme, "install it")
        raise ArgumentError(f"FILES_STORE: the library for {scheme}:// is missing; {remedy}") from None
    except KeyError:
        raise ArgumentError(f"FILES_STORE: {scheme}:// is unknown; give a folder, or s3://, gs:// or ftp://") from None
    except Exception as error:
        raise ArgumentError(f"FILES_STORE: cannot use {uri}: {str(error) or 'check its host'}") from None


def open_body(response: Response) -> io.BufferedIOBase:
    return open(response.body_file, "rb") if isinstance(response, BodyFileResponse) else io.BytesIO(response.body)


class FileStorage:
    def __init__(self, store: FilesStoreProtocol, uri: str, out: Path, spool: Path) -> None:
        self._store, self._uri, self._spool = store, uri, spool
        self._out = os.path.join(out, "")
        self._folders: set[str] = set()
        # The umask can only be read by setting it.
        os.umask(umask := os.umask(0o022))
        self._mode = 0o666 & ~umask
        if isinstance(store, FTPFilesStore):
            parts = urlsplit(uri)
            store.username = unquote(parts.username) if parts.username else store.username
            store.password = unquote(parts.password) if parts.password else store.password

    async def save(self, path: str, response: Response, media_type: str, info: MediaPipeline.SpiderInfo) -> str:
        """Returns the path or URI that exports show. Raises DiskError."""
        try:
            if type(self._store) is FSFilesStore:
                return self.exported_path(self._write(os.path.join(self._store.basedir, path), response))
            # Over FTP, one of two uploads that create the same folder fails.
            for pause in _PAUSES:
                with suppress(Exception):
                    return await self._upload(path, response, media_type, info)
                await asyncio.sleep(pause)
            return await self._upload(path, response, media_type, info)
        except Exception as error:
            raise DiskError(
                f"cannot store a download in {self._uri}: {getattr(error, 'strerror', 0) or error}"
            ) from None

    def exported_path(self, path: str) -> str:
        """Returns a local path relative to the output folder, with forward slashes."""
        relative = path.removeprefix(self._out) if path.startswith(self._out) else relative_path(path, self._out)
        return os.fsencode(relative.replace(os.sep, "/")).decode(errors="replace")

    def _write(self, target: str, response: Response) -> str:
        if (folder := os.path.dirname(target)) not in self._folders:
            os.makedirs(long_path(folder), exist_ok=True)
            os.makedirs(self._spool, exist_ok=True)
            self._folders.add(folder)
        if isinstance(response, BodyFileResponse):
            source = str(response.body_file)
            os.chmod(source, self._mode)
        else:
            with open(source := os.path.join(self._spool, secrets.token_hex(8)), "wb") as file:
                file.write(response.body)
        move(source, long_path(target))
        return target

    async def _upload(self, path: str, response: Response, media_type: str, info: MediaPipeline.SpiderInfo) -> str:
        with open_body(response) as body:
            headers = {"Content-Type": media_type}
            await ensure_awaitable(self._store.persist_file(path, _Upload(body), info, headers=headers))
        scheme, _, place = self._uri.partition("://")
        return f"{scheme}://{place.rpartition('@')[2].rstrip('/')}/{path}"


class _Upload(io.BytesIO):
    """Scrapy's storages take a BytesIO. This one reads from a file, for those that stream."""

    def __init__(self, body: io.BufferedIOBase) -> None:
        super().__init__()
        self._body = body
        self.read, self.seek, self.tell = body.read, body.seek, body.tell  # type: ignore[method-assign]

    def getvalue(self) -> bytes:
        self._body.seek(0)
        return self._body.read()
