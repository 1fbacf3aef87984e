"""The results as the items that a spider yields."""

from collections.abc import Iterator
from typing import Any

import orjson

from webharvest.items import Page, Record
from webharvest.store.results.snapshot import Results


def stored_items(results: Results) -> Iterator[Any]:
    """Each page, and then each record with all the columns of its table. Values are JSON values."""
    for batch in results.batches([nested := results.nested_pages]):
        for row in batch.rows:
            yield Page(**dict(zip(nested.names, row, strict=True)))
    for table in results.record_tables:
        for records in results.records(table):
            for label, fields in zip(records.labels, records.fields, strict=True):
                yield Record(table.name, orjson.loads(label), {name: fields.get(name) for name in table.names})
