"""Where the shipped model is, and how a model is identified."""

import hashlib
from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "weights" / "detector.onnx"
# The hashes of the models that releases have shipped, by release. A study on any but the present one is told of it.
RELEASED = {
    "0.1.0": "53f3ce91d9415eb104b38dec78fe364e79137a017eb0a9fb547d6e89691f52ae",
    "0.2.0": "e66da6a4591b9368324ad45e54c1348457b3d9140f3ae9418b0391f22ef5ee09",
    "0.3.0-preview": "6ec61250d7e49cb8751fee175b969ab5ea8615cfd1936b5374179ace19a80a5a",
    "0.3.0": "9695aaf2ef291eed726c18a37f751ff6a7df905ce3d3f44e5390a13dc20d3556",
}


def model_hash(data: bytes) -> str:
    """Identifies a model file, and so also the counting rule inside it."""
    return hashlib.sha256(data).hexdigest()
