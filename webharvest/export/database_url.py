"""Turns the `db` argument into an engine, and its failures into messages that hold no password."""

import inspect
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Engine, create_engine, make_url
from sqlalchemy import exc as errors
from sqlalchemy.pool import NullPool

from webharvest.errors import ArgumentError, ExportError, suggest
from webharvest.store.database import POSTGRESQL_OPTIONS

_DRIVERS = {
    "sqlite": "sqlite",
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_PACKAGES = {"postgresql": '"psycopg[binary]"', "mysql": "pymysql"}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "sqlite": {"timeout": 60},
    "postgresql": POSTGRESQL_OPTIONS,
    "mysql": {"connect_timeout": 10},
}
_PASSWORD = re.compile(r"^([\w+]+://[^:/]*:)(.*)(?=@[^@]*$)", re.DOTALL)
# PostgreSQL's words for sslmode, which also work for MySQL, and MySQL's own.
_SSL_MODES = {
    "disable": "disable",
    "allow": "prefer",
    "prefer": "prefer",
    "require": "require",
    "verify-ca": "verify-ca",
    "verify-full": "verify-full",
    "disabled": "disable",
    "preferred": "prefer",
    "required": "require",
    "verify-identity": "verify-full",
}
_EXAMPLES = "sqlite:///results.db, postgresql://user:password@host/name or mysql://user:password@host/name"


def open_engine(address: str, home: Path) -> Engine:
    """Does not connect yet. Raises ArgumentError."""
    url = _parse(address.strip(), home)
    backend = url.get_backend_name()
    query = dict(url.query)
    options = {name: value for name, value in _DEFAULTS[backend].items() if name not in query}
    try:
        if backend == "mysql":
            options |= {"charset": "utf8mb4", **_mysql_tls(query)}
        engine = create_engine(url.set(query=query), connect_args=options, poolclass=NullPool)
        if backend == "mysql":
            known = inspect.signature(engine.dialect.loaded_dbapi.connect).parameters
            if unknown := [name for name in query if name not in known and not name.startswith("ssl_")]:
                raise ArgumentError(
                    f'db has the unknown option "{unknown[0]}"; {suggest(unknown[0], ["sslmode", *known])}'
                )
        return engine
    except OSError as error:
        raise ArgumentError(f"db names a certificate file that cannot be read: {error.strerror}") from None
    except ImportError:
        raise ArgumentError(f"db needs the {backend} driver: pip install {_PACKAGES[backend]}") from None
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


def _mysql_tls(query: dict[str, Any]) -> dict[str, Any]:
    """Takes `sslmode` and its files out of the URL's options, and returns what PyMySQL needs for them."""
    written = next((query.pop(name) for name in ("sslmode", "ssl-mode", "ssl_mode") if name in query), "prefer")
    if not (mode := _SSL_MODES.get(str(written).lower().replace("_", "-"))):
        raise ArgumentError(f'db has the unknown sslmode "{written}"; {suggest(str(written), _SSL_MODES)}')
    if mode in ("disable", "prefer"):
        return {"ssl_disabled": True} if mode == "disable" else {}
    authority, certificate, key = (
        query.pop(name, None) or query.pop(other, None)
        for name, other in (("sslrootcert", "ssl_ca"), ("sslcert", "ssl_cert"), ("sslkey", "ssl_key"))
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "verify-full"
    if authority:
        context.load_verify_locations(authority)
    elif mode == "require":
        context.verify_mode = ssl.CERT_NONE
    else:
        context.load_default_certs()
    if certificate:
        context.load_cert_chain(certificate, key)
    return {"ssl": context}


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
