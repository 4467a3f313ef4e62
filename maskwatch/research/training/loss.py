"""Both stages' losses. Every shape is fixed, so that a whole step can be replayed as one CUDA graph."""

import torch
from torch import Tensor
from torch.nn import functional

from maskwatch.research.training.network import STRIDES
from maskwatch.research.training.photos import IGNORE, UNSURE
from maskwatch.research.training.scenes import SIDE

EXTENTS = ((0, 56), (28, 140), (80, 1e4))
"""The faces that each stride may own."""
SAME_FACE_IOU = 0.27
SIZE_BANDS = 5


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


def face_loss(logits: Tensor, quality: Tensor) -> Tensor:
    """Quality focal loss: the score learns the IoU of its own box."""
    surprise = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    return surprise * (logits.sigmoid() - quality).square()


def class_loss(logits: Tensor, truth: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Masked and bare faces weigh the same at every size.

    Most tiny labelled faces are bare. Unweighted, a network calls whatever it cannot read bare, and rates run low.
    """
    weights, labels = weights * (labels >= 0), labels.clamp(min=0)
    band = (area(truth).clamp(min=1).log2() - 6).clamp(0, SIZE_BANDS - 1).long()
    kind = (band * 3 + labels).expand_as(weights)
    mass = weights.new_ones(SIZE_BANDS * 3).scatter_add(0, kind.flatten(), weights.flatten()).view(SIZE_BANDS, 3)
    balance = (mass[:, :UNSURE].mean(1, keepdim=True) / mass).clamp(max=4)
    balance[:, UNSURE].fill_(1.5)
    wanted = (labels[..., None] == torch.arange(3, device=labels.device)) * 0.97 + 0.01
    return mean(-(logits.log_softmax(-1) * wanted).sum(-1), weights * balance.flatten()[kind])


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


def proposer_loss(rows: Tensor, truth: Tensor, labels: Tensor) -> Tensor:
    """The face, box and class terms. Each face is given to the few nearby cells that already fit it best."""
    cells, allowed = nearby_cells(truth)
    near, truth, labels = take(rows, cells), truth[:, :, None], labels[..., None]

    def best_by_cell(values: Tensor) -> Tensor:
        return torch.zeros_like(rows[..., 4]).scatter_reduce(1, cells.flatten(1), values.flatten(1), "amax")

    with torch.no_grad():
        overlap = iou(near, truth)
        fit = ((distance_iou(near, truth) + 1) / 2) ** 6 * near[..., 4].sigmoid().sqrt()
        fit = (fit + 1e-9) * (allowed & (labels > IGNORE))
        rank = (fit[..., None, :] > fit[..., None]).sum(-1)
        fit = fit * (rank < (overlap * allowed).sum(-1, keepdim=True).round().clamp(2, 6))
        owns = (fit > 0) & (fit >= take(best_by_cell(fit)[..., None], cells)[..., 0])
        quality = best_by_cell(overlap * owns)
        heard = (best_by_cell((allowed & (labels == IGNORE)).float()) == 0) | (quality > 0)
        share = owns / owns.sum(-1, keepdim=True).clamp(min=1).sqrt()
    face = (face_loss(rows[..., 4], quality) * heard).sum() / owns.sum().clamp(min=1)
    box = mean(1 - distance_iou(near, truth), share)
    return torch.stack([2 * face, 2 * box, class_loss(near[..., 5:], truth, labels, share)])


def verifier_loss(rows: Tensor, proposals: Tensor, truth: Tensor, labels: Tensor) -> Tensor:
    """The face, box and class terms, for the verdicts on `proposals`."""
    with torch.no_grad():
        overlap, owner = (iou(proposals[:, :, None], truth[:, None]) * (labels > IGNORE)[:, None]).max(-1)
        found = (overlap >= SAME_FACE_IOU).float()
        ignored = (shared_area(proposals[:, :, None], truth[:, None]) * (labels == IGNORE)[:, None]).amax(-1)
        heard = torch.maximum(found, (ignored < 0.2 * area(proposals)).float())
        truth, labels = take(truth, owner), labels.gather(1, owner)
        quality = iou(rows, truth) * found
    face = mean(face_loss(rows[..., 4], quality), heard)
    box = mean(1 - distance_iou(rows, truth), found)
    return torch.stack([6 * face, 2 * box, class_loss(rows[..., 5:], truth, labels, found)])
