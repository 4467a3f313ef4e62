"""Runs the study's detector over labelled frames, and keeps what it learns about the detector's errors."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from estimation.calibration import FrameTally, calibrate
from estimation.correction import Calibration
from inference.faces import Box, Face
from inference.pictures import Analysis
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.analysis import analyse_labelled
from maskwatch.labels.boxes import MASK, NO_MASK, UNSURE
from maskwatch.labels.checks import check_present
from maskwatch.labels.confusion import NOTHING, confusion_of
from maskwatch.labels.names import camera_in_names, parse_sampled_name
from maskwatch.reports.scope import find_model
from scheduler.models import pin_model, study_detector
from scheduler.pipeline.timing import utc_now
from scheduler.study import Study
from scheduler.views.fingerprints import same_place
from storage import calibrations, cameras, faces, models
from storage.calibrations import SampledCapture
from storage.database import Connection

COLUMNS = ("labelled", "faces", "counted_mask", "counted_no_mask", "missed", "recall")


@dataclass(frozen=True)
class Measurement:
    model_id: int
    total: FrameTally
    calibration: Calibration
    sample: dict[str, list[int]] | None = None
    """The study's own frames among them, and their sightings, by which a report can tell that the counting changed."""

    def confusion(self) -> list[dict[str, Any]]:
        """What became of the masked and the bare faces, and what was counted where there was neither."""
        total = self.total
        rows = [
            (name, faces, as_mask, as_bare, faces - as_mask - as_bare, (as_mask + as_bare) / faces)
            for name, faces, as_mask, as_bare in (
                ("mask", total.masked, total.mask_as_mask, total.mask_as_bare),
                ("no_mask", total.bare, total.bare_as_mask, total.bare_as_bare),
            )
        ]
        false = ("neither", None, total.false_mask, total.false_bare, None, None)
        return [dict(zip(COLUMNS, row, strict=True)) for row in (*rows, false)]

    def summary(self) -> str:
        total, rows = self.total, self.confusion()
        as_mask, as_bare = (sum(row[name] for row in rows) for name in ("counted_mask", "counted_no_mask"))
        return (
            f"On these {self.calibration.frames:,} frames the labelled rate is "
            f"{total.masked / (total.masked + total.bare):.1%} and the raw rate {as_mask / (as_mask + as_bare):.1%}."
        )


def measure(
    study: Study, model: str | None, images: Sequence[LabelledImage], iou: float, advance: Callable[[int], None]
) -> Measurement:
    check_present(images)
    model_id, tallies = _model_id(study, model), []
    with study.database.read() as connection:
        origins = _origins(connection, images)
        ids = [origin.id for origin in origins if origin]
        sample = {"capture_ids": ids, "sightings": calibrations.sightings(connection, model_id, ids)}
    for (image, found), origin in zip(analyse_labelled(study_detector(study, model_id), images), origins, strict=True):
        counted: Sequence[Face] = found.faces
        labelled: Sequence[LabelledFace] = image.faces
        if origin:
            with study.database.read() as connection:
                counted, labelled = _drop_excluded(connection, model_id, origin, found, labelled)
        tallies.append(tally(counted, labelled, iou))
        advance(1)
    calibration = calibrate(tallies)
    return Measurement(model_id, FrameTally(*map(sum, zip(*tallies, strict=True))), calibration, sample)


def _origins(connection: Connection, images: Sequence[LabelledImage]) -> list[SampledCapture | None]:
    """The study's frame that each picture was sampled from, if any."""
    camera_ids = defaultdict(list)
    for camera in cameras.every(connection):
        camera_ids[camera_in_names(camera.name)].append(camera.id)

    def origin(path: Path) -> SampledCapture | None:
        if not (drawn := parse_sampled_name(path.stem)):
            return None
        # The camera may have been renamed since, or its name respelt by a labelling tool. Then the size of
        # the file identifies the frame.
        frames = calibrations.frames_at(connection, drawn.at, camera_ids.get(drawn.camera))
        same = [frame for frame in frames if frame.frame_bytes == path.stat().st_size]
        return next(iter(same or (frames if drawn.camera in camera_ids else ())), None)

    return [origin(image.path) for image in images]


def _drop_excluded(
    connection: Connection, model_id: int, origin: SampledCapture, found: Analysis, labelled: Sequence[LabelledFace]
) -> tuple[Sequence[Face], Sequence[LabelledFace]]:
    """Drops the faces on fixtures and outside zones: they are not in the totals, so no correction may cover them."""
    fixtures = np.reshape(faces.fixture_boxes(connection, model_id, origin.id), (-1, 4))

    def counts(box: Box) -> bool:
        x, y = (box[0] + box[2]) / 2 / found.width, (box[1] + box[3]) / 2 / found.height
        return not (same_place(box, fixtures).any() or faces.is_outside_zones(connection, origin.camera_id, x, y))

    return [face for face in found.faces if counts(face.box)], [f for f in labelled if f.ignore or counts(f.box)]


def save(study: Study, measured: Measurement, source: str) -> None:
    measures = asdict(measured.calibration) | {"sample": measured.sample}
    with study.database.write() as connection:
        calibrations.save(connection, measured.model_id, source, measures, utc_now())


def forget(study: Study, model: str | None) -> bool:
    model_id = _model_id(study, model)
    with study.database.write() as connection:
        return calibrations.forget(connection, model_id)


def _model_id(study: Study, name: str | None) -> int:
    if name is None:
        return pin_model(study)
    with study.database.read() as connection:
        return int(find_model(models.every(connection), name).id)


def tally(found: Sequence[Face], labelled: Sequence[LabelledFace], iou: float) -> FrameTally:
    """A face counted as unsure is on neither side of the rate, so its label is missed.

    One counted on a label that says unsure is false. Labels to ignore, and labels with no class, count neither way.
    """
    confusion, sides = confusion_of(found, labelled, iou), [MASK, NO_MASK]
    false = confusion[UNSURE, sides] + confusion[NOTHING, sides]
    return FrameTally(*map(int, (*confusion[sides].sum(axis=1), *confusion[sides][:, sides].flat, *false)))
