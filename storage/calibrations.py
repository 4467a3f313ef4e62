"""Each model's latest calibration."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, upsert
from storage.faces import EXCLUSION
from storage.rows import all_rows
from storage.schema import analyses, calibrations, cameras, captures, faces


@dataclass(frozen=True)
class StoredCalibration:
    model_id: int
    made_at: datetime
    source: str
    measures: dict[str, Any]


@dataclass(frozen=True)
class SampledCapture:
    """A capture that a labelled picture may have been sampled from."""

    id: int
    camera_id: int
    frame_bytes: int | None


def save(connection: Connection, model_id: int, source: str, measures: Mapping[str, Any], now: datetime) -> None:
    upsert(connection, calibrations, [{"model_id": model_id, "made_at": now, "source": source, "measures": measures}])


def by_model(connection: Connection) -> dict[int, StoredCalibration]:
    return {row.model_id: row for row in all_rows(StoredCalibration, connection.execute(sa.select(calibrations)))}


def frames_at(connection: Connection, second: datetime, camera_ids: Collection[int] | None) -> list[SampledCapture]:
    """The frames that these cameras, or any, gave in that second."""
    taken = (captures.c.captured_at >= second, captures.c.captured_at < second + timedelta(seconds=1))
    among = captures.c.camera_id.in_(sa.select(cameras.c.id) if camera_ids is None else camera_ids)
    query = sa.select(*captures.c["id", "camera_id", "frame_bytes"]).where(among, *taken, captures.c.outcome == "ok")
    return all_rows(SampledCapture, connection.execute(query.order_by(captures.c.id)))


def sightings(connection: Connection, model_id: int, capture_ids: Collection[int]) -> list[int]:
    """The masked and the bare faces that count in these frames now."""
    counts = (sa.func.count().filter(faces.c.counted_as == kind) for kind in ("mask", "no_mask"))
    query = sa.select(*counts).select_from(captures.join(analyses).join(faces))
    chosen = (captures.c.id.in_(capture_ids), faces.c.model_id == model_id, faces.c.counted_as.is_not(None))
    return list(connection.execute(query.where(*chosen, EXCLUSION.is_(None))).one())


def forget(connection: Connection, model_id: int) -> bool:
    """Whether there was one."""
    return connection.execute(sa.delete(calibrations).where(calibrations.c.model_id == model_id)).rowcount > 0
