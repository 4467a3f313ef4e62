"""What the detector reports."""

from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""x1, y1, x2, y2."""
CORNERS = ("x1", "y1", "x2", "y2")

CLASSES = ("mask", "no_mask", "unsure")
AWAY = "away"
"""The label of a head whose face does not show. It counts as a person, but is not a face and so not one of CLASSES."""

CANDIDATE_SCORE = 0.3
"""The `min_score` that also gives the candidates just under the counting thresholds."""


@dataclass(frozen=True, slots=True)
class Face:
    """One face, in the frame's own pixels.

    `label` is the model's own class. `counted_as` is the class after the counting rule, and None for a candidate
    under the counting threshold.
    """

    box: Box
    label: str
    score: float
    counted_as: str | None
