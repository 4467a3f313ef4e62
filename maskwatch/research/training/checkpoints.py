"""Checkpoints. They are read as plain tensors, so a file from elsewhere cannot run code."""

from pathlib import Path
from typing import Any

import torch

from maskwatch.errors import InputError
from maskwatch.research.training.network import Cascade

SHIPPED_CHECKPOINT = Path(__file__).with_name("shipped.pt")


def read_checkpoint(path: Path) -> tuple[Cascade, dict[str, Any]]:
    """The averaged weights as a model, and all that the file holds."""
    model = Cascade()
    with path.open("rb") as file:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
            model.load_state_dict(state["weights"])
        except Exception as error:  # unpickling can raise anything
            raise InputError(f"{path} is not a checkpoint from `maskwatch train`") from error
    return model.eval(), state


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """A run that is killed while writing keeps its previous checkpoint."""
    partial = path.with_name(f"{path.name}.partial")
    torch.save(state, partial)
    partial.replace(path)
