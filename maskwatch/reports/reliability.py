"""The reasons that `why_unreliable` gives, beside those of `estimation.fairness`."""

from dataclasses import replace

from estimation.fairness import why_unreliable
from estimation.intervals import Interval

IMPRECISE = "too imprecise"
PARTLY_WATCHED = "only partly watched"
UNUSUAL_HOURS = "watched at unusual hours"
UNLINKED = "no camera in common with other periods"
NOT_PARALLEL = "not parallel before the date"
ALREADY_MOVING = "already moving before the date"
FEW_CAMERAS = "too few cameras"
FEW_WEEKS = "too few weeks"
UNKNOWN_CALIBRATION = "calibration of unknown origin"


def unfair(sightings: float, too_small: float, too_dark: float) -> str | None:
    """Why these sightings were taken outside the conditions in which the model is fair, if too many were."""
    return why_unreliable(sightings, too_small, too_dark, precise=True)


def judged(found: Interval | None, *objections: str | None) -> tuple[Interval | None, str | None]:
    """The interval, which is not reliable if there is any objection to it, and the first reason why it is not."""
    if found is None:
        return None, None
    why = next(filter(None, objections), None if found.reliable else IMPRECISE)
    return (replace(found, reliable=False) if why and found.reliable else found), why
