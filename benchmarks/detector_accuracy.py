"""A model's accuracy on labelled sets, with bootstrap intervals, by face size, and on spoiled pictures.

python benchmarks/detector_accuracy.py DEV [--model FILE] [--spoiled]

DEV holds the sets street, tight, mafa and empty.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from inference.detector import Analysis, Detector, Picture
from inference.pictures import Pixels, decode
from maskwatch.labels import LabelledImage, read_labels
from maskwatch.labels.boxes import MASK, NAMES, NO_MASK, UNCOUNTED, Floats, GroundTruth, Predictions
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.evaluation.detectors import LOWEST_SCORE
from maskwatch.research.evaluation.scoring import Scored
from maskwatch.research.training.camera import keyframe
from maskwatch.research.training.measures import measures

WIDTHS = (0, 6, 8, 11, 16, 24, 10_000)
Spoiler = Callable[[Pixels], Pixels]


def dark(pixels: Pixels) -> Pixels:
    """A third of the brightness, with sensor noise."""
    return (pixels / 3 + np.random.default_rng(0).normal(0, 4, pixels.shape)).clip(0, 255).astype(np.uint8)


def grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def night(pixels: Pixels) -> Pixels:
    """Grey, soft, noisy and compressed."""
    return keyframe(grey(cv2.convertScaleAbs(dark(cv2.GaussianBlur(pixels, (0, 0), 0.6)), alpha=2.5)), 30)


SPOILERS: dict[str, Spoiler] = {
    "dark": dark,
    "greyscale": grey,
    "dark and greyscale": lambda pixels: grey(dark(pixels)),
    "H.264 at QP 28": partial(keyframe, quantiser=28),
    "H.264 at QP 36": partial(keyframe, quantiser=36),
    "night": night,
}


def run(detector: Detector, images: Sequence[LabelledImage], iou: float, spoil: Spoiler | None = None) -> Scored:
    files = (image.path.read_bytes() for image in images)
    if spoil:
        files = (cv2.imencode(".bmp", spoil(decode(data))[..., ::-1])[1].tobytes() for data in files)
    results = detector.analyse(map(Picture, files), LOWEST_SCORE)
    return Scored(
        GroundTruth.of(images), Predictions.of([own.faces for own in results if isinstance(own, Analysis)]), iou
    )


def by_width(scored: Scored) -> None:
    """Recall goes by the label's width. The class goes by the model's, which is what the counting rule can see."""
    truth, found, taken = scored.truth, scored.predictions, scored.match_counted()
    true_widths, widths = (boxes.xyxy[:, 2] - boxes.xyxy[:, 0] for boxes in (truth, found))
    for low, high in pairwise(WIDTHS):
        seen = ~scored.missed(taken)[(low <= true_widths) & (true_widths < high) & ~truth.ignore]
        own = (low <= widths) & (widths < high) & (taken >= 0)
        right = {n: found.label[own][truth.label[taken[own]] == n] == n for n in (MASK, NO_MASK)}
        classes = ", ".join(f"{NAMES[n]} right {hits.sum()}/{len(hits)}" for n, hits in right.items())
        print(f"  from {low:2} px: found {seen.sum()}/{len(seen)}, {classes}")


def report(title: str, figures: dict[str, Floats]) -> None:
    """Each figure is followed by its resamples."""
    spans = {name: (values[0], *bootstrap.interval(values[1:])) for name, values in figures.items()}
    print(f"{title}:", "; ".join("{} {:.3f} ({:.3f} to {:.3f})".format(name, *span) for name, span in spans.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--spoiled", action="store_true", help="also in the dark, in greyscale and after H.264")
    options = parser.parse_args()
    detector = Detector(options.model)
    for name, iou in (("street", 0.3), ("tight", 0.5)):
        images = read_labels(options.dev / name)
        plain = run(detector, images, iou)
        report(name, clear := measures(plain, plain.confusion()))
        by_width(plain)
        for condition, spoil in SPOILERS.items() if options.spoiled else ():
            scored = run(detector, images, iou, spoil)
            figures = measures(scored, scored.confusion())
            report(f"{name}, {condition}", figures | {"rate_change": figures["rate_gap"] - clear["rate_gap"]})
    faces = run(detector, images := read_labels(options.dev / "mafa"), 0.5).faces()
    report("mafa", {"face_ap": np.append(faces.ap(), faces.resampled(bootstrap.resample(len(images))))})
    found = run(detector, images := read_labels(options.dev / "empty"), 0.5).predictions
    false = np.bincount(found.picture[found.counted != UNCOUNTED], minlength=len(images))
    report("empty", {"false_faces": np.append(false.sum(), bootstrap.resample(len(images)) @ false)})


if __name__ == "__main__":
    main()
