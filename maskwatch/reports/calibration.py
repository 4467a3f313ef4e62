"""Runs the study's detector over labelled frames, and keeps what it made of each head, camera by camera."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from estimation.calibration import calibrate
from estimation.checks import IN_RATE, READABLE, Answer, CheckedHead, Sample, Stratum, stratum_of
from estimation.conditions import Conditions
from inference.faces import AWAY, CANDIDATE_SCORE, Box, Face
from inference.pictures import Analysis
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.analysis import analyse_labelled
from maskwatch.labels.boxes import GroundTruth, Predictions
from maskwatch.labels.checks import check_present
from maskwatch.labels.confusion import Matching
from maskwatch.labels.matching import FALSE_POSITIVE, IGNORED
from maskwatch.labels.names import camera_in_names, parse_sampled_name
from maskwatch.reports.scope import find_model
from scheduler.corrections.evidence import measures_of, population_of
from scheduler.corrections.refresh import refresh_corrections
from scheduler.models import pin_model, study_detector
from scheduler.study import Study
from scheduler.views.fingerprints import same_place
from storage import calibrations, cameras, faces, heads, models
from storage.calibrations import LabelledSample, SampledCapture
from storage.database import Connection

COLUMNS = ("labelled", "faces", "counted_mask", "counted_no_mask", "missed", "recall")
ANSWER_OF_LABEL = {"mask": Answer.masked, "no_mask": Answer.bare, "unsure": Answer.cant_tell, None: None}


@dataclass
class LabelledFrames:
    """Those of one camera, or those from outside the study."""

    frames: list[list[CheckedHead]] = field(default_factory=list)
    origins: list[SampledCapture | None] = field(default_factory=list)
    sightings: list[tuple[float, str]] = field(default_factory=list)
    """The width and the light of each face that was counted as masked or bare."""

    @property
    def conditions(self) -> Conditions | None:
        if not self.sightings:
            return None
        widths, lights = zip(*self.sightings, strict=True)
        return Conditions(median(widths), 1 - lights.count("good") / len(lights))


@dataclass(frozen=True)
class Measurement:
    model_id: int
    by_camera: dict[int | None, LabelledFrames]

    @property
    def frames(self) -> list[list[CheckedHead]]:
        return [frame for own in self.by_camera.values() for frame in own.frames]

    def confusion(self) -> list[dict[str, Any]]:
        """What became of the masked and the bare faces, and what was counted where there was neither."""
        checked = [head for frame in self.frames for head in frame if head.answer]
        rows: list[tuple[Any, ...]] = []
        for name, answer in zip(IN_RATE, READABLE, strict=True):
            own = Counter(head.counted_as for head in checked if head.answer == answer)
            total, found = own.total(), own["mask"] + own["no_mask"]
            rows.append((name.value, total, own["mask"], own["no_mask"], total - found, found / total))
        false = Counter(head.counted_as for head in checked if head.answer not in READABLE)
        rows.append(("neither", None, false["mask"], false["no_mask"], None, None))
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows]

    def summary(self) -> str:
        masked, bare, _ = rows = self.confusion()
        as_mask, as_bare = (sum(row[name] for row in rows) for name in ("counted_mask", "counted_no_mask"))
        labelled, raw = masked["faces"] / (masked["faces"] + bare["faces"]), as_mask / (as_mask + as_bare)
        return f"On these {len(self.frames):,} frames the labelled rate is {labelled:.1%} and the raw rate {raw:.1%}."


def measure(
    study: Study,
    model: str | None,
    images: Sequence[LabelledImage],
    iou: float,
    advance: Callable[[int], None],
    camera: str | None = None,
) -> Measurement:
    """`camera` is where those pictures came from that `dataset sample` did not name."""
    check_present(images)
    model_id, by_camera = _model_id(study, model), defaultdict[int | None, LabelledFrames](LabelledFrames)
    with study.database.read() as connection:
        origins, named = _origins(connection, images), cameras.find(connection, camera).id if camera else None
    analysed = analyse_labelled(study_detector(study, model_id), images, CANDIDATE_SCORE)
    for (image, found), origin in zip(analysed, origins, strict=True):
        camera_id = origin.camera_id if origin else named
        with study.database.read() as connection:
            listed, labelled = _drop_excluded(connection, model_id, camera_id, origin, found, image.faces)
        own = by_camera[camera_id]
        own.frames.append(check_frame(listed, labelled, iou))
        own.origins.append(origin)
        own.sightings += [(face.box[2] - face.box[0], found.light) for face in listed if face.counted_as in IN_RATE]
        advance(1)
    measured = Measurement(model_id, dict(by_camera))
    calibrate([Sample(measured.frames, True, None)])  # It refuses labels that could correct no camera at all.
    return measured


def check_frame(listed: Sequence[Face], labelled: Sequence[LabelledFace], iou: float) -> list[CheckedHead]:
    """Each head that the model listed, with its label as the answer, and then the labelled faces that it missed.

    Counted faces have the first pick of the labels. Labels to ignore, and labels with no class, count neither way.
    """
    listed = sorted(listed, key=lambda face: (face.counted_as in (None, AWAY), -face.score))
    ranked = [replace(face, label="unsure", score=-rank, counted_as=None) for rank, face in enumerate(listed)]
    matching = Matching(GroundTruth.of([LabelledImage(Path(), tuple(labelled))]), Predictions.of([ranked]), iou)
    matches = matching.match(iou)
    answers = {FALSE_POSITIVE: Answer.not_a_person, IGNORED: None}
    answers |= {at: ANSWER_OF_LABEL[face.label] for at, face in enumerate(labelled)}
    missed = (answers[at] for at in np.flatnonzero(matching.missed(matches)).tolist())
    return [
        CheckedHead(stratum_of(face.counted_as, face.label), face.counted_as, answers[match])
        for face, match in zip(listed, matches.tolist(), strict=True)
    ] + [CheckedHead(Stratum.missed, None, answer) for answer in missed if answer]


def save(study: Study, measured: Measurement, source: str) -> None:
    with study.database.read() as connection:
        samples = [_to_store(connection, measured.model_id, *each) for each in measured.by_camera.items()]
    now = study.now()
    with study.database.write() as connection:
        calibrations.save(connection, measured.model_id, source, samples, now)
    refresh_corrections(study)


def forget(study: Study, model: str | None) -> bool:
    model_id = _model_id(study, model)
    with study.database.write() as connection:
        had_any = calibrations.forget(connection, model_id)
    refresh_corrections(study)
    return had_any


def _to_store(connection: Connection, model_id: int, camera_id: int | None, own: LabelledFrames) -> LabelledSample:
    population, times = None, [origin.captured_at for origin in own.origins if origin]
    if camera_id and len(times) == len(own.frames):
        # The draw may have been limited to some dates, so the frames stand only for the time that they span.
        population = population_of(heads.pool(connection, model_id, camera_id, (), (min(times), max(times))))
    sample = Sample(own.frames, True, population)
    return LabelledSample(camera_id, measures_of(connection, model_id, sample, own.origins, own.conditions))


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
    connection: Connection,
    model_id: int,
    camera_id: int | None,
    origin: SampledCapture | None,
    found: Analysis,
    labelled: Sequence[LabelledFace],
) -> tuple[Sequence[Face], Sequence[LabelledFace]]:
    """Drops the faces on fixtures and outside zones: they are not in the totals, so no correction may cover them."""
    if camera_id is None:
        return found.faces, labelled
    fixtures = np.reshape(faces.fixture_boxes(connection, model_id, origin.id) if origin else [], (-1, 4))

    def counts(box: Box) -> bool:
        x, y = (box[0] + box[2]) / 2 / found.width, (box[1] + box[3]) / 2 / found.height
        return not (same_place(box, fixtures).any() or faces.is_outside_zones(connection, camera_id, x, y))

    return [face for face in found.faces if counts(face.box)], [f for f in labelled if f.ignore or counts(f.box)]


def _model_id(study: Study, name: str | None) -> int:
    if name is None:
        return pin_model(study)
    with study.database.read() as connection:
        return int(find_model(models.every(connection), name).id)
