"""How the shipped weights were made. See docs/model-card.md.

python -m maskwatch.research.training.recipe train LABELS STARTER.pt TRAINED.pt
python -m maskwatch.research.training.recipe harden LABELS TRAINED.pt HARDENED.pt
python -m maskwatch.research.training.recipe ship LABELS HARDENED.pt
"""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import typer

from inference.models.shipped import SHIPPED
from maskwatch.labels import LabelledImage, read_labels
from maskwatch.research.training.checkpoints import SHIPPED_CHECKPOINT, read_checkpoint, write_checkpoint
from maskwatch.research.training.export import RULE, export
from maskwatch.research.training.fit import Plan, Trainer
from maskwatch.research.training.network import Cascade
from maskwatch.research.training.painting import Landmarks, painted
from maskwatch.research.training.photos import UNKNOWN, Photo, Pool, load_photo, load_photos
from maskwatch.research.training.scenes import Scenes
from maskwatch.research.training.turning import fit_turn

SHARES = {
    "eden": (0.18, 0.12),
    "adityap27": (0.06, 0.05),
    "makeml": (0.01, 0.03),
    "ilc2021": (0.20, 0.31),
    "aizoo": (0.12, 0.38),
    "mafa": (0.015, 0.02),
    "wider": (0.17, 0.03),
    "painted": (0.18, 0.06),
    "webcam": (0.065, 0.0),
}
"""Each source's share of the tiles and of the pasted heads."""
PAINTED_COPIES = 2
PLANS = (Plan(150, 96, 4e-3, 8e-4, fine_tune=False, seed=0), Plan(1000, 96, 3e-3, 8e-4, fine_tune=False, seed=1))
HARDENING = Plan(2100, 16, 1e-4, 4e-5, fine_tune=True, seed=2)
STARVED_SHARE = 0.5
BOX_SHAPES = [[16, 0.02, 1.08, 1.025], [48, 0.09, 1.12, 0.87]]
"""A small face's box takes in a little of the head. A large one's is about square, from the brows to the chin."""

app = typer.Typer(add_completion=False)


def landmarks_of(image: LabelledImage) -> Landmarks:
    return {k: face.attributes["landmarks"] for k, face in enumerate(image.faces) if "landmarks" in face.attributes}


def research_scenes(labels: Path, every: int = 1, copies: int = PAINTED_COPIES) -> Scenes:
    images = read_labels(labels)[::every]
    sources: dict[str, list[Photo]] = defaultdict(list)
    rng = np.random.default_rng(0)
    for image, photo in zip(images, load_photos(images), strict=True):
        source = image.attributes["source"]
        if source == "mafa":  # its "mask" is any occluder, a hand too
            photo = replace(photo, labels=photo.labels.clip(max=UNKNOWN))
        sources[source].append(photo)
        if len(marks := landmarks_of(image)) >= 2:
            sources["painted"] += [painted(photo, marks, rng) for _ in range(copies)]
    tiles, heads = (Pool([(sources[name], shares[use]) for name, shares in SHARES.items()]) for use in (0, 1))
    return Scenes(tiles, heads, native_share=0.1)


def from_starter(starter: Path) -> Cascade:
    """The second stage takes the starter's trunk. The first stage starts from random weights."""
    model, weights = Cascade(), torch.load(starter, map_location="cpu", weights_only=True)
    own = {name.replace("stem.0", "stem.conv").replace("stem.1", "stem.bn"): value for name, value in weights.items()}
    fresh = model.verifier.state_dict()
    model.verifier.load_state_dict({name: own[name] if name.startswith("st") else fresh[name] for name in fresh})
    return model


def exported(labels: Path, model: Cascade) -> bytes:
    marked = ((load_photo(image), marks) for image in read_labels(labels) if (marks := landmarks_of(image)))
    turn = fit_turn(model.verifier, marked)
    return export(model, replace(RULE, box_shapes=BOX_SHAPES), research_scenes(labels, every=20), turn)


def fitted(model: Cascade, plan: Plan, device: str, scenes: Scenes, out: Path) -> Cascade:
    trainer = Trainer(model, plan, device)
    trainer.fit(scenes, lambda: write_checkpoint(out, {"weights": trainer.average.state_dict()}), lambda _: None)
    return trainer.average


@app.command()
def train(labels: Path, starter: Path, out: Path) -> None:
    """Trains both stages on a GPU."""
    scenes, model = research_scenes(labels), from_starter(starter)
    for plan in PLANS:
        model = fitted(model, plan, "cuda", scenes, out)


@app.command()
def harden(labels: Path, checkpoint: Path, out: Path) -> None:
    """Goes on, on the CPU, with many scenes from cameras short of light or of bits."""
    scenes = replace(research_scenes(labels, copies=1), starved_share=STARVED_SHARE)
    fitted(read_checkpoint(checkpoint)[0], HARDENING, "cpu", scenes, out)


@app.command()
def ship(labels: Path, checkpoint: Path) -> None:
    """Replaces the package's model, and its checkpoint, which is stored as halves."""
    weights = read_checkpoint(checkpoint)[0].state_dict()
    halves = {name: value.half() if value.ndim > 1 else value for name, value in weights.items()}
    write_checkpoint(SHIPPED_CHECKPOINT, {"weights": halves})
    SHIPPED.write_bytes(exported(labels, read_checkpoint(SHIPPED_CHECKPOINT)[0]))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    app()
