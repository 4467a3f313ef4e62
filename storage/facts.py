"""Named facts about the study as a whole."""

import sqlalchemy as sa

from storage.database import Connection, upsert
from storage.schema import facts

FRAMES = "frames"  # where they are stored
SIMULATED = "simulated"  # present in the demo's study
BACKUP_OF = "backup_of"  # the database that this one is a backup of, until it is put to work itself
LIGHT_MEASURED_FROM = "light_measured_from"  # every stored frame from this capture id on has its light recorded
OVERVIEW = "overview"  # the query string of what the overview page shows when its address has none
CORRECTED_FROM = "corrected_from"  # a digest of what the corrections were last derived from
RECOUNTED = "recounted"  # a random text that changes with each recount, in a study that has labels or answers


def get(connection: Connection, name: str) -> str | None:
    return connection.scalars(sa.select(facts.c.value).where(facts.c.name == name)).first()


def put(connection: Connection, name: str, value: str) -> None:
    upsert(connection, facts, [{"name": name, "value": value}])


def forget(connection: Connection, name: str) -> None:
    connection.execute(sa.delete(facts).where(facts.c.name == name))
