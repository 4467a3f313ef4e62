from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskwatch.errors import InputError
from maskwatch.labels import LabelledFace, LabelledImage, read_labels
from maskwatch.research.datasets.choices import Grouping
from maskwatch.research.datasets.folds import assign_folds, cameras_of, groups_of
from maskwatch.research.datasets.splits import read_folds, split


def named(*names):
    return [LabelledImage(Path(name), ()) for name in names]


@pytest.mark.parametrize(
    ("names", "cameras"),
    [
        (["0751d600-all-0001_cam_1_20210101T120000Z.jpg", "faces-0002_b_20210101T120000Z.jpg"], ["cam_1", "b"]),
        (["train/cam_1_1600000000.25.png", "val/cam_2_1600000001.jpg"], ["cam_1", "cam_2"]),
        (["monday/a 2021-01-04 12.00.jpg", "tuesday/a 2021-01-05 12.00.jpg"], ["a", "a"]),
        (["00000123/2020.01/20200131_235959.jpg", "00000124/2020.01/20200131_235959.jpg"], ["00000123", "00000124"]),
        (["20200131_235959.jpg", "20200201_000000.jpg"], ["", ""]),
        (["images/train/north_17.png", "images/val/north_18.png", "images/val/south_1.png"], ["north"] * 2 + ["south"]),
        (["train/north/frame_1.jpg", "val/north/frame_2.jpg", "val/south/frame_1.jpg"], ["north"] * 2 + ["south"]),
    ],
)
def test_cameras_are_told_from_names_and_folders(names, cameras):
    assert cameras_of(named(*names)) == cameras


@given(st.lists(st.integers(1, 12), min_size=4, max_size=12), st.integers(2, 4), st.integers())
def test_a_camera_stays_in_one_fold_and_folds_are_near_in_size(sizes, count, seed):
    images = named(*(f"camera{camera}_{n}.jpg" for camera, size in enumerate(sizes) for n in range(size)))
    folds = assign_folds(images, count, seed=seed)
    assert len(set(zip(cameras_of(images), folds, strict=True))) == len(sizes)
    loads = Counter(folds)
    assert sorted(loads) == list(range(1, count + 1))
    assert max(loads.values()) - min(loads.values()) <= max(sizes)
    assert assign_folds(images[::-1], count, seed=seed) == folds[::-1]


def test_too_few_cameras():
    images = named("a_1.jpg", "a_2.jpg", "b_1.jpg")
    with pytest.raises(InputError, match="3 folds need 3 cameras, but there are 2: 'a', 'b'"):
        assign_folds(images, 3)
    assert sorted(assign_folds(images, 3, Grouping.picture)) == [1, 2, 3]


def test_split_files_keep_ids_and_categories_and_find_the_pictures():
    face, categories = LabelledFace((0, 0, 5, 5), "no_mask"), {0: "Mask", 1: "without_mask", 2: "dog"}
    images = [
        LabelledImage(Path(f"{'abc'[n % 3]}_{n}.jpg"), (face,), None, {"id": 70 + n}, categories) for n in range(9)
    ]
    for image in images:
        image.path.touch()
    assert [(row["pictures"], row["no_mask"]) for row in split(images, Path("deep/folds"))] == [(3, 3)] * 3
    tested, folds = read_folds(Path("deep/folds"), None, locate=True)
    assert {image.attributes["id"]: image.path.resolve() for image in tested} == {
        image.attributes["id"]: image.path.resolve() for image in images
    }
    assert (folds, tested[0].categories) == ([1, 1, 1, 2, 2, 2, 3, 3, 3], categories)
    assert set(cameras_of(read_labels(Path("deep/folds/fold-1/train.json")))) == set(cameras_of(tested[3:]))


MARKS = [
    "{}_jpg.rf.{:032x}",
    "{}_png_jpg.rf.{:032x}",
    "{0}_jpg.rf.{1:032x}_jpg.rf.{1:032x}",
    "{}_aug_{}",
    "{}_flipped_rot{}",
    "aug_{1}_{0}",
    "{} - Copy ({})",
    "images_original_{}.jpg_{:08x}-0000-4000-8000-000000000000",
]


@pytest.mark.parametrize("by", [Grouping.camera, Grouping.picture])
@pytest.mark.parametrize("mark", MARKS)
@settings(max_examples=10)
@given(st.lists(st.sampled_from(["train", "valid", "augmented"]), min_size=18, max_size=18), st.booleans())
def test_copies_of_a_picture_stay_in_one_fold(mark, by, folders, with_originals):
    originals = [f"{place}_mov-{n}" for place in ("north", "south", "east") for n in (1, 2)] * 3
    stems = [stem if with_originals and n < 6 else mark.format(stem, n) for n, stem in enumerate(originals)]
    folds = assign_folds(named(*(f"{folder}/{stem}.jpg" for folder, stem in zip(folders, stems, strict=True))), 3, by)
    assert folds[:6] * 3 == folds and set(folds) == {1, 2, 3}


def test_a_copy_in_another_cameras_folder_joins_the_two():
    images = named("a/x.jpg", "b/x_aug1.jpg", "b/y.jpg", "c/z.jpg")
    assert groups_of(images, Grouping.folder) == ["a", "a", "a", "c"]


def test_cameras_that_use_the_same_names_stay_apart():
    images = named("a/1.jpg", "a/1_flip.jpg", "b/1.jpg", "b/1_flip.jpg")
    assert groups_of(images, Grouping.camera) == ["a", "a", "b", "b"]
    assert groups_of(images, Grouping.picture) == ["a/1.jpg"] * 2 + ["b/1.jpg"] * 2
