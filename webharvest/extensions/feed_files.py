"""A feed's local file, which is replaced in one step or not at all."""

import shutil
import tempfile
from codecs import getincrementaldecoder
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from scrapy import Spider, exporters

from webharvest.errors import ExportError
from webharvest.export import appending
from webharvest.export.staging import writing
from webharvest.store.database import Store
from webharvest.store.results import appends

Join = Callable[[IO[bytes], int | None, IO[bytes], IO[bytes]], int]
# In place of where a run's items start: the file holds nothing else.
_FIRST = -1


def can_concatenate(exporter: type, options: dict[str, Any]) -> bool:
    """Whether one feed after another is still a valid feed."""
    if issubclass(exporter, exporters.CsvItemExporter):
        return not options["item_export_kwargs"].get("include_headers_line", True)
    return not issubclass(exporter, exporters.JsonItemExporter | exporters.XmlItemExporter)


class FeedFile:
    """A feed storage. `mode` is that of `open`: ab, wb or xb."""

    def __init__(self, path: Path, mode: str, exporter: type, options: dict[str, Any]) -> None:
        self.path = path.resolve()
        self._mode = mode
        self._exporter = exporter
        self._options = options
        self._new = self.path.with_name(f".{self.path.name}.new")
        self._joined = self.path.with_name(f".{self.path.name}.joined")
        self._file: IO[bytes] | None = None

    def check(self) -> None:
        """Raises ExportError if the feed could not be written, or would spoil the file."""
        if self.path.is_dir():
            raise ExportError(f"cannot write the feed {self.path}: it is a folder")
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path.parent).close()
            if self._mode == "xb" and self.path.exists():
                raise ExportError(f'the feed {self.path} exists and its mode is "create"; remove it, or use -O')
            if self._appends_to_something() and not can_concatenate(self._exporter, self._options):
                try:
                    self._check_joinable()
                except ValueError as error:
                    raise self._refusal(error) from None

    def open(self, spider: Spider) -> IO[bytes]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._new.open("wb")
        return self._file

    def store(self, file: IO[bytes]) -> None:
        file.close()

    def publish(self, exporter: Any, store: Store, run: int) -> None:
        """Puts the stored feed in its place. Items that `run` appended at an earlier export are replaced."""
        self.check()
        whole, start = self._new, None
        if self._mode == "ab":
            size = self.path.stat().st_size if self.path.exists() else 0
            keep = appends.start_of(store, run, self.path, size)
            if size and keep != _FIRST:
                whole, start = self._joined, self._join(exporter, keep)
            appends.remember(store, run, self.path, whole.stat().st_size, _FIRST if start is None else start)
        with suppress(FileNotFoundError):
            shutil.copymode(self.path, whole)
        whole.replace(self.path)

    def clear(self) -> None:
        """Removes the temporary files."""
        with suppress(OSError):
            if self._file:
                self._file.close()
        self._new.unlink(missing_ok=True)
        self._joined.unlink(missing_ok=True)

    def _appends_to_something(self) -> bool:
        return self._mode == "ab" and self.path.exists() and self.path.stat().st_size > 0

    def _check_joinable(self) -> None:
        if "postprocessing" in self._options:
            raise ValueError("it is post-processed")
        encoding = self._options["encoding"] or "utf-8"
        with self.path.open("rb") as old:
            if issubclass(self._exporter, exporters.JsonItemExporter):
                appending.end_of_json(old)
            elif issubclass(self._exporter, exporters.XmlItemExporter):
                appending.end_of_xml(old)
            else:
                getincrementaldecoder(encoding)().decode(old.read(2**16))

    def _join(self, exporter: Any, keep: int | None) -> int:
        with self.path.open("rb") as old, self._new.open("rb") as new, self._joined.open("wb") as joined:
            try:
                return self._way_to_join(exporter)(old, keep, new, joined)
            except ValueError as error:
                raise self._refusal(error) from None

    def _way_to_join(self, exporter: Any) -> Join:
        if can_concatenate(self._exporter, self._options):
            plain_lines = (
                isinstance(exporter, exporters.JsonLinesItemExporter) and "postprocessing" not in self._options
            )
            return appending.join_lines if plain_lines else appending.join_bytes
        if isinstance(exporter, exporters.CsvItemExporter):
            return partial(appending.join_table, encoding=str(exporter.encoding), dialect=exporter.csv_writer.dialect)
        return appending.join_json if isinstance(exporter, exporters.JsonItemExporter) else appending.join_xml

    def _refusal(self, cause: ValueError) -> ExportError:
        return ExportError(f"cannot append to the feed {self.path}: {cause}; name another file, or replace it with -O")
