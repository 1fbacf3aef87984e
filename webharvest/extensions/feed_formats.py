"""Item exporters that lose no column and write no invalid file. They share their text with the export writers."""

import tempfile
from collections.abc import Mapping
from io import BytesIO
from itertools import chain
from typing import Any

import orjson
from scrapy import exporters

from webharvest.export.cells import as_text
from webharvest.export.delimited import escape_formula, write_rows
from webharvest.export.xml_files import element
from webharvest.store.codec import to_json


class _PlainValues(exporters.BaseItemExporter):
    """Leaves nested values to the encoder. Scrapy would adapt each link as an item, which costs more than the crawl."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return field["serializer"](value) if "serializer" in field else value


class JsonItemExporter(_PlainValues, exporters.JsonItemExporter):
    pass


class JsonLinesItemExporter(_PlainValues, exporters.JsonLinesItemExporter):
    pass


class XmlItemExporter(_PlainValues, exporters.XmlItemExporter):
    def export_item(self, item: Any) -> None:
        fields = orjson.loads(to_json(dict(self.get_serialized_fields(item))))
        self.stream.write(element(self.item_element, fields) + ("" if self.indent is None else "\n"))


class CsvItemExporter(_PlainValues, exporters.CsvItemExporter):
    """Has a column for every field of any item, so it keeps the rows in a temporary file until the end.

    A list is written as a JSON array, unless `join_multivalued` is given.
    """

    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **options)
        self._separator: str | None = options.get("join_multivalued")
        declared = self.fields_to_export or ()
        self._names = dict.fromkeys(declared.values() if isinstance(declared, Mapping) else declared)
        self._rows = tempfile.TemporaryFile()  # noqa: SIM115

    def export_item(self, item: Any) -> None:
        fields = dict(self.get_serialized_fields(item))
        self._names.update(dict.fromkeys(fields))
        self._rows.write(to_json(fields) + b"\n")

    def finish_exporting(self) -> None:
        header = [{name: name for name in self._names}] if self.include_headers_line else []
        with self._rows:
            self._rows.seek(0)
            items = chain(header, map(orjson.loads, self._rows))
            rows = ([self._cell(self._joined(item.get(name))) for name in self._names] for item in items)
            write_rows(self.stream, rows, self.csv_writer.dialect)
        super().finish_exporting()

    def _joined(self, value: Any) -> Any:
        if self._separator is not None and isinstance(value, list) and all(isinstance(part, str) for part in value):
            return self._separator.join(value)
        return value

    def _cell(self, value: Any) -> str:
        return escape_formula(as_text(value))


class TsvItemExporter(CsvItemExporter):
    """The same text as the `tsv` format, in which formulas are not escaped."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(file, **{"dialect": "excel-tab", "lineterminator": "\n", **options})

    def _cell(self, value: Any) -> str:
        return as_text(value)


REPLACEMENTS: dict[type, type[exporters.BaseItemExporter]] = {
    exporters.JsonItemExporter: JsonItemExporter,
    exporters.JsonLinesItemExporter: JsonLinesItemExporter,
    exporters.XmlItemExporter: XmlItemExporter,
    exporters.CsvItemExporter: CsvItemExporter,
}
