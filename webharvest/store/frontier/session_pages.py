"""The pages at which sites have begun sessions. The cookies' values are never stored."""

from sqlalchemy import Connection, select

from webharvest.store.schema import openers


def openers_of(connection: Connection, domain: str) -> dict[str, str]:
    """For each of the domain's cookies, in the order in which they came, the page that set it."""
    query = select(openers.c.cookie, openers.c.url).where(openers.c.domain == domain).order_by(openers.c.id)
    return dict(connection.execute(query).all())


def add_openers(connection: Connection, domain: str, found: dict[str, str], *, afresh: bool) -> None:
    if afresh:
        connection.execute(openers.delete().where(openers.c.domain == domain))
    connection.execute(openers.insert(), [{"domain": domain, "cookie": n, "url": url} for n, url in found.items()])
