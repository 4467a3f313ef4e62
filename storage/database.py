"""Connections and transactions, and the few places where PostgreSQL and SQLite differ."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from enum import IntEnum
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from storage.errors import StorageError, Unavailable

__all__ = ["Connection", "Database", "Lock", "insert_new", "lock", "upsert", "upsert_statement"]

# A frozen process loses its transaction, and so its locks, after this many seconds without a statement.
LONGEST_IDLE = 30
LONGEST_LOCK_WAIT = 10  # seconds


class Lock(IntEnum):
    SCHEMA = 1
    SCHEDULE = 2
    MODELS = 3
    TOTALS = 4  # one for each camera
    ALERTS = 5


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self._one_writer: AbstractContextManager[Any] = nullcontext()
        if self.is_sqlite:
            _create_privately(Path(self.url.database or ""))
            self.engine = sa.create_engine(self.url, connect_args={"timeout": 60}, hide_parameters=True)
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
            # Threads queue here: SQLite's own wait is a sleep and a retry, which starves some of them.
            self._one_writer = threading.Lock()
        else:
            self.engine = sa.create_engine(
                self.url, pool_size=4, max_overflow=4, pool_pre_ping=True, hide_parameters=True
            )
            sa.event.listen(self.engine, "do_connect", _connect_to_postgres)

    def __str__(self) -> str:
        if self.is_sqlite:
            return self.url.database or ""
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    @property
    def is_sqlite(self) -> bool:
        return self.url.drivername == "sqlite"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.TimeoutError as error:
            raise Unavailable(f"the database at {self} is too busy to answer") from error
        except sa.exc.DBAPIError as error:
            if not (error.connection_invalidated or _is_outage(error)):
                raise
            raise Unavailable(
                f"cannot use the database at {self}: {str(error.orig).strip().splitlines()[0]}"
            ) from error

    @contextmanager
    def read_without_transaction(self) -> Iterator[Connection]:
        """Each query stands alone, so slow work between queries keeps no transaction open."""
        with self.read() as connection:
            yield connection if self.is_sqlite else connection.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def write(self, *, time_limits: bool = True) -> Iterator[Connection]:
        """One transaction. On SQLite it is the only writer from its first statement on."""
        with self._one_writer, self.read() as connection, connection.begin():
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif time_limits:
                connection.exec_driver_sql(
                    f"SET LOCAL lock_timeout = '{LONGEST_LOCK_WAIT}s';"
                    f"SET LOCAL idle_in_transaction_session_timeout = '{LONGEST_IDLE}s'"
                )
            yield connection

    def now(self) -> datetime:
        """The database's time, on which machines with different clocks agree. Call it outside a transaction."""
        if self.is_sqlite:
            return datetime.now(UTC)
        with self.read() as connection:
            now: datetime = connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one()
        return now.astimezone(UTC)

    def close(self) -> None:
        self.engine.dispose()


def lock(connection: Connection, kind: Lock, keys: Iterable[int] = (0,)) -> None:
    """Held until the transaction ends, and taken in order so that two holders cannot deadlock."""
    if connection.dialect.name == "postgresql":
        statement = sa.text("SELECT pg_advisory_xact_lock(:kind, key) FROM unnest(CAST(:keys AS int[])) AS key")
        connection.execute(statement, {"kind": int(kind), "keys": sorted(set(keys))})


def insert_new(connection: Connection, table: sa.Table) -> sa.Insert:
    """An INSERT that skips rows which are there already."""
    statement: sa.Insert = _insert(connection.dialect.name, table).on_conflict_do_nothing()
    return statement


def upsert(connection: Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, or overwrite the given columns of those whose primary key is there."""
    if rows:
        connection.execute(upsert_statement(connection.dialect.name, table, tuple(rows[0])), rows)


@cache
def upsert_statement(dialect: str, table: sa.Table, columns: tuple[str, ...]) -> Any:
    statement = _insert(dialect, table)
    changes = {name: statement.excluded[name] for name in columns if name not in table.primary_key.columns}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


def _insert(dialect: str, table: sa.Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        if "@" in (url.host or ""):
            raise StorageError("the database URL's password has an @: write it as %40")
        return url.set(drivername="postgresql+psycopg2")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite", database=str(Path(url.database or "").expanduser().absolute()))
    raise StorageError("the database URL must be postgresql://user:password@host/name or sqlite:///path")


def _connect_to_postgres(_dialect: object, _record: object, _arguments: object, parameters: dict[str, Any]) -> Any:
    from storage import postgres  # a laptop study never loads the driver

    return postgres.connect(**parameters)


def _create_privately(file: Path) -> None:
    """It will hold cameras' passwords, and its folder may be one that others can read."""
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)


def _is_outage(error: sa.exc.DBAPIError) -> bool:
    """Both drivers raise their bare base class for a file that is no database, or a connection cut mid-answer."""
    return isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError) or type(error) is sa.exc.DatabaseError


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `write` begins transactions, not the driver
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
