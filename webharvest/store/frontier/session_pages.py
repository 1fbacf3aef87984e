"""The pages at which sites have begun sessions. The cookies' values are never stored."""

from sqlalchemy import Connection, select

from webharvest.store.schema import session_pages


def session_pages_of(connection: Connection, domain: str) -> dict[str, str]:
    """For each of the domain's cookies, in the order in which they came, the page that set it."""
    query = (
        select(session_pages.c.cookie, session_pages.c.url)
        .where(session_pages.c.domain == domain)
        .order_by(session_pages.c.id)
    )
    return dict(connection.execute(query).all())


def add_session_pages(connection: Connection, domain: str, found: dict[str, str], *, replace: bool) -> None:
    if replace:
        connection.execute(session_pages.delete().where(session_pages.c.domain == domain))
    connection.execute(
        session_pages.insert(), [{"domain": domain, "cookie": n, "url": url} for n, url in found.items()]
    )
