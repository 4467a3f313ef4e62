import io
import shutil
import zipfile
from pathlib import Path

import onnx
import pytest

from inference.detector import Detector
from inference.errors import InferenceError
from inference.models.manifest import Manifest
from inference.models.packs import Pack
from inference.models.resolver import ModelFile, attach_second_stage, resolve
from inference.models.shipped import SHIPPED, model_hash
from inference.rule import Rule
from tests.inference.scenes import crowd, jpeg
from tests.inference.tiny import FREE, constant, faces, manifest, second_stage, yolo, yunet, zeros


def test_our_own_files_keep_their_hash():
    shutil.copy(SHIPPED, "copy.onnx")
    assert {resolve(name).hash for name in (None, "shipped", SHIPPED, "copy.onnx")} == {
        model_hash(SHIPPED.read_bytes())
    }


def test_the_hash_covers_all_that_affects_counts():
    base = {"graph": yunet(), "second_stage": second_stage("a.onnx")}
    changes = [
        {},
        {"threshold": 0.3},
        {"rule": {"unsure_width": 9}},
        {"rule": {"thresholds": {"mask": 0.1}}},
        {"mean": [1, 2, 3]},
        {"tta": True},
        {"second_stage": "shipped"},
        {"second_stage": second_stage("b.onnx", (0, 0, 1, 1, 1, 0, 1, 0))},
    ]
    assert len({resolve(manifest("m.yaml", **base | change)).hash for change in changes}) == len(changes)


def test_the_hash_ignores_names_and_spelling(tmp_path):
    (tmp_path / "folder").mkdir()
    yolo("folder/best.onnx")
    Path("other.yml").write_bytes(b"\xef\xbb\xbf# mine\r\nLayout: Ultralytics\r\n\r\ngraph: folder/best.onnx\r\n")
    names = [yolo(), "folder", "other.yml", manifest("m.yaml", graph="model.onnx", classes=["Mask", "no-mask"])]
    assert len({resolve(name).hash for name in names}) == 1
    assert resolve("model.onnx+TTA").hash == resolve(manifest("m.yaml", graph="model.onnx", tta=True)).hash


def test_packing_never_changes():
    """Another hash for the same manifest would stop every study that names it in MASKWATCH_MODEL."""
    pack = Pack(Manifest(layout="yolov5", classes={0: "mask", 1: "no_mask"}, size=640), (b"graph",), b"stage")
    assert model_hash(pack.with_rule(Rule(nms_iou=0.5)).to_bytes()).startswith("b26776931bc63075")


def test_a_pack_needs_none_of_its_sources():
    name = manifest("m.yaml", graph=yunet(), second_stage=second_stage("judge.onnx"), tta=True)
    expected, file = faces(name), resolve(name)
    for source in Path().glob("*.*"):
        source.unlink()
    Path("packed.maskwatch").write_bytes(file.data)
    assert faces("packed.maskwatch") == expected != []
    assert resolve("packed.maskwatch").hash == resolve("packed.maskwatch+tta").hash == file.hash


def test_weights_beside_a_graph_are_taken_in():
    onnx.save(onnx.load(yolo()), "split.onnx", save_as_external_data=True, location="split.data", size_threshold=0)
    file = resolve("split.onnx")
    Path("split.data").unlink()
    assert faces(file) == faces("model.onnx") != []
    with pytest.raises(InferenceError, match=r"cannot read the model split\.data"):
        resolve("split.onnx")


def test_a_manifest_beside_a_graph_is_used_and_other_yaml_is_not():
    yolo(names=("a", "b"))
    manifest(nc=2, backbone=[])
    with pytest.raises(InferenceError, match="class 0, 'a', is unknown"):
        resolve("model.onnx")
    manifest(classes=["no_mask", "mask"])
    assert faces("model.onnx")[0].label == faces("model.yaml")[0].label == "no_mask"


def test_the_shipped_model_in_a_manifest_counts_as_it_does_alone():
    picture = jpeg(crowd((480, 270), 40, 6)[0])
    assert faces(manifest(graph="shipped"), picture) == faces(None, picture) != []
    assert len(faces("shipped+tta", picture)) == 6


def test_a_second_stage_can_be_attached_to_any_model():
    judge = Path(second_stage("judge.onnx", (0.3, 0.3, 0.7, 0.7, 1, 0, 1, 0))).read_bytes()
    assert [face.label for face in faces(ModelFile("m", attach_second_stage(yolo(), judge, Rule())))] == ["no_mask"]
    assert Detector(ModelFile("m", attach_second_stage(None, None, Rule())), "cpu", 1).model.second is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"clases": []}, "'clases' is not one of a manifest's fields"),
        ({"layout": "yolov9"}, "yolov9 is unknown"),
        ({"layout": "yolov5"}, "own layout is ultralytics"),
        ({"classes": ["no_mask", "mask"]}, "'no_mask' in the manifest, but 'with_mask' in the graph"),
        ({"classes": ["mask", "no_mask", "unsure"]}, "the graph has 2 classes"),
        ({"classes": ["mask", "face"]}, "if face means a bare face"),
        ({"classes": ["mask", "ignore"]}, "both mask and no_mask"),
        ({"size": 10**6}, "<= 4096 - at `size`"),
        ({"std": [0, 1, 1]}, "std"),
        ({"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}, "from 0 to 255"),
        ({"second_stage": None}, "has no value"),
        ({"min_face": 20}, "means nothing to the layout"),
        ({"rule": {"nms": 1}}, "not one of a rule's fields"),
        ({"rule": {"nms_iou": "high"}}, "holds numbers"),
        ({"rule": {"nms_iou": 50}}, "from 0 to 1"),
        ({"rule": {"min_side": 640}}, "use `size`"),
        ({"graph": ["model.onnx"] * 3}, "has one graph"),
        ({"graph": "gone.onnx"}, "cannot read the model gone.onnx"),
        ({"second_stage": "model.onnx"}, "holds no second stage"),
    ],
)
def test_a_wrong_manifest_is_refused(fields, cause):
    with pytest.raises(InferenceError, match=cause):
        resolve(manifest("m.yaml", **{"graph": yolo()} | fields))


def checkpoint():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("best/data.pkl", "")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.onnx", b"", "not a whole ONNX file"),
        ("a.onnx", b"<html>", "not a whole ONNX file"),
        ("a.onnx", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.pt", checkpoint(), "export it to ONNX"),
        ("a.maskwatch", checkpoint()[:20], "damaged"),
        ("a.yaml", b"", "has lines such as"),
        ("a.yaml", b"layout: [", "not YAML"),
        ("a.yaml", b"layout: yolov5\nlayout: yunet", "twice"),
        ("a.yaml", b"#" * 200_000, "at most 100 kB"),
    ],
    ids=range(9),
)
def test_a_wrong_file_is_refused(name, data, cause):
    Path(name).write_bytes(data)
    with pytest.raises(InferenceError, match=cause):
        resolve(name)


def test_a_graph_that_says_nothing_needs_a_manifest():
    with pytest.raises(InferenceError, match=r"y \[1, 252, 7\].*give a manifest"):
        resolve(constant("a.onnx", {"y": zeros(1, 252, 7)}))
    with pytest.raises(InferenceError, match="the task pose"):
        resolve(yolo(task="pose"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["model.yml", "model.yaml.txt"])
def test_a_manifest_as_people_save_it(name, encoding):
    clean = resolve(manifest("m.yaml", graph=yolo(), size=64, rule={"nms_iou": 0.3, "thresholds": {"mask": 0.1}}))
    text = (
        "# é\r\nSize:\xa0'64'\r\nrule:\r\n\tnms_iou: 3e-1\r\n\tthresholds: {mask: '0.1'}\r\nclasses: [“mask”, no mask]"
    )
    Path(name).write_bytes(text.encode("utf-8" if encoding == "cp1252" else encoding).replace(b"\xc3\xa9", b"\xe9"))
    assert resolve("model.onnx").hash == clean.hash


@pytest.mark.parametrize(
    ("text", "cause"),
    [("treshold: 0.5", "'treshold' is not one of"), ("threshold=0.5", "has lines such as")],
)
def test_a_mistyped_manifest_beside_a_graph_is_not_passed_over(text, cause):
    Path("model.yaml").write_text(text)
    with pytest.raises(InferenceError, match=cause):
        resolve(yolo())


@pytest.mark.parametrize(
    ("shape", "fields", "scales"), [(FREE, {}, [1, 2]), (FREE, {"size": 960}, None), ((1, 3, 64, 64), {}, None)]
)
def test_faceboxes_looks_for_small_faces_where_it_can(shape, fields, scales):
    name = manifest(graph=constant("a.onnx", {"y": zeros(1)}, shape), layout="faceboxes", **fields)
    assert Pack.from_bytes(resolve(name).data).manifest.scales == scales


@pytest.mark.parametrize(
    ("fields", "counts_people"),
    [
        ({"threshold": 0.5}, True),
        ({"rule": {"nms_iou": 0.3}}, True),
        ({"tta": True}, True),
        ({"second_stage": "none"}, False),
    ],
)
def test_a_changed_model_loses_its_fair_range(fields, counts_people):
    Path("ours.onnx").write_bytes(resolve("shipped").data)
    ours, changed = (Pack.from_bytes(resolve(manifest(graph="ours.onnx", **own)).data).rule for own in ({}, fields))
    assert changed.fair_range == type(ours)().fair_range != ours.fair_range
    assert changed.counts_people == counts_people


def test_a_face_detector_only_proposes_to_our_second_stage():
    ours, paired = (Pack.from_bytes(resolve(name).data).rule for name in ("shipped", yunet()))
    odds = [[at / (1 - at) for at in rule.thresholds.values()] for rule in (ours, paired)]
    assert odds[1] == pytest.approx([1.5 * each for each in odds[0]], rel=0.01)
    assert (paired.verify_weight, paired.verify_from, paired.verify_tiny_from) == (1, 0.05, 0.05)
    # A pack's rule is already made for its own first stage.
    Path("pair.maskwatch").write_bytes(resolve("model.onnx").data)
    assert Pack.from_bytes(resolve(manifest(second_stage="pair.maskwatch")).data).rule == paired
    assert Pack.from_bytes(resolve(manifest(threshold=0.5)).data).rule.thresholds["no_mask"] == 0.5
