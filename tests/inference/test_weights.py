"""The shipped model on real photos."""

import json
from collections import Counter

import cv2
import pytest

from inference.detector import Detector, Picture
from inference.formats import files_under
from maskwatch.labels import read_labels
from maskwatch.labels.boxes import GroundTruth, Predictions
from maskwatch.research.evaluation.counts import rate_gap
from maskwatch.research.evaluation.scoring import Scored


def scored(folder, spoil=lambda pixels: pixels):
    images = read_labels(folder)
    pictures = (Picture(cv2.imencode(".bmp", spoil(cv2.imread(str(image.path))))[1].tobytes()) for image in images)
    found = [result.faces for result in Detector(device="cpu", threads=1).analyse(pictures, 0.05)]
    return Scored(GroundTruth.of(images), Predictions.of(found), 0.3)


def test_large_covered_faces_are_found(shared_data):
    assert scored(shared_data / "dev/mafa").faces().ap() >= 0.94


def test_a_camera_that_turns_to_infrared_keeps_its_rate(shared_data):
    day, night = (
        rate_gap(scored(shared_data / "dev/tight", spoil).confusion())["gap"]
        for spoil in (lambda pixels: pixels, lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) // 3)
    )
    assert day == pytest.approx(0, abs=0.03) and night == pytest.approx(day, abs=0.025)


def test_surveillance_frames_give_their_people_and_hardly_a_false_mask(shared_data):
    folder = shared_data / "cctv/dev/shanghai"
    heads = json.loads((folder / "heads.json").read_text())
    pictures = (Picture((folder / "images" / name).read_bytes()) for name in heads)
    counts = Counter(face.counted_as for each in Detector(device="cpu").analyse(pictures) for face in each.faces)
    assert counts.total() == pytest.approx(sum(map(len, heads.values())), rel=0.15)
    assert counts["no_mask"] > 1700 and counts["mask"] < 0.007 * counts["no_mask"]


def test_empty_streets_give_hardly_a_false_face(shared_data):
    files = [file for name in ("dev/empty", "empty-more") for file in files_under(shared_data / name)]
    analyses = list(Detector(device="cpu").analyse(Picture(file.read_bytes()) for file in files))
    assert len(analyses) == 54 and sum(len(each.faces) for each in analyses) <= 4
