"""The storage of a local feed. The file is replaced in one step, and stays valid when a run appends to it."""

import shutil
import tempfile
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.exporters import CsvItemExporter, JsonItemExporter, JsonLinesItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FileFeedStorage

from webharvest.errors import ExportError
from webharvest.export import appending
from webharvest.export.staging import replacing, writing
from webharvest.store.database import Store
from webharvest.store.results import appends

# Stored in place of the position of a run's first item, when the file holds nothing else.
_WHOLE_FILE = -1


def can_concatenate(exporter: type, options: dict[str, Any]) -> bool:
    """Whether one feed after another is still a valid feed."""
    if issubclass(exporter, CsvItemExporter):
        return not options["item_export_kwargs"].get("include_headers_line", True)
    return not issubclass(exporter, JsonItemExporter | XmlItemExporter)


class FeedFile:
    """Collects a feed in a temporary file until `publish`. `mode` is that of `open`: ab, wb or xb."""

    supported_modes = FileFeedStorage.supported_modes

    def __init__(self, path: Path, mode: str, exporter: type, options: dict[str, Any]) -> None:
        self.path = path.resolve()
        self._mode = mode
        self._exporter = exporter
        self._options = options

    def check(self) -> None:
        """Raises ExportError if the feed could not be written, or would spoil the file."""
        if self.path.is_dir():
            raise ExportError(f"cannot write the feed {self.path}: it is a folder")
        with writing(self.path):
            self.open().close()
            if self._mode == "xb" and self.path.exists():
                raise ExportError(f'the feed {self.path} exists and its mode is "create"; remove it, or use -O')
            if not self._earlier_size() or can_concatenate(self._exporter, self._options):
                return
            with self._earlier() as old:
                if "postprocessing" in self._options:
                    raise ValueError("it is post-processed")
                if issubclass(self._exporter, JsonItemExporter):
                    appending.end_of_json(old)
                elif issubclass(self._exporter, XmlItemExporter):
                    appending.end_of_xml(old)
                else:
                    getincrementaldecoder(self._options["encoding"] or "utf-8")().decode(old.read(2**16))

    def open(self, spider: Spider | None = None) -> IO[bytes]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=self.path.parent)

    def store(self, file: IO[bytes]) -> None:
        file.close()

    def publish(self, new: IO[bytes], exporter: Any, store: Store, run: int) -> None:
        """Writes the items in `new` to the feed's path. They replace any that `run` appended at an earlier export."""
        self.check()
        new.seek(0)
        size = self._earlier_size()
        keep = appends.start_of(store, run, self.path, size) if size else _WHOLE_FILE
        with replacing(self.path) as joined:
            if keep == _WHOLE_FILE:
                shutil.copyfileobj(new, joined)
                start = _WHOLE_FILE
            else:
                with self._earlier() as old:
                    start = self._join(exporter, old, keep, new, joined)
            if self._mode == "ab":
                appends.remember(store, run, self.path, joined.tell(), start)

    def _earlier_size(self) -> int:
        """The size of the file that the feed is appended to, or 0."""
        return self.path.stat().st_size if self._mode == "ab" and self.path.exists() else 0

    @contextmanager
    def _earlier(self) -> Iterator[IO[bytes]]:
        """Opens the file that the feed is appended to. A ValueError in the block becomes an ExportError."""
        try:
            with self.path.open("rb") as old:
                yield old
        except ValueError as cause:
            remedy = "name another file, or replace it with -O"
            raise ExportError(f"cannot append to the feed {self.path}: {cause}; {remedy}") from None

    def _join(self, exporter: Any, old: IO[bytes], keep: int | None, new: IO[bytes], joined: IO[bytes]) -> int:
        if can_concatenate(self._exporter, self._options):
            lines = isinstance(exporter, JsonLinesItemExporter) and "postprocessing" not in self._options
            return appending.join_bytes(old, keep, new, joined, lines=lines)
        if isinstance(exporter, CsvItemExporter):
            return appending.join_table(old, keep, new, joined, str(exporter.encoding), exporter.csv_writer.dialect)
        join = appending.join_json if isinstance(exporter, JsonItemExporter) else appending.join_xml
        return join(old, keep, new, joined)
