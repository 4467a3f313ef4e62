"""The second stage: a better network that looks at an enlarged crop of each proposal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from inference.detections import GRAPH_COLUMNS, DetectionBatch, Detections
from inference.rule import Rule
from inference.runtime.buffer_pool import Allocate
from inference.runtime.sessions import Runner
from inference.stages.crops import crop_squares, squares_around
from inference.stages.pyramid import FramePyramid


@dataclass(frozen=True)
class Verifier:
    """Its graph gives one detection for each square crop, with the box in fractions of the crop."""

    runner: Runner
    rule: Rule
    crop_size: int
    allocate: Allocate
    classless: bool = False
    """The proposals have no class, so it comes from this stage alone, and those that it did not see are dropped."""
    gives_facing: bool = False
    """A further column of its graph is `Detections.facing`. Otherwise it is the turn of 0.2.0's model."""

    def verify(self, frames: Sequence[FramePyramid], batch: DetectionBatch) -> DetectionBatch:
        """Proposals too weak to verify stay as they are: candidates, far under any counting threshold."""
        rule, detections = self.rule, batch.detections
        if self.classless:  # With no probability for any class, a proposal scores 0, and NMS drops it.
            detections = replace(detections, class_probabilities=np.zeros_like(detections.class_probabilities))
        extent = np.maximum(detections.extent, 1)
        lowest = np.where(extent < rule.tiny_extent, rule.verify_tiny_from, rule.verify_from)
        faint_faces = self._in_crowd(batch, detections.face_score > rule.verify_crowd_from)
        chosen = np.flatnonzero((detections.head_score >= lowest) | faint_faces)
        if len(chosen):
            # Sorted by frame and size, crops of one pyramid level are neighbours, and are cut in one call.
            chosen = chosen[np.lexsort((extent[chosen], batch.frame_index[chosen]))]
            their_frames = [frames[index] for index in batch.frame_index[chosen].tolist()]
            detections = detections.with_updates(chosen, self._refine(their_frames, detections[chosen]))
        return self._lower_lone_scores(replace(batch, detections=detections).with_nms(rule.nms_iou))

    def _lower_lone_scores(self, batch: DetectionBatch) -> DetectionBatch:
        if self.rule.lone_factor == 1:  # Comparing every pair of boxes would change nothing.
            return batch
        score = batch.detections.head_score
        lowered = np.where(self._in_crowd(batch, score > 0), score, score * np.float32(self.rule.lone_factor))
        return replace(batch, detections=replace(batch.detections, head_score=lowered))

    def _in_crowd(self, batch: DetectionBatch, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Those of `among` that are clear heads, or lie near one in their own frame."""
        clear, found = batch.detections.head_score > self.rule.crowd_leader_from, batch.detections
        by_frame = [found[own].in_crowd(clear[own], among[own]) for own in batch.slices()]
        return np.asarray(among & np.concatenate(by_frame))

    def _refine(self, frames: Sequence[FramePyramid], first: Detections) -> Detections:
        """Blends each proposal with the second stage's answer. `frames` names the frame of each."""
        rule = self.rule
        squares = squares_around(first.xyxy, rule.verify_context)
        crops = crop_squares(frames, squares, self.crop_size, self.allocate)
        verdicts = np.concatenate([output[: len(indices)] for indices, output in self.runner.run(crops)])
        second = Detections.from_graph(verdicts if self.gives_facing else verdicts[:, :GRAPH_COLUMNS])

        xyxy = second.xyxy * squares.sides + np.concatenate([squares.corners] * 2, axis=1)
        xyxy = xyxy * rule.verify_box_weight + first.xyxy * (1 - rule.verify_box_weight)
        if verdicts.shape[1] > GRAPH_COLUMNS and not self.gives_facing:
            xyxy = rule.follow_head_turn(xyxy, verdicts, squares.sides, [frame.scale for frame in frames])
        head_score = second.head_score**rule.verify_weight * first.head_score ** (1 - rule.verify_weight)
        class_weight = 1 if self.classless else rule.verify_weight
        probabilities = second.class_probabilities * class_weight + first.class_probabilities * (1 - class_weight)
        # Only the second stage is taught the backs of heads in all kinds of pictures, so it alone says where one faces.
        facing = second.facing if self.gives_facing else first.facing
        return Detections(xyxy, head_score, probabilities, facing, first.zoom)
