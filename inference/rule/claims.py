"""The part of a rule that says what its model's counts may be trusted for. It changes no count."""

from dataclasses import dataclass

from inference.rule.ranges import check_sizes


@dataclass(frozen=True)
class FairRange:
    """For each light, the least median face width, in the frame's pixels, at which the model is known to be fair.

    Fair means a measured bias of at most 6 points of mask rate. None means at no width. Dark frames are never fair.
    """

    good_light: float | None
    poor_light: float | None


@dataclass(frozen=True)
class Claims:
    """The defaults are cautious, since they stand for every model whose file makes no claim."""

    counts_people: bool = False
    """Whether the model finds heads whichever way they face, so that all it counts is the number of people."""
    fair_width_good_light: float | None = 20.0
    fair_width_poor_light: float | None = None

    def __post_init__(self) -> None:
        check_sizes(self.fair_width_good_light or 0, self.fair_width_poor_light or 0)

    @property
    def fair_range(self) -> FairRange:
        return FairRange(self.fair_width_good_light, self.fair_width_poor_light)
