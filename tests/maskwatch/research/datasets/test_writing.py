import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from maskwatch.errors import InputError
from maskwatch.folders import new_folder
from maskwatch.labels import LabelledFace, LabelledImage, read_labels
from maskwatch.research.datasets.choices import LabelFormat
from maskwatch.research.datasets.folds import cameras_of
from maskwatch.research.datasets.writing import convert

YOLO = (LabelFormat.yolo, LabelFormat.darknet)
FACE = LabelledFace((1, 2, 11, 22), "mask", attributes={"model_labelled": True})
faces = st.builds(
    lambda x, y, w, h, *rest: LabelledFace((x, y, x + w, y + h), *rest),
    *[st.floats(2, 50)] * 2,
    *[st.floats(0, 50)] * 2,
    st.sampled_from(["mask", "no_mask", "unsure", None]),
    st.booleans(),
    st.sampled_from([{}, {"occ_type": 2, "glasses": False, "note": "<é&>"}]),
)


def picture(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (200, 100)).save(name)
    return Path(name)


@pytest.mark.parametrize("label_format", LabelFormat)
@settings(max_examples=15)
@given(st.lists(st.lists(faces, max_size=4), min_size=1, max_size=3))
def test_what_is_written_is_read_back(label_format, drawn):
    images = [LabelledImage(picture(f"{n} & ü.v2.png"), tuple(own)) for n, own in enumerate(drawn)]
    with tempfile.TemporaryDirectory() as folder:
        convert(images, Path(folder), label_format)
        for before, after in zip(images, read_labels(Path(folder)), strict=True):
            assert (after.path.read_bytes(), after.size) == (before.path.read_bytes(), (200, 100))
            kept = [face for face in before.faces if not (face.ignore and label_format in YOLO)]
            for old, new in zip(kept, after.faces, strict=True):
                assert new.box == pytest.approx(old.box, abs=0.011)
                assert (new.label, new.ignore) == (old.label, old.ignore)
                assert new.attributes == ({} if label_format in YOLO else old.attributes)


def test_only_coco_annotator_gets_outlines():
    for label_format, outline in ((LabelFormat.coco, []), (LabelFormat.coco_annotator, [[1, 2, 11, 2, 11, 22, 1, 22]])):
        convert([LabelledImage(picture("a.jpg"), (FACE,))], Path(label_format), label_format)
        assert (
            json.loads(Path(label_format, "annotations.json").read_text())["annotations"][0]["segmentation"] == outline
        )


def test_yolo_says_what_it_cannot_hold(caplog):
    over_the_edge = LabelledFace((-20, 0, 20, 50), "no_mask")
    convert(
        [LabelledImage(picture("a.jpg"), (FACE, over_the_edge, LabelledFace(FACE.box, "mask", True)))],
        Path("out"),
        LabelFormat.yolo,
    )
    assert Path("out/labels/a.txt").read_text().splitlines()[1:] == ["1 0.050000 0.250000 0.100000 0.500000"]
    assert "1 of its 3 boxes were model-labelled" in Path("out/README.txt").read_text()
    assert "1 are left out" in caplog.text


def test_equal_names_stay_apart_and_keep_their_cameras():
    names = ["north/1.jpg", "north/1.png", "south/1.jpg"]
    convert([LabelledImage(picture(name), (FACE,) * n) for n, name in enumerate(names)], Path("out"), LabelFormat.coco)
    images = read_labels(Path("out"))
    assert len({image.path.stem for image in images if image.path.is_file()}) == 3
    assert cameras_of(images) == ["north", "north", "south"]


def test_labels_without_their_pictures(caplog):
    images = [LabelledImage(Path("gone.jpg"), (FACE,))]
    with pytest.raises(InputError, match="1 of 1 pictures were not found"):
        convert(images, Path("out"), LabelFormat.yolo)
    convert(images, Path("out"), LabelFormat.voc)
    assert read_labels(Path("out"))[0].faces == (FACE,)
    assert "written without them" in caplog.text


def test_nothing_is_overwritten_or_left_half_made():
    work = picture("out/work.png")
    for taken in (work, work.parent):
        with pytest.raises(InputError, match="not an empty folder"), new_folder(taken):
            pass
    with pytest.raises(KeyboardInterrupt), new_folder(Path("new")) as scratch:
        picture(scratch / "a.png")
        raise KeyboardInterrupt
    assert set(Path().rglob("*")) == {work, work.parent}
