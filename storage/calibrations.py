"""What `calibrate` measured on labelled frames."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from storage.database import Connection
from storage.faces import EXCLUSION
from storage.rows import all_rows
from storage.schema import analyses, calibrations, cameras, captures, faces, labelled_samples


@dataclass(frozen=True)
class StoredCalibration:
    """One correction for a whole model, as releases up to 0.2.0 stored it."""

    model_id: int
    made_at: datetime
    source: str
    measures: dict[str, Any]


@dataclass(frozen=True)
class LabelledSample:
    camera_id: int | None
    measures: dict[str, Any]


@dataclass(frozen=True)
class SampledCapture:
    """A capture that a labelled picture may have been sampled from."""

    id: int
    camera_id: int
    captured_at: datetime
    frame_bytes: int | None


def save(connection: Connection, model_id: int, source: str, samples: Sequence[LabelledSample], now: datetime) -> None:
    """Each sample takes the place of its camera's last one, and all take the place of a calibration from 0.2.0."""
    connection.execute(sa.delete(calibrations).where(calibrations.c.model_id == model_id))
    for sample in samples:
        same = (labelled_samples.c.model_id == model_id, labelled_samples.c.camera_id == sample.camera_id)
        connection.execute(sa.delete(labelled_samples).where(*same))
        row = {"camera_id": sample.camera_id, "measures": sample.measures, "made_at": now, "source": source}
        connection.execute(sa.insert(labelled_samples).values(model_id=model_id, **row))


def labelled(connection: Connection, model_id: int) -> list[LabelledSample]:
    query = sa.select(labelled_samples).where(labelled_samples.c.model_id == model_id).order_by(labelled_samples.c.id)
    return all_rows(LabelledSample, connection.execute(query))


def frames_by_id(connection: Connection, capture_ids: Collection[int]) -> list[SampledCapture]:
    return all_rows(SampledCapture, connection.execute(sa.select(captures).where(captures.c.id.in_(capture_ids))))


def by_model(connection: Connection) -> dict[int, StoredCalibration]:
    return {row.model_id: row for row in all_rows(StoredCalibration, connection.execute(sa.select(calibrations)))}


def frames_at(connection: Connection, second: datetime, camera_ids: Collection[int] | None) -> list[SampledCapture]:
    """The frames that these cameras, or any, gave in that second."""
    taken = (captures.c.captured_at >= second, captures.c.captured_at < second + timedelta(seconds=1))
    among = captures.c.camera_id.in_(sa.select(cameras.c.id) if camera_ids is None else camera_ids)
    query = sa.select(*captures.c["id", "camera_id", "captured_at", "frame_bytes"]).where(
        among, *taken, captures.c.outcome == "ok"
    )
    return all_rows(SampledCapture, connection.execute(query.order_by(captures.c.id)))


def sightings(connection: Connection, model_id: int, capture_ids: Collection[int]) -> list[int]:
    """The masked and the bare faces that count in these frames now."""
    counts = (sa.func.count().filter(faces.c.counted_as == kind) for kind in ("mask", "no_mask"))
    query = sa.select(*counts).select_from(captures.join(analyses).join(faces))
    chosen = (captures.c.id.in_(capture_ids), faces.c.model_id == model_id, faces.c.counted_as.is_not(None))
    return list(connection.execute(query.where(*chosen, EXCLUSION.is_(None))).one())


def forget(connection: Connection, model_id: int) -> bool:
    """Whether there was anything to forget."""
    deletes = (sa.delete(table).where(table.c.model_id == model_id) for table in (calibrations, labelled_samples))
    return sum(connection.execute(delete).rowcount for delete in deletes) > 0
