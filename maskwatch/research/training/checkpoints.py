"""Checkpoints. They are read as plain tensors, so a file from elsewhere cannot run code."""

from pathlib import Path
from typing import Any

import torch

from maskwatch.errors import InputError
from maskwatch.research.training.network import FACING_LOGIT, Cascade

SHIPPED_CHECKPOINT = Path(__file__).with_name("shipped.pt")


def with_facing_output(weights: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Checkpoints of 0.2.0 and before lack the last output. It starts out saying that every head shows its face."""
    return {
        name: torch.cat([value, torch.full_like(value[:1], 3.0 if value.ndim == 1 else 0.0)])
        if ".head" in name and len(value) == FACING_LOGIT
        else value
        for name, value in weights.items()
    }


def read_checkpoint(path: Path) -> tuple[Cascade, dict[str, Any]]:
    """The averaged weights as a model, and all that the file holds."""
    model = Cascade()
    with path.open("rb") as file:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
            for name in ("weights", "live", "origin"):
                if state.get(name):
                    state[name] = with_facing_output(state[name])
            model.load_state_dict(state["weights"])
        except Exception as error:  # unpickling can raise anything
            raise InputError(f"{path} is not a checkpoint from `maskwatch train`") from error
    return model.eval(), state


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """A run that is killed while writing keeps its previous checkpoint."""
    partial = path.with_name(f"{path.name}.partial")
    torch.save(state, partial)
    partial.replace(path)
