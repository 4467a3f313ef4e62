"""The part of a rule that decides which detections count, and as what."""

from dataclasses import dataclass, field

from inference.detections import Detections, Floats
from inference.faces import CLASSES, Face
from inference.rule.ranges import check_fractions, check_sizes


@dataclass(frozen=True)
class CountingRule:
    thresholds: dict[str, float] = field(default_factory=lambda: {"mask": 0.42, "no_mask": 0.55, "unsure": 0.45})
    """The score from which a face with each label is counted."""
    certainty: dict[str, float] = field(default_factory=lambda: dict.fromkeys(CLASSES, 0.0))
    """A face whose label is less probable than this counts as unsure."""
    ambiguous_from: float = 1.0
    """With a face score over this, a face that misses its threshold only for its unclear class counts as unsure."""
    unsure_width: float = 6.0
    """Narrower faces, in the frame's own pixels, count as unsure."""

    def __post_init__(self) -> None:
        if set(self.thresholds) != set(CLASSES) or set(self.certainty) != set(CLASSES):
            raise ValueError(f"thresholds and certainty are needed for each of {', '.join(CLASSES)}")
        check_fractions(*self.thresholds.values(), *self.certainty.values(), self.ambiguous_from)
        check_sizes(self.unsure_width)

    def count(self, detections: Detections, scores: Floats, min_score: float | None) -> list[Face]:
        """The counted faces, and the candidates down to `min_score`, best first."""
        probabilities = detections.class_probabilities.max(axis=1)
        arrays = detections.xyxy, detections.face_score, detections.class_id, probabilities, scores
        faces = []
        for box, face_score, class_id, probability, score in zip(*(array.tolist() for array in arrays), strict=True):
            (x1, y1, x2, y2), label = box, CLASSES[class_id]
            if score >= self.thresholds[label]:
                readable = x2 - x1 >= self.unsure_width and probability >= self.certainty[label]
                faces.append(Face((x1, y1, x2, y2), label, score, label if readable else "unsure"))
            elif face_score > self.ambiguous_from:
                faces.append(Face((x1, y1, x2, y2), label, score, "unsure"))
            elif min_score is not None and score >= min_score:
                faces.append(Face((x1, y1, x2, y2), label, score, None))
        return sorted(faces, key=lambda face: -face.score)
