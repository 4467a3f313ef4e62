"""The four pools: photos of bare faces supply the atoms, and photos of masked faces score them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from maskwatch.errors import InputError
from maskwatch.labels import LabelledImage
from maskwatch.research.lle.dictionary import Dictionary, Vectors, build_dictionary
from maskwatch.research.lle.proposals import COVERED, Proposals
from maskwatch.research.training.photos import MASK, NO_MASK, label_of

MAX_SCORERS = 10_000


def check_photos(images: Sequence[LabelledImage]) -> None:
    """Refuses at once the labels that no first stage could fill the pools from."""
    kinds = [set(map(label_of, image.faces)) for image in images]
    if not any(MASK in kind for kind in kinds):
        raise InputError("LLE-CNNs need photos with a face labelled mask, and the training part has none")
    if not any(NO_MASK in kind and kind.isdisjoint(COVERED) for kind in kinds):
        raise InputError("LLE-CNNs need photos with no_mask faces and no masks, and the training part has none")


@dataclass(frozen=True)
class Pools:
    faces_of_bare_photos: Vectors
    non_faces_of_bare_photos: Vectors
    faces_of_masked_photos: Vectors
    non_faces_of_masked_photos: Vectors

    def __post_init__(self) -> None:
        if empty := [name.replace("_", " ") for name, size in self.sizes().items() if not size]:
            raise InputError(f"the proposals hold no {empty[0]}: label more photos, or use a looser first stage")

    @classmethod
    def of(cls, proposals: Proposals) -> Self:
        return cls(*(proposals.pool(masked_photos=m, faces=faces) for m in (False, True) for faces in (True, False)))

    def sizes(self) -> dict[str, int]:
        return {name: len(pool) for name, pool in vars(self).items()}

    def dictionaries(self, rng: np.random.Generator) -> tuple[Dictionary, Dictionary]:
        """Of faces and of non-faces. A cost is a difference of sums, so the scoring pools are drawn to one size."""
        scoring = self.faces_of_masked_photos, self.non_faces_of_masked_photos
        faces, others = (rng.permutation(pool)[: min(*map(len, scoring), MAX_SCORERS)] for pool in scoring)
        return (
            build_dictionary(self.faces_of_bare_photos, faces, others),
            build_dictionary(self.non_faces_of_bare_photos, others, faces),
        )
