"""Real PostgreSQL and MariaDB servers on loopback, each in a temporary folder."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cached_property
from pathlib import Path

import pytest
from sqlalchemy import create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from tests.support.programs import certify

PASSWORD = "s3cret-of-the-tests"


def _program(name, package):
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders]))
    return found or pytest.skip(f"{name} is not installed; it is in Debian's package {package}")


class Server:
    """A context manager. `stop()` and `start()` keep the data and the port."""

    def __enter__(self):
        # Neither server runs as root, and pytest's own folders are closed to other users.
        self.folder = Path(tempfile.mkdtemp(prefix="webharvest-database-"))
        self._user = "nobody" if os.geteuid() == 0 else None
        self._names = (f"harvest{number}" for number in itertools.count())
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        try:
            if self._user:
                shutil.chown(self.folder, self._user)
            self._install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._process = self._spawn(self._command())
        deadline = time.monotonic() + 60
        while True:
            try:
                return self._execute("SELECT 1")
            except DBAPIError:
                assert self._process.poll() is None and time.monotonic() < deadline, self._log()
                time.sleep(0.05)

    def stop(self):
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait()

    def new_database(self, options=""):
        """The URL of an empty database, as users write it."""
        name = next(self._names)
        self._execute(f"CREATE DATABASE {name} {options}")
        return self._url(self.scheme, name)

    def _url(self, scheme, name):
        return f"{scheme}://tester:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        engine = create_engine(self._url(*self.admin), isolation_level="AUTOCOMMIT", poolclass=NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql(statement)

    def _spawn(self, command):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, user=self._user, stdout=log, stderr=log)

    def _run(self, *command):
        assert self._spawn(command).wait() == 0, self._log()

    def _log(self):
        return (self.folder / "log").read_text(errors="replace")


class PostgreSQL(Server):
    scheme = "postgresql"
    admin = ("postgresql+psycopg", "postgres")
    stop_signal = signal.SIGINT

    def __init__(self, *, durable=False):
        self._fsync = "on" if durable else "off"

    def _install(self):
        (self.folder / "password").write_text(PASSWORD)
        options = ["--username=tester", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--no-locale"]
        self._run(_program("initdb", "postgresql"), "--pgdata=data", "--no-sync", *options)

    def _command(self):
        options = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", f"--fsync={self._fsync}"]
        return [_program("postgres", "postgresql"), "-D", "data", f"--port={self.port}", *options]


class MariaDB(Server):
    """Its default character set is Latin-1, as on many old servers."""

    scheme = "mysql"
    admin = ("mysql+pymysql", "mysql")
    stop_signal = signal.SIGTERM

    @cached_property
    def certificate(self):
        return certify(self.folder / "server.pem").path

    def _options(self):
        # A server that starts deletes all temporary tables in its tmpdir, which crashes another that shares it.
        folders = [f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        return ["--no-defaults", *folders, "--innodb-log-file-size=16M"]

    def _install(self):
        (self.folder / "init.sql").write_text(f"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n")
        self._run(_program("mariadb-install-db", "mariadb-server"), *self._options(), "--skip-test-db")

    def _command(self):
        return [
            _program("mariadbd", "mariadb-server"),
            *self._options(),
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            f"--init-file={self.folder}/init.sql",
            "--bind-address=127.0.0.1",
            "--skip-name-resolve",
            *(f"--ssl-{part}={self.certificate}" for part in ("cert", "key")),
            "--character-set-server=latin1",
            "--innodb-flush-log-at-trx-commit=0",
        ]


class MySQL(MariaDB):
    """The MySQL server whose program WEBHARVEST_TEST_MYSQLD names. It then takes MariaDB's place in every test."""

    def _install(self):
        user = "tester@'127.0.0.1'"
        script = f"CREATE USER IF NOT EXISTS {user} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {user};\n"
        (self.folder / "init.sql").write_text(script)
        self._run(os.environ["WEBHARVEST_TEST_MYSQLD"], *self._options(), "--initialize-insecure")

    def _command(self):
        return [os.environ["WEBHARVEST_TEST_MYSQLD"], *super()._command()[1:], "--mysqlx=OFF"]


class PgBouncer(Server):
    """In front of a PostgreSQL server, in transaction mode. Each transaction may get another server connection."""

    scheme, admin, stop_signal = PostgreSQL.scheme, PostgreSQL.admin, signal.SIGKILL

    def __init__(self, postgresql):
        self._behind = postgresql.port

    def _install(self):
        (self.folder / "users").write_text(f'"tester" "{PASSWORD}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._behind}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\nserver_round_robin = 1\n"
        )

    def _command(self):
        return [_program("pgbouncer", "pgbouncer"), "pgbouncer.ini"]


@pytest.fixture(scope="session")
def postgresql_server():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with MySQL() if os.environ.get("WEBHARVEST_TEST_MYSQLD") else MariaDB() as server:
        yield server


@pytest.fixture
def postgresql(postgresql_server):
    """The URL of an empty PostgreSQL database."""
    return postgresql_server.new_database()


@pytest.fixture
def mariadb(mariadb_server):
    """The URL of an empty MariaDB database."""
    return mariadb_server.new_database()
