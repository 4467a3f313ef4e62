"""What it does to a camera's rate that a day was watched only in part. Arrays are cameras by days, then by hours.

Mornings and evenings differ, so a day that lost some hours has another rate although nobody changed. Each camera's own
days show how its hours differ, which gives the day an offset on the logit scale.
"""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from estimation.trend import Bools, Counts, Floats, usual_effort

HOURS = 24
TOLERANCE = 0.05  # of a usual day's frames: about an hour
MOST_CAMERA_DAYS = 25_000
NEARBY_DAYS = 7
RIDGE = 0.02  # settles the hours that the counts say nothing about
NEGLIGIBLE = 0.01  # a quarter of a point at most


def usual_days(effort: Counts) -> Bools:
    """The days with about as many frames as their camera usually gives."""
    usual = usual_effort(effort)[:, None]
    return np.asarray((effort >= usual * (1 - TOLERANCE)) & (effort <= usual * (1 + TOLERANCE)))


def worth_reading(seen: Bools, usual: Bools, days: Sequence[date]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The cameras and days whose hours to read: all, in a small study.

    A large one can do without a camera's part-day, as it does without a camera that is down. It needs hours only for
    the days that most cameras watched in part, and for some days nearby to compare them with.
    """
    if seen.size <= MOST_CAMERA_DAYS:
        return np.arange(len(seen)), np.arange(len(days))
    partial, cameras = seen & ~usual, np.count_nonzero(seen, axis=0)
    needy = 2 * np.count_nonzero(partial, axis=0) > cameras
    numbers = np.array([day.toordinal() for day in days])
    nearby = np.isin(numbers, numbers[needy, None] + np.arange(-NEARBY_DAYS, NEARBY_DAYS + 1))
    need = partial[:, needy] @ (1 / cameras[needy]) * usual[:, nearby].any(axis=1)
    chosen = np.argsort(-need, kind="stable")[: MOST_CAMERA_DAYS // max(int(nearby.sum()), 1)]
    return np.sort(chosen[need[chosen] > 0]), np.flatnonzero(nearby)


def day_offsets(frames: Floats, masked: Floats, unmasked: Floats, usual: Bools) -> tuple[Floats, Bools]:
    """How far the hours that were watched move each day's logit from a usual day's, and whether that can be told.

    Hours weigh by their frames, not by their sightings: when people come at other times, that is a real change.
    """
    sizes = masked + unmasked
    expected = frames * _ratio(sizes.sum(axis=1), frames.sum(axis=1))[:, None]
    busiest = (expected * usual[..., None]).sum(axis=1).argmax(axis=1)
    # As many frames at quite other hours do not make a usual day.
    usual = usual & (frames[np.arange(len(frames)), :, busiest] > 0)
    standard, watched = _shares((expected * usual[..., None]).sum(axis=1))[:, None], _shares(expected)
    overlap = np.maximum((watched * (standard > 0)).sum(axis=2), (standard * (watched > 0)).sum(axis=2))
    shift = ((watched - standard) * _hour_effects(masked, sizes)[:, None]).sum(axis=2)
    rate = _ratio((masked.sum(axis=2) * usual).sum(axis=1), (sizes.sum(axis=2) * usual).sum(axis=1))[:, None]
    # The effects are slopes at the camera's rate, which moves by rate * (1 - rate) * shift. This is that in logits.
    offsets = np.log(np.maximum(1 + (1 - rate) * shift, 0.05) / np.maximum(1 - rate * shift, 0.05))
    comparable = overlap >= 0.5
    return offsets * (comparable & (np.abs(offsets) >= NEGLIGIBLE)), comparable


def _hour_effects(masked: Floats, sizes: Floats) -> Floats:
    """Peto's one-step estimate of each hour's log odds ratio. It compares hours within a day, so no trend gets in."""
    yes, total = masked.sum(axis=2), sizes.sum(axis=2)
    score = (masked - sizes * _ratio(yes, total)[..., None]).sum(axis=1)
    weighted = sizes * _ratio(yes * (total - yes), total * (total - 1))[..., None]
    information = (weighted.sum(axis=1) + RIDGE)[..., None] * np.eye(HOURS) - weighted.swapaxes(1, 2) @ _shares(sizes)
    return np.linalg.solve(information, score[..., None])[..., 0]


def _shares(parts: Floats) -> Floats:
    return _ratio(parts, parts.sum(axis=-1, keepdims=True))


def _ratio(part: Floats, whole: Floats) -> Floats:
    """0 for 0 / 0."""
    return part / np.maximum(whole, 1e-12)
