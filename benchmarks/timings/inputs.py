"""Generates a study and the files that users bring, in each size."""

import json
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np

import maskwatch
from maskwatch.simulation.scenes import SIZE, scenes
from scheduler.models import pin_model
from scheduler.pipeline.edits import adopt_edits
from scheduler.settings import Settings
from scheduler.study import Study
from storage.database import Database
from tests.studies import NOWHERE, sql

CLASSES = ("mask", "no_mask", "unsure")


@dataclass(frozen=True)
class Size:
    cameras: int
    days: int
    # Only the first camera has frames, each with three faces.
    history_frames: int
    pictures: int


SIZES = {
    "small": Size(5, 14, 1_000, 24),
    "usual": Size(74, 300, 57_600, 200),
    "tenfold": Size(740, 300, 576_000, 2_000),
}


def generate(folder: Path, size: Size) -> None:
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        _write_archive(folder / "archive", size)
        _write_labels(folder)
        _write_survey(folder / "survey.csv", size)
        with Study(Settings(home=folder / "long")) as study:
            _fill_study(study, size, next(folder.glob("archive/*/*.jpg")).read_bytes())
        (folder / "done").touch()


def _write_archive(root: Path, size: Size) -> None:
    """Writes four cameras. Nobody wears a mask at the first, since LLE-CNNs need such frames."""
    for camera, share in enumerate((0, 0.5, 0.7, 0.9)):
        (folder := root / f"camera-{camera + 1}").mkdir(parents=True)
        for number, scene in enumerate(islice(scenes(camera, share), size.pictures // 4)):
            (folder / f"{camera}_{1_604_318_400 + 3_700 * number}.jpg").write_bytes(scene.jpeg)


def _write_labels(folder: Path) -> None:
    """The detector's own faces stand in for labels, and for a file of results."""
    images, boxes = [], []
    for number, picture in enumerate(maskwatch.detect(folder / "archive"), 1):
        path = Path(picture["file"]).relative_to(folder)
        images.append({"id": number, "file_name": str(path), "width": SIZE[0], "height": SIZE[1]})
        for face in picture["faces"]:
            x1, y1, x2, y2 = face["box"]
            box = {"id": len(boxes) + 1, "image_id": number, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": face["score"]}
            boxes.append(box | {"category_id": CLASSES.index(face["label"]) + 1})
    labels = [{name: value for name, value in box.items() if name != "score"} for box in boxes]
    categories = [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)]
    (folder / "labels.json").write_text(json.dumps({"images": images, "annotations": labels, "categories": categories}))
    (folder / "results.json").write_text(json.dumps(boxes))


def _write_survey(path: Path, size: Size) -> None:
    random, today = np.random.default_rng(0), datetime.now(UTC).date()
    lines = (
        f"{today - timedelta(age)},place-{place},{random.uniform(40, 90):.1f}%\n"
        for place in range(1, size.cameras + 1)
        for age in range(size.days)
    )
    path.write_text("date,place,share\n" + "".join(lines))


def _fill_study(study: Study, size: Size, picture: bytes) -> None:
    """Every camera has totals. Only the first has the rows of its frames and faces, and they share one picture."""
    pin_model(study)
    study.frames.put("1/day/frame.jpg", picture)
    midnight = int(datetime.now(UTC).replace(hour=0, minute=0, second=0).timestamp())

    def numbers_below(count: int) -> str:
        return f"WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count - 1})"

    def timestamp(seconds: str) -> str:
        return f"datetime({midnight - size.days * 86_400} + {seconds}, 'unixepoch') || '.000000'"

    sql(
        study,
        f"""{numbers_below(size.cameras)} INSERT INTO cameras (name, url, timezone, region)
            SELECT 'camera-' || (n + 1), '{NOWHERE}', 'UTC', 'region-' || (n % 5) FROM numbers""",
    )
    with study.database.write() as connection:
        adopt_edits(connection, datetime.now(UTC))
    start = timestamp("0")
    at, hour = timestamp(f"n * {size.days * 86_400} / {size.history_frames}"), timestamp("n * 3600")
    for statement in (
        f"""{numbers_below(size.history_frames)}
            INSERT INTO captures (camera_id, due_at, captured_at, spacing, outcome, frame_key, frame_bytes)
            SELECT 1, {at}, {at}, 450, 'ok', '1/day/frame.jpg', {len(picture)} FROM numbers""",
        f"INSERT INTO analyses (capture_id, model_id, width, height) SELECT id, 1, {SIZE[0]}, {SIZE[1]} FROM captures",
        f"""{numbers_below(3)}
            INSERT INTO faces (capture_id, model_id, number, x1, y1, x2, y2, score, label, counted_as, look)
            SELECT id, 1, n, id % 300 + 300 * n, id % 499, id % 300 + 300 * n + 16, id % 499 + 20, 0.9, 'mask',
            iif((id + n) % 4, 'mask', 'no_mask'), randomblob(144) FROM captures CROSS JOIN numbers""",
        f"""INSERT INTO fixtures (camera_id, model_id, width, height, x1, y1, x2, y2, look, sightings, first_seen_at,
            last_seen_at, ignored)
            VALUES (1, 1, {SIZE[0]}, {SIZE[1]}, 0, 0, 16, 20, randomblob(144), 1, {start}, {start}, true)""",
        f"""{numbers_below(size.days * 24)}
            INSERT INTO hourly_counts (camera_id, model_id, day, hour, frames, masked, unmasked, unsure, spacing)
            SELECT id, 1, date({hour}), {hour}, 8, n / 400 + (n * 7 + id) % 11, (n * 5 + id * 3) % 13, n % 2, 450
            FROM numbers CROSS JOIN cameras""",
        """INSERT INTO daily_counts (camera_id, model_id, day, frames, masked, unmasked, unsure, frames_expected,
           rate_low, rate_high, reliable)
           SELECT camera_id, 1, day, sum(frames), sum(masked), sum(unmasked), sum(unsure), 192, 0.3, 0.9, true
           FROM hourly_counts GROUP BY day, camera_id""",
    ):
        sql(study, statement)


def point_cameras_at(home: Path, url: str) -> None:
    """`url` holds {} where a camera's number goes."""
    before, after = url.split("{}")
    database = Database(f"sqlite:///{home}/maskwatch.db")
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE cameras SET url = ? || id || ?", (before, after))
    database.close()
