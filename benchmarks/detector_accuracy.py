"""A model's accuracy and class bias, near and far and by day and night, with 95% bootstrap intervals over pictures.

python benchmarks/detector_accuracy.py DATA [--model FILE]

DATA holds dev/street, dev/tight, dev/mafa, dev/empty and empty-more, which docs/model-card.md describes. Without
--model, the shipped model's rule is fitted again in five folds, so that every figure that it steers is out of fold.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from inference.detector import Detector
from inference.formats import files_under
from maskwatch.detection import analyse_files
from maskwatch.labels import read_labels
from maskwatch.labels.boxes import Floats
from maskwatch.research.evaluation import bootstrap
from maskwatch.research.training.distant import sample_as_given
from maskwatch.research.training.export import RULE
from maskwatch.research.training.measures import measures
from maskwatch.research.training.photos import read_pixels
from maskwatch.research.training.recipe import development_samples
from maskwatch.research.training.tuning import Bias, tune


def report(title: str, figures: dict[str, Floats]) -> None:
    """Each figure is followed by its resamples."""
    spans = {name: (values[0], *bootstrap.interval(values[1:])) for name, values in figures.items()}
    print(f"{title}:", "; ".join("{} {:.3f} ({:.3f} to {:.3f})".format(name, *span) for name, span in spans.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    detector = Detector(options.model, "cpu", 1)
    samples = development_samples(options.data, detector)
    scored = [sample.scored(detector.rule) for sample in samples] if options.model else tune(RULE, samples).scored
    for sample, own in zip(samples, scored, strict=True):
        report(f"{sample.name}, {sample.light} light, face_width {Bias.of(sample, own).face_width:.1f}", measures(own))

    photos = [(image, read_pixels(image.path)) for image in read_labels(options.data / "dev/mafa")]
    faces = replace(sample_as_given(detector, photos), iou=0.3).scored(detector.rule).faces()
    report("mafa", {"face_ap": np.append(faces.ap(), faces.resampled(bootstrap.resample(len(photos))))})
    files = [file for name in ("dev/empty", "empty-more") for file in files_under(options.data / name)]
    false = np.array([len(analysis.faces) for _, analysis in analyse_files(detector, files)])
    report(
        f"{len(files)} empty frames", {"false_heads": np.append(false.sum(), bootstrap.resample(len(false)) @ false)}
    )


if __name__ == "__main__":
    main()
