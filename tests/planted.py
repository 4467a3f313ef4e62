"""Fills a study with heads whose true answers are known, and answers them as a person would. No model is run."""

from datetime import timedelta

import numpy as np

from estimation.checks import LISTED
from maskwatch.reports import calibration
from maskwatch.reports.query import Query
from maskwatch.review.session import Review
from scheduler.pipeline.recount import recount_cameras
from storage import captures, faces
from storage.faces import AnalysisRow, FaceRow
from tests.reviews import ANSWERS, DISTANT
from tests.studies import START, jpeg, sql
from tests.totals import add_camera, add_model

WIDTH, HEIGHT, FRAMES_A_DAY = 2400, 1200, 10
PICTURE = jpeg(np.full((16, 16), 128, np.uint8))
# For each stratum: the model's label, and what the head is counted as.
AS_LISTED = [("mask", "mask"), ("no_mask", "no_mask"), ("mask", "unsure"), ("no_mask", "unsure"), ("unsure", "unsure")]
AS_LISTED += [("mask", None), ("no_mask", None), ("away", "away")]


class PlantedStudy:
    """Its model is fair from a width of 20 pixels, in good light."""

    def __init__(self, study):
        self.study, self.ids, self.truth, self._random = study, {}, {}, np.random.default_rng(0)
        add_model(study)
        sql(study, "UPDATE models SET counts_people = true")
        study.frames.put("1/day/frame.jpg", PICTURE)

    def add(self, name, rates, errors=DISTANT, width=14, light="good", region=None, first_day=0, faces_a_frame=60):
        """A day for each true rate, with a frame an hour."""
        camera = self.ids[name] = self.ids.get(name) or add_camera(self.study, name, region)
        times = [START + timedelta(first_day + day, hours=n) for day in range(len(rates)) for n in range(FRAMES_A_DAY)]
        same = {"camera_id": camera, "outcome": "ok", "frame_key": "1/day/frame.jpg", "frame_bytes": 1, "spacing": 8640}
        with self.study.database.write() as connection:
            captures.add_archived(connection, [same | {"due_at": t, "captured_at": t, "digest": str(t)} for t in times])
        ids = [capture for (capture,) in sql(self.study, "SELECT id FROM captures ORDER BY id")][-len(times) :]
        rows = [
            row
            for capture, rate in zip(ids, np.repeat(rates, FRAMES_A_DAY), strict=True)
            for row in self._heads(capture, errors.heads(self._random, rate, faces_a_frame), width)
        ]
        with self.study.database.write() as connection:
            faces.replace(connection, 1, [AnalysisRow(capture, WIDTH, HEIGHT, None, light) for capture in ids], rows)
        recount_cameras(self.study, [camera], lambda _: None)
        return camera

    def _heads(self, capture, counts, width):
        cells = self._random.permutation(np.repeat(np.arange(counts.size), counts.ravel())).tolist()
        for number, cell in enumerate(cells):
            x, y = number % 40 * 60, number // 40 * 60
            self.truth[capture, x, y] = ANSWERS[cell // len(LISTED)]
            yield FaceRow(capture, number, x, y, x + width, y + width, 0.9, *AS_LISTED[cell % len(LISTED)])

    def true_answer(self, head_id):
        return self.truth[sql(self.study, "SELECT capture_id, x1, y1 FROM review_heads WHERE id = :id", id=head_id)[0]]

    def review(self, camera=None, reviewer="ana", **options):
        return Review(self.study, Query.parse(camera), reviewer, seed=0, **options)

    def answer(self, count, camera=None, reviewer="ana", choose=None, **options):
        """Gives the true answers, or what `choose` makes of them."""
        review = self.review(camera, reviewer, **options)
        while count and (heads := review.progress().heads[:count]):
            for head in heads:
                review.answer(head, choose(self.true_answer(head)) if choose else self.true_answer(head))
            count -= len(heads)
        return review


def save_labels(study, frames, camera_id=None, width=20, light="good"):
    """As `calibrate` stores labelled pictures that are not the study's own frames."""
    labelled = calibration.LabelledFrames(frames, [None] * len(frames), [(width, light)])
    calibration.save(study, calibration.Measurement(1, {camera_id: labelled}), "labels.json")
