"""Turns the names in a query into the study's cameras, regions and models."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from estimation.intervals import Interval
from maskwatch.errors import InputError
from maskwatch.reports.corrections import Corrections, find_corrections
from maskwatch.reports.query import Query
from storage import models, reports
from storage.database import Connection
from storage.models import StudyModel
from storage.reports import Selection

SHORT_HASH = 8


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
    corrections: Corrections
    notes: Sequence[str]


def scopes(connection: Connection, query: Query) -> list[Scope]:
    """The model that the query names, or else every model, the counting one first."""
    ids = _camera_ids(connection, query)
    regions = _known("region", query.regions, reports.list_regions(connection)) if query.regions else ()
    known = sorted(models.every(connection), key=lambda model: not model.counting)
    return [
        Scope(model_label(model, known), selection, *find_corrections(connection, selection, model.counting))
        for model in ([find_model(known, query.model)] if query.model else known)
        for selection in [Selection(model.id, ids, regions, query.first, query.last)]
    ]


def main_scope(connection: Connection, query: Query) -> Scope | None:
    """That of the model that the query names, or else of the counting model. None in a study with no model yet."""
    return next(iter(scopes(connection, query)), None)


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


def figure_title(connection: Connection, text: str) -> str:
    """A figure travels without the notes that came with it, so its title says if the study is simulated."""
    return f"{text} (simulated)" if reports.is_simulated(connection) else text


def _camera_ids(connection: Connection, query: Query) -> tuple[int, ...]:
    """The cameras that have one of the query's names and one of its tags. Empty if it has neither, which means all."""
    ids = reports.camera_ids(connection, query.cameras) if query.cameras else {}
    for name in query.cameras:
        if name not in ids:
            raise unknown("camera", name, reports.camera_ids(connection))
    if not query.tags:
        return tuple(ids.values())
    tags = reports.camera_tags(connection)
    wanted = set(_known("tag", query.tags, set().union(*tags.values())))
    if not (tagged := tuple(each for each in ids.values() or tags if wanted.intersection(tags.get(each, ())))):
        raise InputError(f"none of the named cameras has the tag {' or '.join(map(repr, query.tags))}")
    return tagged


def _known(kind: str, wanted: Sequence[str], known: Collection[str]) -> tuple[str, ...]:
    for name in wanted:
        if name not in known:
            raise unknown(kind, name, known)
    return tuple(wanted)
