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
    full_name = os.fspath(model or SHIPPED)
    name = full_name[: -len(TTA)] if full_name.lower().endswith(TTA) else full_name
    try:
        source = sources.locate(name or sources.SHIPPED_NAME)
        data = source.read() if source == sources.LocalFile(SHIPPED) else _read_model(source)
        if name == full_name:
            return ModelFile(source.name, data)
        from inference.models.packs import Pack

        return ModelFile(source.name + TTA, Pack.from_bytes(data).augmented().to_bytes())
    except OSError as error:
        raise InferenceError(f"cannot read the model {error.filename or full_name}: {error.strerror}") from error
    except ValueError as error:
        raise InferenceError(f"cannot use the model {full_name}: {error}") from error


def attach_second_stage(model: ModelName | None, second_stage: bytes | None, rule: "Rule") -> bytes:
    """One file of this model's first stage, with this second stage or none, and this rule."""
    from inference.models.packs import Pack

    return Pack.from_bytes(resolve(model).data).with_second_stage(second_stage).with_rule(rule).to_bytes()


def _read_model(source: sources.ModelSource) -> bytes:
    from inference.models.assembly import read_model  # ONNX and YAML are not loaded for the shipped model

    return read_model(source)
