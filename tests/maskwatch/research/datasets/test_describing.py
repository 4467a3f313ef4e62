from pathlib import Path

import pytest

from maskwatch.errors import InputError
from maskwatch.labels import LabelledFace, LabelledImage
from maskwatch.research.datasets.agreement import agree
from maskwatch.research.datasets.plots import plot_statistics
from maskwatch.research.datasets.statistics import Statistics


def face(place, label, side=10, **rest):
    return LabelledFace((20 * place, 0, 20 * place + side, side), label, **rest)


def image(name, *faces, size=(100, 50)):
    return LabelledImage(Path(name), faces, size)


def test_statistics():
    marked = face(1, "mask", 20, attributes={"model_labelled": True})
    images = [image("a", face(0, "mask"), marked, face(3, "no_mask"), face(4, "mask", ignore=True)), image("b")]
    mask, _, unsure, every = Statistics.of(images).rows()
    assert list(mask.values()) == pytest.approx(["mask", 2, 2 / 3, 1, 1, 1, 1, 2, 11, 15, 19, 0.175, 0.15])
    assert (unsure["faces"], unsure["size_median"], every["faces"], every["a_picture"]) == (0, None, 3, 1.5)


@pytest.mark.parametrize("faces", [(), (face(0, None),)])
def test_a_plot_needs_neither_faces_nor_sizes(faces):
    plot_statistics(Statistics.of([image("a", *faces, size=None)]), Path("a.svg"), "$set$")
    assert f"$set$: {len(faces)} faces" in Path("a.svg").read_text()


def test_agreement(caplog):
    pairs = [("mask", "mask")] * 20 + [("mask", "no_mask")] * 5 + [("no_mask", "mask")] * 10 + [("no_mask",) * 2] * 15
    one, other = ([face(n, pair[side]) for n, pair in enumerate(pairs)] for side in (0, 1))
    first = [image("x/a.jpg", *one, face(60, "unsure"), face(70, "mask")), image("only.jpg", face(0, "mask"))]
    second = [image("y/05342ab4__a.png", *other[::-1], face(70, None, 15, ignore=True))]
    found = agree(first, second)
    assert list(found.summary().values()) == pytest.approx([1, 51, 50, 50, 100 / 101, 1, 0.7, 0.4, 0.5, 0.6])
    assert found.confusion()[2] == {"first": "unsure", "mask": 0, "no_mask": 0, "unsure": 0, "face": 0, "absent": 1}
    assert (agree(second, first).counts == found.counts.T).all()
    assert "1 pictures are in one set only" in caplog.text


def test_the_closest_boxes_are_paired_first():
    first = [image("a", face(0, "no_mask", 12), face(0, "mask"))]
    assert agree(first, [image("a", face(0, "mask"))]).summary()["same_class"] == 1


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ([image("b")], "no picture's name in common"),
        ([image("a", size=(9, 9))], "two sizes"),
        ([image("a")] * 2, "twice"),
    ],
)
def test_sets_that_cannot_be_compared(second, message):
    with pytest.raises(InputError, match=message):
        agree([image("a")], second)
