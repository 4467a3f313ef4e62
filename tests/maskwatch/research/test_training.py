# ruff: noqa: E402
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch", reason="needs the `train` extra")

from inference.detections import Detections
from inference.detector import Detector, Picture
from inference.models.graphs import read_graphs
from inference.models.shipped import SHIPPED
from inference.rule.claims import Claims
from inference.runtime.sessions import open_session
from inference.stages.crops import crop_squares, squares_around
from inference.stages.pyramid import FramePyramid, pyramid
from maskwatch.errors import InputError
from maskwatch.research.training import distant, export, loss, network
from maskwatch.research.training import run as runs
from maskwatch.research.training.balance import Balancer
from maskwatch.research.training.camera import Light
from maskwatch.research.training.checkpoints import (
    SHIPPED_CHECKPOINT,
    read_checkpoint,
)
from maskwatch.research.training.crops import cut_crops
from maskwatch.research.training.feed import feed
from maskwatch.research.training.fit import Trainer
from maskwatch.research.training.painting import guess_landmarks, with_painted_masks
from maskwatch.research.training.photos import AWAY, HEAD, IGNORE, MASK, NO_MASK, PADDING_LABEL, Photo, Pool
from maskwatch.research.training.run import Run, balanced_scenes, plan_for
from maskwatch.research.training.scenes import SIDE, Scenes, draw_tile
from maskwatch.research.training.surveillance import (
    Donors,
    MarkedFrame,
    label_heads,
    plant_masks,
    with_unlabelled_heads,
)
from tests.inference.scenes import crowd, iou, jpeg


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def shipped():
    return read_checkpoint(SHIPPED_CHECKPOINT)[0]


def photo(label=NO_MASK):
    pixels, boxes = crowd((640, 480), 24, 30)
    return Photo(pyramid(pixels), boxes, np.full(len(boxes), label))


def scenes_of(one):
    pool = Pool([([one], 1.0)])
    return Scenes(pool, pool, view_share=0.5)


def write_labels(classes=(0, 1), size=(640, 480)):
    pixels, boxes = crowd((640, 480), 24, 6)
    Path("a.jpg").write_bytes(jpeg(pixels))
    faces = [[*box[:2], *(box[2:] - box[:2])] for box in boxes]
    labels = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}],
        "categories": [{"id": 0, "name": "mask"}, {"id": 1, "name": "no_mask"}],
        "annotations": [{"image_id": 1, "category_id": classes[n % 2], "bbox": box} for n, box in enumerate(faces)],
    }
    Path("labels.json").write_text(json.dumps(labels))
    return Path("labels.json")


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.floats(0.1, 1))
def test_boxes_follow_their_faces_into_a_tile(seed, scale):
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[260:340, 380:460, 0] = 255
    source = Photo(pyramid(pixels), np.array([[380.0, 260, 460, 340]]), np.array([MASK]))
    tile = np.zeros((400, 400, 3), np.uint8)
    (box,), _ = draw_tile(tile, source, source.boxes[0], scale, np.random.default_rng(seed))
    middle = [np.average(np.arange(400) + 0.5, weights=tile[..., 0].sum(axis)) for axis in (0, 1)]
    assert middle == pytest.approx((box[:2] + box[2:]) / 2, abs=0.5)


def test_batches_are_seeded_and_well_formed():
    batch, again = (next(feed(scenes_of(photo()), 24, [1], workers=0)) for _ in range(2))
    assert torch.equal(batch.pixels, again.pixels)
    assert batch.boxes.min() >= 0 and batch.boxes.max() <= SIDE + 1e-3
    areas, labels = loss.area(batch.boxes), batch.labels
    assert (areas[labels > IGNORE] >= 3.5**2).all() and (areas[labels == PADDING_LABEL] == 0).all()
    assert (labels == NO_MASK).sum() > 100 and not (labels == MASK).any()


def test_filmed_scenes_keep_their_boxes_and_name_their_light():
    plain, filmed = (
        [replace(scenes_of(photo()), filmed_share=share).scene(np.random.default_rng(seed)) for seed in range(40)]
        for share in (0, 1)
    )
    assert {scene.light for scene in filmed} == set(Light)
    for before, after in zip(plain, filmed, strict=True):
        assert np.array_equal(before.boxes, after.boxes)
        assert (np.ptp(after.pixels, axis=2).max() <= 3) == (after.light == Light.GREY)


def test_a_rare_class_is_shown_about_as_often_as_a_common_one():
    labels = next(feed(balanced_scenes([photo(MASK)] * 9 + [photo(NO_MASK)]), 100, [0], workers=0)).labels
    assert 0.4 < (labels == NO_MASK).sum() / (labels >= 0).sum() < 0.6


def read_as(photo):
    detector = Detector(device="cpu")
    faces = detector.rule.faces(detector.detect(photo.levels[0]), 0.05)
    return np.array([max(faces, key=lambda face: iou(face.box, box)).label == "mask" for box in photo.boxes])


def painted_photo(share):
    rng = np.random.default_rng(0)
    return with_painted_masks(
        photo(), {n: guess_landmarks(box, rng) for n, box in enumerate(photo().boxes)}, share, rng
    )


@pytest.mark.parametrize("pasted_share", [0, 1])
def test_planted_faces_look_as_they_are_labelled(pasted_share):
    bare = photo()
    planted = plant_masks(bare, Donors([painted_photo(0.5)]), np.random.default_rng(1), pasted_share)
    assert 8 < (planted.labels == MASK).sum() < 22 and (bare.labels == NO_MASK).all()
    assert np.mean(read_as(planted) == (planted.labels == MASK)) >= 0.85


def test_head_points_get_their_boxes_and_states_from_the_faces_found():
    points = np.array([[50.0 * n + 30, 30 * n + 30] for n in range(13)])
    half = 5 + points[:, 1:] / 100
    half[10] *= 3
    boxes = np.hstack([points - half, points + half])
    scores, classes = [0.7] * 11 + [0.45, 0.4], [[0, 1, 0]] * 11 + [[1, 0, 0], [0, 1, 0]]
    found = Detections.of_faces(*map(np.float32, (boxes, scores, classes)))[np.arange(13) != 9]
    (labelled,) = label_heads([MarkedFrame.match(np.zeros((480, 700, 3), np.uint8), points, found)], nobody_masked=True)
    # No face, a box as large as a body and a doubtful mask all face away. A doubtful bare face may face either way.
    assert labelled.labels.tolist() == [NO_MASK] * 9 + [AWAY] * 3 + [HEAD]
    assert labelled.boxes[9:11] == pytest.approx(np.hstack([points - 8.2, points + 8.2])[9:11], abs=1.1)


def test_heads_that_labels_of_faces_leave_out_are_not_taught_as_background():
    detector, full = Detector(device="cpu"), photo()
    detector.rule = replace(detector.rule, unsure_width=100)
    completed = with_unlabelled_heads(replace(full, boxes=full.boxes[:20], labels=full.labels[:20]), detector)
    assert completed.labels.tolist() == [NO_MASK] * 20 + [HEAD] * 10


def test_training_and_inference_cut_the_same_crops():
    pixels = crowd((SIDE, SIDE), 40, 4)[0]
    boxes = np.array([[50.3, 60, 58, 70.5], [100, 120, 130, 160], [110, 100, 180, 180], [190, 0, 256, 70]], np.float32)
    frame = FramePyramid(pixels, None, replace(export.RULE, min_side=0))
    crops = crop_squares([frame] * len(boxes), squares_around(boxes, network.CONTEXT), network.CROP)
    ours = cut_crops(network.normalise(torch.from_numpy(pixels)[None]), torch.from_numpy(boxes)[None])
    assert (ours - network.normalise(torch.from_numpy(crops))).abs().max() * network.SPREAD < 3


def test_the_rarer_class_weighs_as_much_as_the_other():
    labels, groups = torch.tensor([MASK] * 2000 + [NO_MASK] * 7000), torch.zeros(9000, dtype=torch.int64)
    row, balancer = torch.zeros(network.OUTPUTS, requires_grad=True), Balancer()
    balancer.seen[0, :2] = labels.bincount()
    loss.class_loss(row.expand(9000, -1), groups, labels, torch.ones(9000), balancer).backward()
    masked, bare, _ = row.grad[network.CLASS_LOGITS].tolist()
    assert masked == pytest.approx(bare, abs=0.01)


@pytest.mark.parametrize("favoured", [MASK, NO_MASK])
def test_the_balancer_leans_against_the_class_that_is_counted_more_and_only_in_that_condition(favoured):
    labels, groups = torch.tensor([MASK, NO_MASK] * 50), torch.full((100,), 5)
    rows, balancer = torch.zeros(100, network.OUTPUTS), Balancer()
    rows[:, network.FACING_LOGIT], rows[:, network.HEAD_LOGIT] = 3, torch.where(labels == favoured, 3, -3)
    rows[torch.arange(100), network.CLASS_LOGITS.start + labels] = 5
    balancer.update(rows, torch.ones(100), groups, labels)
    assert balancer.offsets[5].sign().tolist() == [1 if favoured == MASK else -1] * 2
    assert balancer.offsets.count_nonzero() == 2


@pytest.mark.parametrize(("variant", "tolerance"), [("int8", 0.08), ("half", 0.01)])
def test_the_shipped_graphs_are_the_shipped_checkpoint(shipped, variant, tolerance):
    graphs = read_graphs(SHIPPED.read_bytes())
    frames = np.stack([crowd((SIDE, SIDE), width, count)[0] for width, count in ((12, 20), (40, 4), (90, 1))])
    session = graphs.proposer.session if variant == "int8" else open_session(graphs.proposer.for_cuda())
    proposals = session.run(None, {"frames": frames})[0]
    with torch.no_grad():
        cells = network.decode_maps(shipped.proposer(network.normalise(torch.from_numpy(frames))))
    confident = proposals[proposals[:, 5] > 0.5]
    assert np.bincount(confident[:, 0].astype(int)).tolist() == [20, 4, 1]
    for frame, *row in confident:
        alike = cells[int(frame)][loss.iou(cells[int(frame)], torch.tensor(row)) > 0.8]
        assert alike[:, 4].max().sigmoid().item() == pytest.approx(row[4], abs=tolerance)


@pytest.mark.parametrize(("variant", "tolerance"), [("int8", 0.06), ("half", 0.01)])
def test_the_shipped_second_stage_is_the_shipped_checkpoint(shipped, variant, tolerance):
    scenes = [crowd((SIDE, SIDE), width, 4) for width in (7, 12, 40)]
    frames = [FramePyramid(pixels, None, replace(export.RULE, min_side=0)) for pixels, boxes in scenes for _ in boxes]
    squares = squares_around(np.vstack([boxes for _, boxes in scenes]), network.CONTEXT)
    crops, graph = crop_squares(frames, squares, network.CROP), read_graphs(SHIPPED.read_bytes()).verifier
    verdicts = (graph.session if variant == "int8" else open_session(graph.for_cuda())).run(None, {"crops": crops})[0]
    with torch.no_grad():
        raw = shipped.verifier(network.normalise(torch.from_numpy(crops)))[0].flatten(1)
    rows = network.decode(raw, torch.tensor(0.5), 1 / network.CONTEXT)
    expected = torch.cat([rows[:, :4], rows[:, 4:5].sigmoid(), rows[:, 5:8].softmax(1), rows[:, 8:].sigmoid()], 1)
    np.testing.assert_allclose(verdicts, expected, atol=tolerance)


def test_fine_tuning_teaches_the_labels():
    """Counted in steps, not seconds, so that a loaded machine gets as far."""
    scenes, plan = scenes_of(photo(MASK)), plan_for(1, "cpu", from_scratch=False, seed=0)
    torch.manual_seed(0)
    trainer = Trainer(read_checkpoint(SHIPPED_CHECKPOINT)[0], plan, "cpu")
    for group in trainer.optimiser.param_groups:
        group["lr"].fill_(group["peak"])
    for _, batch in zip(range(15), feed(scenes, 2, [0], workers=0), strict=False):
        trainer.step(batch)
    Path("m.onnx").write_bytes(export.export(trainer.model, export.RULE, scenes))
    faces = next(Detector(Path("m.onnx"), "cpu").analyse([Picture(jpeg(photo().levels[0]))])).faces
    assert [face.label for face in faces] == ["mask"] * 30


def test_a_fine_tuned_model_keeps_a_share_of_its_origin_through_later_runs(shipped, monkeypatch):
    exported = []
    monkeypatch.setattr(runs, "export", lambda model, *_: exported.append(model.verifier.head.bias) or b"")
    for out, start in (("m.onnx", None), ("n.onnx", Path("m.pt"))):
        run = Run(write_labels(), Path(out), start=start, device="cpu")
        run.trainer.elapsed = run.trainer.plan.seconds
        run.trainer.average.verifier.head.bias.data += 1
        run.finish()
        run._save()
    moved = [(bias - shipped.verifier.head.bias).mean().item() for bias in exported]
    assert moved == pytest.approx([0.6, 1.2])


def test_training_from_scratch_gives_a_model_that_loads():
    Run(write_labels(), Path("m.onnx"), minutes=1e-6, from_scratch=True, device="cpu").finish()
    assert Detector(Path("m.onnx"), "cpu").rule == export.RULE


def test_held_out_frames_are_not_trained_on_and_settle_the_rule(monkeypatch):
    labels = json.loads(write_labels().read_text())
    for n in range(2, 41):
        Path(f"{n}.jpg").write_bytes(Path("a.jpg").read_bytes() + b"%d" % n)
        labels["images"].append({"id": n, "file_name": f"{n}.jpg"})
        labels["annotations"] += [face | {"image_id": n} for face in labels["annotations"][:6]]
    Path("labels.json").write_text(json.dumps(labels))
    trained_on = []
    monkeypatch.setattr(runs, "balanced_scenes", lambda photos: trained_on.extend(photos) or balanced_scenes(photos))
    monkeypatch.setattr(distant, "WIDTHS", (11,))
    run = Run(Path("labels.json"), Path("m.onnx"), minutes=1e-6, device="cpu")
    assert len(trained_on) == 40 - len(run.held_out) < 36
    before = {row["measure"]: row["before"] for row in run.finish()}
    # Every face is bare, though half are labelled masked.
    assert before["rate_gap"] == -0.5 and before["class_bias_distant_good_light"] == pytest.approx(0.9)
    rule = Detector(Path("m.onnx"), "cpu").rule
    assert rule == run.rule and rule.counts_people and rule.fair_range == Claims().fair_range
    assert len(Run(Path("labels.json"), Path("m.onnx"), resume=True).held_out) == len(run.held_out)
    assert Run(Path("labels.json"), Path("n.onnx"), start=Path("m.pt")).rival == str(Path("m.onnx").absolute())


def test_a_run_of_0_2_0_is_resumed_into_a_model_that_counts_no_people():
    Run(write_labels(), Path("m.onnx"), minutes=1e-6, device="cpu")
    state = torch.load("m.pt")
    for part in ("weights", "live", "origin"):
        state[part] = {name: value[:8] if ".head" in name else value for name, value in state[part].items()}
    torch.save({name: value for name, value in state.items() if name not in ("balancer", "counts_people")}, "m.pt")
    Run(Path("labels.json"), Path("m.onnx"), resume=True, device="cpu").finish()
    detector = Detector(Path("m.onnx"), "cpu")
    assert not detector.rule.counts_people
    assert [face.counted_as for face in next(detector.analyse([Picture(Path("a.jpg").read_bytes())])).faces] == [
        "no_mask"
    ] * 6


def test_a_stopped_run_is_resumed_by_the_command():
    def interrupt(_):
        if run.trainer.steps:
            run.trainer.elapsed = run.trainer.plan.seconds - 0.001
            raise KeyboardInterrupt

    run = Run(write_labels(), Path("out/m.onnx"), device="cpu")
    with pytest.raises(KeyboardInterrupt):
        run.finish(interrupt)
    assert not Path("out/m.onnx").exists()
    with pytest.raises(InputError, match="--resume"):
        Run(Path("labels.json"), Path("out/m.onnx"))
    with pytest.raises(InputError, match="other labels"):
        Run(write_labels(classes=(1, 0)), Path("out/m.onnx"), resume=True)
    command = [sys.executable, "-m", "maskwatch", "train", write_labels(), "--out", "out/m.onnx", "--resume"]
    assert "Wrote out/m.onnx" in subprocess.run(command, capture_output=True, text=True).stderr
    state = read_checkpoint(Path("out/m.pt"))[1]
    assert (state["steps"], state["moments"][0]["step"]) == (2, 2)
    assert len(next(Detector(Path("out/m.onnx"), "cpu").analyse([Picture(Path("a.jpg").read_bytes())])).faces) == 6


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ({"classes": (0, 0)}, {}, "need masked and bare faces"),
        ({"size": (1280, 960)}, {}, "is 640x480, but was labelled as 1280x960"),
        ({"size": (10**7, 10**7)}, {}, "too much for this machine"),
        ({}, {"minutes": 0}, "must be over 0"),
        ({}, {"resume": True}, "no run to resume"),
        ({}, {"start": SHIPPED}, "not a checkpoint"),
        ({}, {"start": SHIPPED_CHECKPOINT, "from_scratch": True}, "not both"),
    ],
)
def test_mistakes_are_refused_before_training(labels, options, message):
    with pytest.raises(InputError, match=message):
        Run(write_labels(**labels), Path("m.onnx"), **options)
    assert not Path("m.pt").exists()
