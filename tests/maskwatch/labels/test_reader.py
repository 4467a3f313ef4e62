import json
from pathlib import Path

import pytest
from PIL import Image

from maskwatch.errors import InputError
from maskwatch.labels import read_labels

EXPECTED = {"busy.jpg": [((20, 10, 60, 30), "mask"), ((100, 50, 150, 100), "no_mask")], "empty.jpg": []}
SIZE = "<size><width>200</width><height>100</height></size>"
VOC = "<annotation><filename>{name}</filename>" + SIZE + "{objects}</annotation>"
OBJECT = "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"


def write(name, text="", encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


def pictures(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in EXPECTED:
        Image.new("RGB", (200, 100)).save(Path(folder, name))


def coco(prefix="", **changes):
    faces = [(7, [20, 10, 40, 20]), (3, [100, 50, 50, 50])]
    labels = {
        "images": [
            {"id": n, "file_name": prefix + name, "width": 200, "height": 100} for n, name in enumerate(EXPECTED)
        ],
        "categories": [{"id": 7, "name": "with_mask"}, {"id": 3, "name": "Without-Mask"}, {"id": 0, "name": "unused"}],
        "annotations": [{"id": n, "image_id": 0, "category_id": c, "bbox": box} for n, (c, box) in enumerate(faces)],
    }
    return json.dumps(labels | changes)


def yolo(mask=0, bare=1):
    return f"{mask} 0.2 0.2 0.2 0.2\r\n\r\n{bare} 0.625 0.75 0.25 0.5\r\n"


def found(path):
    images = read_labels(Path(path))
    assert all(image.path.is_file() and image.size in ((200, 100), None) for image in images)
    return {i.path.name: [(tuple(round(edge, 6) for edge in f.box), f.label) for f in i.faces] for i in images}


@pytest.mark.parametrize(
    ("labels", "folder", "prefix", "given_path"),
    [
        ("set/annotations.json", "set/images", "", "set/annotations.json"),
        ("set/annotations.json", "set/images", "", "set"),
        ("set/annotations/instances_default.json", "set/images/default", "", "set/annotations/instances_default.json"),
        ("set/result.json", "set/images", "C:\\Users\\x\\upload\\", "set"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_coco(labels, folder, prefix, given_path, encoding):
    pictures(folder)
    write(labels, coco(prefix), encoding)
    assert found(given_path) == EXPECTED


@pytest.mark.parametrize("given_path", ["set", "set/Annotations"])
def test_voc(given_path):
    pictures("set/JPEGImages")
    objects = OBJECT.format("with_mask", 20, 10, 60, 30) + OBJECT.format("without_mask", 100.0, 50, 150, 100)
    write("set/Annotations/busy.xml", VOC.format(name="before-renaming.png", objects=objects))
    write("set/Annotations/empty.xml", VOC.format(name="empty.jpg", objects=""))
    write("set/Annotations/._busy.xml", "left by macOS")
    assert found(given_path) == EXPECTED


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("classes.txt", "without-mask\nunsure\nwith-mask\n"),
        ("obj.names", "no_mask\r\nunsure\r\nmask\r\n"),
        ("data.yaml", "names: [no_mask, unsure, mask]"),
        ("data.yaml", "names:\n  2: mask\n  0: no_mask"),
    ],
)
def test_yolo_follows_the_data_sets_own_class_order(names, text):
    pictures("set/train/images")
    write("set/train/labels/busy.txt", yolo(mask=2, bare=0), "utf-8-sig")
    write("set/train.txt", "train/images/busy.jpg")
    write(f"set/{names}", text)
    assert found("set") == found("set/train") == found("set/train/labels") == EXPECTED


def test_yolo_without_names_is_in_the_webcam_studys_order():
    pictures("set")
    write("set/busy.txt", yolo())
    write("set/empty.txt")
    assert found("set") == EXPECTED


def test_yolo_pairs_equal_names_by_folder():
    for camera in ("north", "south"):
        pictures(f"set/images/{camera}")
    write("set/labels/south/busy.txt", yolo())
    for path in ("set", "set/labels/south"):
        assert [image.path.parent.name for image in read_labels(Path(path))] == ["south", "south"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", "{", "a.json is not JSON: Expecting"),
        ("a.json", coco(categories=[{"id": 7, "name": ""}, {"id": 3, "name": "no_mask"}]), "'' is unknown"),
        ("a.json", "[]", "COCO labels are an object"),
        ("a.json", coco(categories=[]), "is used but not listed"),
        ("a.json", coco(categories=[{"id": 7, "name": "dog"}, {"id": 3, "name": "mask"}]), "'dog' is unknown"),
        ("a.json", coco(annotations=[{"id": 5, "image_id": 9, "category_id": 7}]), "annotation 5: image 9"),
        ("a.json", coco(annotations=[{"image_id": 0, "category_id": 7}]), "'bbox' is missing"),
        ("a.json", coco(annotations=[{"image_id": 0, "category_id": 7, "bbox": [5, 5, -2, 2]}]), "not a rectangle"),
        ("a.json", coco(images=[], annotations=[]), "lists no pictures"),
        ("busy.xml", "<annotation>", "busy.xml: Premature end"),
        ("busy.xml", "<annotations/>", "start with <annotation>"),
        ("busy.txt", "0 20 10 40 20", "line 1: YOLO boxes are fractions"),
        ("busy.txt", "\n5 .2 .2 .2 .2", "line 2: class 5"),
        ("busy.txt", "0 .2 .2 .2 nan", "not a rectangle"),
        ("other.txt", yolo(), "no picture of that name"),
        ("a.csv", "", "holds no labels"),
    ],
)
def test_bad_labels_are_named(name, text, message):
    pictures("set")
    write(f"set/{name}", text)
    with pytest.raises(InputError, match=message):
        read_labels(Path("set"))


def test_real_files(shared_data):
    (voc,) = read_labels(shared_data / "label-formats" / "makeml_voc.xml")
    assert [face.label for face in voc.faces] == ["no_mask", "mask", "no_mask"]
    faces = [face for image in read_labels(shared_data / "dev" / "mafa") for face in image.faces]
    assert (len(faces), sum(face.ignore for face in faces), faces[0].attributes["occ_type"]) == (230, 1, 2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "Names:\n\t- no_mask\n\t- mask\n"),
        ("data.yaml", "# é\nnames:\xa0[“no_mask”, “mask”]"),
        ("_darknet.labels", "no_mask\nmask"),
        ("classes.txt.txt", "no_mask\nmask"),
        ("predefined_classes.txt", "no_mask\nmask"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_of_classes_as_people_save_it(name, text, encoding):
    pictures("set")
    write("set/busy.txt", yolo(mask=1, bare=0).replace(".", ","), encoding)
    write("set/yolov5s.yaml", "nc: 2\nbackbone: []")
    write("set/runs/opt.yaml", "save_dir: !!python/object/apply:pathlib.PosixPath [runs]")
    write(f"set/{name}", text, encoding)
    assert found("set") == EXPECTED


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"data.yaml": ""}, "data.yaml: it lists no classes under `names`"),
        ({"masks.yaml": "nc: 2\nname: [no_mask, mask]"}, "masks.yaml: it lists no classes"),
        ({"classes.txt": "\n"}, "classes.txt: it lists no classes"),
        ({"data.yaml": "names: {0: mask, 0: no_mask}"}, "`0` is given twice"),
        ({"classes.txt": "mask\nno_mask", "data.yaml": "names: [no_mask, mask]"}, "number the classes differently"),
        ({"a/classes.txt": "no_mask", "b/classes.txt": "mask\nno_mask"}, "number the classes differently"),
    ],
)
def test_a_doubtful_order_of_classes_is_never_guessed(lists, message):
    pictures("set")
    write("set/busy.txt", yolo())
    for name, text in lists.items():
        write(f"set/{name}", text)
    with pytest.raises(InputError, match=message):
        read_labels(Path("set"))


def test_a_picture_may_be_named_like_a_subset():
    pictures("set")
    write("set/busy.txt", yolo())
    Path("set/empty.jpg").rename("set/test.jpg")
    write("set/test.txt", yolo())
    assert found("set")["test.jpg"] == EXPECTED["busy.jpg"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco(categories=[{"id": 7, "name": "face_mask"}, {"id": 3, "name": "face"}])},
        {"busy.txt": yolo(), "classes.txt": "face_mask\nface"},
        {"busy.xml": VOC.format(name="", objects="".join(OBJECT.format(n, 1, 1, 9, 9) for n in ("face_mask", "face")))},
    ],
)
def test_face_beside_mask_alone_may_mean_a_bare_face(files):
    pictures("set")
    for name, text in files.items():
        write(f"set/{name}", text)
    with pytest.raises(InputError, match="if face means a bare face"):
        read_labels(Path("set"))


@pytest.mark.parametrize(
    ("bbox", "message"), [([150, 60, 170, 80], "these are two corners"), ([0.1, 0.1, 0.2, 0.2], "not in fractions")]
)
def test_coco_boxes_in_another_convention(bbox, message):
    write("a.json", coco(annotations=[{"image_id": 0, "category_id": 7, "bbox": bbox}] * 3))
    with pytest.raises(InputError, match=message):
        read_labels(Path("a.json"))


def test_close_ups_are_not_taken_for_corners():
    write("a.json", coco(annotations=[{"image_id": 0, "category_id": 7, "bbox": [30, 10, 180, 95]}] * 3))
    assert read_labels(Path("a.json"))[0].faces[0].box == (30, 10, 210, 105)
