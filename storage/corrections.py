"""Each camera's correction, and the corrected rates of its days."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

import sqlalchemy as sa

from storage import facts
from storage.database import Connection
from storage.rows import all_rows
from storage.schema import (
    calibrations,
    cameras,
    corrections,
    daily_counts,
    exclusions,
    labelled_samples,
    models,
    review_answers,
    view_changes,
)

# These stand for open ends. Time zones cannot be applied to the very first and last dates.
EARLIEST, LATEST = date(1900, 1, 1), date(9000, 1, 1)


class Basis(StrEnum):
    """What a camera's correction rests on. With the last two, it has none."""

    own = "own"
    earlier = "earlier"
    """Its own answers, but drawn for another model or within other zones, so some of today's heads had no chance."""
    matching = "matching"
    """Checks of cameras or pictures whose faces are of like size and in like light."""
    unknown = "unknown"
    """A calibration from 0.2.0 or before that does not say where its pictures came from."""
    stale = "stale"
    unfit = "unfit"


class CameraCorrection(NamedTuple):
    camera_id: int
    first_day: date
    last_day: date
    basis: str
    calibration: str | None


class CorrectedCells(TypedDict, total=False):
    corrected_rate: float | None
    corrected_low: float | None
    corrected_high: float | None
    corrected_reliable: bool | None


class RawDay(NamedTuple):
    day: date
    frames: int
    masked: int
    unmasked: int
    rate_low: float | None
    rate_high: float | None
    why_unreliable: str | None
    too_small: int
    too_dark: int


_COUNTING = corrections.c.model_id == sa.select(models.c.id).where(models.c.counting).scalar_subquery()


def of_model(
    connection: Connection, model_id: int, camera_ids: Collection[int] = ()
) -> dict[int, list[CameraCorrection]]:
    """By camera, in order of time."""
    query = sa.select(corrections).where(corrections.c.model_id == model_id).order_by(corrections.c.first_day)
    query = query.where(corrections.c.camera_id.in_(camera_ids)) if camera_ids else query
    found: dict[int, list[CameraCorrection]] = {}
    for row in all_rows(CameraCorrection, connection.execute(query)):
        found.setdefault(row.camera_id, []).append(row)
    return found


def unfit_cameras(connection: Connection) -> set[int]:
    """Those whose heads mostly can't be told in review."""
    return _with_basis(connection, Basis.unfit)


def any_model_has_one(connection: Connection) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(corrections.c.calibration.is_not(None)))))


def has_checks(connection: Connection) -> bool:
    """Whether any model has labels or answers, or had them when the corrections were last derived."""
    tables = (review_answers, labelled_samples, calibrations, corrections)
    return bool(connection.scalar(sa.select(sa.or_(*(sa.exists().select_from(table) for table in tables)))))


def state_of_checks(connection: Connection) -> list[list[Any]]:
    """A few figures that change whenever the corrections may have to, also after an edit by SQL."""
    answers, count = review_answers.c, sa.func.count()
    has_totals = sa.exists().where(daily_counts.c.camera_id == cameras.c.id)
    last_day = sa.select(sa.func.max(daily_counts.c.day)).where(daily_counts.c.model_id == models.c.id)
    queries = (
        sa.select(answers.answer, count, sa.func.max(answers.id)).group_by(answers.answer).order_by(answers.answer),
        sa.select(count, sa.func.max(labelled_samples.c.id)),
        *(sa.select(count).select_from(table) for table in (calibrations, view_changes)),
        sa.select(*exclusions.c["id", "first_day", "last_day"]).order_by(exclusions.c.id),
        sa.select(count, sa.func.max(cameras.c.id)).where(has_totals),
        sa.select(*models.c["id", "counting"], last_day.scalar_subquery()).order_by(models.c.id),
    )
    return [[facts.get(connection, facts.RECOUNTED)], *(list(row) for q in queries for row in connection.execute(q))]


def mark_out_of_date(connection: Connection) -> None:
    """For a change that `state_of_checks` cannot see, such as a recount."""
    if has_checks(connection):
        facts.put(connection, facts.RECOUNTED, uuid.uuid4().hex)


def replace(connection: Connection, model_id: int, camera_id: int, new: Sequence[CameraCorrection]) -> None:
    same = (corrections.c.camera_id == camera_id, corrections.c.model_id == model_id)
    connection.execute(sa.delete(corrections).where(*same))
    if new:
        connection.execute(sa.insert(corrections).values(model_id=model_id), [each._asdict() for each in new])


def raw_days(connection: Connection, model_id: int, camera_id: int) -> list[RawDay]:
    query = sa.select(*daily_counts.c[RawDay._fields]).where(*_own_days(model_id, camera_id))
    return all_rows(RawDay, connection.execute(query))


def set_days(connection: Connection, model_id: int, camera_id: int, days: Mapping[date, CorrectedCells]) -> None:
    if days:
        update = sa.update(daily_counts).where(
            *_own_days(model_id, camera_id), daily_counts.c.day == sa.bindparam("on")
        )
        connection.execute(update, [{"on": day, **columns} for day, columns in days.items()])


def _own_days(model_id: int, camera_id: int) -> tuple[sa.ColumnElement[bool], ...]:
    return daily_counts.c.camera_id == camera_id, daily_counts.c.model_id == model_id


def _with_basis(connection: Connection, basis: Basis) -> set[int]:
    """In their present view."""
    chosen = (_COUNTING, corrections.c.basis == basis, corrections.c.last_day == LATEST)
    return set(connection.scalars(sa.select(corrections.c.camera_id).where(*chosen)))
