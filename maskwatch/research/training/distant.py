"""Labelled photos as distant webcams would show them, for measuring a model at each face width and in each light.

A photo is shrunk first and compressed after, inside a frame so large that the detector does not enlarge it again.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from inference.detections import LOWEST_SCORE, Detections
from inference.detector import Detector
from inference.light import Light, measure_light
from inference.pictures import PADDING, Pixels
from inference.rule import Rule
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import Bools, GroundTruth, Predictions
from maskwatch.research.evaluation.scoring import Scored
from maskwatch.research.training.camera import LUMA, jpeg, keyframe

WIDTHS = (7, 9, 11, 14, 20, 28)
"""The median widths of the labelled faces, in pixels."""
FRAME_WIDTH, FRAME_HEIGHT = 1280, 720
IOU = 0.3
"""Loose, so that a model does not win merely by drawing boxes as the labels do."""
LabelledPixels = tuple[LabelledImage, Pixels]


def dim(pixels: Pixels, gain: float, blur: float, noise: float) -> Pixels:
    soft = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), blur)
    grain = np.random.default_rng(0).standard_normal(pixels.shape, np.float32) * noise
    return np.asarray((soft * gain + grain).clip(0, 255), np.uint8)


CAMERAS: dict[str, Callable[[Pixels], Pixels]] = {
    "jpeg": lambda pixels: jpeg(pixels, 80),
    "h264": lambda pixels: keyframe(pixels, 28),
    "dusk": lambda pixels: keyframe(dim(pixels, 0.4, 0.5, 3), 24),
    "night": lambda pixels: keyframe(np.asarray(cv2.transform(dim(pixels, 0.45, 0.7, 4), LUMA), np.uint8), 24),
}


@dataclass(frozen=True)
class Sample:
    """What one model found in labelled photos under one condition, before any counting rule."""

    name: str
    light: Light
    """That of most of its frames."""
    images: Sequence[LabelledImage]
    detections: list[Detections]
    """One for each photo. A photo that could not be shown under this condition has neither labels nor detections."""
    simulated: bool
    iou: float = IOU

    @cached_property
    def truth(self) -> GroundTruth:
        return GroundTruth.of(self.images)

    def only(self, photos: Bools, name: str) -> "Sample":
        """The other photos keep their places, but have neither labels nor detections."""
        images = [image if kept else replace(image, faces=()) for image, kept in zip(self.images, photos, strict=True)]
        detections = [found if kept else found[:0] for found, kept in zip(self.detections, photos, strict=True)]
        return replace(self, name=name, images=images, detections=detections)

    def scored(self, rules: Rule | Sequence[Rule]) -> Scored:
        """By one rule, or by a rule for each photo."""
        each = [rules] * len(self.detections) if isinstance(rules, Rule) else rules
        faces = [rule.faces(found, LOWEST_SCORE) for rule, found in zip(each, self.detections, strict=True)]
        return Scored(self.truth, Predictions.of(faces), self.iou)


class Placed(NamedTuple):
    photo: int
    left: int
    top: int
    pixels: Pixels


def usual_light(frames: Sequence[Pixels]) -> Light:
    return Counter(measure_light(frames).grades()).most_common(1)[0][0]


def sample_as_given(detector: Detector, photos: Sequence[LabelledPixels], name: str = "as given") -> Sample:
    images, frames = zip(*photos, strict=True)
    return Sample(name, usual_light(frames), images, list(map(detector.detect, frames)), False)


def distant_samples(
    detector: Detector, photos: Sequence[LabelledPixels], least_source_width: float = 0
) -> Iterator[Sample]:
    """One for each width and camera, from the photos whose median face is that wide and `least_source_width`."""
    for width, camera in product(WIDTHS, CAMERAS):
        small = [shrink(image, pixels, width, least_source_width) for image, pixels in photos]
        detections = [Detections.from_graph(np.empty((0, 9), np.float32))] * len(photos)
        thumbnails = []
        for placed in pack([pixels for _, pixels in small]):
            frame = CAMERAS[camera](draw_frame(placed))
            found = detector.detect(frame)
            for photo, left, top, pixels in placed:
                own = found.with_boxes(found.xyxy - (left, top) * 2)
                centres = (own.xyxy[:, :2] + own.xyxy[:, 2:]) / 2
                detections[photo] = own[np.flatnonzero(((centres >= 0) & (centres < pixels.shape[1::-1])).all(axis=1))]
                thumbnails.append(frame[top : top + len(pixels), left : left + pixels.shape[1]])
        if thumbnails:
            images = [image for image, _ in small]
            yield Sample(f"{width} px, {camera}", usual_light(thumbnails), images, detections, True)


def shrink(image: LabelledImage, pixels: Pixels, width: float, least: float) -> tuple[LabelledImage, Pixels | None]:
    """The photo with its median face at `width`. One whose faces are too narrow gives no pixels and no labels."""
    widths = [face.box[2] - face.box[0] for face in image.faces if not face.ignore]
    if not widths or np.median(widths) < max(width, least):
        return replace(image, faces=()), None
    scale = width / float(np.median(widths))
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    scales = np.tile(np.divide(size, pixels.shape[1::-1]), 2)
    faces = tuple(replace(face, box=tuple(np.multiply(face.box, scales).tolist())) for face in image.faces)
    return replace(image, faces=faces), np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def pack(pictures: Sequence[Pixels | None]) -> list[list[Placed]]:
    """Lays the pictures out in rows, tallest first, over as many frames as they need."""
    frames: list[list[Placed]] = []
    left = top = bottom = 0
    present = [(photo, pixels) for photo, pixels in enumerate(pictures) if pixels is not None]
    for photo, pixels in sorted(present, key=lambda each: -len(each[1])):
        if left + pixels.shape[1] > FRAME_WIDTH:
            left, top = 0, bottom
        if not frames or top + len(pixels) > FRAME_HEIGHT:
            frames.append([])
            left = top = bottom = 0
        frames[-1].append(Placed(photo, left, top, pixels))
        left, bottom = left + pixels.shape[1], max(bottom, top + len(pixels))
    return frames


def draw_frame(placed: Sequence[Placed]) -> Pixels:
    """The frame grows to hold a picture that is larger than it."""
    height = max(FRAME_HEIGHT, *(each.top + len(each.pixels) for each in placed))
    width = max(FRAME_WIDTH, *(each.left + each.pixels.shape[1] for each in placed))
    frame = np.full((height, width, 3), PADDING, np.uint8)
    for _, left, top, pixels in placed:
        frame[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
    return frame
