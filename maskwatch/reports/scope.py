"""Turns the names in a query into the study's cameras, regions and models."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from estimation.correction import Calibration
from estimation.intervals import Interval
from maskwatch.errors import InputError
from maskwatch.reports.query import Query
from storage import calibrations, models, reports
from storage.calibrations import StoredCalibration
from storage.database import Connection
from storage.models import StudyModel
from storage.reports import Selection

SHORT_HASH = 8
# The share of the labelled frames' sightings that may change before their calibration no longer holds.
MOST_DRIFT = 0.01
STALE = (
    "No corrected rates: zones, fixtures or a purge have changed what counts in the labelled frames. "
    "Run `maskwatch calibrate` again, with the same labels."
)
OTHER_MODEL = "No corrected rates: only another model was calibrated. Run `maskwatch calibrate`."


@dataclass(frozen=True)
class Report:
    """Rows that may be read only once, their columns, and what a reader should know about them."""

    columns: Sequence[str]
    rows: Iterable[dict[str, Any]]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Scope:
    """One model's totals for a query."""

    model: str
    selection: Selection
    calibration: Calibration | None
    note: str | None


def scopes(connection: Connection, query: Query) -> list[Scope]:
    """The model that the query names, or else every model, the counting one first."""
    ids = reports.camera_ids(connection, query.cameras) if query.cameras else {}
    for name in query.cameras:
        if name not in ids:
            raise unknown("camera", name, reports.camera_ids(connection))
    regions = _regions(query.regions, reports.list_regions(connection)) if query.regions else ()
    measured = calibrations.by_model(connection)
    known = sorted(models.every(connection), key=lambda model: not model.counting)
    return [
        Scope(
            model_label(model, known),
            Selection(model.id, tuple(ids.values()), regions, query.first, query.last),
            *_calibration(connection, model, measured),
        )
        for model in ([find_model(known, query.model)] if query.model else known)
    ]


def model_label(model: StudyModel, models: Sequence[StudyModel]) -> str:
    """Its name, or the start of its hash where two models share a name."""
    shared = sum(other.name == model.name for other in models) > 1
    return str(model.hash[:SHORT_HASH] if shared else model.name)


def find_model(models: Sequence[StudyModel], name: str) -> StudyModel:
    found = [model for model in models if model.name == name] or [m for m in models if m.hash.startswith(name)]
    if len(found) != 1:
        known = ", ".join(f"{model.name} ({model.hash[:SHORT_HASH]})" for model in models) or "none yet"
        raise InputError(f"{name!r} does not name one of this study's models: {known}")
    return found[0]


def unknown(kind: str, name: str, known: Collection[str]) -> InputError:
    folded = {each.casefold(): each for each in known}
    close = difflib.get_close_matches(name[:200].casefold(), folded, 1)
    return InputError(f"no {kind} is named {name!r}" + (f": did you mean {folded[close[0]]!r}?" if close else ""))


def interval_columns(prefix: str) -> tuple[str, ...]:
    return tuple(f"{prefix}_{part}" for part in ("rate", "low", "high", "reliable"))


def interval_cells(columns: Sequence[str], found: Interval | None) -> dict[str, Any]:
    values = (found.rate, found.low, found.high, found.reliable) if found else (None, None, None, False)
    return dict(zip(columns, values, strict=True))


def _calibration(
    connection: Connection, model: StudyModel, measured: Mapping[int, StoredCalibration]
) -> tuple[Calibration | None, str | None]:
    """The model's calibration if it still holds, and else why corrected rates have gone."""
    if model.id not in measured:
        return None, OTHER_MODEL if measured and model.counting else None
    measures = dict(measured[model.id].measures)
    if sample := measures.pop("sample", None):
        now = calibrations.sightings(connection, model.id, sample["capture_ids"])
        if sum(abs(a - b) for a, b in zip(now, sample["sightings"], strict=True)) > MOST_DRIFT * sum(now):
            return None, STALE
    return Calibration(**measures), None


def _regions(wanted: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    for name in wanted:
        if name not in known:
            raise unknown("region", name, known)
    return tuple(wanted)
