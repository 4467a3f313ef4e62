"""Heads that a person has checked, in review or in labelled frames. Standard library only, like `intervals`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import NamedTuple


class Stratum(StrEnum):
    """What the model made of a head. Heads in one stratum are drawn with one probability."""

    mask = "mask"
    no_mask = "no_mask"
    unsure_mask = "unsure_mask"
    """Counted as unsure, though the model leans to a mask."""
    unsure_no_mask = "unsure_no_mask"
    unsure = "unsure"
    faint_mask = "faint_mask"
    """A candidate under the counting threshold."""
    faint_no_mask = "faint_no_mask"
    other = "other"
    """A head that faces away, or a candidate with neither leaning."""
    missed = "missed"
    """A face that the model did not list at all. Only labelled frames show these."""


LISTED = tuple(stratum for stratum in Stratum if stratum is not Stratum.missed)
IN_RATE = (Stratum.mask, Stratum.no_mask)


class Answer(StrEnum):
    masked = "masked"
    bare = "bare"
    worn_wrongly = "worn_wrongly"
    facing_away = "facing_away"
    not_a_person = "not_a_person"
    cant_tell = "cant_tell"


READABLE = (Answer.masked, Answer.bare)


class CheckedHead(NamedTuple):
    stratum: Stratum
    """Where it was drawn from, perhaps by an earlier model."""
    counted_as: str | None
    """By the model that is being corrected."""
    answer: Answer | None
    """None for a head that plays no part in the rate, such as one in an ignored zone."""
    share: float = 1.0
    """The answers of several people about one head share its weight."""


@dataclass(frozen=True)
class Population:
    """The frames that a sample was drawn from, and the model's heads in them."""

    frames: int
    heads: Mapping[Stratum, int]

    @property
    def size(self) -> int:
        return sum(self.heads.values())


@dataclass(frozen=True)
class Sample:
    """Single heads drawn at random within each stratum, or whole frames drawn at random."""

    units: Sequence[Sequence[CheckedHead]]
    """What was drawn: one head's answers, or one frame's heads."""
    whole_frames: bool
    population: Population | None
    """None for labelled pictures that are not known to be a random draw from the study's frames."""
    lists_heads: bool = True
    """False for a draw from a model that looks for faces. What it lists at all depends on what they wear."""

    @property
    def heads(self) -> Iterator[CheckedHead]:
        return chain.from_iterable(self.units)

    @property
    def answers(self) -> int:
        """How many heads were answered one by one, and play a part in the rate."""
        return 0 if self.whole_frames else sum(unit[0].answer is not None for unit in self.units)


def stratum_of(counted_as: str | None, label: str) -> Stratum:
    if counted_as in IN_RATE:
        return Stratum(counted_as)
    if counted_as == "unsure":
        return Stratum(f"unsure_{label}") if label in IN_RATE else Stratum.unsure
    return Stratum(f"faint_{label}") if counted_as is None and label in IN_RATE else Stratum.other
