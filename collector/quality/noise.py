"""Tells a sensor's noise from an encoder's, in video that is fine enough to keep some of it.

Compressing one picture twice gives pixels that lie within a fraction of the quantiser's step. What differs by more has
come from the sensor. H.264 also states each block's quantiser, which allows a finer test: with the same quantisers, an
encoder gives one picture the same pixels. A clock spoils that for the whole picture, since each block is predicted from
its neighbours.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The first row holds the grey level of each sampled pixel. For H.264, a second holds its block's quantiser.
PixelSamples = NDArray[np.uint8]

_ROWS, _COLUMNS = 16, 24
_MACROBLOCK = 16
_COARSEST_QUANTISER = 51
# Below this many grey levels, rounding outweighs the step.
_FINEST_STEP = 3.0
# These are mean differences, in steps, that no frozen picture reaches. With x264 and x265 over many qualities and bit
# rates, the highest were 0.43 of the estimated step, and 0.33 of the stated one.
_OF_ESTIMATED_STEP, _OF_STATED_STEP, _WITH_SAME_QUANTISERS = 0.6, 0.38, 0.07
_FINEST_STATED_STEP = 4.0


def sample(grey: NDArray[Any], parameters: Any) -> PixelSamples:
    """Pixels from the middle half of the picture, clear of clocks. `parameters` are PyAV's `VideoEncParams` or None."""
    height, width = grey.shape
    rows = np.linspace(height / 4, height * 3 / 4, _ROWS).astype(int).repeat(_COLUMNS)
    columns = np.tile(np.linspace(0, width, _COLUMNS + 2)[1:-1].astype(int), _ROWS)
    samples = [grey[rows, columns]]
    if parameters is not None:
        blocks_across = parameters.block_params(parameters.nb_blocks - 1).src_x // _MACROBLOCK + 1
        blocks = rows // _MACROBLOCK * blocks_across + columns // _MACROBLOCK
        samples.append([parameters.qp + parameters.block_params(block).delta_qp for block in blocks.tolist()])
    return np.stack(samples).astype(np.uint8)


def is_at_coarsest(samples: PixelSamples) -> bool:
    """Whether H.264 has run out of quantisers. The encoder then drops parts of the picture, other ones each time."""
    return len(samples) > 1 and bool(np.median(samples[1]) >= _COARSEST_QUANTISER)


def has_new_noise(earlier: bytes, later: bytes, estimated_step: float, clock_ticked: bool) -> bool:
    """Whether two key frames' samples differ by more than compressing one picture twice could make them."""
    before, now = (np.frombuffer(samples, np.uint8).reshape(-1, _ROWS * _COLUMNS) for samples in (earlier, later))
    differences = np.abs(before[0].astype(int) - now[0])
    if len(before) == 1 or len(now) == 1:
        return bool(differences.mean() > _OF_ESTIMATED_STEP * max(estimated_step, _FINEST_STEP))
    # H.264's step doubles with every six quantisers, and the coarser frame's step is what counts.
    steps = np.maximum(2 ** ((np.maximum(before[1], now[1]) - 4.0) / 6), _FINEST_STATED_STEP)
    same_quantisers = not clock_ticked and np.array_equal(before[1], now[1])
    return bool(np.mean(differences / steps) > (_WITH_SAME_QUANTISERS if same_quantisers else _OF_STATED_STEP))
