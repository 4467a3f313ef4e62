"""Brings a database to this version's schema. Alembic loads only when there is something to do."""

from pathlib import Path

import sqlalchemy as sa

from storage.database import Connection, Database, Lock, lock
from storage.errors import StorageError
from storage.schema import REVISION
from storage.views import create_views


def ensure_schema(database: Database) -> bool:
    """An empty database, and any SQLite file, is migrated. A shared one waits for its operator.

    Returns whether an earlier version's study was upgraded.
    """
    with database.read() as connection:
        found = revision(connection)
    if found == REVISION:
        return False
    if found and found < REVISION and not database.is_sqlite:
        raise StorageError(f"the database at {database} is from an earlier maskwatch: run `maskwatch migrate`")
    migrate(database)
    return found is not None


def migrate(database: Database) -> None:
    from alembic import command
    from alembic.config import Config

    with database.write(time_limits=False) as connection:
        lock(connection, Lock.SCHEMA)
        found = revision(connection)
        if found and not (found.isdigit() and len(found) == len(REVISION)):
            raise StorageError(f"the database at {database} belongs to another program: give maskwatch its own")
        if found and found > REVISION:
            raise StorageError(f"the database at {database} is from a later maskwatch: upgrade this one")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(config, "head")
        create_views(connection)


def revision(connection: Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.select(sa.column("version_num", sa.Text)).select_from(sa.table("alembic_version")))
