"""Opens a FILES_STORE as people write it, which Scrapy's storages are particular about."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy.exceptions import NotConfigured
from scrapy.pipelines.files import FilesStoreProtocol, FTPFilesStore
from scrapy.utils.defer import ensure_awaitable

from webharvest.errors import ArgumentError

_LIBRARIES = {"s3": "pip install '.[s3]'", "gs": "pip install google-cloud-storage"}
_PAUSES = (0.1, 0.4, 1.6)


def open_storage(uri: str, build: Callable[[str], FilesStoreProtocol]) -> FilesStoreProtocol:
    """Raises ArgumentError where Scrapy would crash, or go on without storing anything."""
    if "://" not in uri:
        return build(uri)
    scheme = uri.partition("://")[0]
    try:
        # A bucket's prefix is joined to a file's name with nothing between them.
        parts = urlsplit(uri.rstrip("/") + "/")
        if scheme == "ftp" and not parts.port:
            parts = parts._replace(netloc=f"{parts.netloc}:21")
        storage = build(parts.geturl())
    except (NotConfigured, ImportError):
        remedy = _LIBRARIES.get(scheme, "install it")
        raise ArgumentError(f"FILES_STORE: the library for {scheme}:// is missing; {remedy}") from None
    except KeyError:
        raise ArgumentError(f"FILES_STORE: {scheme}:// is unknown; give a folder, or s3://, gs:// or ftp://") from None
    except Exception as error:
        raise ArgumentError(f"FILES_STORE: cannot use {uri}: {str(error) or 'check its host'}") from None
    if isinstance(storage, FTPFilesStore):
        storage.username = unquote(parts.username) if parts.username else storage.username
        storage.password = unquote(parts.password) if parts.password else storage.password
    return storage


async def upload(attempt: Callable[[], Any]) -> None:
    """Tries a few times. Over FTP, the loser of two uploads that both create a folder fails."""
    for pause in _PAUSES:
        with suppress(Exception):
            await ensure_awaitable(attempt())
            return
        await asyncio.sleep(pause)
    await ensure_awaitable(attempt())
