"""JSON and JSON Lines."""

import orjson

from webharvest.export.writer import Writer
from webharvest.store.results.snapshot import Cells


class _ObjectWriter(Writer):
    nested = True
    raw_links = True

    def objects(self, rows: list[Cells]) -> list[bytes]:
        names = self.table.names
        return [orjson.dumps(dict(zip(names, row, strict=True))) for row in rows]


class JsonLinesWriter(_ObjectWriter):
    def write(self, rows: list[Cells]) -> None:
        self.file.write(b"\n".join([*self.objects(rows), b""]))


class JsonWriter(_ObjectWriter):
    def start(self) -> None:
        self.file.write(b"[")
        self._separator = b"\n"

    def write(self, rows: list[Cells]) -> None:
        self.file.write(self._separator + b",\n".join(self.objects(rows)))
        self._separator = b",\n"

    def finish(self) -> None:
        self.file.write(b"\n]\n")
