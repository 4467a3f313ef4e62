"""Labels as annotation tools give them back, and as WIDER FACE and MAFA publish them."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from maskwatch.errors import InputError
from maskwatch.labels import LabelledFace, LabelledImage, read_labels
from maskwatch.labels.checks import check_for_calibration
from maskwatch.labels.names import SampledName, original_stem, parse_sampled_name, sampled_stem

BOX = "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>11</xmax><ymax>22</ymax></bndbox>"
WIDER = "0--A/a.jpg\n2\n1 2 10 20 2 0 0 0 1 0 \n5 5 3 3 0 0 0 1 0 0 \n0--A/b.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n"
AT = datetime(2021, 1, 2, 3, 4, 5, tzinfo=UTC)


def write(name, text=None):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        Image.new("RGB", (40, 30)).save(name)
    else:
        Path(name).write_text(text)
    return Path(name)


def coco(name, **extras):
    face = {"id": 0, "image_id": 0, "category_id": 0, "bbox": [1, 2, 10, 20], **extras}
    images = [{"id": 0, "file_name": name, "width": None, "height": None}]
    return json.dumps({"images": images, "categories": [{"id": 0, "name": "mask"}], "annotations": [face]})


@pytest.mark.parametrize(
    "name", ["images/05342ab4__a b.jpg", "/data/upload/3/0751d600-a b.jpg", "/data/local-files/?d=set/images/a%20b.jpg"]
)
def test_label_studios_names_lead_back_to_the_sample(name):
    picture = write("set/images/a b.jpg")
    assert read_labels(write("set/result.json", coco(name)))[0].path == picture
    assert read_labels(write("elsewhere/result.json", coco(name)), Path("set"))[0].path == picture


@pytest.mark.parametrize(("stored", "listed"), [("é", "e\u0301"), ("e\u0301", "é")])
def test_accents_as_macos_spells_them(stored, listed):
    write(f"set/images/{stored}.jpg")
    assert read_labels(write("set/a.json", coco(f"{listed}.jpg")))[0].path.is_file()


@pytest.mark.parametrize("key", ["attributes", "metadata"])
def test_attributes_of_cvat_and_coco_annotator(key):
    (image,) = read_labels(write("a.json", coco("a.jpg", isbbox=True, color="#fff", **{key: {"occ_type": 2}})))
    assert image.faces == (LabelledFace((1, 2, 11, 22), "mask", False, {"occ_type": 2}),)


@pytest.mark.parametrize(("owner", "pictures"), [("Label Studio", 2), ("someone", 1)])
def test_a_picture_with_no_voc_file_is_empty_only_from_label_studio(owner, pictures, caplog):
    caplog.set_level("INFO")
    write("set/images/a.jpg"), write("set/images/b.jpg")
    marked = "<attributes><attribute><name>model_labelled</name><value>False</value></attribute></attributes>"
    face = f"<object><name>mask</name>{BOX}{marked}</object>"
    write("set/Annotations/a.xml", f"<annotation><owner><name>{owner}</name></owner>{face}</annotation>")
    images = read_labels(Path("set"))
    assert (len(images), images[0].faces[0].attributes) == (pictures, {"model_labelled": False})
    assert "1 pictures have no label file" in caplog.text


def test_an_export_unpacked_beside_the_prelabels_does_not_lose_to_them():
    write("set/images/a.jpg"), write("set/annotations.json", coco("a.jpg")), write("set/credits.txt", "me")
    assert len(read_labels(Path("set"))) == 1
    write("set/labels/05342ab4__a.txt", "1 .5 .5 .1 .1")
    with pytest.raises(InputError, match="label the same picture"):
        read_labels(Path("set"))
    assert read_labels(Path("set/labels"))[0].faces[0].label == "no_mask"


@pytest.mark.parametrize("given", ["set", "set/wider_face_split/wider_face_val_bbx_gt.txt"])
@pytest.mark.parametrize(
    "text", [WIDER, WIDER.replace("\n", "\r"), "\ufeff\n" + WIDER.replace("\n", "\r\n\r\n").replace(" ", "\t")]
)
def test_wider(given, text):
    picture = write("set/WIDER_val/images/0--A/a.jpg")
    write("set/wider_face_split/wider_face_val_bbx_gt.txt", text)
    busy, empty = read_labels(Path(given))
    attributes = {"blur": 2, "expression": 0, "illumination": 0, "occlusion": 1, "pose": 0}
    assert busy.faces[0] == LabelledFace((1, 2, 11, 22), None, False, attributes)
    assert (busy.path.resolve(), busy.faces[1].ignore, empty.faces) == (picture.resolve(), True, ())


def test_mafas_training_file():
    row = [56, 170, 185, 185, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 1, 1, 4, 5, 5, 90, 30]
    entries = np.array([("x.jpg", "train_1.jpg", np.array([row], np.uint8))], "O, O, O")
    entries.dtype.names = ("orgImgName", "imgName", "label")
    savemat("train.mat", {"label_train": entries})
    (image,) = read_labels(Path("train.mat"))
    attributes = {"occ_type": 2, "occ_degree": 3, "orientation": 4, "glasses": True}
    assert (image.path.name, image.faces) == (
        "train_1.jpg",
        (LabelledFace((56, 170, 241, 355), "mask", 0, attributes),),
    )


def test_the_published_files(shared_data):
    wider = read_labels(shared_data / "label-formats" / "wider_face_val_bbx_gt.txt")
    assert (len(wider), len(wider[0].faces), wider[0].faces[0].box) == (20, 126, (345, 211, 349, 215))
    mafa = read_labels(shared_data / "label-formats" / "LabelTestAll.mat", locate=False)
    kinds = Counter((face.label, face.ignore) for image in mafa for face in image.faces)
    assert (len(mafa), kinds) == (4935, {("mask", False): 6354, ("no_mask", False): 996, (None, True): 2683})
    assert mafa[0].faces[0].attributes == {"occ_type": 2, "occ_degree": 3, "orientation": 1, "glasses": False}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("w.txt", WIDER.replace("\n2\n", "\n3\n"), "line 1: 0--A/a.jpg should have 3 faces, but has 2"),
        ("w.txt", WIDER.replace("5 5 3 3 0 0 0", "5"), "line 4: a WIDER FACE line"),
        ("w.txt", WIDER + "c.jpg", "line 8: the number of faces must follow"),
        ("w.txt", "a note", "not a known kind"),
        ("m.mat", "", "not a MATLAB file"),
        ("m.mat", "words " * 50, "m.mat"),
        ("export.zip", "", "unpack it"),
    ],
)
def test_bad_files_are_named(name, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(write(name, text))


def test_a_sampled_name_survives_the_tools():
    frame = SampledName("all", 17, "north_gate-2", AT)
    assert parse_sampled_name(original_stem(f"05342ab4__0751d600-{sampled_stem(frame)}")) == frame
    assert parse_sampled_name(sampled_stem(frame._replace(camera="cafe\u0301"))).camera == "café"
    assert original_stem("20210102-030405") == "20210102-030405"


def drawn(number, faces=1, among="all", **attributes):
    face = LabelledFace((0, 0, 9, 9), "mask", attributes=attributes)
    return LabelledImage(Path(sampled_stem(SampledName(among, number, "c", AT)) + ".jpg"), (face,) * faces)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([drawn(1), drawn(2, among="faces")], "--among all"),
        ([drawn(1), drawn(2), drawn(2)], "all-0002_c_.* twice"),
        ([drawn(1), drawn(4)], "2 of the sample's first 4 frames"),
        ([drawn(1, model_labelled=True), drawn(2, 0)], "all 1 boxes are still marked"),
    ],
)
def test_samples_that_would_give_a_wrong_calibration_are_refused(images, message):
    with pytest.raises(InputError, match=message):
        check_for_calibration(images)


def test_a_corrected_draw_or_its_first_part_will_do_for_calibration(caplog):
    check_for_calibration([drawn(1, model_labelled="false"), drawn(2)])
    assert not caplog.text
    check_for_calibration([drawn(1, model_labelled=True), drawn(2, 0), drawn(4)])
    assert "1 of the sample's first 4" in caplog.text
    assert "1 of 2 boxes are marked" in caplog.text
