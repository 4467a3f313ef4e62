"""The first stage: a fast network that searches whole frames and proposes faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.detections import LOWEST_SCORE, DetectionBatch, Detections, Floats
from inference.rule.stages import SearchRule
from inference.runtime.sessions import Runner
from inference.stages.pyramid import FramePyramid

MAX_PROPOSALS = 5000
"""A frame keeps only this many of its best proposals, which bounds the time that a picture of noise can take."""
PADDING_SLOT = -1


@dataclass(frozen=True)
class Proposer:
    runner: Runner
    rule: SearchRule

    def propose(self, frames: Sequence[FramePyramid]) -> DetectionBatch:
        by_frame = [frame.windows() for frame in frames]
        windows = [window for each in by_frame for window in each]
        frame_index = np.array([index for index, each in enumerate(by_frame) for _ in each])
        parts, window_indices = [], []
        for indices, output in self.runner.run([window.pixels for window in windows]):
            slots, detections = _read_output(output)
            parts.append(detections)
            # A GPU's batch is padded with blank pictures, which belong to no window.
            window_indices.append(np.array([*indices, PADDING_SLOT])[np.minimum(slots, len(indices))])
        detections, window_index = Detections.concatenate(parts), np.concatenate(window_indices)

        min_extent = np.array([window.min_extent for window in windows], np.float32)[window_index]
        kept = np.flatnonzero((window_index != PADDING_SLOT) & (detections.extent >= min_extent))
        kept = kept[window_index[kept].argsort(kind="stable")]
        detections, window_index = detections[kept], window_index[kept]

        offset = np.array([(window.left, window.top) * 2 for window in windows], float)[window_index]
        shrink = np.array([[window.shrink] for window in windows], float)[window_index]
        detections = detections.with_boxes((detections.xyxy + offset) * shrink)
        batch = DetectionBatch(detections, frame_index[window_index], len(frames))
        return batch.with_nms(self.rule.nms_iou, MAX_PROPOSALS)


def _read_output(output: Floats) -> tuple[NDArray[np.intp], Detections]:
    """Each detection's place in the batch, and the detections, from either output that a first stage may have."""
    if output.ndim == 2:  # `proposals`, which the graph has selected, each after its place in the batch
        return output[:, 0].astype(np.intp), Detections.from_graph(output[:, 1:])
    cells = Detections.from_graph(output.reshape(-1, output.shape[2]))  # `candidates`: every cell of every picture
    kept = np.flatnonzero(cells.head_score >= LOWEST_SCORE)
    return kept // output.shape[1], cells[kept]
