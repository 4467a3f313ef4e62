"""From labelled photos to three models: LLE-CNNs, the same heads without the embedding, and the proposals alone."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from inference.detector import Detector, usable_cores
from inference.models.resolver import attach_second_stage, resolve
from inference.rule import Rule
from inference.rule.claims import Claims
from maskwatch.errors import InputError
from maskwatch.folders import new_folder
from maskwatch.labels import LabelledImage
from maskwatch.labels.boxes import GroundTruth
from maskwatch.labels.checks import check_present
from maskwatch.labels.copies import families
from maskwatch.research.evaluation.api import Progress, quiet
from maskwatch.research.evaluation.detectors import run_model
from maskwatch.research.lle.comparison import MODELS
from maskwatch.research.lle.descriptors import Describer, trunk_of
from maskwatch.research.lle.embedding import Embedding
from maskwatch.research.lle.heads import fit_heads, steps_for
from maskwatch.research.lle.pools import Pools, check_photos
from maskwatch.research.lle.proposals import collect
from maskwatch.research.lle.thresholds import tune_thresholds
from maskwatch.research.training.checkpoints import SHIPPED_CHECKPOINT, read_checkpoint
from maskwatch.research.training.network import CONTEXT
from scheduler.settings import load_settings

logger = logging.getLogger(__name__)

MAX_PHOTOS = 75_000
HELD_OUT_SHARE, MAX_HELD_OUT = 0.1, 300
FEW_TUNING_FACES = 50
CHECKED_DESCRIPTORS = 200


@dataclass(frozen=True)
class Options:
    model: str | None = None
    """Whose first stage gives the proposals; by default the model of the settings."""
    trunk: Path | None = None
    """A checkpoint whose second stage describes them; by default the shipped one."""
    tuning: Sequence[LabelledImage] = ()
    """What the counting thresholds are chosen on; by default some of the photos, which are then not trained on."""
    seed: int = 0


def train(
    images: Sequence[LabelledImage], folder: Path, options: Options | None = None, progress: Progress = quiet
) -> dict[str, Any]:
    """Writes the models into a new folder, with the record that it returns."""
    options, settings = options or Options(), load_settings()
    rng = np.random.default_rng(options.seed)
    images, tuning = (images, options.tuning) if options.tuning else held_out(images, rng)
    check(images, tuning)
    source = resolve(options.model or settings.model)
    detector = Detector(source, settings.device, 1)
    trunk = trunk_of(read_checkpoint(options.trunk or SHIPPED_CHECKPOINT)[0].verifier)
    torch.set_num_threads(1)  # the heads are too small to gain from more

    with new_folder(folder) as scratch:
        with progress("Photos", len(images)) as advance:
            threads = settings.threads or usable_cores()
            proposals = collect(images, detector, Describer(trunk), options.seed, threads, advance)
        pools, whole = Pools.of(proposals), proposals.select(proposals.whole)
        faces, others = pools.dictionaries(rng)
        checked = rng.permutation(whole.descriptors)[:CHECKED_DESCRIPTORS]
        embedding, distance = Embedding.checked(np.vstack([faces.atoms, others.atoms]), checked)
        with progress("Embedding", len(whole.labels)) as advance:
            embedded = embedding(whole.descriptors, advance)
        with progress("Heads", steps_for(whole)) as advance:
            heads = fit_heads(whole, embedded, options.seed, advance)

        stages = heads.stage(trunk, embedding), heads.stage(trunk, None), None
        thresholds = {}
        with progress("Thresholds", len(stages) * len(tuning)) as advance:
            for name, stage in zip(MODELS, stages, strict=True):
                rule = replace(detector.rule, verify_context=CONTEXT, crowd_from=1.0, **asdict(Claims()))
                if stage and not detector.model.second:  # its thresholds are for other scores, and one for all classes
                    rule = replace(rule, thresholds=Rule().thresholds)
                (scratch / name).write_bytes(attach_second_stage(source, stage, rule))
                found = run_model(str(scratch / name), tuning, advance).predictions
                own = tune_thresholds(rule, GroundTruth.of(tuning), found)
                (scratch / name).write_bytes(attach_second_stage(source, stage, own))
                thresholds[name] = own.thresholds

        record = {
            "first_stage": {"name": source.name, "hash": source.hash},
            "seed": options.seed,
            "photos": {"training": len(images), "tuning": len(tuning)},
            "proposals": len(whole.labels),
            "pools": pools.sizes(),
            "face_dictionary": {"atoms": len(faces.atoms), "gaps": faces.gaps},
            "non_face_dictionary": {"atoms": len(others.atoms), "gaps": others.gaps},
            "embedding": {"steps": embedding.steps, "penalty": embedding.penalty, "distance_from_scipy": distance},
            "thresholds": thresholds,
        }
        (scratch / "training.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")
    return record


def held_out(
    images: Sequence[LabelledImage], rng: np.random.Generator
) -> tuple[Sequence[LabelledImage], Sequence[LabelledImage]]:
    """The training and the tuning photos. Copies of one photo stay on one side."""
    family = families(images)
    distinct = np.unique(family)
    count = min(max(round(len(distinct) * HELD_OUT_SHARE), 1), MAX_HELD_OUT)
    held, order = set(rng.permutation(distinct)[:count].tolist()), rng.permutation(len(images))
    return [images[n] for n in order if family[n] not in held], [images[n] for n in order if family[n] in held]


def check(images: Sequence[LabelledImage], tuning: Sequence[LabelledImage]) -> None:
    if len(images) > MAX_PHOTOS:
        raise InputError(f"LLE-CNNs train on at most {MAX_PHOTOS:,} photos, not {len(images):,}")
    check_present([*images, *tuning])
    check_photos(images)
    if not (faces := sum(not face.ignore for image in tuning for face in image.faces)):
        raise InputError("the photos for choosing thresholds hold no face: give others with --tune")
    if faces < FEW_TUNING_FACES:
        logger.warning("The thresholds will rest on only %d faces: give more with --tune", faces)
