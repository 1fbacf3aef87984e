"""Posts each run's changes and alarms to the user's URL. What cannot be delivered goes with the next run."""

import logging
from typing import Any
from urllib.parse import urlsplit

import orjson
from sqlalchemy import Connection, select
from w3lib.http import basic_auth_header

from webharvest.download.service import call_service
from webharvest.store.database import Store
from webharvest.store.history_schema import changes, outbox
from webharvest.store.schema import runs
from webharvest.values.tables import CHANGES
from webharvest.web.urls import resolve, split_credentials

logger = logging.getLogger(__name__)

BATCH_ROWS = 500
BATCH_BYTES = 500_000
_TIMEOUT = 20


def deliver(store: Store, url: str, summary: dict[str, Any]) -> None:
    """Sends all undelivered changes in order, up to the run of `summary`. A failure is logged as a warning."""
    address = _address(url)
    with store.write() as connection:
        if connection.scalar(select(outbox.c.run)) is None:
            connection.execute(outbox.insert().values(run=summary["run"], batches=0, last_change=0))
    while address:
        with store.read() as connection:
            if not (pending := _next_batch(connection, summary["run"])):
                return
        body, position = pending
        if body and (cause := _post(address, body)):
            host = urlsplit(address).hostname
            logger.warning("The webhook on %s failed (%s); its changes go with the next run", host, cause)
            return
        with store.write() as connection:
            connection.execute(outbox.update().values(position))


def tell_of_failure(url: str, summary: dict[str, Any]) -> None:
    """Reports a run that failed and can be resumed. This is batch 0, has no changes, and is tried once."""
    if (address := _address(url)) and (cause := _post(address, _body(summary, 0, [], last=False))):
        logger.warning("The webhook on %s failed (%s)", urlsplit(address).hostname, cause)


def _address(url: str) -> str | None:
    if (address := resolve(url) or "").startswith(("http://", "https://")):
        return address
    logger.warning("WEBHARVEST_WEBHOOK is not a URL; begin it with https://")
    return None


def _body(summary: dict[str, Any], batch: int, rows: list[dict[str, str]], *, last: bool) -> dict[str, Any]:
    return {
        "spider": summary["spider"],
        "run": summary["run"],
        "batch": batch,
        "last": last,
        "summary": summary,
        "alarms": summary["alarms"] if batch == 1 else [],
        "changes": rows,
    }


def _next_batch(connection: Connection, newest: int) -> tuple[dict[str, Any] | None, dict[str, int]] | None:
    """The next body, if its run has anything to tell, and the outbox's row once it is delivered."""
    position = connection.execute(select(outbox)).one()
    pending = select(runs.c.id, runs.c.summary).where(
        runs.c.id.between(position.run, newest), runs.c.summary.is_not(None)
    )
    if not (run := connection.execute(pending.order_by(runs.c.id).limit(1)).first()):
        return None
    batches, last_change = (position.batches, position.last_change) if run.id == position.run else (0, 0)
    query = select(changes.c.id, changes.c.row).where(changes.c.run == run.id, changes.c.id > last_change)
    rows: list[dict[str, str]] = []
    size, last = 0, True
    for number, row in connection.execute(query.order_by(changes.c.id).limit(BATCH_ROWS + 1)).all():
        size += len(row)
        if rows and (size > BATCH_BYTES or len(rows) == BATCH_ROWS):
            last = False
            break
        rows.append(dict(zip(CHANGES.names, orjson.loads(row), strict=True)))
        last_change = number
    summary = orjson.loads(run.summary)
    body = _body(summary, batches + 1, rows, last=last)
    after = (run.id + 1, 0, 0) if last else (run.id, batches + 1, last_change)
    has_news = rows or body["alarms"] or summary["outcome"] == "failed"
    return body if has_news else None, dict(zip(("run", "batches", "last_change"), after, strict=True))


def _post(url: str, body: dict[str, Any]) -> str | None:
    """Returns the cause of a failure. A redirect is one, because following it would drop the body."""
    url, login = split_credentials(url)
    headers = {"Content-Type": "application/json", "User-Agent": "webharvest"}
    if login:
        headers["Authorization"] = basic_auth_header(*login, "utf-8").decode()
    try:
        status, _ = call_service(url, orjson.dumps(body), headers, _TIMEOUT)
    except ConnectionError as error:
        return str(error)
    return None if 200 <= status < 300 else f"HTTP {status}"
