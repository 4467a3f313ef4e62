"""Tells a sensor's noise from an encoder's in H.264, where the stream says how coarsely each block was compressed.

An encoder gives one picture the same pixels whenever it uses the same quantisers, and otherwise pixels that lie within
a fraction of a quantiser's step. What differs by more has come from the sensor. Since blocks are predicted from their
neighbours, a clock in one corner disturbs the whole picture as much as new quantisers do.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Two rows: the grey level of each sampled pixel, and its block's quantiser.
PixelSamples = NDArray[np.uint8]

_ROWS, _COLUMNS = 16, 24
_BLOCK = 16
# Below this many grey levels, rounding outweighs the step.
_FINEST_STEP = 4.0
# In steps, the mean difference that compression can make to a frozen scene. x264, over presets, qualities and bit
# rates, reached 0.33 when disturbed.
_UNDISTURBED, _DISTURBED = 0.07, 0.38


def sample(grey: NDArray[Any], parameters: Any) -> PixelSamples:
    """Pixels from the middle half of the picture, clear of clocks. `parameters` are PyAV's `VideoEncParams`."""
    height, width = grey.shape
    rows = np.linspace(height / 4, height * 3 / 4, _ROWS).astype(int).repeat(_COLUMNS)
    columns = np.tile(np.linspace(0, width, _COLUMNS + 2)[1:-1].astype(int), _ROWS)
    blocks_across = parameters.block_params(parameters.nb_blocks - 1).src_x // _BLOCK + 1
    blocks = rows // _BLOCK * blocks_across + columns // _BLOCK
    quantisers = [parameters.qp + parameters.block_params(block).delta_qp for block in blocks.tolist()]
    return np.stack([grey[rows, columns], quantisers]).astype(np.uint8)


def steps(before: PixelSamples, now: PixelSamples) -> NDArray[np.float64]:
    """At each sample, the coarser frame's step in grey levels: H.264's doubles with every six quantisers."""
    sizes: NDArray[np.float64] = np.maximum(2 ** ((np.maximum(before[1], now[1]) - 4.0) / 6), _FINEST_STEP)
    return sizes


def is_fresh(before: PixelSamples, now: PixelSamples, clock_ticked: bool) -> bool:
    """Whether two key frames differ by more than compressing one picture twice could make them."""
    difference = np.mean(np.abs(before[0].astype(int) - now[0]) / steps(before, now))
    return bool(difference > (_DISTURBED if clock_ticked or np.any(before[1] != now[1]) else _UNDISTURBED))
