import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from inference.detector import Detector, Picture
from inference.errors import InferenceError
from inference.rule import Rule
from inference.runtime import cuda
from tests.inference.tiny import RCNN, constant, faces, manifest, png, second_stage, spotter, yolo_rows, yunet

BOX = (40, 20, 100, 60)


@pytest.mark.parametrize(("sides", "fields"), [((), {}), ((), {"size": 320, "stride": 32}), ((192, 256), {})])
@pytest.mark.parametrize("tta", ["", "+tta"])
def test_boxes_come_back_in_the_pictures_own_pixels(sides, fields, tta):
    detector = Detector(manifest(graph=spotter("a.onnx", *sides), **RCNN, **fields) + tta, "cpu", 1)

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(st.integers(100, 500), st.integers(60, 400))
    def check(width, height):
        (face,) = faces(detector, png(width, height, BOX))
        assert (face.box, face.counted_as) == (approx(BOX, abs=3), "mask")

    check()


def test_every_variant_of_augmentation_is_restored():
    manifest(graph=spotter("a.onnx"), rule={"nms_iou": 1}, **RCNN)
    found = faces("model.yaml+tta", png(301, 200, BOX))
    assert [face.box for face in found] == [approx(BOX, abs=2)] * 3


@pytest.mark.parametrize("tta", [False, True])
def test_a_region_keeps_the_faces_that_touch_it(tta):
    model, picture = manifest(graph=spotter("a.onnx"), tta=tta, **RCNN), png(400, 200, BOX)
    assert [len(faces(model, picture, region)) for region in ((0, 0, 0.2, 1), (0.5, 0, 1, 1))] == [1, 0]


def test_the_gpus_path_with_the_cpu_standing_in(monkeypatch):
    monkeypatch.setattr(cuda, "CUDA", "CPUExecutionProvider")
    monkeypatch.setattr(cuda, "OPTIONS", {})
    monkeypatch.setattr(cuda, "cuda_library", lambda: None)
    detector = Detector(manifest(graph=spotter("a.onnx"), **RCNN), "cuda", 2)
    pictures = [Picture(png(100 + 10 * number, 100, BOX)) for number in range(20)]
    assert [[face.box for face in found.faces] for found in detector.analyse(pictures)] == [[BOX]] * 20


def test_normalisation_and_the_order_of_channels():
    fields, picture = {"graph": spotter("a.onnx"), **RCNN}, png(200, 100, BOX)
    assert faces(manifest(mean=[15, 0, 0], std=[300, 1, 1], **fields), picture)[0].score == approx(0.8)
    assert faces(manifest(channels="BGR", **fields), picture) == []


def test_a_yolo_of_free_size_must_be_told_its_size():
    graph = constant("a.onnx", {"y": yolo_rows(3, 7)[None]}, (1, 3, "h", "w"), stride=32, names=["mask", "no_mask"])
    with pytest.raises(InferenceError, match="as `size`"):
        faces(graph)


def test_a_graph_that_takes_channels_last_is_refused():
    with pytest.raises(InferenceError, match=r"must be one picture of floats, \[1,3,H,W\]"):
        faces(manifest(graph=constant("a.onnx", {"y": yolo_rows(3, 7)}, (1, 64, 64, 3)), **RCNN))


def test_a_second_stage_alone_gives_a_face_detector_its_classes():
    rule = Rule(verify_weight=0.5, verify_context=2).to_json()
    judge = second_stage("judge.onnx", **{"maskwatch.rule": rule})
    (face,) = faces(manifest(graph=yunet(), second_stage=judge))
    half = 0.4 * (16 * 32) ** 0.5
    assert (face.counted_as, face.score) == ("mask", approx((0.6 * 0.9) ** 0.5 * 0.9))
    assert face.box == approx((24 - half, 24 - half, 24 + half, 24 + half))


def test_a_face_that_the_second_stage_did_not_see_is_not_reported():
    model = manifest(graph=yunet(), second_stage=second_stage("judge.onnx"), rule={"verify_from": 0.7})
    assert faces(model, min_score=0) == []
