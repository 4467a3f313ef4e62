"""An effect's result and assumptions, in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

WITH_CONTROL = (
    "This is the effect of the event only if, without it, the rate in {region} would have moved by as many points as "
    "in {control}, and nothing else reached just one of them at that time."
)
WITHOUT_CONTROL = (
    "This is the effect of the event only if the rate would otherwise have stayed level. A season, the news or a wave "
    "of cases would be counted as part of it. A control region takes out what two regions share."
)
LIMITS = (
    "It describes the people who pass these cameras, and assumes that the detector's errors were the same before and "
    "after. The interval allows for cameras that differ, and for shocks that move a whole region for days."
)


def explain(row: Mapping[str, Any]) -> Iterator[str]:
    """The result first, then the check of the days before the date, then what is assumed."""
    moved = (
        f"The {row['series']} rate for {row['region']} went from {row['before_rate']:.1%} to {row['after_rate']:.1%}"
    )
    if row["control"]:
        control = f"from {row['control_before_rate']:.1%} to {row['control_after_rate']:.1%}"
        moved += f", and for {row['control']} {control}. The difference in differences is"
    else:
        moved += ". The change is"
    verdict = " The data are compatible with no change." if row["change_low"] <= 0 <= row["change_high"] else ""
    yield f"{moved} {points(row, 'change')}, an odds ratio of {row['odds_ratio']:.2f}.{verdict}"
    yield _drift(row)
    yield (WITH_CONTROL if row["control"] else WITHOUT_CONTROL).format_map(row)
    yield LIMITS
    if row["why_unreliable"]:
        yield f"The estimate is not reliable: {row['why_unreliable']}."


def points(row: Mapping[str, Any], column: str) -> str:
    value, low, high = (f"{100 * row[column + part]:+.1f}" for part in ("", "_low", "_high"))
    return f"{value} points (95% interval {low} to {high})"


def _drift(row: Mapping[str, Any]) -> str:
    what = "the gap between the two" if row["control"] else "the rate"
    measured = f"Before the date, {what} moved each week by {points(row, 'weekly_drift')}."
    if row["weekly_drift_low"] <= 0 <= row["weekly_drift_high"]:
        return f"{measured} So there is no sign that {'they were not parallel' if row['control'] else 'it was moving'}."
    found = "They did not run parallel" if row["control"] else "It was already moving"
    return f"{measured} {found}, so part of the change may have come without the event."
