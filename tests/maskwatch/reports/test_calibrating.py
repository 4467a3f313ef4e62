from datetime import timedelta

import pytest

import maskwatch
from estimation.calibration import calibrate
from estimation.checks import Sample
from estimation.intervals import wilson
from inference.detector import Detector, Picture
from inference.faces import Face
from maskwatch.cameras import counting
from maskwatch.errors import InputError
from maskwatch.labels import LabelledFace, LabelledImage, read_labels
from maskwatch.labels.names import SampledName, sampled_stem
from maskwatch.reports import calibration
from scheduler.views.fingerprints import grey_of
from tests.planted import save_labels
from tests.reviews import labelled_frame
from tests.studies import START, count_frames, daily, insert_camera, sql, streets
from tests.totals import add_camera, add_days, add_model


def box(place):
    return (20 * place, 0, 20 * place + 10, 10)


def test_each_kind_of_error_is_tallied():
    labelled = [LabelledFace(box(n), label) for n, label in enumerate(["mask"] * 4 + ["no_mask", "unsure", None])]
    labelled.append(LabelledFace((200, 0, 400, 100), "mask", ignore=True))
    counted = [(0, "mask"), (0, "mask"), (1, "no_mask"), (2, "unsure"), (4, "no_mask"), (5, "mask"), (6, "mask")]
    found = [Face(box(n), "mask", 0.9, kind) for n, kind in [*counted, (8, "no_mask"), (12, "mask"), (3, None)]]
    found += [Face(box(9), "away", 0.95, "away"), Face(box(4), "away", 0.99, "away")]
    labelled += [LabelledFace(box(9), "no_mask"), LabelledFace(box(30), "no_mask")]
    assert [(head.stratum, head.answer) for head in calibration.check_frame(found, labelled, 0.3)] == [
        *[("mask", "masked"), ("mask", "not_a_person"), ("no_mask", "masked"), ("unsure_mask", "masked")],
        *[("no_mask", "bare"), ("mask", "cant_tell"), ("mask", None), ("no_mask", "not_a_person"), ("mask", None)],
        *[("other", "not_a_person"), ("other", "bare"), ("faint_mask", "masked"), ("missed", "bare")],
    ]
    assert calibration.check_frame([], [], 0.3) == []


def test_a_calibration_adds_corrected_rates_to_its_own_model_until_it_is_forgotten(study):
    add_model(study)
    add_days(study, add_camera(study, "a"), [44])
    add_days(study, 1, [44], model_id=add_model(study, "second", counting=False))
    raw = maskwatch.rates()[0]
    save_labels(study, [labelled_frame(100, 100, 44, 0, 0, 56)] * 20, camera_id=1)
    (row,) = maskwatch.rates()
    assert raw.items() < row.items()
    assert row["corrected_low"] < row["corrected_rate"] == pytest.approx(0.5)
    assert [row["corrected_rate"] for row in maskwatch.trend()] == [pytest.approx(0.5), None]
    sql(study, "UPDATE models SET counting = false")
    sql(study, "UPDATE models SET counting = true WHERE id = 2")
    assert "only another model was checked" in maskwatch.rates().notes[0]
    assert calibration.forget(study, "first")
    assert maskwatch.rates(model="first") == [raw]


def test_labels_correct_only_cameras_like_their_pictures_and_each_camera_keeps_its_own(laptop):
    add_model(laptop)
    for name, width in (("far", 9), ("near", 30)):
        add_days(laptop, camera := add_camera(laptop, name), [60])
        sql(laptop, "UPDATE daily_counts SET face_width = :width WHERE camera_id = :id", width=width, id=camera)
    distant = [labelled_frame(10, 10, 6, 0, 0, 4)] * 20

    def corrected():
        return [row.get("corrected_rate") for row in maskwatch.rates()]

    save_labels(laptop, distant, width=9, light="dark")
    assert corrected() == [None, None]
    save_labels(laptop, distant, width=9)
    assert corrected() == [pytest.approx(0.5), None]
    save_labels(laptop, [labelled_frame(10, 10, 9, 0, 0, 9)] * 20, camera_id=2)
    assert corrected() == pytest.approx([0.5, 0.6])


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_missing_or_resized_pictures_are_refused(study, tmp_path):
    image = LabelledImage(tmp_path / "a.jpg", (), (100, 100))
    with pytest.raises(InputError, match="1 of 1 labelled pictures are missing"):
        calibration.measure(study, None, [image], 0.3, lambda _: None)
    image.path.write_bytes(streets(1)[0])
    with pytest.raises(InputError, match="100x100"):
        calibration.measure(study, None, [image], 0.3, lambda _: None)


@pytest.mark.parametrize("study", ["sqlite"], indirect=True)
def test_real_photos_are_corrected_to_their_labelled_rate(study, shared_data):
    images = read_labels(shared_data / "dev/tight/annotations.json")
    measured = calibration.measure(study, None, images, 0.3, lambda _: None)
    assert [row["faces"] for row in measured.confusion()] == [410, 150, None]
    yes, no = (sum(row[name] for row in measured.confusion()) for name in ("counted_mask", "counted_no_mask"))
    corrected = calibrate([Sample(measured.frames, True, None)]).correct(
        wilson(yes / (yes + no), 100), len(images) / (yes + no)
    )
    assert corrected.rate == pytest.approx(410 / 560, abs=0.005)


@pytest.mark.parametrize(("study", "name"), [("sqlite", "old-name"), ("postgresql", "the-plaza")], indirect=["study"])
def test_what_fixtures_and_zones_leave_out_is_not_corrected_for_again(study, tmp_path, name):
    pictures = streets(1) * 2 + streets(12, seed=1)  # everyone in the first two holds still for an hour
    found = list(Detector().analyse(map(Picture, pictures)))
    times = [START + timedelta(hours=n / 2 + bool(n) / 2) for n in range(len(found))]
    frames = [(at, analysis.faces, grey_of(analysis.pixels)) for at, analysis in zip(times, found, strict=True)]
    count_frames(study, insert_camera(study, "the plaza"), frames)
    counting.add_zone(study, "the plaza", "ignore", (0, 0, 0.3, 1))
    images = []
    for n, (at, picture, analysis) in enumerate(zip(times, pictures, found, strict=True)):
        people = [f for f in analysis.faces if n > 1 and f.box[0] + f.box[2] > 0.6 * analysis.width]
        path = tmp_path / f"{sampled_stem(SampledName('all', n + 1, name, at))}.jpg"
        path.write_bytes(picture)
        sql(study, "UPDATE captures SET frame_bytes = :size WHERE id = :id", size=len(picture), id=n + 1)
        images.append(LabelledImage(path, tuple(LabelledFace(f.box, f.counted_as) for f in people), None))
    measured = calibration.measure(study, None, images, 0.3, lambda _: None)
    masked, bare, false = measured.confusion()
    assert [(masked["counted_mask"], bare["counted_no_mask"])] == daily(study, "masked, unmasked")
    assert (false["counted_mask"], false["counted_no_mask"]) == (0, 0)

    calibration.save(study, measured, "labels.json")
    assert "corrected_rate" in maskwatch.rates().columns
    counting.add_zone(study, "the plaza", "ignore", (0.5, 0, 1, 1))
    for rows in (maskwatch.rates(), maskwatch.trend()):
        assert "corrected_rate" not in rows.columns and "with the same labels" in rows.notes[0]
    counting.remove_zones(study, "the plaza", [2])
    assert "corrected_rate" in maskwatch.rates().columns
