"""One run of `maskwatch train`: labels in, a model file and its checkpoint out."""

import copy
import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from inference.detector import Detector, Device
from inference.models.resolver import ModelFile
from inference.models.sources import SHIPPED_NAME
from inference.rule import Rule
from inference.rule.claims import Claims
from maskwatch.errors import InputError
from maskwatch.labels import ClassMap, LabelledImage, read_labels
from maskwatch.labels.checks import check_present
from maskwatch.research.training.checkpoints import SHIPPED_CHECKPOINT, read_checkpoint, write_checkpoint
from maskwatch.research.training.export import RULE, export, with_rule
from maskwatch.research.training.fit import Plan, Trainer
from maskwatch.research.training.network import Cascade
from maskwatch.research.training.photos import MASK, NO_MASK, Photo, Pool, load_photos
from maskwatch.research.training.scenes import Scenes
from maskwatch.research.training.surveillance import with_unlabelled_heads
from maskwatch.research.training.trial import class_counts, compare, figures, hold_out, samples_of
from maskwatch.research.training.tuning import tune

logger = logging.getLogger(__name__)

MAX_MINUTES = 30 * 24 * 60
FEW_FACES = 30
MAX_EMPHASIS = 20
KEPT_SHARE = 0.4
"""Of the weights that fine-tuning began from, in the model. Without them it forgets all cameras but the user's."""


def plan_for(minutes: float, device: str, from_scratch: bool, seed: int) -> Plan:
    if not 0 < minutes <= MAX_MINUTES:
        raise InputError(f"the minutes to train must be over 0 and at most {MAX_MINUTES:,}, not {minutes:g}")
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    rates = (2e-3, 1e-3) if from_scratch else (1e-4, 3e-5)
    return Plan(60 * minutes, 32 if device == "cuda" else 4, *rates, fine_tune=not from_scratch, seed=seed)


def torch_device(device: Device) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("CUDA was asked for, but PyTorch finds no GPU that it can use")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def check_classes(images: Sequence[LabelledImage]) -> None:
    counts = class_counts(images)
    summary = f"{counts['mask']} mask, {counts['no_mask']} no_mask, {counts['unsure']} unsure"
    logger.info("%d pictures, with faces: %s, %d without a class", len(images), summary, counts[None])
    if not counts["mask"] or not counts["no_mask"]:
        raise InputError(f"the labels need masked and bare faces, or the model unlearns one class: they hold {summary}")
    if min(counts["mask"], counts["no_mask"]) < FEW_FACES:
        logger.warning("With under %d faces of a class, the model's rates may get worse rather than better", FEW_FACES)


def balanced_scenes(photos: Sequence[Photo]) -> Scenes:
    """The rarer class is shown more often, or its faces would be found less often and the rates would drift.

    Users' frames already have their camera's faults, so half of the scenes get no more. The other half keep the model
    fair on poorer cameras.
    """
    counts = np.array([[(photo.labels == label).sum() for label in (MASK, NO_MASK)] for photo in photos])
    shares = counts / counts.sum(axis=0).clip(1)
    leanings = np.sign(shares[:, 0] - shares[:, 1])
    groups = [[photo for photo, own in zip(photos, leanings, strict=True) if own == side] for side in (1, -1, 0)]
    sizes = [(leanings != 0).sum() / 2] * 2 + [(leanings == 0).sum()]
    pool = Pool([(group, size) for group, size in zip(groups, sizes, strict=True) if group])
    masked, bare = (counts.sum() / counts.sum(axis=0).clip(1)).clip(max=MAX_EMPHASIS)
    return Scenes(pool, pool, view_share=0.55, filmed_share=0.5, emphasis=(masked, bare, 2))


def tempered(trained: Cascade, origin: dict[str, torch.Tensor] | None) -> Cascade:
    model = copy.deepcopy(trained).cpu()
    for name, weight in model.state_dict().items():
        if origin and weight.is_floating_point():
            weight.lerp_(origin[name].float(), KEPT_SHARE)
    return model


def fingerprint(images: Sequence[LabelledImage]) -> str:
    faces = [(image.path.name, [(face.box, face.label, face.ignore) for face in image.faces]) for image in images]
    return hashlib.sha256(repr(faces).encode()).hexdigest()


class Run:
    """Everything that can be refused is refused here, before any training."""

    def __init__(
        self,
        labels: Path,
        out: Path,
        *,
        pictures: Path | None = None,
        classes: ClassMap | None = None,
        minutes: float = 10,
        start: Path | None = None,
        from_scratch: bool = False,
        resume: bool = False,
        device: Device = "auto",
        seed: int = 0,
    ) -> None:
        if out.suffix.lower() != ".onnx":
            raise InputError(f"the model's name must end in .onnx, unlike {out}")
        if start and from_scratch:
            raise InputError("give --start or --from-scratch, not both")
        self.out, self.checkpoint = out, out.with_suffix(".pt")
        if not resume and (taken := [path for path in (self.checkpoint, out) if path.exists()]):
            raise InputError(f"{taken[0]} exists: choose another --out, or go on with its run with --resume")
        images, where = read_labels(labels, pictures, classes=classes), torch_device(device)
        check_classes(images)
        check_present(images)
        self._notes: dict[str, Any] = {
            "labels": fingerprint(images),
            "held_out": [],
            "rival": None,
            "origin": None,
            "counts_people": False,
        }
        if resume:
            model, state = self._interrupted()
            self._notes |= {name: state[name] for name in self._notes if name in state}
            self.trainer = Trainer(model, Plan(**state["plan"]), where)
            self.trainer.restore(state)
        else:
            torch.manual_seed(seed % 2**32)
            model, state = (Cascade(), {}) if from_scratch else read_checkpoint(start or SHIPPED_CHECKPOINT)
            self._notes["origin"] = state.get("origin") or state.get("weights")
            self._notes["counts_people"] = state.get("counts_people", False)
            self.trainer = Trainer(model, plan_for(minutes, where, from_scratch, seed), where, state.get("balancer"))
            self._notes["held_out"] = hold_out(images)
            if start and start.with_suffix(".onnx").exists():
                self._notes["rival"] = str(start.with_suffix(".onnx").absolute())
        self.rival: str = self._notes["rival"] or SHIPPED_NAME
        """What the new model is compared with."""
        photos, held = list(load_photos(images)), set(self._notes["held_out"])
        self.held_out = [(images[index], photos[index].levels[0]) for index in sorted(held)]
        self._rival = Detector(self.rival, "cpu", 1) if held else None
        photos = [photo for index, photo in enumerate(photos) if index not in held]
        self.rule: Rule = RULE
        """The new model's rule. It claims no more than the cautious fair range until `finish` has measured one."""
        if self._notes["counts_people"]:
            shipped = Detector(SHIPPED_NAME, "cpu", 1)
            self.rule = replace(shipped.rule, **asdict(Claims(counts_people=True)))
            photos = [with_unlabelled_heads(photo, shipped) for photo in photos]
        self._scenes = balanced_scenes(photos)
        out.parent.mkdir(parents=True, exist_ok=True)
        self._save()

    def _interrupted(self) -> tuple[Cascade, dict[str, Any]]:
        if not self.checkpoint.exists():
            raise InputError(f"there is no run to resume: {self.checkpoint} does not exist")
        model, state = read_checkpoint(self.checkpoint)
        if state.get("labels") != self._notes["labels"]:
            raise InputError(f"{self.checkpoint} was trained on other labels: begin a new run from it with --start")
        return model, state

    def _save(self) -> None:
        write_checkpoint(self.checkpoint, self.trainer.state() | {"plan": asdict(self.trainer.plan)} | self._notes)

    def finish(self, advance: Callable[[int], None] = lambda seconds: None) -> list[dict[str, Any]]:
        """Trains for the time that is left, telling `advance` the seconds done, and writes the model.

        Returns its comparison with the rival, which is empty if nothing was held out.
        """
        self.trainer.fit(self._scenes, self._save, advance)
        model, comparison = export(tempered(self.trainer.average, self._notes["origin"]), self.rule, self._scenes), []
        if self._rival:
            logger.info("Measuring both models on the held-out frames, as they are and as distant cameras show them")
            before, after = (
                samples_of(detector, self.held_out)
                for detector in (self._rival, Detector(ModelFile(self.out.name, model), "cpu", 1))
            )
            tuned, old = tune(self.rule, after), [sample.scored(self._rival.rule) for sample in before]
            self.rule, model = tuned.rule, with_rule(model, tuned.rule)
            comparison = compare(figures(before, old), figures(after, tuned.scored))
        partial = self.out.with_name(f"{self.out.name}.partial")
        partial.write_bytes(model)
        partial.replace(self.out)
        return comparison
