"""Makes the shipped weights. See docs/training.md for the commands, and docs/model-card.md for the data."""

import json
import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from inference.detector import Detector
from inference.models.resolver import ModelFile
from inference.models.shipped import SHIPPED
from inference.stages.pyramid import pyramid
from maskwatch.labels import LabelledImage, read_labels
from maskwatch.research.training.checkpoints import SHIPPED_CHECKPOINT, read_checkpoint, write_checkpoint
from maskwatch.research.training.distant import Sample, distant_samples, sample_as_given
from maskwatch.research.training.export import RULE, export, with_rule
from maskwatch.research.training.fit import Plan, Trainer
from maskwatch.research.training.network import FACING_LOGIT
from maskwatch.research.training.painting import Landmarks, with_painted_masks
from maskwatch.research.training.photos import FACE, Photo, Pool, load_photos, read_pixels
from maskwatch.research.training.run import torch_device
from maskwatch.research.training.scenes import Scenes
from maskwatch.research.training.surveillance import Donors, MarkedFrame, label_heads, plant_masks
from maskwatch.research.training.tuning import tune

SHARES = {
    "eden": (0.17, 0.04),
    "adityap27": (0.06, 0),
    "makeml": (0.02, 0),
    "ilc2021": (0.25, 0.04),
    "aizoo": (0.18, 0),
    "mafa": (0.015, 0),
    "wider": (0.04, 0.06),
    "painted": (0.19, 0.1),
    "shanghai": (0.06, 0.4),
    "station": (0.03, 0.2),
    "webcam": (0, 0.16),
}
"""Each source's share of the small tiles and of the whole views."""
VIEW_SHARE = 0.42
DONOR_SOURCES = ("eden", "ilc2021", "adityap27", "makeml")
PLANTED_COPIES = 2
BOX_MARGIN = (0.06, 0.025)
"""Added to each side of a labelled face, in widths and heights, so that a box takes in a little of the head."""
TEACHER_ZOOM = 2
TEACHER_RULE = replace(
    RULE,
    lone_factor=1,
    nesting_from=1,
    min_side=768,
    verify_from=0.2,
    verify_tiny_from=0.2,
    verify_weight=0.6,
    verify_box_weight=0.7,
)
TEACHER_SHARE = 0.3
BATCH = 14
LEAST_SOURCE_WIDTH = 14
"""Photos with a narrower median face are not shrunk, since whoever labelled them could hardly see the masks."""

app = typer.Typer(add_completion=False, help=__doc__)


def landmarks_of(image: LabelledImage) -> Landmarks:
    return {k: face.attributes["landmarks"] for k, face in enumerate(image.faces) if "landmarks" in face.attributes}


def with_margin(photo: Photo) -> Photo:
    margin = (photo.boxes[:, 2:] - photo.boxes[:, :2]) * BOX_MARGIN
    return replace(photo, boxes=photo.boxes + np.hstack([-margin, margin]))


def plain_scenes(data: Path) -> Scenes:
    """From a few photos of every source, which is enough to measure the int8 ranges on."""
    pool = Pool([(list(load_photos(read_labels(data / "train")[::40])), 1)])
    return Scenes(pool, pool, VIEW_SHARE)


def surveillance_photos(folder: Path, teacher: Detector) -> list[Photo]:
    frames = []
    for name, points in json.loads((folder / "heads.json").read_text("utf-8")).items():
        pixels = read_pixels(folder / "images" / name)
        found = teacher.detect(np.asarray(cv2.resize(pixels, None, fx=TEACHER_ZOOM, fy=TEACHER_ZOOM), np.uint8))
        frames.append(
            MarkedFrame.match(pixels, np.reshape(points, (-1, 2)), found.with_boxes(found.xyxy / TEACHER_ZOOM))
        )
    return label_heads(frames, nobody_masked=folder.name == "shanghai")


def training_scenes(data: Path, teacher: Detector, rng: np.random.Generator) -> Scenes:
    images = read_labels(data / "train")
    sources: dict[str, list[Photo]] = defaultdict(list)
    for image, photo in zip(images, load_photos(images), strict=True):
        source = image.attributes["source"]
        # MAFA calls any occluder a mask, a hand too, so its classes are not used.
        labels = photo.labels.clip(max=FACE) if source == "mafa" else photo.labels
        sources[source].append(replace(photo, labels=labels, all_heads=source == "webcam"))
        if len(landmarks := landmarks_of(image)) >= 2:
            sources["painted"].append(with_painted_masks(photo, landmarks, 0.5, rng))
    # There are few frames of nobody, and turned on their side they hold new look-alikes.
    sources["webcam"] += [
        replace(photo, levels=pyramid(np.rot90(photo.levels[0], turns).copy()))
        for photo in sources["webcam"]
        for turns in (1, 2)
    ]
    donors = Donors([photo for source in DONOR_SOURCES for photo in sources[source]])
    for source in ("shanghai", "station"):
        photos = surveillance_photos(data / "cctv/train" / source, teacher)
        sources[source] = [plant_masks(photo, donors, rng) for photo in photos * PLANTED_COPIES]
    portraits, views = (
        Pool([(list(map(with_margin, sources[name])), shares[use]) for name, shares in SHARES.items()])
        for use in (0, 1)
    )
    return Scenes(portraits, views, VIEW_SHARE, backdrops=Pool([(sources["webcam"], 1)]))


def development_samples(data: Path, detector: Detector) -> list[Sample]:
    """The street and tight sets, each as it is, and then both together under every distant condition."""
    sets = {name: read_labels(data / "dev" / name) for name in ("street", "tight")}
    photos = [(image, read_pixels(image.path)) for images in sets.values() for image in images]
    both, names = sample_as_given(detector, photos), np.repeat(list(sets), list(map(len, sets.values())))
    street, tight = (both.only(names == name, name) for name in sets)
    return [street, replace(tight, iou=0.5), *distant_samples(detector, photos, LEAST_SOURCE_WIDTH)]


@app.command()
def train(
    data: Path,
    teacher: Annotated[Path, typer.Argument(help="The checkpoint of 0.2.0, which labels the surveillance frames.")],
    out: Path,
    start: Annotated[Path | None, typer.Option(help="A checkpoint to go on from, in place of the teacher.")] = None,
    minutes: float = 60,
    rate: Annotated[float, typer.Option(help="The first stage's peak rate. The second's is 0.3 times that.")] = 7e-4,
    seed: int = 0,
) -> None:
    """Trains both stages."""
    teaching = ModelFile("teacher", export(read_checkpoint(teacher)[0], TEACHER_RULE, plain_scenes(data)))
    scenes = training_scenes(data, Detector(teaching, "cpu", 1), np.random.default_rng(seed))
    model, state = read_checkpoint(start or teacher)
    plan = Plan(60 * minutes, BATCH, rate, 0.3 * rate, fine_tune=True, seed=seed)
    trainer = Trainer(model, plan, torch_device("auto"), state.get("balancer"))
    trainer.fit(scenes, lambda: write_checkpoint(out, trainer.state()), lambda _: None)


@app.command()
def blend(checkpoint: Path, teacher: Path, out: Path) -> None:
    """Moves the weights part of the way back to the teacher's, which undoes much of the fit to the training photos."""
    (model, state), origin = read_checkpoint(checkpoint), read_checkpoint(teacher)[0].state_dict()
    for name, weight in model.state_dict().items():
        if weight.is_floating_point():
            rows = slice(FACING_LOGIT if ".head" in name else None)  # The teacher never learnt where a head faces.
            weight[rows].lerp_(origin[name][rows], TEACHER_SHARE)
    write_checkpoint(out, {"weights": model.state_dict(), "balancer": state["balancer"]})


@app.command()
def ship(data: Path, checkpoint: Path) -> None:
    """Fits the counting rule and the fair range, and replaces the package's model and its checkpoint."""
    model, state = read_checkpoint(checkpoint)
    halves = {name: value.half() if value.ndim > 1 else value for name, value in model.state_dict().items()}
    write_checkpoint(SHIPPED_CHECKPOINT, {"weights": halves, "balancer": state["balancer"], "counts_people": True})
    rule = replace(RULE, counts_people=True)
    file = export(read_checkpoint(SHIPPED_CHECKPOINT)[0], rule, plain_scenes(data))
    tuned = tune(rule, development_samples(data, Detector(ModelFile("new", file), "cpu", 1)))
    SHIPPED.write_bytes(with_rule(file, tuned.rule))
    typer.echo(tuned.rule.to_json())


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    app()
