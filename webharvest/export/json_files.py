"""JSON and JSON Lines."""

import orjson

from webharvest.export.writer import TextWriter
from webharvest.store.results.snapshot import Cells
from webharvest.values.tables import Table


def _objects(table: Table, rows: list[Cells]) -> list[bytes]:
    names = table.names
    return [orjson.dumps(dict(zip(names, row, strict=True))) for row in rows]


class JsonLinesWriter(TextWriter):
    nested = raw_links = True

    @classmethod
    def encode(cls, table: Table, rows: list[Cells]) -> bytes:
        return b"\n".join([*_objects(table, rows), b""])


class JsonWriter(TextWriter):
    nested = raw_links = True

    def start(self) -> None:
        self.file.write(b"[")
        self._is_empty = True

    @classmethod
    def encode(cls, table: Table, rows: list[Cells]) -> bytes:
        return b",\n".join([b"", *_objects(table, rows)])

    def append(self, text: bytes) -> None:
        self.file.write(text.removeprefix(b",") if self._is_empty else text)
        self._is_empty = False

    def finish(self) -> None:
        self.file.write(b"\n]\n")
