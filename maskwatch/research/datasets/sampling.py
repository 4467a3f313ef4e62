"""Draws stored frames for labelling. This is the one export that hands out original frames."""

import logging
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path, PurePosixPath

from maskwatch.errors import InputError
from maskwatch.folders import new_folder
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.labels.names import SampledName, camera_in_names, parse_sampled_name, sampled_stem
from maskwatch.labels.records import MODEL_LABELLED
from maskwatch.reports.query import Query
from maskwatch.reports.scope import scopes
from maskwatch.research.datasets.choices import Among, LabelFormat
from maskwatch.research.datasets.formats import WRITERS
from maskwatch.research.datasets.writing import write_files
from scheduler.days import DAY, day_start, hour_of
from scheduler.study import Study
from storage import reports, samples
from storage.database import Connection
from storage.errors import UnreadableFrame
from storage.reports import Selection

logger = logging.getLogger(__name__)

MAX_FRAMES = 20_000
DEFAULT_MINUTES_APART = 60.0


@dataclass(frozen=True)
class SampleOptions:
    count: int = 500
    among: Among = Among.faces
    minutes_apart: float | None = None
    """For one camera. By default the webcam paper's hour among frames with faces."""
    seed: int = 0
    earlier: Sequence[LabelledImage] = ()
    """Frames of earlier samples, which are not drawn again."""

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MAX_FRAMES:
            raise InputError(f"a sample has 1 to {MAX_FRAMES:,} frames")
        if self.among is Among.all and self.minutes_apart:
            raise InputError("a draw among all frames cannot keep them apart: each must be equally likely")
        if not 0 <= (self.minutes_apart or 0) <= 10**7:
            raise InputError("frames can be 0 to 10,000,000 minutes apart")

    @property
    def gap(self) -> timedelta:
        default = DEFAULT_MINUTES_APART if self.among is Among.faces else 0
        return timedelta(minutes=default if self.minutes_apart is None else self.minutes_apart)


def sample(
    study: Study,
    query: Query,
    options: SampleOptions,
    folder: Path,
    label_format: LabelFormat = LabelFormat.coco,
    prelabels: bool = True,
    advance: Callable[[int], None] = lambda _: None,
) -> list[LabelledImage]:
    """Writes the frames, byte for byte, with the model's counted faces as pre-labels. Returns what it wrote."""
    pictures, write = WRITERS[label_format]
    images: dict[int, LabelledImage] = {}
    lost = 0
    with new_folder(folder) as scratch, study.database.read() as connection:
        if not (found := scopes(connection, query)):
            raise InputError("this study has no analysed frames yet")
        selection = found[0].selection
        (scratch / pictures).mkdir()
        for frame, camera in _draw_frames(connection, selection, options):
            name = sampled_stem(SampledName(options.among, len(images) + 1, camera_in_names(camera), frame.captured_at))
            path = Path(name + PurePosixPath(frame.frame_key).suffix)
            try:
                (scratch / pictures / path).write_bytes(study.frames.get(frame.frame_key))
            except UnreadableFrame:
                lost += 1
                continue
            details = {"camera": camera, "date_captured": frame.captured_at.isoformat(timespec="seconds")}
            images[frame.id] = LabelledImage(path, (), (frame.width, frame.height), details)
            advance(1)
            if len(images) == options.count:
                break
        if lost:
            logger.warning("%d frames that were drawn are missing from %s, and were passed over", lost, study.frames)
        if not images:
            raise InputError(f"no stored, analysed frame {'with a face ' * (options.among is Among.faces)}matches")
        counted = samples.counted_faces(connection, selection.model_id, list(images)) if prelabels else {}
        for capture_id, faces in counted.items():
            images[capture_id] = replace(images[capture_id], faces=tuple(map(_prelabel, faces)))
        write_files(scratch, write(list(images.values())))
    return list(images.values())


def _prelabel(face: samples.CountedFace) -> LabelledFace:
    return LabelledFace((face.x1, face.y1, face.x2, face.y2), face.counted_as, attributes={MODEL_LABELLED: True})


def _draw_frames(
    connection: Connection, selection: Selection, options: SampleOptions
) -> Iterator[tuple[samples.SampledFrame, str]]:
    """Frames, with their cameras' names, in the order of the draw."""
    cameras = {camera.id: camera for camera in reports.selected_cameras(connection, selection)}
    names = {camera.id: camera_in_names(camera.name) for camera in cameras.values()}
    earlier = {(old.camera, old.at) for image in options.earlier if (old := parse_sampled_name(image.path.stem))}
    if options.earlier and not earlier:
        raise InputError("the pictures to exclude are not from `maskwatch dataset sample`, or were renamed")
    taken: dict[str, list[datetime]] = defaultdict(list)
    for name, at in earlier:
        insort(taken[name], at)
    first, last = selection.first or date.min, selection.last or date.max
    # A day wider than any zone needs; each camera's own days are checked below.
    span = (
        day_start(first - DAY, "UTC") if first > date.min else None,
        day_start(last + 2 * DAY, "UTC") if last < date.max - DAY else None,
    )
    chosen = list(cameras) if selection.camera_ids or selection.regions else None
    # With one seed for both kinds, the frames to calibrate on would be those that were trained on.
    seed, with_faces = f"{options.among} {options.seed}", options.among is Among.faces
    spaced = {camera_id: taken[name].copy() for camera_id, name in names.items()}
    for frame in samples.in_random_order(connection, selection.model_id, chosen, span, seed, with_faces=with_faces):
        camera, at = cameras.get(frame.camera_id), frame.captured_at.astimezone(UTC)
        if not camera or (names[camera.id], at.replace(microsecond=0)) in earlier:
            continue
        if any(span) and not first <= hour_of(at, camera.timezone or "UTC").day <= last:
            continue
        times = spaced[camera.id]
        index = bisect(times, at)
        if all(abs(at - near) >= options.gap for near in times[max(index - 1, 0) : index + 1]):
            times.insert(index, at)
            yield frame, camera.name
