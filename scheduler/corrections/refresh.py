"""Keeps the stored corrections, and the corrected days, in step with the labels, the answers and the totals."""

import hashlib
import math
import time

from scheduler.corrections.applying import corrected_cells
from scheduler.study import Study
from storage import corrections, facts, models
from storage.camera_locks import locked_among
from storage.corrections import Basis, CameraCorrection
from storage.database import Connection, Lock, lock

METHOD = 2  # Raise it when the estimation changes, so that stored corrections are derived again.


def refresh_corrections(study: Study, deadline: float = math.inf) -> None:
    """Writes only what has changed. What is left at `deadline`, on the monotonic clock, waits for a later call."""
    with study.database.read() as connection:
        if not corrections.has_checks(connection):
            return
        state = hashlib.sha256(repr((METHOD, corrections.state_of_checks(connection))).encode()).hexdigest()
        if state == facts.get(connection, facts.CORRECTED_FROM):
            return
        changes = _changes(connection)
    complete = True
    # Thousands of cameras may borrow a correction, so the few that were checked themselves go first.
    for (model_id, camera_id), own in sorted(changes.items(), key=lambda item: _is_borrowed(item[1])):
        with study.database.write() as connection:
            if locked_among(connection, [camera_id]):
                complete = False
            else:
                _store(connection, model_id, camera_id, own)
        if time.monotonic() > deadline:
            return
    if complete:
        with study.database.write() as connection:
            facts.put(connection, facts.CORRECTED_FROM, state)


def _changes(connection: Connection) -> dict[tuple[int, int], list[CameraCorrection]]:
    from scheduler.corrections.assignment import assign  # It loads NumPy, which most commands do without.

    changes = {}
    for model in models.every(connection):
        stored, wanted = corrections.of_model(connection, model.id), assign(connection, model.id)
        for camera_id in sorted(stored.keys() | wanted.keys()):
            if stored.get(camera_id) != wanted.get(camera_id):
                changes[model.id, camera_id] = wanted.get(camera_id, [])
    return changes


def _is_borrowed(own: list[CameraCorrection]) -> bool:
    return all(each.basis == Basis.matching for each in own)


def _store(connection: Connection, model_id: int, camera_id: int, own: list[CameraCorrection]) -> None:
    lock(connection, Lock.TOTALS, [camera_id])
    days = corrections.raw_days(connection, model_id, camera_id)
    corrections.replace(connection, model_id, camera_id, own if days else [])  # It may have been purged.
    corrected = {day.day: corrected_cells(own, day._asdict()) for day in days}
    corrections.set_days(connection, model_id, camera_id, corrected)
