"""Turns a data set's own class names into ours: by their spelling, or as the user says with `--class`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from inference.classes import FACE, IGNORE, class_of, normalise_name
from inference.faces import CLASSES
from maskwatch.errors import InputError
from maskwatch.labels.records import CATEGORIES, LabelledFace, LabelledImage, RawLabels

DROP = "drop"
TARGETS = (*CLASSES, FACE, IGNORE, DROP)
"""`ignore` keeps a box as a region that counts neither way. `drop` leaves it out, as for a hat or a whole person."""
NAMES_SHOWN = 25


class ClassMap:
    """The user's mapping from their names to `TARGETS`, in front of the spellings that are understood anyway."""

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._targets: dict[str, str] = {}
        self._as_typed: dict[str, str] = {}
        for theirs, ours in pairs:
            if not (target := _target(ours)):
                raise InputError(f"--class {theirs}={ours}: after = comes one of {', '.join(TARGETS)}")
            if self._targets.setdefault(_key(theirs), target) != target:
                raise InputError(f"--class gives {theirs!r} two meanings")
            self._as_typed[_key(theirs)] = theirs

    @classmethod
    def parse(cls, options: Sequence[str] | None) -> "ClassMap":
        """From the values of `--class THEIRS=OURS`."""
        parts = [option.rpartition("=") for option in options or ()]
        if wrong := ["".join(part) for part in parts if not part[0].strip()]:
            raise InputError(f"--class takes THEIRS=OURS, such as good=mask, not {wrong[0]!r}")
        return cls((theirs, ours) for theirs, _, ours in parts)

    @property
    def has_numbers(self) -> bool:
        return any(map(str.isdecimal, self._targets))

    def target(self, name: str) -> str | None:
        return self._targets.get(_key(name)) or _target(name)

    def check_used(self, sets: Sequence[RawLabels]) -> None:
        """A mistyped name must not leave a class with the meaning that the user meant to change."""
        names = {name for labels in sets for name in labels.names}
        unused = self._targets.keys() - map(_key, names)
        if unused and any(_key(name) not in self._targets for labels in sets for name in labels.used_names):
            raise InputError(
                f"--class names {self._as_typed[min(unused)]!r}, but the labels' classes are {_listed(names)}"
            )

    def apply(self, labels: RawLabels, source: Path) -> list[LabelledImage]:
        if unknown := [name for name in labels.used_names if not self.target(name)]:
            subject = "class {} is" if len(unknown) == 1 else "classes {} are"
            raise InputError(
                f"{source}: the {subject.format(_listed(unknown))} unknown: say what is meant with "
                f"--class THEIRS=OURS, where OURS is one of {', '.join(TARGETS)}"
            )
        targets = {name: target for name in labels.names if (target := self.target(name))}
        self._check_face(labels, targets, source)
        if labels.labels <= {*CLASSES, None} and not self._targets:  # This saves a quarter of the reading time.
            return labels.images
        categories = {id(image.categories): image.categories for image in labels.images}
        renamed = {key: self._rename(names) for key, names in categories.items()}
        return [
            replace(image, faces=_translate(image.faces, targets), categories=renamed[id(image.categories)])
            for image in labels.images
        ]

    def _rename(self, categories: Mapping[int, str]) -> Mapping[int, str]:
        """A results file gives classes by these numbers, so they take the user's meanings too."""
        if categories is CATEGORIES:  # These stand for our own classes, in formats that have no numbers for results.
            return categories
        return {number: self._targets.get(_key(name), name) for number, name in categories.items()}

    def _check_face(self, labels: RawLabels, targets: Mapping[str, str], source: Path) -> None:
        """AIZOO's data set, and the many made from it, call a bare face `face`. Their rate would be read as 100%."""
        if "no_mask" in targets.values() or FACE in self._targets.values():
            return
        used = {targets[_name(face)] for image in labels.images for face in image.faces if not face.ignore}
        if {"mask", FACE} <= used:
            raise InputError(
                f"{source} has the classes mask and face, but no no_mask: if face means a bare face, give "
                "--class face=no_mask; if it means that the class is unknown, give --class face=face"
            )


def _translate(faces: Sequence[LabelledFace], targets: Mapping[str, str]) -> tuple[LabelledFace, ...]:
    return tuple(
        LabelledFace(face.box, target if target in CLASSES else None, face.ignore or target == IGNORE, face.attributes)
        for face in faces
        if (target := targets[_name(face)]) != DROP
    )


def _name(face: LabelledFace) -> str:
    return FACE if face.label is None else face.label


def _target(name: str) -> str | None:
    return DROP if _key(name) == DROP else class_of(name)


def _key(name: str) -> str:
    return normalise_name(name) or name.strip()


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(repr(name[:50]) for name in ordered[:NAMES_SHOWN]) + ", ..." * (len(ordered) > NAMES_SHOWN)
