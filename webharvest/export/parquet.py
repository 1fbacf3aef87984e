"""Parquet, with a real type for each column."""

from contextlib import suppress

import pyarrow as arrow
from pyarrow import parquet

from webharvest.export.column_types import DECIMAL_DIGITS, TypedColumn
from webharvest.export.writer import Writer
from webharvest.store.results.snapshot import Cells

_GROUP_BYTES = 16 * 2**20
_TYPES = {
    "text": arrow.string(),
    "json": arrow.string(),
    "int": arrow.int64(),
    "float": arrow.float64(),
    "date": arrow.date32(),
    "datetime": arrow.timestamp("us"),
    "instant": arrow.timestamp("us", "UTC"),
    "bool": arrow.bool_(),
}


class ParquetWriter(Writer):
    typed = True

    def start(self) -> None:
        self._schema = arrow.schema([(column.name, _type_of(column)) for column in self.columns])
        self._writer = parquet.ParquetWriter(self.file, self._schema, compression="zstd")
        self._group: list[arrow.RecordBatch] = []
        self._bytes = 0

    def write(self, rows: list[Cells]) -> None:
        arrays = [
            arrow.array(column.convert_all(values), field.type)
            for column, field, values in zip(self.columns, self._schema, zip(*rows, strict=True), strict=True)
        ]
        self._group.append(arrow.record_batch(arrays, schema=self._schema))
        self._bytes += self._group[-1].nbytes
        if self._bytes > _GROUP_BYTES:
            self._write_group()

    def finish(self) -> None:
        if self._group:
            self._write_group()
        self._writer.close()

    def abandon(self) -> None:
        with suppress(OSError):
            self._writer.close()

    def _write_group(self) -> None:
        self._writer.write_table(arrow.Table.from_batches(self._group))
        self._group, self._bytes = [], 0


def _type_of(column: TypedColumn) -> arrow.DataType:
    single = arrow.decimal128(DECIMAL_DIGITS, column.scale) if column.kind == "decimal" else _TYPES[column.kind]
    return arrow.list_(single) if column.many else single
