"""From whatever a user calls a model to the one file that holds it."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from inference.errors import InferenceError
from inference.models import sources
from inference.models.shipped import SHIPPED, model_hash

if TYPE_CHECKING:
    from inference.rule import Rule

TTA = "+tta"


@dataclass(frozen=True)
class ModelFile:
    name: str
    data: bytes = field(repr=False)
    """A model of our own, or a pack. It refers to nothing outside itself."""

    @property
    def hash(self) -> str:
        return model_hash(self.data)


ModelName = str | os.PathLike[str] | ModelFile


def resolve(model: ModelName | None) -> ModelFile:
    """A file, a manifest, a Hugging Face repository or `shipped`, each perhaps followed by +tta."""
    if isinstance(model, ModelFile):
        return model
    given = os.fspath(model or SHIPPED)
    name = given[: -len(TTA)] if given.lower().endswith(TTA) else given
    try:
        place = sources.find(name or sources.SHIPPED_NAME)
        data = place.read() if place == sources.Local(SHIPPED) else _gathered(place)
        if name == given:
            return ModelFile(place.name, data)
        from inference.models.packs import Pack

        return ModelFile(place.name + TTA, Pack.of(data).augmented().to_bytes())
    except OSError as error:
        raise InferenceError(f"cannot read the model {error.filename or given}: {error.strerror}") from error
    except ValueError as error:
        raise InferenceError(f"cannot use the model {given}: {error}") from error


def attach(model: ModelName | None, second_stage: bytes | None, rule: "Rule") -> bytes:
    """One file of this model's first stage, with this second stage or none, and this rule."""
    from inference.models.packs import Pack

    return Pack.of(resolve(model).data).with_second_stage(second_stage).with_rule(rule).to_bytes()


def _gathered(place: sources.Place) -> bytes:
    from inference.models.assembly import gather  # ONNX and YAML are not loaded for the shipped model

    return gather(place)
