"""Tells a frozen picture from a quiet street, by a fingerprint that fits in a camera's memory."""

import base64
import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from collector.decoding.images import Frame, Grey
from collector.quality import noise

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
_REMEMBERED = 8


def why_frozen(frame: Frame, memory: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """How the frame repeats an earlier one; or None, with what to add to `memory` once the frame is accepted."""
    digest = hashlib.blake2b(frame.preview.tobytes(), digest_size=6).hexdigest()
    recent = memory.get("recent", [])
    if digest in recent:
        return "the picture is the same as an earlier one", {}
    tiles, size = _tiles(frame.preview), [frame.picture.width, frame.picture.height]
    if (last := memory.get("last")) and last["size"] == size and _same_scene(frame, tiles, last):
        return "the picture is frozen: nothing has changed but a clock or the compression", {}
    last = {"size": size, "coding": frame.coding, "tiles": _packed(tiles)}
    if frame.grain is not None:
        last["grain"] = _packed(frame.grain)
    return None, {"recent": [*recent, digest][-_REMEMBERED:], "last": last}


def _same_scene(frame: Frame, tiles: NDArray[np.uint16], last: dict[str, Any]) -> bool:
    moved = np.abs(tiles.astype(int) - _unpacked(last["tiles"], tiles))
    most, median = _RECOMPRESSED_MOST, _RECOMPRESSED_MEDIAN
    if frame.grain is not None and "grain" in last:
        before = _unpacked(last["grain"], frame.grain)
        clock_ticked = moved.max() > 1.5 * moved[_MARGIN_ROWS:-_MARGIN_ROWS].max()
        if noise.is_fresh(before, frame.grain, clock_ticked):
            return False
        step = float(noise.steps(before, frame.grain).mean())
        most, median = max(most, step * _MOST_PER_STEP), max(median, step * _MEDIAN_PER_STEP)
    same_coding = frame.coding is not None and frame.coding == last["coding"]
    changed_rows = np.flatnonzero(moved.max(axis=1) > (0 if same_coding else most))
    return _only_a_clock(changed_rows) and bool(np.median(moved) <= median)


def _packed(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _unpacked(text: str, like: NDArray[Any]) -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(text), like.dtype).reshape(like.shape)


def _tiles(preview: Grey) -> NDArray[np.uint16]:
    height, width = preview.shape
    rows, columns = np.arange(_ROWS + 1) * height // _ROWS, np.arange(_COLUMNS + 1) * width // _COLUMNS
    sums = np.add.reduceat(np.add.reduceat(preview, columns[:-1], axis=1, dtype=np.int64), rows[:-1], axis=0)
    means: NDArray[np.int64] = sums * _LEVEL // np.outer(np.diff(rows), np.diff(columns))
    return means.astype("<u2")


def _only_a_clock(changed_rows: NDArray[np.intp]) -> bool:
    top, bottom = changed_rows[changed_rows < _MARGIN_ROWS], changed_rows[changed_rows >= _ROWS - _MARGIN_ROWS]
    return len(top) + len(bottom) == len(changed_rows) and max(len(top), len(bottom)) <= _CLOCK_ROWS
