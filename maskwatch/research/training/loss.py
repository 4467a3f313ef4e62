"""Both stages' losses. Every shape is fixed, so that a whole step can be replayed as one CUDA graph."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from maskwatch.research.training.balance import Balancer, group_of
from maskwatch.research.training.feed import Batch
from maskwatch.research.training.network import CLASS_LOGITS, FACING_LOGIT, HEAD_LOGIT, STRIDES
from maskwatch.research.training.photos import AWAY, FACE, HEAD, IGNORE, UNSURE
from maskwatch.research.training.scenes import SIDE

EXTENTS = ((0, 56), (28, 140), (80, 1e4))
"""For each stride, the smallest and largest heads that it learns to find."""
SAME_HEAD_IOU = 0.27
UNLABELLED_BACK_DISCOUNT = 0.5
AWAY_WEIGHT = 2.0
"""Only surveillance frames label heads that face away, so they are rare among the faces."""
LOSS_NAMES = ("head", "box", "class", "facing")


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def centre(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def shared_area(a: Tensor, b: Tensor) -> Tensor:
    sides = (torch.minimum(a[..., 2:4], b[..., 2:4]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared + 1e-6)


def distance_iou(a: Tensor, b: Tensor) -> Tensor:
    hull = (torch.maximum(a[..., 2:4], b[..., 2:4]) - torch.minimum(a[..., :2], b[..., :2])).square().sum(-1)
    return iou(a, b) - (centre(a) - centre(b)).square().sum(-1) / (hull + 1e-6)


def take(rows: Tensor, index: Tensor) -> Tensor:
    """Each scene's own `rows` at its own `index`, of any shape."""
    return rows.gather(1, index.flatten(1)[..., None].expand(-1, -1, rows.shape[-1])).view(*index.shape, -1)


def mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def focal_loss(score: Tensor, quality: Tensor) -> Tensor:
    """Quality focal loss: cross-entropy towards a target from 0 to 1, which passes over what is already right."""
    score = score.clamp(1e-6, 1 - 1e-6)
    return -(quality * score.log() + (1 - quality) * (1 - score).log()) * (score - quality).square()


def class_cross_entropy(rows: Tensor, classes: Tensor, offsets: Tensor | float = 0) -> Tensor:
    wanted = (classes[..., None] == torch.arange(3, device=classes.device)) * 0.98 + 0.02 / 3
    return -((rows[..., CLASS_LOGITS] + offsets).log_softmax(-1) * wanted).sum(-1)


def head_loss(rows: Tensor, offsets: Tensor, quality: Tensor, all_heads: Tensor) -> Tensor:
    """The head score learns how well its own box fits a head, and 0 on the background.

    Where only faces are labelled, the background may hold backs of heads, so finding one there costs less.
    """
    score, facing = (rows[..., HEAD_LOGIT] + offsets).sigmoid(), rows[..., FACING_LOGIT].sigmoid()
    excused = (quality == 0) & ~all_heads[:, None]
    return focal_loss(score * (1 - excused * (1 - facing) * UNLABELLED_BACK_DISCOUNT), quality)


def box_loss(rows: Tensor, truth: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The box of a head without a face is only a guess from its neighbours' sizes, so it weighs less."""
    return mean(1 - distance_iou(rows, truth), weights * torch.where(labels >= FACE, 1, 0.4))


def facing_loss(rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    logits = rows[..., FACING_LOGIT]
    wanted = ((labels >= FACE) * 0.99 + 0.005).expand_as(logits)
    losses = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return mean(losses, weights * (labels != HEAD) * torch.where(labels == AWAY, AWAY_WEIGHT, 1))


def class_loss(rows: Tensor, groups: Tensor, labels: Tensor, weights: Tensor, balancer: Balancer) -> Tensor:
    """Cross-entropy in which masked and bare faces weigh the same under every condition."""
    weights, labels = weights * (labels >= 0), labels.clamp(min=0)
    losses = class_cross_entropy(rows, labels, balancer.class_offsets(groups))
    return mean(losses, weights * balancer.class_weights(groups, labels))


def unreadable_loss(rows: Tensor, weights: Tensor) -> Tensor:
    """Teaches even odds where no face shows. Otherwise "no mask in sight" would pass for "bare"."""
    log_probabilities = rows[..., CLASS_LOGITS].log_softmax(-1)[..., :UNSURE]
    return -((log_probabilities.mean(-1) + math.log(2)) * weights).sum()


def nearby_cells(truth: Tensor) -> tuple[Tensor, Tensor]:
    """For each face, the 3x3 cells around its centre at every stride, and which of them may own it."""
    middle, extent = centre(truth)[:, :, None], area(truth).sqrt()[..., None]
    steps = torch.arange(9, device=truth.device)
    offsets = torch.stack([steps % 3 - 1, steps // 3 - 1], -1)
    cells, allowed, start = [], [], 0
    for stride, (low, high) in zip(STRIDES, EXTENTS, strict=True):
        count = SIDE // stride
        cell = (middle / stride).floor().long() + offsets
        near = ((cell + 0.5) * stride - middle).abs().amax(-1) <= (extent * 0.55).clamp(min=stride * 0.8)
        allowed.append(near & ((cell >= 0) & (cell < count)).all(-1) & (extent >= low) & (extent < high))
        cell = cell.clamp(0, count - 1)
        cells.append(start + cell[..., 1] * count + cell[..., 0])
        start += count * count
    return torch.cat(cells, -1), torch.cat(allowed, -1)


def proposer_loss(rows: Tensor, batch: Batch, balancer: Balancer) -> tuple[Tensor, Tensor]:
    """The terms of LOSS_NAMES, and each head's best score. A head is given to the few cells that fit it best."""
    cells, allowed = nearby_cells(batch.boxes)
    near, truth, labels = take(rows, cells), batch.boxes[:, :, None], batch.labels[..., None]

    def best_by_cell(values: Tensor) -> Tensor:
        return torch.zeros_like(rows[..., 0]).scatter_reduce(1, cells.flatten(1), values.flatten(1), "amax")

    with torch.no_grad():
        overlap = iou(near, truth)
        fit = ((distance_iou(near, truth) + 1) / 2) ** 6 * near[..., HEAD_LOGIT].sigmoid().sqrt()
        fit = (fit + 1e-9) * (allowed & (labels > IGNORE))
        rank = (fit[..., None, :] > fit[..., None]).sum(-1)
        fit = fit * (rank < (overlap * allowed).sum(-1, keepdim=True).round().clamp(2, 6))
        owns = (fit > 0) & (fit >= take(best_by_cell(fit)[..., None], cells)[..., 0])
        quality = best_by_cell(overlap * owns).sqrt()
        scored = (best_by_cell((allowed & (labels == IGNORE)).float()) == 0) | (quality > 0)
        share = owns / owns.sum(-1, keepdim=True).clamp(min=1).sqrt()
        groups = group_of(truth, batch.light[:, None, None])
        offsets = (balancer.head_offsets(groups, labels) * owns).flatten(1)
        offsets = torch.zeros_like(quality).scatter_add(1, cells.flatten(1), offsets)
        best_scores = (near[..., HEAD_LOGIT].sigmoid() * owns).amax(-1)
    head = (head_loss(rows, offsets, quality, batch.all_heads) * scored).sum() / owns.sum().clamp(min=1)
    box, classes = box_loss(near, truth, labels, share), class_loss(near, groups, labels, share, balancer)
    classes = classes + 0.5 * unreadable_loss(near, share * (labels == AWAY)) / share.sum().clamp(min=1)
    return torch.stack([4 * head, 2 * box, classes, 1.5 * facing_loss(near, labels, share)]), best_scores


def verifier_loss(rows: Tensor, proposals: Tensor, first_scores: Tensor, batch: Batch, balancer: Balancer) -> Tensor:
    """The terms of LOSS_NAMES, for the verdicts on `proposals`. It also shows those verdicts to the balancer."""
    truth, labels = batch.boxes, batch.labels
    with torch.no_grad():
        overlap, owner = (iou(proposals[:, :, None], truth[:, None]) * (labels > IGNORE)[:, None]).max(-1)
        found = (overlap >= SAME_HEAD_IOU).float()
        ignored = (shared_area(proposals[:, :, None], truth[:, None]) * (labels == IGNORE)[:, None]).amax(-1)
        scored = torch.maximum(found, (ignored < 0.2 * area(proposals)).float())
        truth, labels = take(truth, owner), torch.where(found > 0, labels.gather(1, owner), IGNORE)
        quality, groups = iou(rows, truth).sqrt() * found, group_of(truth, batch.light[:, None])
        balancer.update(rows, first_scores.gather(1, owner), groups, labels)
    head = mean(head_loss(rows, balancer.head_offsets(groups, labels), quality, batch.all_heads), scored)
    classes = class_loss(rows, groups, labels, found, balancer)
    # Surveillance frames alone would teach that backs of heads occur nowhere else. Among the first stage's mistakes
    # in ordinary photos are many unlabelled backs, so these too are taught as showing no face.
    facing = facing_loss(rows, labels, found + 0.6 * (scored - found))
    faceless = (labels == AWAY) + 0.5 * (scored - found)
    classes = classes + 0.5 * unreadable_loss(rows, faceless) / found.sum().clamp(min=1)
    return torch.stack([8 * head, 2 * box_loss(rows, truth, labels, found), 1.5 * classes, 2 * facing])
