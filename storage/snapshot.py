"""Reads a running study as it was at one instant."""

from collections.abc import Iterator
from contextlib import contextmanager

from storage.database import Connection, Database


class _Snapshot(Database):
    def __init__(self, database: Database, connection: Connection) -> None:
        self.url, self.engine, self._connection = database.url, database.engine, connection

    @contextmanager
    def read(self) -> Iterator[Connection]:
        yield self._connection


@contextmanager
def snapshot(database: Database) -> Iterator[Database]:
    """A database to read from, in one thread, that sees no later change. It holds up no writer."""
    with database.read() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        yield _Snapshot(database, connection)
