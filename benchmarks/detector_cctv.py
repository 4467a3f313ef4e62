"""A model on real surveillance frames: its people, its false masks, and whether a planted 50% reads 50%.

python benchmarks/detector_cctv.py DATA [--model FILE] [--labeller FILE]

DATA holds cctv/dev and dev/tight, which docs/model-card.md describes. Masks are planted on the bare faces that the
labeller finds in enlarged frames: 0.2.0's model, so that the model under test does not choose its own faces.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from detector_accuracy import report

from inference.detector import Detector
from inference.formats import files_under
from inference.pictures import Pixels
from inference.rule.counting import STATES
from maskwatch.labels import LabelledFace, read_labels
from maskwatch.labels.boxes import Floats
from maskwatch.labels.confusion import confusion_of
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.training.distant import CAMERAS, IOU
from maskwatch.research.training.measures import mask_rate, share_counted
from maskwatch.research.training.photos import UNSURE, Photo, load_photos, read_pixels
from maskwatch.research.training.recipe import surveillance_photos
from maskwatch.research.training.surveillance import Donors, plant_masks


def totals(by_frame: Iterable[Floats]) -> Floats:
    """The sum over the frames, and then over every resample of them."""
    values = np.array(list(by_frame))
    return np.tensordot(np.vstack([np.ones(len(values)), bootstrap.resample(len(values))]), values, 1)


def count_states(detector: Detector, pixels: Pixels) -> Floats:
    counted = [face.counted_as for face in detector.rule.faces(detector.detect(pixels), None)]
    return np.array([counted.count(state) for state in STATES], float)


def report_as_filmed(detector: Detector, folder: Path) -> None:
    files = files_under(folder / "images")
    counts = totals(count_states(detector, read_pixels(file)) for file in files)
    figures = {"mask_rate": np.nan_to_num(mask_rate(counts[:, :UNSURE]))}
    if (labels := folder / "heads.json").exists() and detector.rule.counts_people:
        heads = json.loads(labels.read_text("utf-8"))
        figures["people_per_labelled_head"] = counts.sum(axis=1) / totals(len(heads[file.name]) for file in files)
    report(f"{folder.name} {dict(zip(STATES, counts[0].astype(int).tolist(), strict=True))}", figures)


def report_planted(title: str, detector: Detector, photos: list[Photo], camera: str) -> None:
    def confusion(photo: Photo) -> Floats:
        planted = [
            LabelledFace(tuple(box), STATES[n]) for box, n in zip(photo.boxes, photo.labels, strict=True) if n >= 0
        ]
        return confusion_of(detector.rule.faces(detector.detect(CAMERAS[camera](photo.levels[0])), None), planted, IOU)

    counts = totals(map(confusion, photos))
    figures = {
        "planted": mask_rate(counts[:, :UNSURE].sum(axis=2)),
        "read": mask_rate(counts[:, :UNSURE, :UNSURE].sum(axis=1)),
        "share_counted": share_counted(counts),
    }
    report(f"{title}, {camera}", figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--labeller", type=Path, help="without it, nothing is planted")
    options = parser.parse_args()
    detector = Detector(options.model, "cpu", 1)
    for name in ("shanghai", "station", "backs", "night"):
        report_as_filmed(detector, options.data / "cctv/dev" / name)
    if options.labeller:
        bare = surveillance_photos(options.data / "cctv/dev/shanghai", Detector(options.labeller, "cpu", 1))
        donors, rng = Donors(list(load_photos(read_labels(options.data / "dev/tight")))), np.random.default_rng(0)
        for title, pasted_share in (("painted masks", 0), ("pasted real faces", 1)):
            planted = [plant_masks(photo, donors, rng, pasted_share) for photo in bare]
            for camera in ("h264", "night"):
                report_planted(title, detector, planted, camera)


if __name__ == "__main__":
    main()
