import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inference.models.resolver import resolve
from maskwatch.cli.main import app
from maskwatch.errors import InputError
from scheduler.errors import SettingsError
from scheduler.models import add_model, pin_model, study_detector
from scheduler.study import Study
from tests.inference.tiny import RCNN, faces, manifest, png, second_stage, spotter, yolo, yunet


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [*arguments, "--format", "json"], catch_exceptions=False)
    assert result.exit_code == status
    return json.loads(result.stdout)


def test_listing_makes_no_study(tmp_path):
    assert [row["source"] for row in run("models")] == ["shipped"]
    assert not (tmp_path / "home").exists()
    assert "mtcnn" in [row["layout"] for row in run("models", "layouts")]


def test_a_study_counts_from_its_own_copy_of_all_that_a_manifest_names(monkeypatch):
    name = manifest("m.yaml", graph=yunet(), second_stage=second_stage("judge.onnx")) + "+tta"
    expected = faces(name)
    monkeypatch.setenv("MASKWATCH_MODEL", name)
    with Study() as study:
        pin_model(study)
    monkeypatch.delenv("MASKWATCH_MODEL")
    for source in Path().glob("*.*"):
        source.unlink()
    with Study() as study:
        assert faces(study_detector(study)) == expected != []
    (counting,) = (row for row in run("models", "list") if row["counting"])
    CliRunner().invoke(app, ["models", "pack", counting["hash"], "kept.maskwatch"], catch_exceptions=False)
    assert (counting["name"], faces("kept.maskwatch")) == ("m.yaml+tta", expected)


def test_a_study_refuses_a_model_that_cannot_tell_masks(laptop):
    with pytest.raises(SettingsError, match="cannot tell masks"):
        add_model(laptop, manifest("m.yaml", graph=yunet(), second_stage="none"))


def test_check_passes_the_shipped_model_and_says_why_others_fail():
    good, blind, missing = run("models", "check", "shipped", yolo(), "gone.onnx", status=1)
    assert (good["ok"], good["found"]) == (True, 6)
    assert (blind["ok"], blind["layout"], blind["input_px"]) == (False, "ultralytics", 64)
    assert "found 0 of 6" in blind["problem"]
    assert "cannot read the model gone.onnx" in missing["problem"]


def test_check_notices_masks_on_bare_faces():
    clear = {"verify_from": 0.5, "verify_tiny_from": 0.5}  # this judge takes whatever it is shown for a face
    model = manifest(graph="shipped", second_stage=second_stage("judge.onnx"), threshold=0.7, rule=clear)
    (row,) = run("models", "check", model, status=1)
    assert "check the order of `classes`" in row["problem"]


def test_pack_keeps_the_hash_and_overwrites_nothing():
    arguments = ["models", "pack", yolo(), "out.maskwatch"]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert resolve("out.maskwatch").hash == resolve("model.onnx").hash
    with pytest.raises(InputError, match="exists"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_detect_and_evaluate_take_a_manifest():
    model = manifest(graph=spotter("a.onnx", 128, 128), **RCNN)
    Path("a.png").write_bytes(png(256, 128, (40, 20, 100, 60)))
    assert run("detect", "a.png", "--model", model)[0]["faces"][0]["box"] == [40, 20, 100, 60]
    labels = {
        "images": [{"id": 1, "file_name": "a.png", "width": 256, "height": 128}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [40, 20, 60, 40]}],
        "categories": [{"id": 1, "name": "mask"}],
    }
    Path("labels.json").write_text(json.dumps(labels))
    reports = run("evaluate", "labels.json", "--model", model, "--model", model + "+tta")
    assert [(report["ap"]["mask"], report["input_px"]) for report in reports] == [(1, 128)] * 2
