"""Copies every row of one database into another that has no cameras."""

import sqlalchemy as sa

from storage.database import Connection, Lock, lock
from storage.errors import StorageError
from storage.schema import calibrations, cameras, facts, metadata, models, workers


def require_empty(target: Connection) -> None:
    if target.scalar(sa.select(cameras.c.id).limit(1)) is not None:
        raise StorageError("the target study already has cameras: a transfer needs an empty one")


def copy_rows(source: Connection, target: Connection) -> None:
    for kind in (Lock.SCHEDULE, Lock.MODELS):
        lock(target, kind)
    require_empty(target)
    for table in (calibrations, models):
        target.execute(sa.delete(table))
    for table in metadata.sorted_tables:
        if table is workers:
            continue
        rows = sa.select(table).where(facts.c.name != "frames") if table is facts else sa.select(table)
        for some in source.execute(rows).mappings().partitions(5000):
            target.execute(sa.insert(table), [dict(row) for row in some])
        if target.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.coalesce(sa.func.max(key), 0) + 1, False)))
