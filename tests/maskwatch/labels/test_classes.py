from pathlib import Path

import pytest
from typer.main import get_command

import maskwatch as package
from maskwatch.cli.main import app
from maskwatch.errors import InputError
from maskwatch.labels import ClassMap, read_label_sets, read_labels
from tests.maskwatch.labels.test_reader import OBJECT, VOC, coco, pictures, write, yolo
from tests.processes import maskwatch, rows


def files_with(first, second):
    return {
        "coco": {"a.json": coco(categories=[{"id": 7, "name": first}, {"id": 3, "name": second}])},
        "yolo": {"busy.txt": yolo(), "classes.txt": f"{first}\n{second}"},
        "voc": {
            "busy.xml": VOC.format(name="", objects="".join(OBJECT.format(n, 1, 1, 9, 9) for n in (first, second)))
        },
    }


def read(files, *options):
    pictures("set")
    for name, text in files.items():
        write(f"set/{name}", text)
    images = read_labels(Path("set"), classes=ClassMap.parse(options))
    return [(face.label, face.ignore) for image in images for face in image.faces]


@pytest.mark.parametrize("kind", ["coco", "yolo", "voc"])
@pytest.mark.parametrize(
    ("names", "options", "faces"),
    [
        (("face_with_mask_incorrect", "NoMask"), [], [("unsure", False), ("no_mask", False)]),
        (("GOOD", "ohne Maske"), ["good=mask", "Ohne_Maske = No-Mask"], [("mask", False), ("no_mask", False)]),
        (("mask", "incorrect_mask"), ["incorrect_mask=no_mask"], [("mask", False), ("no_mask", False)]),
        (("face_mask", "face"), ["face=no_mask"], [("mask", False), ("no_mask", False)]),
        (("face_mask", "face"), ["face=face"], [("mask", False), (None, False)]),
        (("hat", "crowd"), ["hat=drop", "crowd=ignore", "absent=mask"], [(None, True)]),
    ],
)
def test_every_format_takes_the_users_meanings(kind, names, options, faces):
    assert read(files_with(*names)[kind], *options) == faces


@pytest.mark.parametrize("kind", ["coco", "yolo", "voc"])
@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (("good", "bad"), [], "the classes 'bad', 'good' are unknown: .* --class THEIRS=OURS"),
        (("mask", "unsure"), ["unsur=no_mask"], "names 'unsur', but the labels' classes are 'mask', 'unsure'"),
        (("mask", "no_mask"), ["0=no_mask", "1=mask"], "names '0'"),
        (("good", "bad"), ["good=nice"], "after = comes one of mask, no_mask"),
        (("good", "bad"), ["good"], "takes THEIRS=OURS"),
        (("good", "bad"), ["good=mask", "GOOD=no_mask"], "two meanings"),
    ],
)
def test_a_class_without_a_clear_meaning_is_refused(kind, names, options, message):
    with pytest.raises(InputError, match=message):
        read(files_with(*names)[kind], *options)


def test_yolo_without_a_list_is_mapped_by_number_and_then_assumes_no_order():
    assert read({"busy.txt": yolo()}, "0=no_mask", "1=mask") == [("no_mask", False), ("mask", False)]
    with pytest.raises(InputError, match="the class '1' is unknown"):
        read({}, "0=no_mask")


def test_lists_of_unknown_names_must_agree_too():
    with pytest.raises(InputError, match="number the classes differently"):
        read({"busy.txt": yolo(), "classes.txt": "good\nbad", "data.yaml": "names: [bad, good]"}, "good=mask")


def test_one_mapping_serves_several_sets():
    write("a.json", files_with("good", "no_mask")["coco"]["a.json"])
    write("b.json", coco())
    one, other = read_label_sets([Path("a.json"), Path("b.json")], classes=ClassMap.parse(["good=mask"]))
    assert one[0].faces == other[0].faces


def test_results_and_folds_follow_the_mapping():
    write("a.json", files_with("good", "hat")["coco"]["a.json"])
    boxes = '"bbox": [20, 10, 40, 20], "image_id": 0, "score": 0.9'
    write("r.json", f'[{{"category_id": 3, {boxes}}}, {{"category_id": 7, {boxes}}}]')
    report = package.evaluate("a.json", results="r.json", classes={"good": "mask", "hat": "drop"})
    assert (report["ap"]["mask"], report["precision"]) == (1, 1)
    options = ("--class", "good=mask", "--class", "hat=ignore")
    maskwatch("dataset", "split", "a.json", "folds", "--folds", 2, "--by", "picture", *options)
    total = rows("dataset", "stats", "folds")[-1]
    assert (total["faces"], total["ignored"]) == (1, 1)


def test_every_command_that_reads_labels_takes_the_option():
    def commands(group):
        for name in group.list_commands(None):
            command = group.get_command(None, name)
            yield from commands(command) if hasattr(command, "list_commands") else [command]

    readers = [
        command
        for command in commands(get_command(app))
        if any(each.name == "labels" or each.metavar == "LABELS" for each in command.params)
    ]
    assert len(readers) >= 10
    assert [command.name for command in readers if not any("--class" in each.opts for each in command.params)] == []
