"""The pages at which sites have begun sessions. The cookies' values are never stored."""

from sqlalchemy import Connection, select

from webharvest.store.schema import session_pages


def session_pages_of(connection: Connection, domain: str) -> dict[str, str]:
    """For each of the domain's cookies, in the order in which they came, the page that set it."""
    query = select(*session_pages.c["cookie", "url"]).where(session_pages.c.domain == domain)
    return dict(connection.execute(query.order_by(session_pages.c.id)).all())


def add_session_pages(connection: Connection, domain: str, found: dict[str, str], *, replace: bool) -> None:
    if replace:
        connection.execute(session_pages.delete().where(session_pages.c.domain == domain))
    rows = [{"domain": domain, "cookie": name, "url": url} for name, url in found.items()]
    connection.execute(session_pages.insert(), rows)
