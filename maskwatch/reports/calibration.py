"""Runs the study's detector over labelled frames, and keeps what it learns about the detector's errors."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from estimation.calibration import FrameTally, calibrate
from estimation.correction import Calibration
from inference.faces import Box, Face
from inference.pictures import Analysis, Unreadable
from maskwatch.detection import analyse_files
from maskwatch.errors import InputError
from maskwatch.reports.scope import find_model
from maskwatch.research.labels import LabelledFace, LabelledImage
from maskwatch.research.labels.names import as_sampled, camera_in_names
from scheduler.looks import same_place
from scheduler.models import pin_model, study_detector
from scheduler.study import Study
from scheduler.timing import utc_now
from storage import calibrations, cameras, faces, models
from storage.database import Connection

KINDS = {"mask": "mask", "no_mask": "bare"}
COLUMNS = ("labelled", "faces", "counted_mask", "counted_no_mask", "missed", "recall")


@dataclass(frozen=True)
class Measured:
    model_id: int
    total: FrameTally
    calibration: Calibration

    def confusion(self) -> list[dict[str, Any]]:
        """What became of the masked and the bare faces, and what was counted where there was neither."""
        total = self.total
        rows = [
            (name, faces, yes, no, faces - yes - no, (yes + no) / faces)
            for name, faces, yes, no in (
                ("mask", total.masked, total.mask_as_mask, total.mask_as_bare),
                ("no_mask", total.bare, total.bare_as_mask, total.bare_as_bare),
            )
        ]
        false = ("neither", None, total.false_mask, total.false_bare, None, None)
        return [dict(zip(COLUMNS, row, strict=True)) for row in (*rows, false)]

    def summary(self) -> str:
        total, rows = self.total, self.confusion()
        yes, no = (sum(row[name] for row in rows) for name in ("counted_mask", "counted_no_mask"))
        return (
            f"On these {self.calibration.frames:,} frames the labelled rate is "
            f"{total.masked / (total.masked + total.bare):.1%} and the raw rate {yes / (yes + no):.1%}."
        )


def measure(
    study: Study, model: str | None, images: Sequence[LabelledImage], iou: float, advance: Callable[[int], None]
) -> Measured:
    """Every frame must be there: leaving some out could leave out the hard ones."""
    if absent := [image.path for image in images if not image.path.is_file()]:
        raise InputError(f"{len(absent)} of {len(images)} labelled pictures are missing, such as {absent[0]}")
    model_id, tallies = _model_id(study, model), []
    with study.database.read() as connection:
        camera_ids = {camera_in_names(camera.name): camera.id for camera in cameras.every(connection)}
    results = analyse_files(study_detector(study, model_id), [image.path for image in images])
    for image, (path, found) in zip(images, results, strict=True):
        if isinstance(found, Unreadable):
            raise InputError(f"{path}: {found.reason}")
        if image.size and image.size != (found.width, found.height):
            sizes = f"{found.width}x{found.height}, but its labels are for {image.size[0]}x{image.size[1]}"
            raise InputError(f"{path} is {sizes}")
        with study.database.read() as connection:
            counts = _where_it_counts(connection, model_id, image, found, camera_ids)
            counted, labelled = (
                [f for f in found.faces if counts(f.box)],
                [f for f in image.faces if f.ignore or counts(f.box)],
            )
        tallies.append(tally(counted, labelled, iou))
        advance(1)
    calibration = calibrate(tallies)
    return Measured(model_id, FrameTally(*map(sum, zip(*tallies, strict=True))), calibration)


def _where_it_counts(
    connection: Connection, model_id: int, image: LabelledImage, found: Analysis, camera_ids: Mapping[str, int]
) -> Callable[[Box], bool]:
    """What fixtures and zones keep out of a sampled frame's totals must not be corrected for a second time."""
    sampled = as_sampled(image.path.stem)
    if sampled is None or (camera_id := camera_ids.get(sampled.camera)) is None:
        return lambda _: True
    fixtures = faces.fixture_boxes(connection, model_id, camera_id, sampled.at)

    def counts(box: Box) -> bool:
        x, y = (box[0] + box[2]) / 2 / found.width, (box[1] + box[3]) / 2 / found.height
        return not (any(same_place(box, f) for f in fixtures) or faces.is_outside_zones(connection, camera_id, x, y))

    return counts


def keep(study: Study, measured: Measured, source: str) -> None:
    with study.database.write() as connection:
        calibrations.save(connection, measured.model_id, source, asdict(measured.calibration), utc_now())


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
    """Best score first, each counted face takes the free label that it overlaps most.

    A face counted as unsure is in neither side of the rate, so its label is missed. One counted on a label that says
    unsure is false. Labels to ignore, and labels with no class, count neither way.
    """
    judged = [face for face in labelled if face.label and not face.ignore]
    unjudged = [face.box for face in labelled if face.ignore or not face.label]
    counts = Counter(
        {"masked": sum(f.label == "mask" for f in judged), "bare": sum(f.label == "no_mask" for f in judged)}
    )
    boxes, free = [face.box for face in judged], np.ones(len(judged), bool)
    for face in sorted(found, key=lambda face: -face.score):
        if face.counted_as not in KINDS:
            continue
        overlaps, truth = _overlaps(face.box, boxes)[0] * free, None
        if overlaps.size and overlaps.max() >= iou:
            free[overlaps.argmax()] = False
            truth = KINDS.get(judged[overlaps.argmax()].label or "")
        elif (_overlaps(face.box, unjudged)[1] >= iou).any():
            continue
        counts[f"{truth}_as_{KINDS[face.counted_as]}" if truth else f"false_{KINDS[face.counted_as]}"] += 1
    return FrameTally(**counts)


def _overlaps(box: Box, others: Sequence[Box]) -> tuple[Any, Any]:
    """The intersection with each other box, over their union and over this box alone."""
    own, corners = np.array(box), np.array(others).reshape(-1, 4)
    shared = (np.minimum(own[2:], corners[:, 2:]) - np.maximum(own[:2], corners[:, :2])).clip(0).prod(axis=1)
    area = max((own[2:] - own[:2]).prod(), 1e-9)
    return shared / (area + (corners[:, 2:] - corners[:, :2]).prod(axis=1) - shared), shared / area
