"""The two stages: a fast network proposes faces, and a better one looks at an enlarged crop of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.findings import Findings
from inference.frame import Frame, cut
from inference.rule import LOWEST_SCORE, Rows, Rule, extents
from inference.runtime.buffer_pool import Allocate
from inference.runtime.sessions import Runner

MAX_PROPOSALS = 5000
"""In one frame, the best first. It bounds the time that a picture of noise can take."""


@dataclass(frozen=True)
class Proposer:
    runner: Runner
    rule: Rule

    def propose(self, frames: Sequence[Frame]) -> list[Rows]:
        views = [(owner, view) for owner, frame in enumerate(frames) for view in frame.views()]
        parts, sources = [], []
        for indices, output in self.runner.run([view.pixels for _, view in views]):
            if output.ndim == 3:
                slots, cells = np.nonzero(output[..., 4] >= LOWEST_SCORE)
                parts.append(output[slots, cells])
            else:
                slots = output[:, 0].astype(np.intp)
                parts.append(output[:, 1:])
            # A slot that only pads the batch gets -1.
            sources.append(np.array([*indices, -1])[np.minimum(slots, len(indices))])
        rows, source = np.concatenate(parts), np.concatenate(sources)
        own = np.array([(owner, *(v.left, v.top) * 2, v.shrink, v.min_extent) for owner, v in views])[source]
        kept = np.flatnonzero((source >= 0) & (extents(rows) >= own[:, 6].astype(np.float32)))
        rows[:, :4] = (rows[:, :4] + own[:, 1:5]) * own[:, 5:6]
        kept = kept[source[kept].argsort(kind="stable")]
        found = Findings(rows[kept], own[:, 0].astype(np.intp)[kept], len(frames))
        return found.suppressed(self.rule.nms_iou, MAX_PROPOSALS).by_frame()


def squares_around(rows: Rows, context: float) -> tuple[Rows, Rows]:
    """What a second stage sees of each proposal: the top left corners, and a column of sides."""
    sides = np.maximum(extents(rows), 1)[:, None] * context
    return np.asarray((rows[:, :2] + rows[:, 2:4] - sides) / 2, np.float32), np.asarray(sides, np.float32)


@dataclass(frozen=True)
class Verifier:
    """Its graph turns square crops into rows whose boxes are fractions of the crop.

    A ninth column, if there is one, says how far a close-up's box moves to the right: towards where the face looks.
    """

    runner: Runner
    rule: Rule
    size: int
    allocate: Allocate
    classless: bool = False
    """The proposals have no class, so it comes from this stage alone, and those that it did not see are dropped."""

    def verify(self, frames: Sequence[Frame], found: Findings) -> Findings:
        """Proposals too weak to verify stay as they are: candidates, far under any counting threshold."""
        rule, rows = self.rule, found.rows
        sizes = np.maximum(extents(rows), 1)
        chosen = np.flatnonzero(
            rows[:, 4] >= np.where(sizes < rule.tiny_extent, rule.verify_tiny_from, rule.verify_from)
        )
        chosen = chosen[np.lexsort((sizes[chosen], found.owners[chosen]))]  # so that each frame is cut level by level
        first, own = rows[chosen], [frames[owner] for owner in found.owners[chosen].tolist()]
        corners, sides = squares_around(first, rule.verify_context)
        crops = self.allocate(len(chosen), self.size, self.size, 3)
        cut(own, np.concatenate([corners, sides], axis=1), crops)
        runs = [verdicts[: len(indices)] for indices, verdicts in self.runner.run(crops)]
        second = np.concatenate(runs) if runs else first
        boxes, weight = second[:, :4] * sides + np.concatenate([corners, corners], axis=1), rule.verify_weight
        first[:, :4] = boxes * rule.verify_box_weight + first[:, :4] * (1 - rule.verify_box_weight)
        if second.shape[1] > first.shape[1]:
            near = rule.closeness(np.divide(extents(first), [frame.scale for frame in own]))
            first[:, 0:4:2] += second[:, -1:] * sides * near[:, None]
        first[:, 4] = second[:, 4] ** weight * first[:, 4] ** (1 - weight)
        if self.classless:
            rows[:, 5:], weight = 0, 1
        first[:, 5:] = second[:, 5:8] * weight + first[:, 5:] * (1 - weight)
        rows[chosen] = first
        return found.suppressed(rule.nms_iou)
