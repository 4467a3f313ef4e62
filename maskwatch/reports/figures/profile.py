"""A profile: the rate by hour or weekday, above the number of people in a frame."""

from matplotlib.figure import Figure

from maskwatch.errors import InputError
from maskwatch.reports.figures import parts
from maskwatch.reports.plot_style import COLOURS
from maskwatch.reports.profiles import WEEKDAYS, ProfileReport
from maskwatch.reports.query import ProfileBy

HOURS = range(24)


def draw_profile(figure: Figure, report: ProfileReport) -> None:
    names: list[int | str] = [*HOURS] if report.by is ProfileBy.hour else [*WEEKDAYS]
    rows = {names.index(row[report.by]): row for row in report.rows}
    if not (rated := {x: row for x, row in rows.items() if row["mask_rate"] is not None}):
        raise InputError(parts.NO_SIGHTINGS)
    rates, crowd = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    xs, (ys, lows, highs) = (
        list(rated),
        ([row[c] for row in rated.values()] for c in ("mask_rate", "rate_low", "rate_high")),
    )
    rates.vlines(xs, lows, highs, color=COLOURS[0], alpha=0.3, linewidth=5)
    rates.plot(xs, ys, "o", color=COLOURS[0], markersize=4, clip_on=False, label="Adjusted for cameras")
    if unreliable := {x: row["mask_rate"] for x, row in rated.items() if not row["reliable"]}:
        parts.hollow_dots(rates, list(unreliable), list(unreliable.values()), COLOURS[0])
    parts.rate_axis(rates, "Faces with a mask (bar: 95% interval)")
    counted = "people" if any(row["people_per_frame"] is not None for row in rows.values()) else "sightings"
    crowd.bar(list(rows), [row[f"{counted}_per_frame"] or 0 for row in rows.values()], color=parts.BARS)
    crowd.set(ylabel=f"{counted.capitalize()}\na frame", xlim=(-0.6, len(names) - 0.4))
    if report.by is ProfileBy.hour:
        crowd.set_xticks(HOURS[::3], [f"{hour:02}:00" for hour in HOURS[::3]])
        crowd.set_xlabel("Start of the hour, in each camera's local time")
    else:
        crowd.set_xticks(range(len(WEEKDAYS)), WEEKDAYS)
    parts.add_title(figure, report.title)
    parts.add_legend(figure, rates)
