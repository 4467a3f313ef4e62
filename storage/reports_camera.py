"""Read-only queries for the dashboard's view of single cameras."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from storage.database import Connection
from storage.exclusions import not_excluded
from storage.faces import EXCLUSION
from storage.reports import Selection
from storage.rows import all_rows
from storage.schema import CORNERS, STORED, analyses, cameras, captures, daily_counts, faces

# How far back to look for a frame that is both analysed and still stored.
NEWEST_ATTEMPTS = 5_000
CAMERAS_A_QUERY = 5_000  # SQLite limits the number of values in a statement.


@dataclass(frozen=True)
class OutcomeCount:
    """How many attempts ended in one way, with the time and the detail of the last of them."""

    outcome: str
    attempts: int
    last_at: datetime
    detail: str | None


@dataclass(frozen=True)
class AnalysedCapture:
    id: int
    captured_at: datetime
    frame_key: str
    width: int
    height: int


@dataclass(frozen=True)
class FrameFace:
    x1: float
    y1: float
    x2: float
    y2: float
    counted_as: str | None
    """None for a candidate under the counting threshold."""
    excluded: str | None
    """Why the face is left out of the totals, if it is."""


def latest_days(connection: Connection, model_id: int, camera_ids: Sequence[int], days: int) -> Iterator[Selection]:
    """Together these select, for each camera, so many days up to the last on which it had an analysed frame."""
    own = (daily_counts.c.camera_id == cameras.c.id, daily_counts.c.model_id == model_id, not_excluded(daily_counts))
    last = sa.select(daily_counts.c.day).where(*own).order_by(daily_counts.c.day.desc()).limit(1).scalar_subquery()
    for start in range(0, len(camera_ids), CAMERAS_A_QUERY):
        query = sa.select(cameras.c.id, last).where(cameras.c.id.in_(camera_ids[start : start + CAMERAS_A_QUERY]))
        by_last_day = defaultdict(list)
        for camera_id, day in connection.execute(query):
            if day:
                by_last_day[day].append(camera_id)
        for day, some in by_last_day.items():
            yield Selection(model_id, tuple(some), first=day - timedelta(days - 1))


def attempted_span(connection: Connection, camera_id: int) -> tuple[datetime, datetime] | None:
    """The times of the camera's first and last scheduled attempts."""
    return _span(connection, camera_id, captures.c.spacing.is_not(None))


def analysed_span(connection: Connection, model_id: int, camera_id: int) -> tuple[datetime, datetime] | None:
    """The times of the camera's first and last frames that this model has analysed, expired ones included."""
    analysed = sa.exists().where(analyses.c.capture_id == captures.c.id, analyses.c.model_id == model_id)
    return _span(connection, camera_id, analysed)


def _span(connection: Connection, camera_id: int, chosen: sa.ColumnElement[bool]) -> tuple[datetime, datetime] | None:
    times = sa.select(at := captures.c.captured_at).where(captures.c.camera_id == camera_id, chosen).limit(1)
    first, last = connection.scalar(times.order_by(at)), connection.scalar(times.order_by(at.desc()))
    return (first, last) if first and last else None


def outcomes(connection: Connection, camera_id: int, since: datetime) -> list[OutcomeCount]:
    """The commonest first."""
    made = (captures.c.camera_id == camera_id, captures.c.captured_at >= since, captures.c.outcome.is_not(None))
    attempts = sa.func.count().label("attempts")
    grouped = sa.select(captures.c.outcome, attempts, sa.func.max(captures.c.id).label("id")).where(*made)
    kinds = grouped.group_by(captures.c.outcome).subquery()
    query = sa.select(*kinds.c["outcome", "attempts"], captures.c.captured_at.label("last_at"), captures.c.detail)
    query = query.join(captures, captures.c.id == kinds.c.id)
    return all_rows(OutcomeCount, connection.execute(query.order_by(kinds.c.attempts.desc(), kinds.c.outcome)))


def latest_frames(connection: Connection, model_id: int, camera_id: int) -> list[AnalysedCapture]:
    """Newest first. More than one, since another may arrive between a page and its picture."""
    newest = sa.select(*captures.c["id", "captured_at", "frame_key"], STORED.label("stored"))
    newest = newest.where(captures.c.camera_id == camera_id).order_by(captures.c.captured_at.desc())
    recent = newest.limit(NEWEST_ATTEMPTS).subquery()
    query = (
        sa.select(*recent.c["id", "captured_at", "frame_key"], *analyses.c["width", "height"])
        .join(analyses, sa.and_(analyses.c.capture_id == recent.c.id, analyses.c.model_id == model_id))
        .where(recent.c.stored)
    )
    return all_rows(AnalysedCapture, connection.execute(query.order_by(recent.c.captured_at.desc()).limit(3)))


def frame_faces(connection: Connection, model_id: int, capture_id: int) -> list[FrameFace]:
    query = (
        sa.select(*faces.c[(*CORNERS, "counted_as")], EXCLUSION.label("excluded"))
        .select_from(captures.join(analyses).join(faces))
        .where(captures.c.id == capture_id, analyses.c.model_id == model_id)
    )
    return all_rows(FrameFace, connection.execute(query))
