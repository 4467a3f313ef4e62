"""What people found when they checked the model's counts, in review or in labelled frames."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from estimation.agreement import cohens_kappa
from estimation.checks import Sample
from estimation.prediction_powered import checked_rate
from estimation.validation import findings
from maskwatch.reports.query import Query
from maskwatch.reports.scope import Report, main_scope
from scheduler.corrections.evidence import gather
from storage import corrections, reports, reviews
from storage.database import Database
from storage.reviews import GivenAnswer

MEANINGS = {
    "camera": "The camera. It is empty in the last row, which is over all checks, each weighing the same",
    "answers": "Heads that were drawn at random and answered by eye",
    "labelled_frames": "Frames in which every face was labelled",
    "model_rate": "The model's mask rate in the frames that the checks were drawn from",
    "checked_rate": "The mask rate in the same frames, by prediction-powered inference from the checks",
    "checked_low": "The lower end of its 95% interval",
    "checked_high": "The upper end of its 95% interval",
    "agreement": "Of the faces that both the model and a person called masked or bare, the share called the same",
    "worn_wrongly": "Of the faces that could be told in review, the share with a mask worn wrongly",
    "cant_tell": "Of the faces that the model counted, as unsure too, the share that could not be told in review",
    "answered_twice": "Heads that two people answered, for the two who share the most",
    "kappa": "Cohen's kappa between those two people, over the six answers",
    "correction": "What corrects the camera: own, earlier, matching or unknown; or why nothing does: stale or unfit",
}
SHARES = ("model_rate", "checked_rate", "checked_low", "checked_high", "agreement", "worn_wrongly", "cant_tell")


def validation(database: Database, query: Query) -> Report:
    """A row for each of the query's cameras that was checked, then one for all. The query's dates are not used."""
    with database.read() as connection:
        if not (scope := main_scope(connection, query)):
            return Report(list(MEANINGS), [])
        model_id, cameras = scope.selection.model_id, reports.selected_cameras(connection, scope.selection)
        evidence, stored = gather(connection, model_id), corrections.of_model(connection, model_id)
        given = defaultdict(list)
        for answer in reviews.answers(connection):
            given[answer.camera_id].append(answer)
    checked = [camera for camera in cameras if camera.id in evidence and evidence[camera.id].samples]
    rows = [
        _row(camera.name, evidence[camera.id].samples, given[camera.id], own[-1].basis if own else None)
        for camera in checked
        for own in [stored.get(camera.id)]
    ]
    samples = [sample for camera in checked for sample in evidence[camera.id].samples]
    if samples := samples + (evidence[None].samples if None in evidence else []):
        rows.append(_row(None, samples, [answer for camera in checked for answer in given[camera.id]], None))
    return Report(list(MEANINGS), rows, scope.notes)


def _row(
    camera: str | None, samples: Sequence[Sample], given: Sequence[GivenAnswer], basis: str | None
) -> dict[str, Any]:
    found, rate, pairs = findings(samples), checked_rate(samples), _pairs(given)
    sizes = sum(each.answers for each in samples), sum(len(each.units) for each in samples if each.whole_frames)
    interval = (rate.rate, rate.low, rate.high) if rate else (None,) * 3
    shares = found.agreement, found.worn_wrongly, found.cant_tell
    values = camera, *sizes, found.model_rate, *interval, *shares, len(pairs), cohens_kappa(pairs), basis
    return dict(zip(MEANINGS, values, strict=True))


def _pairs(given: Sequence[GivenAnswer]) -> list[tuple[str, str]]:
    """Both answers about each head, from the two people who share the most heads."""
    by_head, by_people = defaultdict(list), defaultdict(list)
    for each in sorted(given, key=lambda each: each.reviewer):
        by_head[each.head_id].append(each)
    for one, other in (pair for answers in by_head.values() for pair in combinations(answers, 2)):
        by_people[one.reviewer, other.reviewer].append((one.answer, other.answer))
    return max(by_people.values(), key=len, default=[])
