"""Scrapy's storages for S3 and Google Cloud Storage, made to upload a large file in parts."""

import asyncio
import io
from typing import Any

from scrapy.pipelines import files

# A larger file is uploaded in parts. One request to S3 takes 5 GB at most, and Scrapy reads a file for GCS into memory.
PART_BYTES = 16 * 2**20


def _is_large(body: io.BytesIO) -> bool:
    size = body.seek(0, io.SEEK_END)
    body.seek(0)
    return size > PART_BYTES


class S3FilesStore(files.S3FilesStore):
    def persist_file(self, path: str, buf: io.BytesIO, info: Any, meta: Any = None, headers: Any = None) -> Any:
        if not _is_large(buf):
            return super().persist_file(path, buf, info, meta, headers)
        from s3transfer.manager import TransferConfig, TransferManager

        options = {"ACL": self.POLICY, "CacheControl": self.HEADERS["Cache-Control"], "Metadata": meta}
        options["ContentType"] = (headers or {}).get("Content-Type")
        config = TransferConfig(PART_BYTES, PART_BYTES, max_in_memory_upload_chunks=2)

        def upload() -> None:
            with TransferManager(self.s3_client, config) as manager:
                manager.upload(buf, self.bucket, self.prefix + path, {k: v for k, v in options.items() if v}).result()

        return asyncio.to_thread(upload)


class GCSFilesStore(files.GCSFilesStore):
    def persist_file(self, path: str, buf: io.BytesIO, info: Any, meta: Any = None, headers: Any = None) -> Any:
        if not _is_large(buf):
            return super().persist_file(path, buf, info, meta, headers)
        blob = self.bucket.blob(self.prefix + path, chunk_size=PART_BYTES)
        blob.cache_control, blob.metadata = self.CACHE_CONTROL, meta
        options = {"content_type": (headers or {}).get("Content-Type"), "predefined_acl": self.POLICY}
        return asyncio.to_thread(blob.upload_from_file, buf, timeout=self.UPLOAD_TIMEOUT or 60, **options)
