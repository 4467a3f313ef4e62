import numpy as np
import pytest
from pytest import approx

from inference.detector import Detector
from inference.errors import InferenceError
from inference.pictures import decode
from tests.inference.tiny import faces, manifest, parsed, png

SCORES = """shifted = Sub(red, level)
    face = Mul(shifted, gain)
    other = Neg(face)
    logits = Concat<axis = 1>(other, face)
    scores = Softmax<axis = 1>(logits)
    naught = Sub(red, red)
    nudge = Add(naught, offset)
    offsets = Concat<axis = 1>(nudge, naught, nudge, naught)"""


def network(file, side=None, level=0.8, offset=0.0):
    """Takes red windows for faces. P-Net's are 12 pixels wide and 2 apart."""
    shapes = ("h,w", ",y,x", "Identity") if side is None else (f"{side},{side}", "", "Flatten")
    return parsed(
        file,
        f"""net (float[n,3,{shapes[0]}] image) => (float[n,4{shapes[1]}] offsets, float[n,2{shapes[1]}] scores)
        <int64[1] first = {{0}}, float level = {{{level}}}, float gain = {{8}}, float offset = {{{offset}}}> {{
            plane = Gather<axis = 1>(image, first)
            pooled = AveragePool<kernel_shape = [{side or 12}, {side or 12}], strides = [2, 2]>(plane)
            red = {shapes[2]}(pooled)
            {SCORES}
        }}""",
    )


def cascade(*graphs):
    return manifest(graph=list(graphs), layout="mtcnn", second_stage="none", min_face=48)


PICTURE = png(200, 120, (80, 40, 128, 88))


def test_p_net_alone_proposes():
    (face,) = faces(cascade(network("p.onnx")), PICTURE)
    assert face.box == approx((80, 40, 128, 88), abs=5)


def test_later_networks_move_and_judge_the_box():
    first = network("p.onnx"), network("r.onnx", 24, 0.3)
    (proposal,) = faces(cascade(first[0]), PICTURE)
    (face,) = faces(cascade(*first, network("o.onnx", 48, 0.3, offset=0.2)), PICTURE)
    shift = 0.2 * (proposal.box[2] - proposal.box[0] + 1)
    assert face.box == approx(np.add(proposal.box, (shift, 0, shift, 0)), abs=0.01)
    assert faces(cascade(*first, network("o.onnx", 48, 2)), PICTURE) == []
    assert faces(cascade(*first, network("o.onnx", 48, 0.3)), png(20, 20)) == []


@pytest.mark.parametrize("sides", [(None, 48, 24), (24, None, 48), (None, 24)])
def test_graphs_out_of_order_are_refused(sides):
    with pytest.raises(InferenceError, match="followed by R-Net and O-Net"):
        faces(cascade(*(network(f"{side}.onnx", side) for side in sides)))


@pytest.mark.parametrize(("fields", "count"), [({}, 1), ({"stage_thresholds": [0.6, 0.7, 0.7]}, 0)])
def test_before_our_second_stage_the_cascade_lets_doubtful_faces_through(fields, count):
    graphs = [network("p.onnx"), network("r.onnx", 24, 0.3), network("o.onnx", 48, 1)]
    detector = Detector(manifest(graph=graphs, layout="mtcnn", min_face=48, **fields), "cpu", 1)
    assert len(detector.proposals(decode(PICTURE))[1]) == count
