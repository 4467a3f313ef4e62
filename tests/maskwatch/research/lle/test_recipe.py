import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import nnls

pytest.importorskip("torch", reason="needs maskwatch[train]")

import torch

from inference.detector import Detector
from inference.pictures import Picture
from inference.runtime.sessions import open_session
from maskwatch.errors import InputError
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.research.evaluation.choices import Table
from maskwatch.research.evaluation.detectors import DetectorSource
from maskwatch.research.evaluation.report import evaluate
from maskwatch.research.lle.comparison import MODELS
from maskwatch.research.lle.descriptors import Describer, trunk_of
from maskwatch.research.lle.embedding import TOLERANCE, Embedding
from maskwatch.research.lle.heads import Heads
from maskwatch.research.lle.recipe import Options, train
from maskwatch.research.training.checkpoints import SHIPPED_CHECKPOINT, read_checkpoint
from maskwatch.research.training.network import CONTEXT, CROP, decode, normalise
from tests.inference.tiny import constant, manifest


@pytest.fixture(scope="module")
def images(street, tmp_path_factory):
    """Model-labelled, by the shipped detector."""
    folder, labelled = tmp_path_factory.mktemp("frames"), []
    analyses = Detector(device="cpu", threads=1).analyse(Picture(jpeg) for _, jpeg in street)
    for number, ((_, jpeg), analysis) in enumerate(zip(street, analyses, strict=True)):
        (path := folder / f"{number}.jpg").write_bytes(jpeg)
        labelled.append(LabelledImage(path, tuple(LabelledFace(face.box, face.label) for face in analysis.faces)))
    return labelled


def test_the_graph_gives_what_pytorch_and_scipy_give():
    torch.manual_seed(0)
    trunk = trunk_of(read_checkpoint(SHIPPED_CHECKPOINT)[0].verifier)
    crops = torch.randint(256, (20, 5, 5, 3), dtype=torch.uint8).numpy().repeat(CROP // 5, 1).repeat(CROP // 5, 2)
    with torch.no_grad():
        write_descriptor = torch.nn.functional.normalize(trunk(normalise(torch.from_numpy(crops))).flatten(1))
        assert Describer(trunk)(crops) == pytest.approx(write_descriptor.numpy(), abs=0.01)  # its weights are halves
        descriptors = Describer(trunk)(crops)
        atoms = descriptors[:6]
        embedded = np.array([nnls(atoms.T, descriptor)[0] for descriptor in descriptors], np.float32)
        inputs = torch.from_numpy(descriptors), torch.from_numpy(embedded)
        heads = Heads(*inputs).eval()
        expected = [decode(raw, torch.tensor(0.5), 1 / CONTEXT) for raw in heads(*inputs)]
    for embedding, rows in zip((Embedding(atoms, 0.1, 2000), None), expected, strict=True):
        (verdicts,) = open_session(heads.stage(trunk, embedding)).run(["verdicts"], {"crops": crops})
        wanted = torch.cat([rows[:, :4], rows[:, 4:5].sigmoid(), rows[:, 5:].softmax(1)], 1)
        assert verdicts == pytest.approx(wanted.numpy(), abs=1e-4)


def test_it_makes_a_mask_detector_of_another_familys_poor_proposals(images):
    """They have no class, lie to the right of their faces, and are outnumbered by better-scored mistakes."""
    pair = [images[0], images[6]]
    faces = np.array([face.box for image in pair for face in image.faces])
    beside = faces + (faces[:, 2:3] - faces[:, :1]) * (0.25, 0, 0.25, 0)
    boxes = np.vstack([beside, [(x, 490, x + 30, 525) for x in range(0, 900, 40)]]).astype(np.float32)
    scores = np.where(np.arange(len(boxes)) < len(faces), 0.1, 0.9).astype(np.float32)
    outputs = {"boxes": boxes, "labels": np.ones(len(boxes), np.int64), "scores": scores}
    graph = constant("poor.onnx", outputs, (1, 3, 540, 960))
    model = manifest(graph=graph, layout="torchvision", classes=["background", "face"], second_stage="none")

    record = train(pair, Path("out"), Options(model, tuning=pair))
    Path(graph).unlink()
    assert json.loads(Path("out", "training.json").read_text()) == record
    assert record["embedding"]["distance_from_scipy"] <= TOLERANCE
    sources = [DetectorSource(f"out/{name}", is_model=True) for name in MODELS]
    lle, plain, proposals = (found.as_json([Table.iou]) for found in evaluate(pair, sources))
    assert proposals["map"] is None and proposals["face_ap_at"]["0.75"] < 0.01
    assert proposals["face_ap"] < 0.5
    for report in (lle, plain):
        assert min(report["map_2"], report["precision"], report["recall"], report["face_ap_at"]["0.75"]) > 0.8


def without(images, label):
    return [image for image in images if all(face.label != label for face in image.faces)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda images: without(images, "mask"), "a face labelled mask"),
        (lambda images: images[6:], "no_mask faces and no masks"),
        (lambda images: images[:1], "training part has none"),
        (lambda images: [*images, replace(images[0], path=Path("gone.jpg"))], "missing, such as gone.jpg"),
        (lambda images: [replace(image, size=(5, 5)) for image in images], "was labelled as 5x5"),
        (lambda images: images * 7000, "at most 75,000 photos"),
    ],
)
def test_labels_that_cannot_serve_are_refused_and_leave_nothing(images, spoil, message):
    with pytest.raises(InputError, match=message):
        train(spoil(images), Path("out"))
    assert not Path("out").exists()


def test_thresholds_need_faces_and_models_a_new_folder(images):
    with pytest.raises(InputError, match="hold no face"):
        train(images, Path("out"), Options(tuning=[replace(images[0], faces=())]))
    with pytest.raises(InputError, match="not an empty folder"):
        train(images, images[0].path.parent)
