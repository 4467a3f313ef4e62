import base64
import itertools
import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from inference.detector import Detector, Picture, Unreadable
from inference.errors import InferenceError
from inference.models.graphs import RULE_KEY, VERIFIER_KEY
from inference.models.shipped import SHIPPED, model_hash
from inference.pictures import decode
from inference.runtime import gpu_support
from tests.inference.scenes import FACE, HEAD, crowd, iou, jpeg, portrait
from tests.inference.tiny import second_stage


@pytest.fixture(scope="module")
def detector():
    return Detector(device="cpu", threads=2)


def faces_in(detector, pixels, region=None, min_score=None):
    return next(detector.analyse([Picture(jpeg(pixels), region)], min_score)).faces


def assert_found(faces, boxes):
    assert len(faces) == len(boxes)
    assert all(max(iou(face.box, box) for face in faces) >= 0.5 for box in boxes)


@pytest.mark.parametrize(
    ("size", "width", "count"),
    [
        ((160, 120), 12, 4),
        ((641, 479), 40, 3),
        ((1920, 1080), 12, 20),
        ((1080, 1920), 120, 2),
        ((1920, 1080), 350, 1),
        ((3840, 2160), 170, 2),
        ((1920, 1080), 20, 520),
    ],
)
def test_every_face_is_counted_once_in_the_frames_own_pixels(detector, size, width, count):
    pixels, boxes = crowd(size, width, count)
    faces = faces_in(detector, pixels)
    assert_found(faces, boxes)
    assert {face.counted_as for face in faces} == {"no_mask"}


@pytest.mark.parametrize("share", [0.3, 0.45, 0.6])
def test_a_face_may_fill_the_frame(detector, share):
    face = FACE - np.tile(HEAD[:2], 2)
    scale = share * 1920 / (face[2] - face[0])
    shift = np.array([960, 540]) - (face[:2] + face[2:]) / 2 * scale - (0, 0.1 * share * 1080)
    pixels = cv2.warpAffine(portrait(), np.column_stack([np.eye(2) * scale, shift]), (1920, 1080))
    assert_found(faces_in(detector, pixels), [np.clip(face * scale + np.tile(shift, 2), 0, (1920, 1080) * 2)])


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (2, 700), (33, 31)])
def test_any_shape_works(detector, size):
    assert faces_in(detector, np.zeros((*size, 3), np.uint8)) == []


def test_results_keep_their_order_and_do_not_depend_on_their_neighbours(detector):
    pictures = [Picture(jpeg(crowd((640, 480), 20, count)[0])) for count in (1, 2, 3)] + [Picture(b"<html>")]
    alone = [next(detector.analyse([picture], 0.05)) for picture in pictures]
    order = np.random.default_rng(0).integers(len(pictures), size=20)
    together = list(detector.analyse([pictures[index] for index in order], 0.05))
    assert together == [alone[index] for index in order]
    assert isinstance(alone[-1], Unreadable)


def test_each_frames_light_is_graded(detector):
    frames = portrait(), portrait() // 2, portrait()[..., [1, 1, 1]], portrait() // 8
    results = detector.analyse([Picture(jpeg(pixels)) for pixels in frames])
    assert [result.light for result in results] == ["good", "poor", "poor", "dark"]


def test_pixels_stay_intact_while_a_view_of_them_is_held(detector):
    pictures = [Picture(jpeg(crowd((640, 480), 20, count)[0])) for count in range(1, 16)]
    views = [result.pixels[::2] for result in detector.analyse(pictures)]
    assert all(np.array_equal(view, decode(picture.data)[::2]) for view, picture in zip(views, pictures, strict=True))


def test_an_endless_source_is_read_lazily(detector):
    drawn = itertools.count()
    results = detector.analyse(Picture(b"") for _ in drawn)
    next(results)
    results.close()
    assert next(drawn) <= detector.batch_size


def test_candidates_never_change_what_is_counted(detector):
    pixels = crowd((640, 480), 14, 30)[0]
    pixels = np.clip(pixels + np.random.default_rng(0).normal(0, 70, pixels.shape), 0, 255).astype(np.uint8)
    counted, every = faces_in(detector, pixels), faces_in(detector, pixels, min_score=0.05)
    assert [face for face in every if face.counted_as] == counted == faces_in(detector, pixels, min_score=0.99)
    assert 0 < len(counted) < len(every)


@pytest.mark.parametrize("region", [(0.3, 0.4, 0.7, 0.9), (0, 0, 1, 1), (-1, -1, 0.5, 2), (1, 1, 1, 1)])
def test_a_region_gives_the_faces_that_touch_it(detector, region):
    pixels = crowd((1280, 720), 24, 60)[0]
    area = np.multiply(region, (1280, 720) * 2)
    expected = [face for face in faces_in(detector, pixels) if iou(face.box, area) > 0]
    faces = faces_in(detector, pixels, region)
    assert_found(faces, [face.box for face in expected])
    assert [face.score for face in faces] == pytest.approx([face.score for face in expected], abs=0.02)


def bare_graph(path, rows, output="candidates", kind=TensorProto.UINT8, side="side", **metadata):
    """A graph with the starter's contract that always gives the same candidates."""
    value = numpy_helper.from_array(np.array([rows], np.float32))
    graph = helper.make_graph(
        [helper.make_node("Constant", [], [output], value=value)],
        "bare",
        [helper.make_tensor_value_info("frames", kind, ["n", side, side, 3])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, value.dims)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


ROWS = [
    [0, 0, 40, 40, 0.9, 0.1, 0.9, 0],
    [2, 2, 42, 42, 0.8, 1, 0, 0],  # the same face in another class
    [100, 0, 110, 10, 0.7, 1, 0, 0],  # 5 px wide before enlarging
    [200, 0, 240, 40, 0.5, 0, 1, 0],
    [300, 0, 340, 40, 0.43, 1, 0, 0],
    [0, 500, 40, 540, 0.9, 1, 0, 0],  # in the padding
]


def test_a_bare_graph_is_counted_by_the_starters_rule(tmp_path):
    faces = faces_in(
        Detector(bare_graph(tmp_path / "m.onnx", ROWS), "cpu"), np.zeros((240, 320, 3), np.uint8), None, 0.1
    )
    assert [(face.box[::2], face.label, face.counted_as) for face in faces] == [
        ((0, 20), "no_mask", "no_mask"),
        ((50, 55), "mask", "unsure"),
        ((100, 120), "no_mask", None),
        ((150, 170), "mask", "mask"),
    ]


def test_the_rule_and_the_hash_come_from_the_file(tmp_path):
    rule = json.dumps({"thresholds": {"mask": 0.9, "no_mask": 0.3, "unsure": 0.5}})
    path = bare_graph(tmp_path / "m.onnx", ROWS, **{RULE_KEY: rule})
    detector = Detector(path, "cpu")
    assert [face.counted_as for face in faces_in(detector, np.zeros((240, 320, 3), np.uint8))] == ["no_mask"] * 2
    assert detector.model_hash == model_hash(path.read_bytes()) != model_hash(SHIPPED.read_bytes())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"output": "output0"}, "do not say how to read them"),
        ({"rows": [[0] * 6]}, "its output must be candidates"),
        ({"kind": TensorProto.FLOAT}, "its input must be uint8"),
        ({"side": 640}, "of any size"),
        ({RULE_KEY: '{"from_the_future": 1}'}, "needs a newer maskwatch"),
        ({RULE_KEY: '{"nms_iou": 40}'}, "rule is damaged"),
        ({RULE_KEY: "["}, "rule is damaged"),
        ({"maskwatch.third_stage": ""}, "needs a newer maskwatch"),
    ],
)
def test_a_model_with_another_contract_is_refused(tmp_path, changes, message):
    with pytest.raises(InferenceError, match=message):
        Detector(bare_graph(tmp_path / "m.onnx", **{"rows": ROWS} | changes), "cpu")


@pytest.mark.parametrize("length", [None, 0, 100_000])
def test_a_missing_empty_or_cut_model_is_refused(tmp_path, length):
    if length is not None:
        (tmp_path / "m.onnx").write_bytes(SHIPPED.read_bytes()[:length])
    with pytest.raises(InferenceError, match=r"m\.onnx"):
        Detector(tmp_path / "m.onnx")


@pytest.mark.skipif(gpu_support.has_gpu(), reason="there is a GPU")
def test_cuda_fails_loudly_and_auto_says_cpu():
    with pytest.raises(InferenceError, match="CUDA was asked for, but no NVIDIA GPU"):
        Detector(device="cuda")
    assert Detector().device == "cpu"


def test_int8_weights_cannot_overflow_on_a_cpu_without_vnni():
    weights = [
        numpy_helper.to_array(t) for t in onnx.load(SHIPPED).graph.initializer if t.data_type == TensorProto.INT8
    ]
    assert 0 < 2 * 255 * max(int(np.abs(weight.astype(int)).max()) for weight in weights) < 2**15


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64")
def test_an_emulated_cpu_without_vnni_finds_the_same_faces(detector, tmp_path):
    pixels = crowd((640, 96), 20, 3)[0]
    (tmp_path / "a.jpg").write_bytes(jpeg(pixels))
    code = """from inference.detector import *
print([[*f.box, f.score] for f in next(Detector(None, "cpu").analyse([Picture(open("a.jpg", "rb").read())])).faces])"""
    run = subprocess.run(
        ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", code], capture_output=True, check=True
    )
    expected = [[*face.box, face.score] for face in faces_in(detector, pixels)]
    assert len(expected) == 3
    np.testing.assert_allclose(json.loads(run.stdout), expected, atol=0.01)


def test_a_detector_leaves_opencvs_threads_to_the_program():
    code = """import cv2, inference.detector as ours
cv2.setNumThreads(3); ours.Detector(None, "cpu"); assert cv2.getNumThreads() == 3"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("side", "shift"), [(20, 0), (80, 20)])
def test_only_a_close_ups_box_follows_the_turn(tmp_path, side, shift):
    judge = Path(second_stage("judge.onnx", (0.3, 0.3, 0.7, 0.7, 0.9, 1, 0, 0, 0.1))).read_bytes()
    metadata = {RULE_KEY: '{"close_up_extent": 32}', VERIFIER_KEY: base64.b64encode(judge).decode()}
    model = bare_graph(tmp_path / "m.onnx", [[0, 0, 2 * side, 2 * side, 0.9, 1, 0, 0]], **metadata)
    (face,) = faces_in(Detector(model, "cpu"), np.zeros((240, 320, 3), np.uint8))
    assert face.box == pytest.approx((shift, 0, side + shift, side), abs=0.01)
