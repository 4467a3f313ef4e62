"""Small ways to fill and read a study."""

import uuid
from datetime import UTC, datetime, timedelta
from itertools import islice

import cv2
import numpy as np
import sqlalchemy as sa

from inference.faces import Face
from maskwatch.simulation.scenes import scenes
from scheduler.models import pin_model
from scheduler.pipeline import count
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.recount import recount_cameras
from scheduler.views.frames import AnalysedFrame
from storage import captures
from storage.fixtures import Scope
from storage.folder import FolderStore


def sql(study, statement, **values):
    with study.database.write() as connection:
        result = connection.execute(sa.text(statement), values)
        return [tuple(row) for row in result] if result.returns_rows else None


START = datetime(2020, 11, 2, 12, tzinfo=UTC)
NOWHERE = "http://127.0.0.1:9/still.jpg"
BLANK = np.zeros((100, 200), np.uint8)


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)
        return self.now


def insert_camera(study, name="plaza", url=NOWHERE, **columns):
    """By plain SQL, as users do."""
    values = {"name": name, "url": url, **columns}
    statement = f"INSERT INTO cameras ({', '.join(values)}) VALUES ({', '.join(f':{c}' for c in values)}) RETURNING id"
    return sql(study, statement, **values)[0][0]


def store_frames(study, camera_id, times, pictures=None):
    """Frames in the backlog. Returns their capture ids."""
    pin_model(study)
    if isinstance(study.frames, FolderStore):  # A store with no camera's folder is taken for an unmounted disk.
        (study.frames.root / str(camera_id)).mkdir(parents=True, exist_ok=True)
    rows = []
    for at, picture in zip(times, pictures or [None] * len(times), strict=True):
        digest = uuid.uuid4().hex
        rows.append({"camera_id": camera_id, "due_at": at, "captured_at": at, "outcome": "ok", "digest": digest})
        rows[-1] |= {"frame_key": f"{camera_id}/day/{digest}.jpg", "frame_bytes": len(picture or b"?"), "spacing": 450}
        if picture is not None:
            study.frames.put(rows[-1]["frame_key"], picture)
    with study.database.write() as connection:
        adopt_edits(connection, START)
        captures.add_archived(connection, rows)
        ids = dict(connection.execute(sa.text(f"SELECT digest, id FROM captures WHERE camera_id = {camera_id}")).all())
    return [ids[row["digest"]] for row in rows]


def faces(masked=0, unmasked=0, unsure=0):
    """Side by side across the middle of a `BLANK` frame, from the left."""
    kinds = ["mask"] * masked + ["no_mask"] * unmasked + ["unsure"] * unsure
    return [Face((10 * n, 45, 10 * n + 10, 55), kind, 0.9, kind) for n, kind in enumerate(kinds)]


def commit_frame(study, camera_id, capture_id, at, found, grey=BLANK, light="good", model_id=1):
    frame = AnalysedFrame(capture_id, at, Scope(camera_id, model_id, *grey.shape[::-1]), grey, found, light)
    count.count_frames(study.database, "worker", [frame], lambda _: None)


def count_frames(study, camera_id, frames):
    """Each frame is a time, its faces and perhaps its grey pixels and its light."""
    for capture_id, frame in zip(store_frames(study, camera_id, [f[0] for f in frames]), frames, strict=True):
        commit_frame(study, camera_id, capture_id, *frame)


def daily(study, columns="camera, CAST(day AS TEXT), frames, masked, unmasked, unsure"):
    return sql(study, f"SELECT {columns} FROM daily_mask_rates ORDER BY camera, day")


def assert_totals_match_a_rebuild(study):
    def totals():
        return [
            sorted(sql(study, f"SELECT * FROM {table}"), key=lambda row: row[:4])
            for table in ("hourly_counts", "daily_counts")
        ]

    before = totals()
    recount_cameras(study, [camera_id for (camera_id,) in sql(study, "SELECT id FROM cameras")], lambda _: None)
    assert before[1]
    assert totals() == before


def jpeg(pixels, quality=90):
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def streets(number, seed=0, mask_share=0.5):
    return [scene.jpeg for scene in islice(scenes(seed, mask_share), number)]
