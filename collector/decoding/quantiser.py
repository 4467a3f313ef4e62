"""How coarsely a video's key frame was compressed."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 8
_BLOCKS_SAMPLED = 1000
# Encoders spend about this many bits on each coefficient that they keep, whatever the codec and the quality.
_BITS_A_COEFFICIENT = 7
# An encoder that is starved of bits drops whole blocks, and leaves too few coefficients to judge by. So the step is
# taken to be at least this over the bits that it spent on a pixel.
_STARVED_STEP = 3.0
# An encoder may list its settings as text within the first bytes of a frame.
_SETTINGS_TEXT, _SETTINGS_WITHIN = re.compile(rb"[ -~]{64,}"), 4096
# A stream with a constant bit rate fills its frames up with this.
_PADDING = b"\xff" * 16
_INDEX = np.arange(_BLOCK)
_DCT = np.cos((2 * _INDEX + 1) * _INDEX[:, None] * np.pi / (2 * _BLOCK)) * np.where(_INDEX, 0.5, 0.125**0.5)[:, None]


def estimate_step(grey: NDArray[Any], compressed: bytes) -> float:
    """The quantiser's step in grey levels. FFmpeg reports it for H.264 only, so it is estimated alike for every codec.

    The frame's size tells how many coefficients the encoder kept, and the smallest of those is about one step.
    """
    text = sum(map(len, _SETTINGS_TEXT.findall(compressed, endpos=_SETTINGS_WITHIN)))
    bits_a_pixel = 8 * max(len(compressed) - text - compressed.count(_PADDING) * len(_PADDING), 1) / grey.size
    rows, columns = (side // _BLOCK for side in grey.shape)
    stride = max(1, round((rows * columns / _BLOCKS_SAMPLED) ** 0.5))
    blocks = grey[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK).swapaxes(1, 2)
    coefficients = (_DCT @ blocks[::stride, ::stride] @ _DCT.T).reshape(-1, _BLOCK**2)[:, 1:]
    kept_share = min(bits_a_pixel / _BITS_A_COEFFICIENT, 1)
    rank = int((1 - kept_share) * (coefficients.size - 1))
    return max(float(np.partition(np.abs(coefficients).ravel(), rank)[rank]), _STARVED_STEP / bits_a_pixel)
