"""The study's models. Their files are kept in the database, so that every worker and every backup has them."""

from dataclasses import asdict, dataclass

import sqlalchemy as sa

from storage.database import Connection
from storage.rows import all_rows, first_row
from storage.schema import analyses, backlog, models


@dataclass(frozen=True)
class StudyModel:
    id: int
    hash: str
    name: str
    counting: bool
    taking_over: bool
    counts_people: bool
    fair_width: float | None
    fair_width_poor_light: float | None

    def least_fair_width(self, light: str | None) -> float | None:
        """None where the model is fair at no width in this light. Light that was never measured counts as good."""
        return {None: self.fair_width, "good": self.fair_width, "poor": self.fair_width_poor_light}.get(light)


@dataclass(frozen=True)
class Abilities:
    counts_people: bool
    fair_width: float | None
    fair_width_poor_light: float | None


_MODELS = sa.select(*(column for column in models.c if column is not models.c.file))
_BY_ID = _MODELS.where(models.c.id == sa.bindparam("id"))


def every(connection: Connection) -> list[StudyModel]:
    return all_rows(StudyModel, connection.execute(_MODELS.order_by(models.c.id)))


def counting_model(connection: Connection) -> StudyModel | None:
    return first_row(StudyModel, connection.execute(_MODELS.where(models.c.counting)))


def by_id(connection: Connection, model_id: int) -> StudyModel:
    (model,) = all_rows(StudyModel, connection.execute(_BY_ID, {"id": model_id}))
    return model


def model_file(connection: Connection, model_id: int) -> bytes:
    return bytes(connection.execute(sa.select(models.c.file).where(models.c.id == model_id)).scalar_one())


def register(connection: Connection, digest: str, name: str, file: bytes, abilities: Abilities) -> int:
    known: int | None = connection.scalar(sa.select(models.c.id).where(models.c.hash == digest))
    insert = sa.insert(models).values(hash=digest, name=name, file=file, **asdict(abilities)).returning(models.c.id)
    return known or int(connection.execute(insert).scalar_one())


def is_in_use(connection: Connection) -> bool:
    """Whether any frame has been analysed, or waits to be."""
    return any(connection.scalar(sa.select(table.c.model_id).limit(1)) for table in (analyses, backlog))


def count_with(connection: Connection, model_id: int) -> None:
    connection.execute(sa.update(models).values(counting=False, taking_over=False))
    connection.execute(sa.update(models).where(models.c.id == model_id).values(counting=True))


def start_taking_over(connection: Connection, model_id: int) -> None:
    connection.execute(sa.update(models).values(taking_over=models.c.id == model_id))


def caught_up(connection: Connection) -> StudyModel | None:
    """The model that is taking over, once nothing but live frames waits for it."""
    behind = sa.exists().where(backlog.c.model_id == models.c.id, backlog.c.priority > 0)
    return first_row(StudyModel, connection.execute(_MODELS.where(models.c.taking_over, ~behind)))
