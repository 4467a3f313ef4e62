"""What the second stage trains on: the first stage's own proposals, mistakes included, and jittered true faces."""

import torch
from torch import Tensor
from torch.nn import functional

from inference.stages.pyramid import LEVEL_BIAS
from maskwatch.research.training.loss import SAME_HEAD_IOU, area, centre, iou, take
from maskwatch.research.training.network import CONTEXT, CROP, HEAD_LOGIT
from maskwatch.research.training.photos import AWAY, IGNORE
from maskwatch.research.training.scenes import SIDE

SHORTLIST = 128
TRUE_FACES, MISTAKES, FOUND_HEADS = 4, 3, 3
"""Crops a scene."""
LEVELS, GAP = 3, 2


def sample(weights: Tensor, count: int) -> Tensor:
    """Indices drawn in proportion to `weights`, without replacement, and with no wait for the GPU."""
    return ((weights + 1e-9) / torch.empty_like(weights).exponential_()).topk(count).indices


def jitter(boxes: Tensor, amount: float) -> Tensor:
    extent = area(boxes).sqrt()[..., None]
    middle = centre(boxes) + torch.randn_like(boxes[..., :2]) * extent * amount
    half = (boxes[..., 2:4] - boxes[..., :2]) / 2 * (torch.randn_like(extent) * amount * 1.5).exp()
    return torch.cat([middle - half, middle + half], -1)


def choose_proposals(rows: Tensor, truth: Tensor, labels: Tensor) -> Tensor:
    score, cells = rows[..., HEAD_LOGIT].sigmoid().topk(SHORTLIST)
    boxes = take(rows[..., :4], cells)
    # A box that a better one overlaps would rarely have survived NMS.
    alone = (iou(boxes[:, :, None], boxes[:, None]).triu(1).amax(1) < 0.4) + 0.02
    overlap = iou(boxes[:, :, None], truth[:, None])
    mistaken = overlap.amax(-1) < SAME_HEAD_IOU
    found = (overlap * (labels > IGNORE)[:, None]).amax(-1) >= SAME_HEAD_IOU
    drawn = [sample(score.square() * alone * mistaken, MISTAKES), sample(alone * found, FOUND_HEADS)]
    proposed = jitter(take(boxes, torch.cat(drawn, 1)), 0.04)
    faces = sample((labels >= 0) + (labels == AWAY) * 1.5, TRUE_FACES)
    # Where a scene has too few faces with a class, another look at a proposal takes the place.
    true = torch.where(labels.gather(1, faces)[..., None] >= AWAY, take(truth, faces), proposed[:, -TRUE_FACES:])
    return torch.cat([proposed, jitter(true, 0.1)], 1)


def extent(proposals: Tensor) -> Tensor:
    return area(proposals).sqrt().clamp(min=1)[..., None]


def cut_crops(scenes: Tensor, proposals: Tensor) -> Tensor:
    """As `inference.stages.crops` cuts them, from normalised scenes, whose zero is within one level of its grey.

    The pyramid's levels lie side by side, SIDE + GAP pixels apart, so that one call samples them all.
    """
    atlas = scenes.new_zeros(*scenes.shape[:3], LEVELS * (SIDE + GAP))
    for index, part in enumerate(atlas.chunk(LEVELS, -1)):
        part[..., : SIDE >> index, : SIDE >> index] = functional.avg_pool2d(scenes, 2**index)
    sides = extent(proposals) * CONTEXT
    level = ((sides / CROP).log2() + LEVEL_BIAS).floor().clamp(0, LEVELS - 1)
    steps = (torch.arange(CROP, device=scenes.device) + 0.5) / CROP - 0.5
    places = (centre(proposals)[..., None] + sides[..., None] * steps) / 2 ** level[..., None]
    xs, ys = places.clamp(-GAP / 2, SIDE + GAP / 2).unbind(2)
    xs, ys = (xs + level * (SIDE + GAP)) * (2 / atlas.shape[-1]) - 1, ys * (2 / SIDE) - 1
    grid = torch.stack(torch.broadcast_tensors(xs[:, :, None], ys[..., None]), -1).flatten(1, 2)
    crops: Tensor = functional.grid_sample(atlas, grid, align_corners=False).unflatten(2, (-1, CROP))
    return crops.permute(0, 2, 3, 4, 1).flatten(0, 1).contiguous().permute(0, 3, 1, 2)
