from contextlib import nullcontext

import numpy as np
import pytest

from inference.errors import InferenceError
from inference.layouts.outputs import DecodedBoxes
from inference.models import validation
from inference.models.known_faces import HEIGHT, WIDTH, reference_picture
from inference.models.packs import Pack
from inference.models.resolver import resolve
from maskwatch.models import check_model
from tests.inference.tiny import constant, manifest, zeros

ANCHORS = [[10, 20], [32, 64], [128, 256]]
PRIORS = 2 * sum(HEIGHT * WIDTH // stride**2 for stride in (8, 16, 32))


def retinaface(channels="bgr", **fields):
    outputs = {"offsets": zeros(1, PRIORS, 4), "scores": zeros(1, PRIORS, 2) + np.float32([1, 0])}
    graph = constant("a.onnx", outputs, (1, 3, HEIGHT, WIDTH))
    return manifest(graph=graph, layout="retinaface", channels=channels, **{"anchors": ANCHORS} | fields)


@pytest.fixture
def trained(monkeypatch):
    """Stands in for weights: sure of the faces in BGR less the usual mean, less so in RGB, and blind otherwise."""
    pictures = reference_picture(), reference_picture(validation.SMALL)

    def run(finder, canvas):
        own = finder._manifest
        faces = next((each.faces for each in pictures if np.array_equal(each.pixels, canvas)), zeros(0, 4))
        score = (tuple(own.std) == (1, 1, 1)) * (0.95 if own.channels == "bgr" else 0.85)
        growth = (faces[:, 2:] - faces[:, :2]) * (own.anchors[0][0] / 10 - 1) / 2
        return DecodedBoxes(faces + np.hstack([-growth, growth]), np.full((len(faces), 1), score))

    monkeypatch.setattr(validation.ThirdPartyProposer, "_run", run)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"channels": "rgb"}, "score 0.85, but 0.95 without `channels`"),
        ({"std": [58, 57, 57]}, "score 0.00, but 0.95 without `std`"),
        ({"anchors": [[16, 32], [64, 128], [256, 512]]}, "boxes are 1.6 times .* `anchors`"),
        ({"anchors": [[6, 12], [32, 64], [128, 256]]}, "boxes are 0.6 times"),
    ],
)
def test_a_manifest_that_does_not_fit_the_weights_is_refused(trained, fields, cause):
    with pytest.raises(InferenceError, match=cause):
        resolve(retinaface(**fields))


@pytest.mark.parametrize(("classes", "fits"), [(["mask", "no_mask"], True), (["no_mask", "mask"], False)])
def test_swapped_classes_are_refused(classes, fits):
    listed = {"boxes": reference_picture().faces, "labels": np.full(6, 2), "scores": zeros(6) + 0.9}
    graph = constant("a.onnx", listed, (1, 3, HEIGHT, WIDTH))
    with nullcontext() if fits else pytest.raises(InferenceError, match="order of `classes`"):
        resolve(manifest(graph=graph, layout="torchvision", classes=["background", *classes]))


def test_a_manifest_that_fits_passes(trained):
    row = check_model(retinaface(second_stage="none", mean=[100, 110, 120]))
    assert (row["ok"], row["found"]) == (True, 6)


def test_a_graph_that_finds_no_face_is_not_judged():
    assert Pack.from_bytes(resolve(retinaface("rgb")).data).manifest.channels == "rgb"
