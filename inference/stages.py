"""The two stages: a fast network proposes faces, and a better one looks at an enlarged crop of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from inference.frame import Frame
from inference.nms import suppress
from inference.recycler import Allocate
from inference.rule import LOWEST_SCORE, Rows, Rule, extents
from inference.runtime import Runner

MAX_PROPOSALS = 5000
"""In one frame, the best first. It bounds the time that a picture of noise can take."""


@dataclass(frozen=True)
class Proposer:
    runner: Runner
    rule: Rule

    def propose(self, frames: Sequence[Frame]) -> list[Rows]:
        views = [(owner, view) for owner, frame in enumerate(frames) for view in frame.views()]
        found: dict[int, Rows] = {}
        for indices, output in self.runner.run([view.pixels for _, view in views]):
            for slot, index in enumerate(indices):
                if output.ndim == 3:
                    found[index] = output[slot][output[slot, :, 4] >= LOWEST_SCORE]
                else:
                    found[index] = output[output[:, 0] == slot, 1:]
        parts: list[list[Rows]] = [[] for _ in frames]
        for index, (owner, view) in enumerate(views):
            parts[owner].append(view.place(found[index]))
        return [suppress(np.concatenate(rows), self.rule.nms_iou)[:MAX_PROPOSALS] for rows in parts]


def squares_around(rows: Rows, context: float) -> tuple[Rows, Rows]:
    """What a second stage sees of each proposal: the top left corners, and a column of sides."""
    sides = np.maximum(extents(rows), 1)[:, None] * context
    return np.asarray((rows[:, :2] + rows[:, 2:4] - sides) / 2, np.float32), np.asarray(sides, np.float32)


@dataclass(frozen=True)
class Verifier:
    """Its graph turns square crops into rows whose boxes are fractions of the crop."""

    runner: Runner
    rule: Rule
    size: int
    allocate: Allocate
    classless: bool = False
    """The proposals have no class, so it comes from this stage alone, and those that it did not see are dropped."""

    def verify(self, frames: Sequence[Frame], proposals: Sequence[Rows]) -> list[Rows]:
        """Proposals too weak to verify stay as they are: candidates, far under any counting threshold."""
        rule, rows, counts = self.rule, np.concatenate(proposals), [len(own) for own in proposals]
        sizes, owners = np.maximum(extents(rows), 1), np.repeat(np.arange(len(frames)), counts)
        chosen = np.flatnonzero(
            rows[:, 4] >= np.where(sizes < rule.tiny_extent, rule.verify_tiny_from, rule.verify_from)
        )
        chosen = chosen[np.lexsort((sizes[chosen], owners[chosen]))]  # so that each frame is cut level by level
        first = rows[chosen]
        corners, sides = squares_around(first, rule.verify_context)
        squares, crops = (
            np.hstack([corners, sides], dtype=np.float32),
            self.allocate(len(chosen), self.size, self.size, 3),
        )
        starts = np.searchsorted(owners[chosen], np.arange(len(frames) + 1))
        for frame, (start, end) in zip(frames, pairwise(starts), strict=True):
            frame.crop(squares[start:end], crops[start:end])
        second = np.empty_like(first)
        for indices, verdicts in self.runner.run(crops):
            second[indices] = verdicts[: len(indices)]
        boxes, weight = second[:, :4] * sides + np.hstack([corners, corners]), rule.verify_weight
        rows[chosen, :4] = boxes * rule.verify_box_weight + first[:, :4] * (1 - rule.verify_box_weight)
        rows[chosen, 4] = second[:, 4] ** weight * first[:, 4] ** (1 - weight)
        if self.classless:
            rows[:, 5:], weight = 0, 1
        rows[chosen, 5:] = second[:, 5:] * weight + first[:, 5:] * (1 - weight)
        return [suppress(own, self.rule.nms_iou) for own in np.split(rows, np.cumsum(counts)[:-1])]
