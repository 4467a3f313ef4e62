"""The study's models. Their files are kept in the database, so that every worker and every backup has them."""

from collections.abc import Sequence

import sqlalchemy as sa

from storage.database import Connection, Record
from storage.schema import analyses, backlog, models

_MODELS = sa.select(models.c.id, models.c.hash, models.c.name, models.c.counting, models.c.taking_over)


def every(connection: Connection) -> Sequence[Record]:
    return connection.execute(_MODELS.order_by(models.c.id)).all()


def counting_model(connection: Connection) -> Record | None:
    return connection.execute(_MODELS.where(models.c.counting)).first()


def model_file(connection: Connection, model_id: int) -> bytes:
    return bytes(connection.execute(sa.select(models.c.file).where(models.c.id == model_id)).scalar_one())


def register(connection: Connection, digest: str, name: str, file: bytes) -> int:
    known: int | None = connection.scalar(sa.select(models.c.id).where(models.c.hash == digest))
    insert = sa.insert(models).values(hash=digest, name=name, file=file).returning(models.c.id)
    return known or int(connection.execute(insert).scalar_one())


def is_in_use(connection: Connection) -> bool:
    """Whether any frame has been analysed, or waits to be."""
    return any(connection.scalar(sa.select(table.c.model_id).limit(1)) for table in (analyses, backlog))


def count_with(connection: Connection, model_id: int) -> None:
    connection.execute(sa.update(models).values(counting=False, taking_over=False))
    connection.execute(sa.update(models).where(models.c.id == model_id).values(counting=True))


def start_taking_over(connection: Connection, model_id: int) -> None:
    connection.execute(sa.update(models).values(taking_over=models.c.id == model_id))


def caught_up(connection: Connection) -> Record | None:
    """The model that is taking over, once nothing but live frames waits for it."""
    behind = sa.exists().where(backlog.c.model_id == models.c.id, backlog.c.priority > 0)
    return connection.execute(_MODELS.where(models.c.taking_over, ~behind)).first()
