"""Whether a rate was taken in conditions in which its model counts masked and bare faces alike.

Standard library only, like `intervals`.
"""

from collections.abc import Iterable

from estimation.intervals import Interval, effective_size, wilson

TOO_SMALL = "faces too small for the model"
TOO_DARK = "light too poor for the model"
TOO_FEW = "too few sightings"
FEW_HOURS = "sightings in too few hours"
# Outside its fair range a model has been up to 21 points off, so this share of sightings adds about 5 at most.
MOST_UNFAIR_SHARE = 0.25


def why_unreliable(sightings: float, too_small: float, too_dark: float, *, precise: bool) -> str | None:
    """None for a reliable rate. Of the masked and unmasked `sightings`, some were taken outside the fair range."""
    if too_small + too_dark > MOST_UNFAIR_SHARE * sightings:
        return TOO_SMALL if too_small >= too_dark else TOO_DARK
    return None if precise else TOO_FEW


def why_day_unreliable(masked: int, unmasked: int, too_small: int, too_dark: int, *, precise: bool) -> str | None:
    """Sightings in one hour are alike, so a day may have plenty and still be imprecise."""
    why, sightings = why_unreliable(masked + unmasked, too_small, too_dark, precise=precise), masked + unmasked
    return FEW_HOURS if why == TOO_FEW and sightings and wilson(masked / sightings, sightings).reliable else why


def was_precise(why: str | None, rate: float, low: float, high: float) -> bool:
    """A stored reason cannot say whether an unfair rate was precise, which matters once that rate is corrected."""
    if why in (TOO_SMALL, TOO_DARK):
        return wilson(rate, effective_size(Interval(rate, low, high, False))).reliable
    return why is None


def median_width(parts: Iterable[tuple[float | None, float]]) -> float | None:
    """The median of several periods' median face widths, each weighted by its number of sightings."""
    known = sorted((width, weight) for width, weight in parts if width is not None and weight)
    remaining = sum(weight for _, weight in known) / 2
    for width, weight in known:
        if (remaining := remaining - weight) <= 0:
            return width
    return None
