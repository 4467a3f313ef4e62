"""The parts of a rule that steer the two stages."""

from dataclasses import dataclass

from inference.rule.ranges import check_fractions, check_sizes


@dataclass(frozen=True)
class SearchRule:
    """At which sizes the first stage searches a frame, and how its overlapping boxes are merged."""

    nms_iou: float = 0.4
    nesting_from: float = 1.0
    """A head with a score over this hides far smaller boxes inside it, which are its eyes and ears."""
    min_side: int = 640
    """Smaller pictures are enlarged to this long side."""
    coarse_side: int | None = None
    """While the picture's long side is over this, it is searched again at a quarter of the size, for large faces."""
    coarse_extent: float = 12.0
    """Those coarse searches drop faces under this extent, in their own pixels, which a finer search sees better."""

    def __post_init__(self) -> None:
        check_fractions(self.nms_iou, self.nesting_from)
        check_sizes(self.min_side, self.coarse_side or 0, self.coarse_extent)

    def zoom_for(self, height: int, width: int) -> float:
        """How many times a picture of this size is enlarged before it is searched."""
        return max(self.min_side / max(height, width), 1.0)


@dataclass(frozen=True)
class SecondStageRule:
    """Which proposals the second stage checks, if the model has one, and how much its answer weighs."""

    verify_from: float = 0.0
    """Proposals with at least this head score go to the second stage."""
    verify_tiny_from: float = 0.0
    """The same for proposals under `tiny_extent`, of which a busy background yields hundreds."""
    tiny_extent: float = 14.0
    verify_crowd_from: float = 1.0
    """Fainter proposals go too from this face score, if they lie near one with a head score over `crowd_leader_from`.

    That finds the small faces of a crowd, and spends nothing on the many faint blobs of an empty street.
    """
    crowd_leader_from: float = 0.55
    lone_factor: float = 1.0
    """Scales the final score of a head that is no such leader and lies near none, since it is more often a lamp."""
    verify_context: float = 2.5
    """The side of the second stage's crop, as a multiple of the proposal's extent."""
    verify_weight: float = 1.0
    """The second stage's share in the head score and the probabilities."""
    verify_box_weight: float = 1.0
    """The second stage's share in the box."""

    def __post_init__(self) -> None:
        check_fractions(self.verify_from, self.verify_tiny_from, self.verify_weight, self.verify_box_weight)
        check_fractions(self.verify_crowd_from, self.crowd_leader_from, self.lone_factor)
        check_sizes(self.verify_context)
