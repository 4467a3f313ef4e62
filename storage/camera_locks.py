"""Works round cameras whose row another transaction has locked, such as an UPDATE left uncommitted in psql.

On PostgreSQL, every insert that refers to such a camera would wait for it, and hold up the rest of its batch. SQLite
has no row locks, and SQLAlchemy leaves the locking clause out there.
"""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from storage.database import Connection
from storage.schema import cameras

Query = sa.Select[*tuple[Any, ...]]
# Probing writes to every camera's row, so it is done only while another session may hold one, and where it is allowed.
_WORTH_PROBING = sa.text("""
SELECT has_table_privilege('cameras', 'UPDATE') AND current_setting('transaction_read_only') = 'off' AND EXISTS (
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database AND datname = current_database()
    WHERE relation = 'cameras'::regclass AND pid <> pg_backend_pid() AND mode IN ('RowShareLock', 'RowExclusiveLock'))
""")


def skipping_locked(query: Query) -> Query:
    """The query without locked cameras. Those that it returns cannot be locked until this transaction ends."""
    return query.with_for_update(read=True, key_share=True, skip_locked=True, of=cameras)


_FREE = skipping_locked(sa.select(cameras.c.id))
_FREE_AMONG = _FREE.where(cameras.c.id.in_(sa.bindparam("ids", expanding=True)))


def locked_among(connection: Connection, camera_ids: Collection[int]) -> set[int]:
    """The others cannot be locked until this transaction ends. A camera that has been deleted counts as locked."""
    if connection.dialect.name == "sqlite" or not camera_ids:
        return set()
    return set(camera_ids) - set(connection.scalars(_FREE_AMONG, {"ids": list(camera_ids)}))


def all_locked(connection: Connection) -> set[int]:
    if connection.dialect.name == "sqlite" or not connection.scalar(_WORTH_PROBING):
        return set()
    return set(connection.scalars(sa.select(cameras.c.id))) - set(connection.scalars(_FREE))
