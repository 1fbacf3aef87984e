"""Sends the waiting messages through apprise."""

import logging
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import select

from webharvest.errors import ArgumentError
from webharvest.store.database import Store
from webharvest.store.history_schema import alert_messages
from webharvest.store.schema import key_of

_TRIES = 3
_TIMEOUT = 60
# Room for the title and the part's number, which some services put into the body.
_TITLE_ROOM = 20


@dataclass(frozen=True, slots=True)
class Address:
    """`name` and `digest` hold no secret, so they can be logged and stored."""

    name: str
    digest: str
    service: Any

    def parts(self, title: str, body: str) -> list[tuple[str, str]]:
        """The message in parts that the service takes whole. Some count their limit in bytes."""
        room = max(self.service.body_maxlen - len(title.encode()) - _TITLE_ROOM, 100)
        bodies = [""]
        for block in (piece for entry in body.split("\n\n") for piece in _pieces(entry, room)):
            joined = f"{bodies[-1]}\n\n{block}".lstrip()
            if len(joined.encode()) <= room:
                bodies[-1] = joined
            else:
                bodies.append(block)
        if len(bodies) == 1:
            return [(title, bodies[0])]
        return [(f"{title} ({number}/{len(bodies)})", text) for number, text in enumerate(bodies, 1)]

    def send(self, title: str, body: str, pause: float) -> bool:
        """Whether the service has accepted the message. It is tried three times, with a growing pause."""
        from apprise import Apprise

        for attempt in range(_TRIES):
            time.sleep(pause * attempt**2)
            if Apprise(self.service).notify(body, title, body_format="text", timeout=_TIMEOUT):
                return True
        return False


def addresses_in(variable: str) -> list[Address]:
    """The addresses in an environment variable, separated by white space. Raises ArgumentError if one is unusable."""
    from apprise import Apprise

    written = os.environ.get(variable, "").split()
    if not written:
        raise ArgumentError(f"<alert> needs an address; set {variable} to one, such as mailtos://user:password@host")
    # Its own messages can hold the address. Those about a failed delivery come as warnings.
    logger = logging.getLogger("apprise")
    logger.setLevel(logging.CRITICAL)
    services = [Apprise.instantiate(url) for url in written]
    logger.setLevel(logging.WARNING)
    addresses = []
    for number, (url, service) in enumerate(zip(written, services, strict=True), 1):
        if service is None:
            raise ArgumentError(f"address {number} in {variable} is not one that apprise knows; see docs/alerts.md")
        addresses.append(
            Address(f"{service.service_name} (address {number} in {variable})", key_of(url).hex(), service)
        )
    return addresses


def deliver(store: Store, pause: float) -> list[str]:
    """Sends the waiting messages in order, and returns a warning for each address that could not take its own.

    Each accepted part is noted at once. So it is sent twice only if the process dies between the two steps.
    """
    with store.read() as connection:
        waiting = connection.execute(select(alert_messages).order_by(alert_messages.c.id)).all()
    failed: dict[str, str] = {}
    by_variable: dict[str, list[Address]] = {}
    for variable in dict.fromkeys(row.variable for row in waiting):
        try:
            by_variable[variable] = addresses_in(variable)
        except ArgumentError as error:
            failed[variable] = str(error)
    for row in waiting:
        if not (addresses := by_variable.get(row.variable)):
            continue
        sent: dict[str, int] = orjson.loads(row.sent)
        for address in (each for each in addresses if each.digest not in failed):
            for title, body in address.parts(*orjson.loads(row.message))[sent.get(address.digest, 0) :]:
                if not address.send(title, body, pause):
                    failed[address.digest] = f"{address.name} did not take an alert; it goes with the next run"
                    break
                sent[address.digest] = sent.get(address.digest, 0) + 1
                with store.write() as connection:
                    connection.execute(alert_messages.update().filter_by(id=row.id).values(sent=orjson.dumps(sent)))
        if not any(address.digest in failed for address in addresses):
            with store.write() as connection:
                connection.execute(alert_messages.delete().filter_by(id=row.id))
    return list(failed.values())


def _pieces(text: str, room: int) -> Iterator[str]:
    while text:
        piece = text.encode()[:room].decode(errors="ignore")
        yield piece
        text = text[len(piece) :]
