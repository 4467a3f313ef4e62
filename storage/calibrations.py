"""Each model's latest calibration."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from storage.database import Connection, Record, upsert
from storage.schema import calibrations


def save(connection: Connection, model_id: int, source: str, measures: Mapping[str, Any], now: datetime) -> None:
    upsert(connection, calibrations, [{"model_id": model_id, "made_at": now, "source": source, "measures": measures}])


def by_model(connection: Connection) -> dict[int, Record]:
    return {row.model_id: row for row in connection.execute(sa.select(calibrations))}


def forget(connection: Connection, model_id: int) -> bool:
    """Whether there was one."""
    return connection.execute(sa.delete(calibrations).where(calibrations.c.model_id == model_id)).rowcount > 0
