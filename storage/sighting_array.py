"""Many sightings in one array.

Every new frame is compared with hundreds of earlier sightings, and making an object of each would cost more than all
the rest of its count. PostgreSQL therefore sends them as the bytes of this array.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import reduce
from typing import Any, Self

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from storage.fixtures import Sighting
from storage.schema import CORNERS

FINGERPRINT_BYTES, CLASS_BYTES = 144, 8
# The numbers are in PostgreSQL's binary format: big-endian, with times in microseconds since this instant.
EPOCH, MICROSECOND = datetime(2000, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_RECORD = np.dtype(
    [
        ("box", ">f8", 4),
        ("capture_id", ">i8"),
        ("number", ">i4"),
        ("time", ">i8"),
        ("counted_as", f"S{CLASS_BYTES}"),
        ("fingerprint", f"V{FINGERPRINT_BYTES}"),
    ]
)


def packed(sightings: sa.Subquery) -> sa.ColumnElement[Any]:
    """PostgreSQL's aggregate of the rows' records, for `SightingArray.unpack`."""
    row, call = sightings.c, sa.func
    fields = (
        *(call.float8send(row[corner]) for corner in CORNERS),
        call.int8send(row.capture_id),
        call.int4send(row.number),
        call.timestamptz_send(row.captured_at),
        call.textsend(call.rpad(call.coalesce(row.counted_as, ""), CLASS_BYTES)),
        row.fingerprint,
    )
    return call.string_agg(reduce(call.byteacat, fields), sa.literal_column("''"))


def microseconds(moment: datetime) -> int:
    """On the scale of `SightingArray.times`."""
    return (moment - EPOCH) // MICROSECOND


@dataclass(frozen=True, eq=False)
class SightingArray:
    _records: NDArray[np.void]

    @classmethod
    def unpack(cls, data: bytes | memoryview) -> Self:
        return cls(np.frombuffer(data, _RECORD))

    @classmethod
    def of(cls, sightings: Iterable[Sighting]) -> Self:
        records = [
            (s[:4], s.capture_id, s.number, microseconds(s.captured_at), s.counted_as or "", s.fingerprint)
            for s in sightings
        ]
        return cls(np.array(records, _RECORD))

    def __len__(self) -> int:
        return len(self._records)

    def __add__(self, other: Self) -> Self:
        return self.unpack(self._records.tobytes() + other._records.tobytes())

    def __getitem__(self, chosen: NDArray[Any]) -> Self:
        """`chosen` holds indices, or a truth value for each."""
        return type(self)(self._records.take(np.flatnonzero(chosen) if chosen.dtype == bool else chosen))

    def sighting(self, index: int) -> Sighting:
        box, capture_id, number, time, counted_as, fingerprint = self._records[index].item()
        x1, y1, x2, y2 = box.tolist()
        at = EPOCH + time * MICROSECOND
        return Sighting(x1, y1, x2, y2, fingerprint, capture_id, number, counted_as.decode().strip() or None, at)

    def in_captures(self, capture_ids: Container[int]) -> NDArray[np.bool_]:
        return np.fromiter(map(capture_ids.__contains__, self._records["capture_id"].tolist()), bool, len(self))

    def among(self, keys: Container[tuple[int, int]]) -> NDArray[np.bool_]:
        """Each key is a capture's id and a face's number."""
        own = zip(self._records["capture_id"].tolist(), self._records["number"].tolist(), strict=True)
        return np.fromiter(map(keys.__contains__, own), bool, len(self))

    @property
    def boxes(self) -> NDArray[np.float64]:
        return self._records["box"].astype(np.float64)

    @property
    def fingerprints(self) -> NDArray[np.int8]:
        return self._records.view(np.int8).reshape(-1, _RECORD.itemsize)[:, -FINGERPRINT_BYTES:]

    @property
    def times(self) -> NDArray[np.int64]:
        return self._records["time"].astype(np.int64)
