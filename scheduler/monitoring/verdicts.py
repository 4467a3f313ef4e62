"""Whether a camera is worth counting. Screened candidates and the cameras of a study are judged by one function."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from operator import attrgetter

from estimation.fairness import TOO_DARK, TOO_SMALL, median_width, why_unreliable
from scheduler.monitoring.health import Health, camera_health
from storage import corrections, health, models, reports, reports_camera
from storage.database import Connection
from storage.reports import CameraDay

RECENT_DAYS = 7
LEAST_FACES = 3  # One or two may be the detector's mistakes, and say little about the size of the rest.
LEAST_READABLE_SHARE = 0.1
NEARLY_FAIR = 0.75  # Faces of this share of the model's least fair width are marginal, and smaller ones unfit.


class Verdict(StrEnum):
    """Best first."""

    GOOD = "good"
    MARGINAL = "marginal"
    UNFIT = "unfit"
    NO_PEOPLE = "no_people"
    FAILING = "failing"


@dataclass(frozen=True)
class Evidence:
    """What some of a camera's frames showed, without fixtures."""

    frames: int = 0
    heads: int = 0  # A model that counts no people gives its faces here, the unsure ones included.
    readable: int = 0  # The masked and the unmasked faces, which the next three fields describe.
    face_width: float | None = None
    too_small: int = 0
    too_dark: int = 0
    failure: str | None = None  # Why the camera gives no frames.
    unfit_in_review: bool = False


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict | None  # None before the first analysed frame.
    reason: str
    people_per_frame: float | None
    face_width: float | None
    readable_share: float | None

    def cells(self) -> dict[str, str | None]:
        return {"verdict": self.verdict and self.verdict.value, "verdict_reason": self.reason}


def assess(seen: Evidence, fair_width: float | None) -> Assessment:
    """`fair_width` is the least median face width at which the model is fair in good light."""
    people = seen.heads / seen.frames if seen.frames else None
    readable = seen.readable / seen.heads if seen.heads else None
    return Assessment(*_judge(seen, fair_width), people, seen.face_width, readable)


def _judge(seen: Evidence, fair_width: float | None) -> tuple[Verdict | None, str]:
    if seen.failure:
        return Verdict.FAILING, seen.failure
    if not seen.frames:
        return None, "no frame counts yet"
    if seen.unfit_in_review:
        return Verdict.UNFIT, "most heads can't be told by eye"
    if not seen.heads:
        return Verdict.NO_PEOPLE, f"nobody was seen in {seen.frames:,} frame{'s' * (seen.frames != 1)}"
    if not seen.readable and seen.heads >= LEAST_FACES:
        return Verdict.UNFIT, "people were seen, but no face could be read"
    if fair_width is None:
        return Verdict.MARGINAL, "the model is not known to be fair at any size"
    unfair = why_unreliable(seen.readable, seen.too_small, seen.too_dark, precise=True)
    if unfair == TOO_SMALL and seen.face_width is not None:
        verdict = Verdict.UNFIT if seen.face_width < NEARLY_FAIR * fair_width else Verdict.MARGINAL
        sizes = "often too small" if seen.face_width >= fair_width else f"{seen.face_width:g} px wide"
        return verdict, f"faces are {sizes}, and the model is fair from {fair_width:g} px"
    if unfair == TOO_DARK:
        return Verdict.MARGINAL, f"{seen.too_dark / seen.readable:.0%} of faces were in light too poor for the model"
    if seen.readable < LEAST_FACES:
        return Verdict.MARGINAL, "too few faces were seen to tell"
    if seen.readable < LEAST_READABLE_SHARE * seen.heads:
        return Verdict.MARGINAL, "few of the people show a face that can be read"
    return Verdict.GOOD, "the model is fair at this size of face"


def assess_cameras(
    connection: Connection, now: datetime, camera_ids: Collection[int] | None = None
) -> dict[int, Assessment]:
    """By camera id. With no ids, every camera's."""
    cameras = health.of_cameras(connection, camera_ids)
    return assess_histories(connection, {camera.id: camera_health(camera, now) for camera in cameras})


def assess_histories(connection: Connection, healths: dict[int, Health]) -> dict[int, Assessment]:
    """Judges each camera by its health, and by the week that ends on its last day with data."""
    model = models.counting_model(connection)
    recent = dict(_recent_evidence(connection, model.id, list(healths))) if model else {}
    unfit, assessments = corrections.unfit_cameras(connection), {}
    for camera_id, found in healths.items():
        failure = found.why if found.state.is_cameras_fault else None
        seen = replace(recent.get(camera_id, Evidence()), failure=failure, unfit_in_review=camera_id in unfit)
        assessments[camera_id] = assess(seen, model.fair_width if model else None)
    return assessments


def _recent_evidence(connection: Connection, model_id: int, ids: Sequence[int]) -> Iterator[tuple[int, Evidence]]:
    for selection in reports_camera.latest_days(connection, model_id, ids, RECENT_DAYS):
        for camera_id, days in groupby(reports.camera_days(connection, selection), attrgetter("camera_id")):
            yield camera_id, _add_up(list(days))


def _add_up(days: Sequence[CameraDay]) -> Evidence:
    return Evidence(
        frames=sum(day.frames for day in days),
        heads=sum(day.masked + day.unmasked + day.unsure if day.people is None else day.people for day in days),
        readable=sum(day.masked + day.unmasked for day in days),
        face_width=median_width((day.face_width, day.masked + day.unmasked) for day in days),
        too_small=sum(day.too_small for day in days),
        too_dark=sum(day.too_dark for day in days),
    )
