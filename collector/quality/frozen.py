"""Tells a frozen picture from a quiet street, by a fingerprint that fits in a camera's state."""

import numpy as np
from numpy.typing import NDArray

from collector.decoding.images import DecodedPicture, Grey
from collector.quality import noise
from collector.state import CameraState, Fingerprint, short_hash

_ROWS, _COLUMNS = 24, 16
# Tile means are kept in 256ths of a grey level, fine enough to show sensor noise.
_LEVEL = 256
# Compressing one picture twice, differently, moves tiles by less than this: any one, and the median one.
_RECOMPRESSED_MOST, _RECOMPRESSED_MEDIAN = 1.5 * _LEVEL, 0.25 * _LEVEL
# Coarse video moves them more, in proportion to its quantiser's step.
_MOST_PER_STEP, _MEDIAN_PER_STEP = _LEVEL / 5, _LEVEL / 50
# Clocks and tickers lie in this many rows of tiles at the top or the bottom, and are at most so many high.
_MARGIN_ROWS, _CLOCK_ROWS = 5, 4
# Servers behind one address can take turns at handing out their own old pictures.
_HASHES_KEPT = 8


def why_frozen(decoded: DecodedPicture, state: CameraState, if_accepted: CameraState) -> str | None:
    """How the picture repeats an earlier one. If it is new, its fingerprint is written to `if_accepted`."""
    pixel_hash = short_hash(decoded.thumbnail.tobytes())
    if pixel_hash in state.recent_hashes:
        return "the picture is the same as an earlier one"
    samples = None if decoded.pixel_samples is None else decoded.pixel_samples.tobytes()
    new = Fingerprint(decoded.size, decoded.compression, _tiles(decoded.thumbnail).tobytes(), samples)
    if state.last_picture and _same_scene(state.last_picture, new):
        return "the picture is frozen: nothing has changed but a clock or the compression"
    if_accepted.recent_hashes = [*state.recent_hashes, pixel_hash][-_HASHES_KEPT:]
    if_accepted.last_picture = new
    return None


def _same_scene(last: Fingerprint, new: Fingerprint) -> bool:
    if last.size != new.size:
        return False
    before, after = (
        np.frombuffer(picture.tiles, "<u2").reshape(_ROWS, _COLUMNS).astype(int) for picture in (last, new)
    )
    moved = np.abs(after - before)
    most, median = _RECOMPRESSED_MOST, _RECOMPRESSED_MEDIAN
    if last.pixel_samples and new.pixel_samples:
        samples = [np.frombuffer(data, np.uint8).reshape(2, -1) for data in (last.pixel_samples, new.pixel_samples)]
        clock_ticked = moved.max() > 1.5 * moved[_MARGIN_ROWS:-_MARGIN_ROWS].max()
        if noise.is_fresh(samples[0], samples[1], clock_ticked):
            return False
        step = float(noise.steps(*samples).mean())
        most, median = max(most, step * _MOST_PER_STEP), max(median, step * _MEDIAN_PER_STEP)
    same_compression = new.compression is not None and new.compression == last.compression
    changed_rows = np.flatnonzero(moved.max(axis=1) > (0 if same_compression else most))
    return _only_a_clock(changed_rows) and bool(np.median(moved) <= median)


def _tiles(thumbnail: Grey) -> NDArray[np.uint16]:
    height, width = thumbnail.shape
    rows, columns = np.arange(_ROWS + 1) * height // _ROWS, np.arange(_COLUMNS + 1) * width // _COLUMNS
    sums = np.add.reduceat(np.add.reduceat(thumbnail, columns[:-1], axis=1, dtype=np.int64), rows[:-1], axis=0)
    means: NDArray[np.int64] = sums * _LEVEL // np.outer(np.diff(rows), np.diff(columns))
    return means.astype("<u2")


def _only_a_clock(changed_rows: NDArray[np.intp]) -> bool:
    top, bottom = changed_rows[changed_rows < _MARGIN_ROWS], changed_rows[changed_rows >= _ROWS - _MARGIN_ROWS]
    return len(top) + len(bottom) == len(changed_rows) and max(len(top), len(bottom)) <= _CLOCK_ROWS
