"""Heads that were drawn for review, and people's answers about them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.database import Connection, insert_new
from storage.faces import EXCLUSION, outside_zones
from storage.heads import ListedHead
from storage.rows import all_rows, first_row
from storage.schema import CORNERS, STORED, analyses, captures, faces, review_answers, review_heads, review_samples

head, answer, sample = review_heads.c, review_answers.c, review_samples.c


@dataclass(frozen=True)
class ReviewSample:
    id: int
    camera_id: int
    model_id: int
    frames: int
    heads: dict[str, int]
    zones: list[list[Any]]


class DrawnHead(NamedTuple):
    id: int
    sample_id: int
    capture_id: int
    x1: float
    y1: float
    x2: float
    y2: float
    stratum: str


class HeadInFrame(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float
    frame_key: str
    camera_id: int
    captured_at: datetime


class GivenAnswer(NamedTuple):
    head_id: int
    camera_id: int
    reviewer: str
    answer: str


class Overlap(NamedTuple):
    """An answered head in a frame that a model has analysed, and one of that model's heads which touches it, if any."""

    id: int
    sample_id: int
    captured_at: datetime
    stratum: str
    outside_zones: bool
    iou: float | None
    counted_as: str | None
    exclusion: str | None


def samples(connection: Connection, camera_ids: Collection[int] = ()) -> list[ReviewSample]:
    query = sa.select(review_samples).where(_among(camera_ids)).order_by(sample.id)
    return all_rows(ReviewSample, connection.execute(query))


def add_sample(
    connection: Connection, camera_id: int, model_id: int, population: Mapping[str, Any], now: datetime
) -> int:
    """`population` has the columns frames, heads and zones."""
    insert = sa.insert(review_samples).values(camera_id=camera_id, model_id=model_id, drawn_at=now, **population)
    return int(connection.execute(insert.returning(sample.id)).scalar_one())


def add_heads(connection: Connection, sample_id: int, heads: Sequence[tuple[str, ListedHead]]) -> None:
    """Each head comes with its stratum. They will be shown in this order."""
    for stratum, listed in heads:
        place = {name: getattr(listed, name) for name in ("capture_id", *CORNERS)}
        connection.execute(sa.insert(review_heads).values(sample_id=sample_id, stratum=stratum, **place))


def drawn(connection: Connection, model_id: int, camera_id: int) -> list[DrawnHead]:
    query = sa.select(review_heads).join(review_samples).where(sample.model_id == model_id, _among([camera_id]))
    return all_rows(DrawnHead, connection.execute(query))


def count_drawn(connection: Connection, model_id: int) -> dict[int, int]:
    """By camera."""
    query = sa.select(sample.camera_id, sa.func.count()).join(review_heads).where(sample.model_id == model_id)
    return dict(connection.execute(query.group_by(sample.camera_id)).all())


def unanswered(connection: Connection, model_id: int, camera_ids: Collection[int]) -> Sequence[int]:
    """The heads drawn for this model that nobody has answered and that can still be shown, in the order of the draw."""
    return connection.scalars(_showable(camera_ids).where(sample.model_id == model_id, ~_answered())).all()


def answered_only_by_others(connection: Connection, reviewer: str, camera_ids: Collection[int]) -> Sequence[int]:
    return connection.scalars(_showable(camera_ids).where(_answered(), ~_answered(answer.reviewer == reviewer))).all()


def in_frame(connection: Connection, head_id: int) -> HeadInFrame | None:
    query = sa.select(*head[CORNERS], *captures.c["frame_key", "camera_id", "captured_at"]).join(captures)
    return first_row(HeadInFrame, connection.execute(query.where(head.id == head_id, STORED)))


def save_answer(connection: Connection, head_id: int, reviewer: str, given: str, now: datetime) -> None:
    """It takes the place of this person's earlier answer. A head that has been purged meanwhile gets none."""
    delete_answer(connection, head_id, reviewer)
    if connection.scalar(sa.select(head.id).where(head.id == head_id)):
        row = {"head_id": head_id, "reviewer": reviewer, "answer": given, "answered_at": now}
        connection.execute(insert_new(connection, review_answers), row)


def delete_answer(connection: Connection, head_id: int, reviewer: str) -> None:
    connection.execute(sa.delete(review_answers).where(answer.head_id == head_id, answer.reviewer == reviewer))


def answers(connection: Connection, camera_ids: Collection[int] = (), reviewer: str | None = None) -> list[GivenAnswer]:
    """In the order in which they were given."""
    query = sa.select(*answer["head_id", "reviewer", "answer"], sample.camera_id)
    query = query.select_from(review_answers.join(review_heads).join(review_samples)).where(_among(camera_ids))
    query = query.where(answer.reviewer == reviewer) if reviewer else query
    return all_rows(GivenAnswer, connection.execute(query.order_by(answer.id)))


def overlaps(connection: Connection, model_id: int, camera_ids: Collection[int] = ()) -> list[Overlap]:
    """Each answered head has at least one row, unless this model has not analysed its frame."""

    def shared(low: str, high: str) -> sa.ColumnElement[float]:
        start = sa.case((head[low] > faces.c[low], head[low]), else_=faces.c[low])
        return sa.case((head[high] < faces.c[high], head[high]), else_=faces.c[high]) - start

    across, down = shared("x1", "x2"), shared("y1", "y2")
    drawn_area, own_area = ((box.x2 - box.x1) * (box.y2 - box.y1) for box in (head, faces.c))
    x, y = (head.x1 + head.x2) / 2 / analyses.c.width, (head.y1 + head.y2) / 2 / analyses.c.height
    touches = (faces.c.capture_id == head.capture_id, faces.c.model_id == model_id, across > 0, down > 0)
    query = (
        sa.select(*head["id", "sample_id", "stratum"], outside_zones(captures.c.camera_id, x, y).label("outside_zones"))
        .add_columns((across * down / (drawn_area + own_area - across * down)).label("iou"))
        .add_columns(captures.c.captured_at, faces.c.counted_as, EXCLUSION.label("exclusion"))
        .select_from(review_heads.join(review_samples).join(captures, captures.c.id == head.capture_id))
        .join(analyses, sa.and_(analyses.c.capture_id == captures.c.id, analyses.c.model_id == model_id))
        .outerjoin(faces, sa.and_(*touches))
    )
    return all_rows(Overlap, connection.execute(query.where(_among(camera_ids), _answered()).order_by(head.id)))


def _among(camera_ids: Collection[int]) -> sa.ColumnElement[bool]:
    return sample.camera_id.in_(camera_ids) if camera_ids else sa.true()


def _answered(*where: sa.ColumnElement[bool]) -> sa.Exists:
    return sa.exists().where(answer.head_id == head.id, *where)


def _showable(camera_ids: Collection[int]) -> sa.Select[int]:
    query = sa.select(head.id).join(review_samples).join(captures, captures.c.id == head.capture_id)
    return query.where(_among(camera_ids), STORED).order_by(head.id)
