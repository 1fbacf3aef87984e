"""Item exporters that lose no column and write no invalid file."""

import tempfile
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import orjson
from scrapy import exporters

from webharvest.export.cells import as_text
from webharvest.export.delimited import RowWriter, inert
from webharvest.export.xml_files import element
from webharvest.store.codec import to_json


class _PlainValues(exporters.BaseItemExporter):
    def _serialize_value(self, value: Any) -> Any:
        """Leaves nested values to the encoder. Scrapy adapts each link as an item, which costs more than the crawl."""
        return value


class JsonItemExporter(_PlainValues, exporters.JsonItemExporter):
    pass


class JsonLinesItemExporter(_PlainValues, exporters.JsonLinesItemExporter):
    pass


class XmlItemExporter(_PlainValues, exporters.XmlItemExporter):
    def export_item(self, item: Any) -> None:
        fields = orjson.loads(to_json(dict(self.get_serialized_fields(item))))
        self.stream.write(element(self.item_element, fields) + "\n" * (self.indent is not None))


class _TableExporter(_PlainValues, exporters.CsvItemExporter):
    """Holds the rows back in a temporary file until the last item has had its say about the columns.

    A list is a JSON array, unless `join_multivalued` is given.
    """

    def __init__(self, file: BytesIO, **options: Any) -> None:
        self._joins = "join_multivalued" in options
        super().__init__(file, **options)
        declared = self.fields_to_export or ()
        self._names = dict.fromkeys(declared.values() if isinstance(declared, Mapping) else declared)
        self._held = tempfile.TemporaryFile()  # noqa: SIM115

    def export_item(self, item: Any) -> None:
        fields = dict(self.get_serialized_fields(item))
        self._names.update(dict.fromkeys(fields))
        self._held.write(to_json(fields) + b"\n")

    def finish_exporting(self) -> None:
        writer = RowWriter(self.stream, self.csv_writer.dialect)
        if self.include_headers_line and self._names:
            writer.write(map(self._cell, self._names))
        with self._held:
            self._held.seek(0)
            for fields in map(orjson.loads, self._held):
                writer.write([self._cell(fields.get(name)) for name in self._names])
        super().finish_exporting()

    def _join_if_needed(self, value: Any) -> Any:
        return super()._join_if_needed(value) if self._joins else value

    def _cell(self, value: Any) -> str:
        return as_text(value)


class CsvItemExporter(_TableExporter):
    def _cell(self, value: Any) -> str:
        return inert(as_text(value))


class TsvItemExporter(_TableExporter):
    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **{"dialect": "excel-tab", "lineterminator": "\n", **options})


REPLACEMENTS: dict[type, type[exporters.BaseItemExporter]] = {
    exporters.JsonItemExporter: JsonItemExporter,
    exporters.JsonLinesItemExporter: JsonLinesItemExporter,
    exporters.XmlItemExporter: XmlItemExporter,
    exporters.CsvItemExporter: CsvItemExporter,
}
