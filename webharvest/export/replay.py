"""The results as the items that a spider yields."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from webharvest.items import Page, Record
from webharvest.store.results import Results
from webharvest.tables import PAGES


def replay_items(results: Results, classes: Sequence[type] = ()) -> Iterator[Any]:
    """Each page, and then each record with all the columns of its table. Values are JSON values."""
    nested = results.nested_pages
    for batch in results.batches([nested]):
        for *values, links, images in batch.rows:
            yield Page(*values[: len(PAGES.columns)], links=links, images=images)  # type: ignore[misc]
    for table in results.record_tables:
        for records in results.records(table):
            for label, fields in zip(records.labels, records.fields, strict=True):
                yield Record(table.name, orjson.loads(label), {name: fields.get(name) for name in table.names})
