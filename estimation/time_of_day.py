"""What it does to a camera's rate that a day was watched only in part. Arrays are cameras by days, then by hours.

Mornings and evenings differ, so a day that lost some hours has another rate although nobody changed. Each camera's own
days show how its hours differ, which gives the day an offset on the logit scale.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from estimation.adjustment import usual_effort
from estimation.fixed_effects import Bools, Counts, Floats

HOURS = 24
TOLERANCE = 0.05  # of a usual day's frames: about an hour
# Reading hours is slow. In a study with more camera-days than this, only some cameras' hours are read.
MOST_CAMERA_DAYS, MOST_CAMERAS = 25_000, 500
NEARBY_DAYS = 7
RIDGE = 0.02  # settles the hours that the counts say little about
# Offsets are taken to spread this much before the hours are seen, so one that rests on few sightings stays near 0.
PRIOR_VARIANCE = 0.5**2
NEGLIGIBLE = 0.01  # an offset that moves a rate by a quarter of a point at most


@dataclass(frozen=True)
class DayOffsets:
    offsets: Floats
    """How far the hours that were watched move each day's logit from a usual day's."""
    variances: Floats
    comparable: Bools
    """Whether other days tie these hours to the usual ones. If not, the offset is 0."""


def usual_days(effort: Counts) -> Bools:
    """The days with about as many frames as their camera usually gives."""
    return _about(effort, usual_effort(effort)[:, None])


def days_to_read(effort: Counts, usual: Bools, whole: int, most_cameras: int | None = None) -> Bools:
    """The camera-days whose hours to read: those with less than a `whole` day's effort, and others to compare with.

    A large study can do without a camera's part-day, as it does without a camera that is down. It needs hours only
    where most cameras gave an unusual day, and only from some of them. `most_cameras` makes any study a large one.
    """
    ran = effort > 0
    if most_cameras is None and effort.size <= MOST_CAMERA_DAYS:
        return ran & _nearby(ran & ~(usual & _about(effort, whole)))
    unusual, cameras = ran & ~usual, np.count_nonzero(ran, axis=0)
    mostly_unusual = 2 * np.count_nonzero(unusual, axis=0) > cameras
    days = _nearby(mostly_unusual)
    # The fewer cameras ran on such a day, the more it needs each.
    need = unusual[:, mostly_unusual] @ (1 / cameras[mostly_unusual]) * usual[:, days].any(axis=1)
    limit = min(MOST_CAMERA_DAYS // max(int(days.sum()), 1), most_cameras or MOST_CAMERAS)
    need[np.argsort(-need, kind="stable")[limit:]] = 0
    return np.asarray(ran & np.outer(need > 0, days))


def _about(effort: Counts, other: Counts | int) -> Bools:
    return np.asarray((effort >= other * (1 - TOLERANCE)) & (effort <= other * (1 + TOLERANCE)))


def _nearby(days: Bools) -> Bools:
    padded = np.pad(days, [(0, 0)] * (days.ndim - 1) + [(NEARBY_DAYS, NEARBY_DAYS)])
    return np.asarray(sliding_window_view(padded, 2 * NEARBY_DAYS + 1, axis=-1).any(axis=-1))


def day_offsets(frames: Floats, masked: Floats, unmasked: Floats, usual: Bools) -> DayOffsets:
    """Hours weigh by their frames, not by their sightings: when people come at other times, that is a real change."""
    sizes = masked + unmasked
    expected = frames * _ratio(sizes.sum(axis=1), frames.sum(axis=1))[:, None]
    busiest = (expected * usual[..., None]).sum(axis=1).argmax(axis=1)
    # As many frames at quite other hours do not make a usual day.
    usual = usual & (frames[np.arange(len(frames)), :, busiest] > 0)
    standard, watched = _shares((expected * usual[..., None]).sum(axis=1))[:, None], _shares(expected)
    (effects, covariance), difference = _hour_effects(masked, sizes), watched - standard
    variances = ((difference @ covariance) * difference).sum(axis=2)
    trust = PRIOR_VARIANCE / (PRIOR_VARIANCE + variances)
    shift = trust * (difference * effects[:, None]).sum(axis=2)
    rate = _ratio((masked.sum(axis=2) * usual).sum(axis=1), (sizes.sum(axis=2) * usual).sum(axis=1))[:, None]
    # The effects are slopes at the camera's rate, which moves by rate * (1 - rate) * shift. This is that in logits.
    offsets = np.log(np.maximum(1 + (1 - rate) * shift, 0.05) / np.maximum(1 - rate * shift, 0.05))
    comparable = _comparable(watched, standard)
    return DayOffsets(offsets * (comparable & (np.abs(offsets) >= NEGLIGIBLE)), trust * variances, comparable)


def _comparable(watched: Floats, standard: Floats) -> Bools:
    """The days that hold half of a usual day, or half of which lie in hours that other days tie to the usual ones."""
    covered = (standard * (watched > 0)).sum(axis=2)
    ties = (watched > 0) & (covered > 0)[..., None]
    return np.asarray(np.maximum(covered, (watched * (ties.sum(axis=1, keepdims=True) > ties)).sum(axis=2)) >= 0.5)


def _hour_effects(masked: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Peto's one-step estimate of each hour's log odds ratio, and its covariance.

    It compares hours within a day, so no trend gets in.
    """
    yes, total = masked.sum(axis=2), sizes.sum(axis=2)
    score = (masked - sizes * _ratio(yes, total)[..., None]).sum(axis=1)
    weighted = sizes * _ratio(yes * (total - yes), total * (total - 1))[..., None]
    information = (weighted.sum(axis=1) + RIDGE)[..., None] * np.eye(HOURS) - weighted.swapaxes(1, 2) @ _shares(sizes)
    covariance = np.linalg.inv(information)
    return (covariance @ score[..., None])[..., 0], covariance


def _shares(parts: Floats) -> Floats:
    return _ratio(parts, parts.sum(axis=-1, keepdims=True))


def _ratio(part: Floats, whole: Floats) -> Floats:
    """0 for 0 / 0."""
    return part / np.maximum(whole, 1e-12)
