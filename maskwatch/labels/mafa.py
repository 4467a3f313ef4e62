"""MAFA: one MATLAB file, with a row of numbers a face. Its two demographic columns are never read."""

import io
import zlib
from pathlib import Path
from typing import Any

from maskwatch.labels.files import MAX_LIST_BYTES, PictureIndex, errors_in, read_bytes
from maskwatch.labels.records import LabelledFace, LabelledImage

# By the length of a row: the test set's, and the training set's, in which every face is masked.
COLUMNS = {
    18: {"occ_type": 9, "occ_degree": 10, "orientation": 13},
    21: {"occ_type": 12, "occ_degree": 13, "orientation": 16},
}
TEST_ROW, FACE_TYPE, GLASSES_WIDTH = 18, 4, -2
FACE_TYPES = {1: "mask", 2: "no_mask", 3: None}


def read_mafa(file: Path, pictures: PictureIndex) -> list[LabelledImage]:
    with errors_in(file):
        return [
            LabelledImage(pictures.find(name, file), tuple(read_face(row) for row in rows if row))
            for name, rows in read_rows(file)
        ]


def read_rows(file: Path) -> list[tuple[str, Any]]:
    from scipy.io.matlab import MatReadError, loadmat  # This import takes longer than reading most label files.

    try:
        variables = loadmat(io.BytesIO(read_bytes(file, MAX_LIST_BYTES)))
    except (MatReadError, NotImplementedError, IndexError, OSError, zlib.error) as error:
        raise ValueError(f"not a MATLAB file that can be read: {error}") from error
    for variable, name in (("LabelTest", "name"), ("label_train", "imgName")):
        if variable in variables:
            return [(str(entry[name].item()), entry["label"].tolist()) for entry in variables[variable].flat]
    raise ValueError("MAFA's labels are in a variable named LabelTest or label_train")


def read_face(row: list[float]) -> LabelledFace:
    if len(row) not in COLUMNS:
        raise ValueError(f"a MAFA face has 18 or 21 values, not {len(row)}")
    kind = int(row[FACE_TYPE]) if len(row) == TEST_ROW else 1
    if kind not in FACE_TYPES:
        raise ValueError(f"a MAFA face's type is 1, 2 or 3, not {kind}")
    x, y, width, height = map(float, row[:4])
    attributes = {name: int(row[column]) for name, column in COLUMNS[len(row)].items() if row[column] > 0}
    if attributes:
        attributes["glasses"] = row[GLASSES_WIDTH] > 0
    return LabelledFace((x, y, x + width, y + height), FACE_TYPES[kind], FACE_TYPES[kind] is None, attributes)
