"""Turns the `db` argument into an engine, and its failures into messages that hold no password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, Engine, create_engine, make_url
from sqlalchemy import exc as errors
from sqlalchemy.pool import NullPool

from webharvest.errors import ArgumentError, ExportError, suggest

_DRIVERS = {
    "sqlite": "sqlite",
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_DEFAULTS = {
    "sqlite": {"timeout": "60"},
    "postgresql": {"connect_timeout": "10", "client_encoding": "utf8"},
    "mysql": {"connect_timeout": "10"},
}
_PASSWORD = re.compile(r"^([\w+]+://[^:/]*:)(.*)(?=@[^@]*$)", re.DOTALL)
_EXAMPLES = "sqlite:///results.db, postgresql://user:password@host/name or mysql://user:password@host/name"


def open_engine(address: str, home: Path) -> Engine:
    """Does not connect yet. Raises ArgumentError."""
    url = _parse(address.strip(), home)
    backend = url.get_backend_name()
    query = {**_DEFAULTS[backend], **url.query, **({"charset": "utf8mb4"} if backend == "mysql" else {})}
    try:
        return create_engine(url.set(query=query), poolclass=NullPool)
    except ImportError:
        raise ArgumentError(f"db needs the {backend} driver: pip install '.[{backend}]'") from None
    except ValueError:
        raise ArgumentError(f"db has an option after ? whose value the {backend} driver cannot use") from None


def name_of(engine: Engine) -> str:
    """The URL without its password or options."""
    url = engine.url
    return url.database or "" if url.drivername == "sqlite" else _public(url).render_as_string()


@contextmanager
def reporting(engine: Engine) -> Iterator[None]:
    """Turns the database's failure into an ExportError."""
    try:
        yield
    except (errors.DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise ExportError(f"cannot write to the database {name_of(engine)}: {cause}") from None


def _public(url: URL) -> URL:
    return url.set(drivername=url.get_backend_name(), query={})


def _parse(address: str, home: Path) -> URL:
    # People paste passwords as they are. Unescaped, the part after an @ would be taken for the host, and shown.
    escaped = _PASSWORD.sub(lambda found: found[1] + quote(found[2], safe="%"), address)
    try:
        url = make_url(escaped)
    except (errors.ArgumentError, ValueError):
        raise ArgumentError(f"db is not a database URL; write {_EXAMPLES}") from None
    scheme = url.get_backend_name().lower()
    if scheme not in _DRIVERS:
        raise ArgumentError(f'db names an unknown kind of database, "{scheme}"; {suggest(scheme, _DRIVERS)}')
    if url.database in (None, "", ":memory:") or (scheme == "sqlite" and url.host):
        raise ArgumentError(f"db names no database; write {_EXAMPLES}")
    if scheme == "sqlite":
        url = url.set(database=str(home / Path(str(url.database)).expanduser()))
    return url.set(drivername=_DRIVERS[scheme])
