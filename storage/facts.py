"""Named facts about the study as a whole."""

import sqlalchemy as sa

from storage.database import Connection, upsert
from storage.schema import facts


def get(connection: Connection, name: str) -> str | None:
    return connection.scalars(sa.select(facts.c.value).where(facts.c.name == name)).first()


def put(connection: Connection, name: str, value: str) -> None:
    upsert(connection, facts, [{"name": name, "value": value}])
