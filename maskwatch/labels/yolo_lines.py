"""The forms that a line of a YOLO label file takes: a class, then a box or a polygon, then perhaps more."""

from collections.abc import Iterable
from typing import NamedTuple

from maskwatch.labels.records import MODEL_LABELLED, LabelledFace, bounding_box

LARGEST_FRACTION = 1.5
"""A box may reach a little beyond its picture. A larger value is in pixels."""
FORMS = "a YOLO line is a class, then centre x, centre y, width and height, or the x and y of a polygon's corners"


class YoloLine(NamedTuple):
    class_field: str
    """The class's number or, from some tools, its name."""
    values: list[float]


def parse_line(text: str) -> YoloLine | None:
    """None for a blank line or a comment."""
    if not (text := text.partition("#")[0].strip()):
        return None
    # A comma inside a field is a decimal one, as tools write it on a French or German Windows.
    fields = [field.rstrip(",").replace(",", ".") for field in text.replace(";", " ").split()]
    if len(fields) == 1:
        fields = text.rstrip(",").split(",")
    try:
        if len(values := list(map(float, fields[1:]))) >= 4:
            return YoloLine(fields[0], values)
    except ValueError:
        pass
    raise ValueError(FORMS)


def have_keypoints(lines: Iterable[YoloLine]) -> bool:
    """Whether a data set's long lines are boxes with landmarks, as YOLO's face models take them, and not polygons.

    Read as a polygon, such a line has a second corner, the box's width and height, that is far from all the others.
    """
    votes = [not _could_be_polygon(line.values) for line in lines if len(line.values) >= 8]
    return 2 * sum(votes) > len(votes)


def _could_be_polygon(values: list[float]) -> bool:
    if -1 in values or 2 in values:  # These mark a missing and a visible landmark.
        return False
    for second, *others in ((values[2], values[0], *values[4:-1:2]), (values[3], values[1], *values[5::2])):
        span = max(others) - min(others)
        if not min(others) - 2 * span <= second <= max(others) + 2 * span:
            return False
    return True


def read_face(values: list[float], name: str, size: tuple[int, int], keypoints: bool) -> LabelledFace:
    """A polygon, which a rotated box is too, gives the upright box around it.

    Ultralytics writes a prediction's confidence after the shape, and then a tracked object's whole number.
    """
    tracked = len(values) == 6 and values[5] >= 1 and values[5].is_integer()
    is_box = keypoints or tracked or len(values) < 6
    shape = values[:4] if is_box else values[: len(values) // 2 * 2]
    if max(shape) > LARGEST_FRACTION:
        raise ValueError("YOLO boxes are fractions of the picture, not pixels")
    if is_box:
        x, y, width, height = shape
        x1, y1, x2, y2 = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        x1, y1, x2, y2 = bounding_box(shape)
    predicted = not keypoints and any(0 < value < 1 for value in values[len(shape) :])
    box = x1 * size[0], y1 * size[1], x2 * size[0], y2 * size[1]
    return LabelledFace(box, name, attributes={MODEL_LABELLED: True} if predicted else {})
