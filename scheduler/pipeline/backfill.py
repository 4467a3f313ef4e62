"""Measures the light of frames that 0.2.0 and earlier analysed without recording it. A migration cannot read frames."""

import cv2
import numpy as np

from inference.light import measure_light
from scheduler.pipeline.reading import stored_pixels
from scheduler.pipeline.totals import refresh
from scheduler.study import Study
from storage import faces, facts
from storage.camera_locks import locked_among
from storage.database import Lock, lock

AT_ONCE = 100
THUMBNAIL = 1 / 16  # the smallest size at which the detector sees a frame, and measures its light


def backfill_light(study: Study) -> bool:
    """Measures some frames, the newest first. Returns whether there may be more."""
    with study.database.read() as connection:
        position = facts.get(connection, facts.LIGHT_MEASURED_FROM)
        if position == "0":
            return False
        frames = faces.without_light(connection, int(position) if position else None, AT_ONCE)
    lights = {frame.capture_id: light for frame in frames if (light := _light_of(study, frame.frame_key))}
    with study.database.write() as connection:
        if locked_among(connection, camera_ids := {frame.camera_id for frame in frames}):
            return False
        lock(connection, Lock.TOTALS, camera_ids)
        for model_id in faces.set_light(connection, lights):
            refresh(connection, model_id, [(frame.camera_id, frame.captured_at) for frame in frames])
        facts.put(connection, facts.LIGHT_MEASURED_FROM, str(frames[-1].capture_id if frames else 0))
    return bool(frames)


def _light_of(study: Study, key: str) -> str | None:
    if (pixels := stored_pixels(study.frames, key)) is None:
        return None
    size = [max(1, round(side * THUMBNAIL)) for side in pixels.shape[1::-1]]
    thumbnail = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    return measure_light([thumbnail]).grades()[0]
