"""A draft of a paper's methods paragraph, with the study's own figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from estimation.fairness import median_width
from maskwatch.reports.export.summary import Summary
from maskwatch.tables.writing import counted
from storage.models import StudyModel

SIMULATED = "**These data are simulated, and say nothing about any real place.**\n\n"
STATISTICS = (
    "The mask rate is the share of masked among masked and unmasked sightings, so a person seen in two frames counts "
    "twice. Its 95% intervals are Wilson intervals with an effective sample size that allows for clustering by hour."
)
LIMITS = "The cameras are not a random sample of places, nor are passers-by a random sample of residents."
# By the column of the validation report without which the sentence is left out.
FINDINGS = {
    "agreement": "It agreed with the checks on {agreement:.1%} of the faces that both called masked or unmasked.",
    "checked_rate": "In the frames that were sampled, the checks give a rate of {checked_rate:.1%} (95% interval "
    "{checked_low:.1%} to {checked_high:.1%}) by prediction-powered inference.",
    "worn_wrongly": "A mask was worn wrongly on {worn_wrongly:.1%} of the faces that could be told.",
    "kappa": "On the {answered_twice:,} heads that two people judged, Cohen's kappa was {kappa:.2f}.",
}
OPTIONAL = """
## If you report a trend or an effect

Rates across cameras were adjusted for which cameras were running, by a binomial model with an effect for each view
of each camera and each day, standardised to a constant set of cameras. Days that lost hours were adjusted for the
time of day.

The change at a date is the difference between the mean adjusted daily rates after and before it, less the same
difference in the control region. Its interval allows for serial correlation between days and for clustering by camera.
"""


@dataclass(frozen=True)
class Provenance:
    version: str
    model: StudyModel
    simulated: bool


def methods(summary: Summary, provenance: Provenance) -> str:
    sentences = (*_collection(summary, provenance), STATISTICS, *_quality(summary), *_validation(summary), LIMITS)
    return f"# Methods (draft)\n\n{SIMULATED * provenance.simulated}{' '.join(sentences)}\n{OPTIONAL}"


def _collection(summary: Summary, provenance: Provenance) -> Iterator[str]:
    counts, cameras = summary.counts, len(summary.camera_ids)
    where = f" in {counted(len(summary.regions), 'region')}" if summary.regions else ""
    yield (
        f"We analysed {counted(counts['frames'], 'frame')} from {counted(cameras, 'camera')}{where}, taken from "
        f"{_spelt(summary.first_day)} to {_spelt(summary.last_day)}, with maskwatch {provenance.version}."
    )
    if summary.intervals:
        shortest, longest = min(summary.intervals), max(summary.intervals)
        every = f"{shortest:,} to {longest:,}" if shortest < longest else f"{shortest:,}"
        yield f"Live cameras were sampled every {every} seconds."
    if archived := cameras - len(summary.scheduled_ids):
        yield f"The frames of {counted(archived, 'camera')} came from an archive."
    if summary.exclusions:
        yield f"We left out {counted(summary.exclusions, 'span')} of camera-days, for the reasons in exclusions.csv."
    if summary.view_changes:
        yield f"A camera's view changed {counted(summary.view_changes, 'time')} (view_changes.csv)."
    people = f", among {counted(counts['people'], 'head')} seen" if "people" in counts else ""
    yield (
        f"An automatic detector (hash {provenance.model.hash}) counted {counts['masked']:,} masked and "
        f"{counts['unmasked']:,} unmasked face sightings{people}. A further {counts['unsure']:,} were worn wrongly or "
        "could not be read, and are on neither side of the rate. Nobody was identified or followed."
    )


def _quality(summary: Summary) -> Iterator[str]:
    if sightings := summary.counts["masked"] + summary.counts["unmasked"]:
        yield f"Over all sightings, the uncorrected rate was {summary.counts['masked'] / sightings:.1%}."
    if width := median_width(summary.widths.items()):
        yield f"The median face was about {width:.0f} pixels wide."
    if verdicts := ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in summary.verdicts.most_common()):
        yield f"By their latest week of counts, the cameras were rated: {verdicts}."
    reasons = "; ".join(f"{why}: {days:,}" for why, days in summary.flags.most_common() if why)
    yield (
        f"Of {counted(summary.flags.total(), 'camera-day')}, {summary.flags[None]:,} met the US National Center for "
        "Health Statistics' standards of precision and were within the face sizes and light in which the detector is "
        "known to count masked and unmasked faces alike."
        + (f" The others were flagged ({reasons})." if reasons else "")
    )


def _validation(summary: Summary) -> Iterator[str]:
    if (checks := summary.checks) is None:
        yield "The detector's counts were not checked by eye on these cameras."
    else:
        done = (
            checks["answers"]
            and f"{counted(checks['answers'], 'head')}, drawn at random and judged blind to its answer",
            checks["labelled_frames"] and counted(checks["labelled_frames"], "fully labelled frame"),
        )
        yield f"The detector was checked against {', and '.join(filter(None, done))}."
        yield from (text.format_map(checks) for name, text in FINDINGS.items() if checks[name] is not None)
    if summary.corrected_days:
        yield f"Rates corrected for its errors are given for {counted(summary.corrected_days, 'camera-day')}."
    else:
        yield "The rates are not corrected for the detector's errors."


def _spelt(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
