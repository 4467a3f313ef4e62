"""A model's accuracy on labelled sets, with bootstrap intervals, by face size, and on spoiled pictures.

python benchmarks/detector_accuracy.py DEV [--model FILE] [--spoiled]

DEV holds the sets street, tight, mafa and empty. Faces are matched as in COCO: best score first, each face once.
"""

import argparse
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from inference.detector import Analysis, Detector, Picture
from inference.faces import Face
from inference.pictures import Pixels, decode
from maskwatch.research.labels import LabelledFace, read_labels

IOUS = {"street": 0.3, "tight": 0.5, "mafa": 0.5}
BINARY = ("mask", "no_mask")
WIDTHS = (0, 6, 8, 11, 16, 24, 48, 10_000)
RESAMPLES = 500


def match(found: Sequence[Face], truth: Sequence[LabelledFace], iou: float) -> list[LabelledFace | None]:
    boxes, matches = np.array([face.box for face in truth]).reshape(-1, 4), []
    free = np.ones(len(truth))
    for box in (np.array(face.box) for face in found):
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(1)
        overlap = free * shared / ((boxes[:, 2:] - boxes[:, :2]).prod(1) + (box[2:] - box[:2]).prod() - shared)
        if overlap.max(initial=0) >= iou:
            free[overlap.argmax()] = 0
        matches.append(truth[overlap.argmax()] if overlap.max(initial=0) >= iou else None)
    return matches


@dataclass
class Scored:
    """Each figure comes once for every row of `weights`, which says how often each picture is drawn."""

    found: list[list[Face]]
    truth: list[list[LabelledFace]]
    iou: float
    weights: NDArray[np.float64]

    def ap(self, label: str | None) -> NDArray[np.float64]:
        rows, wanted = [], []
        for index, (found, truth) in enumerate(zip(self.found, self.truth, strict=True)):
            found = [face for face in found if label in (None, face.label)]
            truth = [face for face in truth if label is None or face.label in (label, "unsure")]
            wanted.append(sum(label in (None, face.label) for face in truth))
            pairs = zip(found, match(found, truth, self.iou), strict=True)
            rows += [(-face.score, index, bool(own)) for face, own in pairs if not own or label in (None, own.label)]
        _, picture, hit = np.array(sorted(rows)).T
        drawn = self.weights[:, picture.astype(int)]
        hits = (drawn * hit).cumsum(1)
        precision = np.maximum.accumulate((hits / drawn.cumsum(1).clip(1))[:, ::-1], axis=1)[:, ::-1]
        curves = zip(precision, hits / (self.weights @ wanted)[:, None], strict=True)
        return np.array([np.append(p, 0)[recall.searchsorted(np.linspace(0, 1, 101))].mean() for p, recall in curves])

    def figures(self) -> dict[str, NDArray[np.float64]]:
        called = np.zeros((len(self.found), 3, 2))  # by picture, true class (mask, no_mask, neither) and counted class
        for own, found, truth in zip(called, self.found, self.truth, strict=True):
            counted = [face for face in found if face.counted_as]
            for face, true in zip(counted, match(counted, truth, self.iou), strict=True):
                if face.counted_as in BINARY:
                    own[
                        BINARY.index(true.label) if true and true.label in BINARY else 2, BINARY.index(face.counted_as)
                    ] += 1
        called = np.tensordot(self.weights, called, 1)
        labelled = self.weights @ [
            [sum(face.label == label for face in truth) for label in BINARY] for truth in self.truth
        ]
        shares = called[:, :2] / labelled[:, :, None]
        biases = [mask_rate(rate * shares[:, 0] + (1 - rate) * shares[:, 1]) - 100 * rate for rate in (0.1, 0.5, 0.9)]
        return {
            "mAP": (self.ap("mask") + self.ap("no_mask")) / 2,
            "counted": called[:, :2].sum((1, 2)) / labelled.sum(1),
            "rate gap": mask_rate(called.sum(1)) - mask_rate(labelled),
            "class bias": np.abs(biases).max(0),
        }

    def by_width(self) -> str:
        """Recall goes by the label's width. The class goes by the model's, which is what the counting rule can see."""
        pairs = []
        for found, truth in zip(self.found, self.truth, strict=True):
            counted = [face for face in found if face.counted_as]
            pairs += [pair for pair in zip(counted, match(counted, truth, self.iou), strict=True) if pair[1]]
        lines = []
        for low, high in pairwise(WIDTHS):
            total = sum(low <= face.box[2] - face.box[0] < high for truth in self.truth for face in truth)
            seen = sum(low <= true.box[2] - true.box[0] < high for _, true in pairs)
            own = [(face, true) for face, true in pairs if low <= face.box[2] - face.box[0] < high]
            right = [[face.label == label for face, true in own if true.label == label] for label in BINARY]
            classes = ", ".join(f"{label} right {sum(r)}/{len(r)}" for label, r in zip(BINARY, right, strict=True))
            lines.append(f"  from {low:2} px: found {seen}/{total}, {classes}")
        return "\n".join(lines)


def mask_rate(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return 100 * counts[:, 0] / counts.sum(1)


def dark(pixels: Pixels) -> Pixels:
    """A third of the brightness, with sensor noise."""
    return (pixels / 3 + np.random.default_rng(0).normal(0, 4, pixels.shape)).clip(0, 255).astype(np.uint8)


def grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def h264(quantiser: int) -> Callable[[Pixels], Pixels]:
    def keyframe(pixels: Pixels) -> Pixels:
        height, width = (side // 2 * 2 for side in pixels.shape[:2])
        with av.open(data := io.BytesIO(), "w", "h264") as video:
            stream = video.add_stream("libx264", options={"qp": str(quantiser), "x264-params": "ipratio=1:threads=1"})
            stream.width, stream.height = width, height
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels[:height, :width].copy())) + stream.encode())
        with av.open(io.BytesIO(data.getvalue()), format="h264") as video:
            return next(video.decode()).to_ndarray(format="rgb24")

    return keyframe


def run(detector: Detector, folder: Path, spoil: Callable[[Pixels], Pixels] | None = None) -> Scored:
    images = read_labels(folder)
    files = (image.path.read_bytes() for image in images)
    if spoil:
        files = (cv2.imencode(".bmp", spoil(decode(data))[..., ::-1])[1].tobytes() for data in files)
    results = detector.analyse(map(Picture, files), min_score=0.05)
    found = [result.faces for result in results if isinstance(result, Analysis)]
    draws = np.random.default_rng(0).multinomial(len(images), np.full(len(images), 1 / len(images)), RESAMPLES)
    truth = [[face for face in image.faces if not face.ignore] for image in images]
    return Scored(found, truth, IOUS.get(folder.name, 0.5), np.vstack([np.ones(len(images)), draws]))


def report(title: str, figures: dict[str, NDArray[np.float64]]) -> None:
    spans = {name: (values[0], *np.percentile(values[1:], (2.5, 97.5))) for name, values in figures.items()}
    print(f"{title}:", "; ".join("{} {:.3f} ({:.3f} to {:.3f})".format(name, *span) for name, span in spans.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--spoiled", action="store_true", help="also in the dark, in greyscale and after H.264")
    options = parser.parse_args()
    detector = Detector(options.model)
    spoilers = {"dark": dark, "greyscale": grey, "H.264 at QP 28": h264(28), "H.264 at QP 36": h264(36)}
    for name in ("street", "tight"):
        for condition, spoil in ({"as it is": None} | (spoilers if options.spoiled else {})).items():
            scored = run(detector, options.dev / name, spoil)
            report(f"{name}, {condition}", scored.figures())
            if not spoil:
                print(scored.by_width())
    report("mafa", {"face AP": run(detector, options.dev / "mafa").ap(None)})
    empty = run(detector, options.dev / "empty")
    report("empty", {"false faces": empty.weights @ [sum(bool(f.counted_as) for f in faces) for faces in empty.found]})


if __name__ == "__main__":
    main()
