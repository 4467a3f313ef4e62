"""Where the shipped model is, and how a model is identified."""

import hashlib
from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "weights" / "detector.onnx"


def model_hash(data: bytes) -> str:
    """Identifies a model file, and so also the counting rule inside it."""
    return hashlib.sha256(data).hexdigest()
