"""Tells a frozen picture from a quiet street.

A picture is new if something in it has moved, if its light has changed, or if it has new sensor noise. Each must exceed
what compressing the last accepted picture again could do. Slow changes add up against that picture until they show.
"""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from collector.decoding.images import DecodedPicture, Grey
from collector.quality.noise import has_new_noise
from collector.state import CameraState, Fingerprint, short_hash

Tiles = NDArray[np.float64]

_ROWS, _COLUMNS = 24, 16
# Tile means are stored in 256ths of a grey level, which is fine enough to show sensor noise.
_STEPS_A_LEVEL = 256
# Clocks and tickers lie in this many rows of tiles at the top or the bottom, and are at most so many rows high.
_MARGIN_ROWS, _CLOCK_ROWS = 5, 4
_MIDDLE = slice(_MARGIN_ROWS, -_MARGIN_ROWS)
# Servers behind one address can take turns at handing out their own old pictures.
_HASHES_KEPT = 8

# Compression shifts each tile's mean at random. The expected shift is the quantiser's step over the tile's side, and
# the scatter is the standard deviation that the shifts really have. benchmarks/frozen_streams.py checks these limits.
_LEAST_EXPECTED_SHIFT = 0.15
# A scatter of more than this many expected shifts is not compression's.
_MOST_SCATTER = 5.0
# A tile has moved if it shifts by this many scatters. The limit stays within this range of expected shifts.
_MOVED_SCATTERS, _MOVED_RANGE = 9.0, (7.0, 16.0)
# Random shifts cancel out over the picture, and daylight does not, so it shows at a fraction of either measure.
_LIGHT_SCATTERS, _LIGHT_EXPECTED_SHIFTS = 0.7, 0.5
# If the last frame differed from the one before only in its light, this share of that limit is enough for light that
# goes on changing the same way. A mistake could then only repeat an empty street, and never count people again.
_TREND_SHARE = 0.4


class Change(Enum):
    NONE = auto()
    # The light has changed and nothing has moved, so the picture shows no passer-by.
    BRIGHTER = auto()
    DARKER = auto()
    OTHER = auto()


def why_frozen(decoded: DecodedPicture, state: CameraState, if_accepted: CameraState) -> str | None:
    """How the picture repeats an earlier one. If it is new, its fingerprint is written to `if_accepted`."""
    last = state.last_picture
    # A trend holds for one attempt only, so that a long freeze does not get many chances to pass the lower limit.
    trend = last.light_trend if last else 0
    if last:
        last.light_trend = 0
    pixel_hash = short_hash(decoded.thumbnail.tobytes())
    if pixel_hash in state.recent_hashes:
        return "the picture is the same as an earlier one"
    samples = None if decoded.pixel_samples is None else decoded.pixel_samples.tobytes()
    tiles = _pack_tiles(decoded.thumbnail)
    new = Fingerprint(decoded.size, decoded.compression, tiles, samples, round(decoded.step, 2))
    change = _change(last, new, trend) if last and last.size == new.size else Change.OTHER
    if change is Change.NONE:
        return "the picture is frozen: nothing has changed but a clock or the compression"
    new.light_trend = {Change.BRIGHTER: 1, Change.DARKER: -1}.get(change, 0)
    if_accepted.recent_hashes = [*state.recent_hashes, pixel_hash][-_HASHES_KEPT:]
    if_accepted.last_picture = new
    return None


def _change(last: Fingerprint, new: Fingerprint, trend: int) -> Change:
    before, after = _unpack_tiles(last.tiles), _unpack_tiles(new.tiles)
    shifts = after - before
    if new.compression is not None and new.compression == last.compression:
        # With the same settings, a still's encoder gives the same pixels wherever the picture is the same.
        return Change.NONE if _is_only_a_clock(shifts != 0) else Change.OTHER
    step = max(last.step, new.step)
    tile_side = (new.size[0] * new.size[1] / (_ROWS * _COLUMNS)) ** 0.5
    expected = max(step / tile_side, _LEAST_EXPECTED_SHIFT)
    from_light = _shifts_from_light(before + after, shifts)
    rest = np.abs(shifts - from_light)
    # Nine in ten normal values lie within 1.645 standard deviations. A quantile is not inflated by a few walkers.
    scatter = np.quantile(rest[_MIDDLE], 0.9) / 1.645
    moved = rest > np.clip(_MOVED_SCATTERS * scatter, _MOVED_RANGE[0] * expected, _MOVED_RANGE[1] * expected)
    if scatter > _MOST_SCATTER * expected or not _is_only_a_clock(moved):
        return Change.OTHER
    light_limit = max(_LIGHT_SCATTERS * scatter, _LIGHT_EXPECTED_SHIFTS * expected)
    brightening = shifts[_MIDDLE].mean()
    if np.sqrt(np.mean(from_light[_MIDDLE] ** 2)) > light_limit or trend * brightening > _TREND_SHARE * light_limit:
        return Change.BRIGHTER if brightening > 0 else Change.DARKER
    if last.pixel_samples and new.pixel_samples:
        clock_ticked = rest.max() > 1.5 * rest[_MIDDLE].max()
        if has_new_noise(last.pixel_samples, new.pixel_samples, step, clock_ticked):
            return Change.OTHER
    return Change.NONE


def _shifts_from_light(levels: Tiles, shifts: Tiles) -> Tiles:
    """The shifts that one change of brightness and contrast explains, fitted clear of the clocks.

    Contrast counts too, since a camera's automatic exposure holds the mean brightness steady as the daylight changes.
    """
    terms = np.stack([np.ones_like(levels), levels], axis=-1)
    fitted: Tiles = terms @ np.linalg.lstsq(terms[_MIDDLE].reshape(-1, 2), shifts[_MIDDLE].ravel())[0]
    return fitted


def _is_only_a_clock(changed: NDArray[np.bool_]) -> bool:
    rows = np.asarray(changed.any(axis=1))
    return not rows[_MIDDLE].any() and bool(max(rows[:_MARGIN_ROWS].sum(), rows[-_MARGIN_ROWS:].sum()) <= _CLOCK_ROWS)


def _pack_tiles(thumbnail: Grey) -> bytes:
    height, width = thumbnail.shape
    rows, columns = np.arange(_ROWS + 1) * height // _ROWS, np.arange(_COLUMNS + 1) * width // _COLUMNS
    sums = np.add.reduceat(np.add.reduceat(thumbnail, columns[:-1], axis=1, dtype=np.int64), rows[:-1], axis=0)
    means: NDArray[np.int64] = sums * _STEPS_A_LEVEL // np.outer(np.diff(rows), np.diff(columns))
    return means.astype("<u2").tobytes()


def _unpack_tiles(packed: bytes) -> Tiles:
    return np.asarray(np.frombuffer(packed, "<u2").reshape(_ROWS, _COLUMNS) / _STEPS_A_LEVEL)
