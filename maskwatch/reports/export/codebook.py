"""What each column of a data package means, for its schemas and for a reader."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from maskwatch.reports.export.tables import Table
from maskwatch.reports.validation import MEANINGS, SHARES


class Field(NamedTuple):
    type: str
    """A type of Frictionless' Table Schema."""
    description: str


FIELDS = {
    "camera": Field("string", "The camera's name."),
    "day": Field("date", "The camera's local day."),
    "hour": Field("datetime", "The hour's first instant, in UTC. Hours are counted from the camera's local midnight."),
    "local_time": Field("string", "The same instant on the camera's clock, as HH:MM."),
    "frames": Field("integer", "Frames analysed."),
    "masked": Field("integer", "Sightings of a masked face. A person in two frames gives two sightings."),
    "unmasked": Field("integer", "Sightings of a bare face."),
    "unsure": Field("integer", "Sightings of a mask worn wrongly, or of a face that cannot be read."),
    "people": Field("integer", "Heads seen, whichever way they face. Empty if the model counts none."),
    "mask_rate": Field("number", "masked / (masked + unmasked). Empty if there are no such sightings."),
    "rate_low": Field("number", "The lower end of the rate's 95% interval, clustered by hour."),
    "rate_high": Field("number", "The upper end of that interval."),
    "reliable": Field(
        "boolean", "Whether the rate is precise, and was taken in conditions in which the model is fair."
    ),
    "why_unreliable": Field("string", "Why it is not."),
    "frames_expected": Field("integer", "The frames that the schedule gives in the whole day. Empty for an archive."),
    "coverage": Field("number", "frames / frames_expected, at most 1."),
    "face_width": Field("number", "The median width of the masked and unmasked faces, in pixels."),
    "too_small": Field("integer", "Masked and unmasked sightings taken where faces were too small for the model."),
    "too_dark": Field("integer", "Further masked and unmasked sightings taken in light too poor for the model."),
    "corrected_rate": Field("number", "The rate, corrected for the model's errors as measured by eye."),
    "corrected_low": Field("number", "The lower end of its 95% interval, which includes the correction's own error."),
    "corrected_high": Field("number", "The upper end of that interval."),
    "corrected_reliable": Field("boolean", "Whether the corrected rate is fit to publish."),
    "region": Field("string", "The region that the study put the camera in."),
    "tags": Field("string", "The camera's tags, separated by commas."),
    "latitude": Field("number", "In degrees north."),
    "longitude": Field("number", "In degrees east."),
    "timezone": Field("string", "The IANA time zone of the camera's days."),
    "min_interval": Field("integer", "The fewest seconds between frames, as last set. Empty for an archive."),
    "max_interval": Field("integer", "The most seconds between frames, as last set."),
    "verdict": Field(
        "string",
        "good, marginal, unfit, no_people or failing, at the time of the export. It is judged by the study's counting "
        "model, on the camera's latest week with counts. good means that people were seen and the model is fair there.",
    ),
    "verdict_reason": Field("string", "Why."),
    "people_per_frame": Field("number", "Heads a frame in that week, or faces if the model counts no heads."),
    "readable_share": Field("number", "The share of those that were counted as masked or unmasked."),
    "first_day": Field("date", "The first local day that the row holds for. Empty means from the start."),
    "last_day": Field("date", "The last such day. Empty means to the end."),
    "reason": Field("string", "Why, in the study's own words."),
    "old_view_at": Field("datetime", "The last frame that is known to show the old view, in UTC."),
    "new_view_at": Field("datetime", "The first frame that is known to show the new view."),
    "mask_as_mask": Field("number", "The masked sightings that one masked face gives, on average."),
    "mask_as_bare": Field("number", "The unmasked sightings that one masked face gives."),
    "bare_as_mask": Field("number", "The masked sightings that one bare face gives."),
    "bare_as_bare": Field("number", "The unmasked sightings that one bare face gives."),
    "false_mask": Field("number", "The masked sightings that a frame gives, whoever is in it."),
    "false_bare": Field("number", "The unmasked sightings that a frame gives, whoever is in it."),
}
_TYPES = dict.fromkeys((*SHARES, "kappa"), "number") | dict.fromkeys(("camera", "correction"), "string")
VALIDATION_FIELDS = {name: Field(_TYPES.get(name, "integer"), f"{meaning}.") for name, meaning in MEANINGS.items()}
INTRODUCTION = """
This is a [Frictionless data package](https://datapackage.org). `datapackage.json` holds these schemas, each file's
checksum, the software's version and the model's hash. The files are UTF-8, and an empty cell is a missing value. Text
that starts with `=`, `+`, `-` or `@` has an apostrophe before it, so that a spreadsheet does not run it.

## Recompute the rates

The rate of any set of rows is `sum(masked) / (sum(masked) + sum(unmasked))`.

A day's interval comes from its hours. With `n` sightings in an hour, `y` of them masked, `N` sightings in the day and
the day's rate `p`, the rate's variance is `sum((y - p n)^2 / (1 - n / N)) / N^2`. That gives an effective sample size
for Wilson's interval, after a widening for Bell and McCaffrey's degrees of freedom. maskwatch's
`estimation.intervals.rate_interval(masked, unmasked)` takes the hours' counts and gives the very numbers.

A corrected rate is `M / (M + B)`, kept within 0 to 1, where the faces `M` and `B` solve
`masked = mask_as_mask M + bare_as_mask B + false_mask frames` and
`unmasked = mask_as_bare M + bare_as_bare B + false_bare frames`.

For the camera-adjusted trend, fit a binomial model with an effect for each camera and each day to the daily counts.
Average every camera's predicted rate on each day, weighted by its mean sightings in a whole day. This gives maskwatch's
trend where no day lost hours. Where one did, maskwatch also adjusts for the time of day, from the hourly counts.
Each view of a camera has its own effect, and a share of the camera's weight by its number of days.
"""


def schema(table: Table) -> dict[str, Any]:
    described: dict[str, Any] = {"fields": [{"name": name, **each._asdict()} for name, each in _fields(table)]}
    if table.key:
        described["primaryKey"] = list(table.key)
    if table.name != "cameras":
        described["foreignKeys"] = [{"fields": ["camera"], "reference": {"resource": "cameras", "fields": ["camera"]}}]
    return described


def page(title: str, tables: Sequence[Table]) -> Iterator[str]:
    yield f"# Codebook: {title}\n{INTRODUCTION}"
    for table in tables:
        yield f"\n## {table.name}.csv\n\n{table.description}\n\n| Column | Type | Meaning |\n|---|---|---|\n"
        yield from (f"| `{name}` | {each.type} | {each.description} |\n" for name, each in _fields(table))


def _fields(table: Table) -> list[tuple[str, Field]]:
    known = VALIDATION_FIELDS if table.name == "validation" else FIELDS
    return [(name, known[name]) for name in table.columns]
