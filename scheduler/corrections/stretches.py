"""Splits a camera's history where a change of view changed the size of its faces. One correction covers one stretch."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from estimation.conditions import Conditions, widths_match
from scheduler.corrections.calendars import first_days_of_views
from scheduler.days import DAY, day_start
from storage import heads
from storage.corrections import EARLIEST, LATEST
from storage.database import Connection


class Stretch(NamedTuple):
    """For most cameras, their whole history."""

    camera_id: int
    first_day: date
    last_day: date
    face_width: float | None

    def covers(self, day: date) -> bool:
        return self.first_day <= day <= self.last_day


def stretches(connection: Connection, model_id: int) -> Iterator[Stretch]:
    """Of the cameras that have totals, in order of time for each."""
    new_views = first_days_of_views(connection)
    for camera, faces in heads.camera_faces(connection, model_id).items():
        if camera in new_views:
            yield from _split(connection, model_id, camera, sorted(set(new_views[camera])))
        else:
            yield Stretch(camera, EARLIEST, LATEST, _rounded(faces.face_width))


def conditions_of(connection: Connection, model_id: int, stretch: Stretch) -> Conditions | None:
    if not stretch.face_width:
        return None
    span = day_start(stretch.first_day, "UTC"), day_start(stretch.last_day + DAY, "UTC")
    return Conditions(
        stretch.face_width, round(heads.poor_light_share(connection, model_id, stretch.camera_id, span), 1)
    )


def _split(connection: Connection, model_id: int, camera: int, first_days: list[date]) -> list[Stretch]:
    found: list[Stretch] = []
    for first, following in pairwise([EARLIEST, *first_days, LATEST + DAY]):
        faces = heads.camera_faces(connection, model_id, [camera], (first, following - DAY)).get(camera)
        view = Stretch(camera, first, following - DAY, _rounded(faces.face_width if faces else None))
        before = found[-1].face_width if found else None
        if found and not (before and view.face_width and not widths_match(before, view.face_width)):
            view = view._replace(first_day=found.pop().first_day, face_width=before or view.face_width)
        found.append(view)
    return found


def _rounded(width: float | None) -> float | None:
    """Rounding lets cameras that are nearly alike share one fit, and keeps a correction the same from day to day."""
    return width and round(2 * width) / 2
