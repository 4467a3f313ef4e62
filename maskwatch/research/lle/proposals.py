"""Runs a first stage over labelled photos, and describes a share of its hits and of its mistakes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Self

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from inference.detector import Detector
from inference.pictures import PADDING, Pixels
from inference.stages.crops import crop_squares, squares_around
from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.research.lle.descriptors import Describer
from maskwatch.research.lle.dictionary import Vectors
from maskwatch.research.training.camera import film
from maskwatch.research.training.loss import SAME_HEAD_IOU, area, iou, shared_area
from maskwatch.research.training.network import CONTEXT, CROP
from maskwatch.research.training.photos import IGNORE, MASK, NO_MASK, PADDING_LABEL, UNSURE, Labels, Photo, load_photo
from maskwatch.research.training.scenes import log_uniform, visible

MAX_PROPOSALS = 300_000
"""Shared out among the photos. It bounds time and memory, whatever the first stage and the number of photos."""
TOPS = (0.25, 0.5, 0.75)
COVERED = (MASK, UNSURE)
"""One such face makes its photo a masked one."""
POOL_IOU = 0.5
IGNORED_SHARE = 0.2
"""A proposal with more of itself on a region to ignore is not known to be a non-face."""
FAR_WIDTHS, FAR_FRAMES = (7, 30), (320, 960)
"""The range of a far copy's median face, and of the frame that it lies in, in pixels."""


@dataclass(frozen=True)
class Proposals:
    """One a row, in the pixels of its photo."""

    descriptors: Vectors
    boxes: NDArray[np.float32]
    truth: NDArray[np.float32]
    """The box of the face that it found."""
    labels: Labels
    """That face's class, or `PADDING_LABEL` for a non-face."""
    masked_photo: NDArray[np.bool_]
    pooled: NDArray[np.bool_]
    """Whether it is in one of the four pools."""
    whole: NDArray[np.bool_]
    """False for the top of a face, which only the dictionaries see."""

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def select(self, rows: NDArray[np.bool_]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def pool(self, *, masked_photos: bool, faces: bool) -> Vectors:
        chosen = self.pooled & (self.masked_photo == masked_photos) & ((self.labels != PADDING_LABEL) == faces)
        return self.descriptors[np.flatnonzero(chosen)]


def match(boxes: NDArray[np.float32], photo: Photo) -> tuple[NDArray[np.float32], Labels, NDArray[np.float32]]:
    """Each box's face, its label (`PADDING_LABEL` for none, `IGNORE` where that is not known) and their IoU."""
    faces, labels = np.vstack([photo.boxes, [0, 0, 1, 1]]).astype(np.float32), np.append(photo.labels, IGNORE)
    found, truth = torch.from_numpy(boxes)[:, None], torch.from_numpy(faces)
    overlaps = iou(found, truth).numpy() * (labels > IGNORE)
    ignored = ((shared_area(found, truth) / area(found)).numpy() * (labels == IGNORE)).max(axis=1) > IGNORED_SHARE
    owners, overlap = overlaps.argmax(axis=1), overlaps.max(axis=1)
    return (
        faces[owners],
        np.where(overlap >= SAME_HEAD_IOU, labels[owners], np.where(ignored, IGNORE, PADDING_LABEL)),
        overlap,
    )


def top_of(crop: Pixels, height: float, share: float) -> Pixels:
    """As if the picture ended that `share` of the way down a face, whose `height` is a fraction of the crop's."""
    top = crop.copy()
    top[max(round(len(crop) * (0.5 + height * (share - 0.5))), 0) :] = PADDING
    return top


def distant_copy(photo: Photo, rng: np.random.Generator) -> Photo:
    """A smaller and poorer copy: most labelled photos are far better than a webcam's frames."""
    width = np.median(photo.boxes[:, 2] - photo.boxes[:, 0]) if len(photo.boxes) else 0
    scale = min(log_uniform(*FAR_WIDTHS, rng) / max(width, 1), FAR_FRAMES[1] / photo.size.max(), 1)
    size = max(round(photo.size[0] * scale), 1), max(round(photo.size[1] * scale), 1)
    side = max(*size, round(log_uniform(*FAR_FRAMES, rng)))
    frame = np.full((side, side, 3), PADDING, np.uint8)
    frame[: size[1], : size[0]] = cv2.resize(photo.levels[0], size, interpolation=cv2.INTER_AREA)
    return Photo([film(frame, rng)[0]], *visible(photo.boxes * np.tile(size / photo.size, 2), photo.labels, size))


@dataclass(frozen=True)
class ProposalCollector:
    detector: Detector
    describe: Describer
    quota: int
    """Of faces, and again of non-faces, in one picture."""

    def of(self, photo: Photo, rng: np.random.Generator) -> Proposals | None:
        frame, detections = self.detector.proposals(photo.levels[0])
        boxes = detections.xyxy / np.float32(frame.scale)
        truth, labels, overlap = match(boxes, photo)
        kinds = labels > IGNORE, labels == PADDING_LABEL
        chosen = np.concatenate([rng.permutation(np.flatnonzero(kind))[: self.quota] for kind in kinds])
        if not len(chosen):
            return None
        xyxy = detections.xyxy[chosen]
        squares = squares_around(xyxy, CONTEXT)
        crops = crop_squares([frame] * len(chosen), squares, CROP)

        masked = bool(np.isin(photo.labels, COVERED).any())
        typical = (labels == (MASK if masked else NO_MASK)) & (overlap >= POOL_IOU)
        cut = np.flatnonzero(typical[chosen])[: -(-self.quota // (1 + len(TOPS)))]
        heights = (xyxy[:, 3] - xyxy[:, 1]) / squares.sides[:, 0]
        tops = [top_of(crops[place], float(heights[place]), share) for place in cut for share in TOPS]
        pooled = labels == PADDING_LABEL
        pooled[chosen[cut]] = True

        each = np.concatenate([chosen, np.repeat(chosen[cut], len(TOPS))])
        flags = np.full(len(each), masked), pooled[each], np.arange(len(each)) < len(chosen)
        return Proposals(self.describe(np.array([*crops, *tops])), boxes[each], truth[each], labels[each], *flags)


def collect(
    images: Sequence[LabelledImage],
    detector: Detector,
    describe: Describer,
    seed: int,
    threads: int,
    advance: Callable[[int], None],
) -> Proposals:
    """Each photo as it is, and again from afar."""
    collector = ProposalCollector(detector, describe, max(MAX_PROPOSALS // (4 * len(images)), 1))

    def both(number: int) -> list[Proposals | None]:
        photo, rng = load_photo(images[number]), np.random.default_rng([seed, number])
        return [collector.of(photo, rng), collector.of(distant_copy(photo, rng), rng)]

    parts: list[Proposals] = []
    with ThreadPoolExecutor(threads) as pool:
        for found in pool.map(both, range(len(images))):
            parts += filter(None, found)
            advance(1)
    if not parts:
        raise InputError("the first stage proposed nothing in these photos")
    return Proposals.concatenate(parts)
