"""Trains the networks to count masked and bare faces equally often, at every size and in every light.

Equal class weights are not enough. In a small or colourless picture a white mask is still plain to see while a bare
face is merely unclear, so a well-calibrated network is sure of more masks than bare faces, and the rate runs high.
"""

import math

import torch
from torch import Tensor, nn

from maskwatch.research.training.camera import Light
from maskwatch.research.training.network import CLASS_LOGITS, FACING_LOGIT, HEAD_LOGIT
from maskwatch.research.training.photos import MASK, NO_MASK, UNSURE

SIZE_BANDS = 4
SMALLEST_BAND_END, BAND_RATIO = 7.0, 1.45
"""The bands end at extents of about 7, 10 and 15 pixels."""
GROUPS = SIZE_BANDS * len(Light)
MEMORY = 0.998
"""How much of the running class counts each step keeps."""
GAIN = 0.002
"""How far one face moves its group's offset. The networks take many steps to follow, so a higher gain oscillates."""
OFFSET_PER_EXCESS = 25.0
"""An offset settles at this many times the excess share of masks, so one that has no effect cannot grow for ever."""
POOR_LIGHT_MARGIN = 0.04
"""In poor light the balancer aims at this share in favour of bare faces, except in the smallest band.

Most bare faces in training are well lit and posed. Darkened, they stay easier to find and read than a street's.
"""
COUNTED_SCORE, COUNTED_CERTAINTY = 0.55, 0.8
"""About where a counting rule draws its lines."""


def group_of(boxes: Tensor, light: Tensor) -> Tensor:
    """The index of each face's condition: its band of sizes, and its scene's light."""
    extent = ((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])).clamp(min=1).sqrt()
    band = ((extent / SMALLEST_BAND_END).log() / math.log(BAND_RATIO)).ceil().clamp(0, SIZE_BANDS - 1).long()
    return light * SIZE_BANDS + band


class Balancer(nn.Module):
    """Class weights and logit offsets for each condition. Both exist only in the loss.

    Where too many masks are counted, an offset adds to the mask logit in the loss. The networks then learn to give
    that much less themselves, from what they can see of the condition, and keep doing so without the offset. A second
    offset does the same for the head score, where heads of one class are found more often than those of the other.
    """

    seen: Tensor
    offsets: Tensor
    """For each group, the offset of the head logit and of the mask logit."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("seen", torch.full((GROUPS, 3), 20.0))
        self.register_buffer("offsets", torch.zeros(GROUPS, 2))

    def class_weights(self, groups: Tensor, labels: Tensor) -> Tensor:
        weights = (self.seen[:, :UNSURE].mean(1, keepdim=True) / self.seen.clamp(min=1e-3)).clamp(max=4)
        weights[:, UNSURE].fill_(1.0)
        return weights[groups, labels]

    def head_offsets(self, groups: Tensor, labels: Tensor) -> Tensor:
        return self.offsets[groups, 0] * class_sign(labels)

    def class_offsets(self, groups: Tensor) -> Tensor:
        return nn.functional.pad(self.offsets[groups, 1:], (0, 2))

    def update(self, rows: Tensor, first_scores: Tensor, groups: Tensor, labels: Tensor) -> None:
        """Takes in the second stage's rows for true heads, and the first stage's best score for each of them."""
        sign, labels = class_sign(labels), labels.clamp(min=0)
        self.seen.mul_(MEMORY).view(-1).scatter_add_(0, (groups * 3 + labels).flatten(), sign.abs().flatten())
        weights = sign.abs() * self.class_weights(groups, labels)
        scores = (rows[..., HEAD_LOGIT].sigmoid() * first_scores).sqrt()
        found = ((scores > COUNTED_SCORE) & (rows[..., FACING_LOGIT] > 0)).float()
        certain = (rows[..., CLASS_LOGITS].softmax(-1) > COUNTED_CERTAINTY).float()
        # Taking off a typical share changes nothing on average, but keeps the batch's own class mix out of the step.
        excess = torch.stack([(found - 0.75) * sign, found * (certain[..., MASK] - certain[..., NO_MASK])], -1)
        margin = POOR_LIGHT_MARGIN * ((groups >= SIZE_BANDS) & (groups % SIZE_BANDS > 0))[..., None]
        steps = (excess + margin - self.offsets[groups] / OFFSET_PER_EXCESS) * weights[..., None]
        self.offsets.index_add_(0, groups.flatten(), GAIN * steps.flatten(0, -2))


def class_sign(labels: Tensor) -> Tensor:
    """1 for a masked face, -1 for a bare one and 0 for anything else."""
    return (labels == MASK).float() - (labels == NO_MASK).float()
