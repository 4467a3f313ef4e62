"""Whether a detector can be expected to err alike in two sets of frames. Standard library only."""

from dataclasses import dataclass

# Between 7 and 14 pixels, a fifth more width changes a model's bias by about 3 points.
MOST_WIDTH_RATIO = 1.2
MOST_LIGHT_GAP = 0.2


@dataclass(frozen=True)
class Conditions:
    face_width: float
    """The median, in pixels."""
    poor_light: float
    """The share of sightings in poor light or in the dark."""

    def match(self, other: "Conditions") -> bool:
        return widths_match(self.face_width, other.face_width) and (
            abs(self.poor_light - other.poor_light) <= MOST_LIGHT_GAP
        )


def widths_match(one: float, other: float) -> bool:
    return max(one, other) <= MOST_WIDTH_RATIO * min(one, other)
