"""Copies every row of one database into another that has no cameras."""

import sqlalchemy as sa

from storage import bulk, facts
from storage.database import Connection, Database, Lock, lock
from storage.errors import StorageError
from storage.schema import calibrations, cameras, labelled_samples, metadata, models, recounts, workers
from storage.schema import facts as known

# What holds for one copy of a study alone.
OWN_FACTS = known.c.name.in_([facts.FRAMES, facts.BACKUP_OF])
ROWS_AT_ONCE = 2000


def require_empty(target: Connection) -> None:
    if target.scalar(sa.select(cameras.c.id).limit(1)) is not None:
        raise StorageError("the target study already has cameras: a transfer needs an empty one")


def copy_to_file(source: Database, target: Database) -> None:
    """The rows of one moment, into a new SQLite file. Writers carry on meanwhile."""
    with source.read() as old:
        if not source.is_sqlite:
            with target.write() as new:
                copy_rows(old.execution_options(isolation_level="REPEATABLE READ", stream_results=True), new)
            return
        with target.read() as new:
            old.connection.backup(new.connection.driver_connection)
    with target.write() as new:
        new.execute(sa.delete(workers))
        new.execute(sa.delete(known).where(OWN_FACTS))


def copy_rows(source: Connection, target: Connection) -> None:
    for kind in (Lock.SCHEDULE, Lock.MODELS):
        lock(target, kind)
    require_empty(target)
    for table in (calibrations, labelled_samples, models):
        target.execute(sa.delete(table))
    for table in metadata.sorted_tables:
        if table not in (workers, recounts):
            _copy(source, target, table)
    target.execute(sa.delete(recounts))  # copying the zones set off their triggers
    _copy(source, target, recounts)


def _copy(source: Connection, target: Connection, table: sa.Table) -> None:
    rows = sa.select(table).where(~OWN_FACTS) if table is known else sa.select(table)
    for some in source.execute(rows).partitions(ROWS_AT_ONCE):
        bulk.insert(target, table, tuple(table.c.keys()), some)
    if target.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
        target.execute(sa.select(sa.func.setval(sequence, sa.func.coalesce(sa.func.max(key), 0) + 1, False)))
