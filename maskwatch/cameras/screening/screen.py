"""Screens a list: fetches, detects while the next frames are awaited, and gives each camera a verdict."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from collector.address import redact
from inference.detector import Detector
from inference.faces import CANDIDATE_SCORE
from inference.models.resolver import ModelFile, resolve
from inference.pictures import Picture, Unreadable
from maskwatch.cameras.screening.candidates import Candidate
from maskwatch.cameras.screening.fetching import Fetcher
from maskwatch.cameras.screening.watching import Watch
from maskwatch.cameras.search import natural_key
from maskwatch.errors import InputError
from maskwatch.tables.writing import counted
from scheduler.monitoring.verdicts import Assessment, Evidence, Verdict, assess
from scheduler.pipeline.timing import FAILURES_BEFORE_BACK_OFF
from scheduler.settings import Settings
from scheduler.study import Study
from storage import cameras, models, schedule
from storage.cameras import Camera
from storage.models import StudyModel
from storage.schema import DEFAULT_INTERVAL

FROZEN_AFTER = FAILURES_BEFORE_BACK_OFF * DEFAULT_INTERVAL[0]  # The seconds after which a study calls a camera failing.
RANK: dict[Verdict | None, int] = {verdict: place for place, verdict in enumerate(Verdict)}


@dataclass(frozen=True)
class Background:
    """What a screen takes from the study, if there is one."""

    model: ModelFile
    cameras: Mapping[str, Camera] = field(default_factory=dict)
    paused_hosts: Mapping[str, float] = field(default_factory=dict)  # The seconds that remain.


@dataclass(frozen=True)
class Screened:
    candidate: Candidate
    assessment: Assessment
    frames: int = 0
    size: tuple[int, int] | None = None

    def cells(self) -> dict[str, Any]:
        found = self.assessment
        return {
            "camera": self.candidate.name,
            "verdict": found.verdict and found.verdict.value,
            "reason": found.reason,
            "resolution": self.size and "{}x{}".format(*self.size),
            "people_per_frame": found.people_per_frame,
            "face_width": found.face_width,
            "readable_share": found.readable_share,
            "frames": self.frames,
            "url": redact(self.candidate.url) or None,
        }


def read_background(settings: Settings) -> Background:
    """Makes no study. The verdicts must hold for the model that will count, so a study's own model comes first."""
    if not (settings.database_url or settings.sqlite_file.exists()):
        return Background(resolve(settings.model))
    with Study(settings) as study:
        now = study.now()
        with study.database.read() as connection:
            model = models.counting_model(connection)
            is_replaced = settings.model and not models.is_in_use(connection)
            file = None if not model or is_replaced else ModelFile(model.name, models.model_file(connection, model.id))
            known = {camera.name: camera for camera in cameras.every(connection)}
            pauses = {host: (end - now).total_seconds() for host, end in schedule.paused_hosts(connection, now).items()}
    return Background(file or resolve(settings.model), known, pauses)


def screen(
    settings: Settings,
    background: Background,
    candidates: Sequence[Candidate],
    frames: int,
    every: float,
    advance: Callable[[int], None],
) -> list[Screened]:
    """Best first. `advance` counts attempts, of which each candidate with a good row has `frames`."""
    detector = Detector(background.model, settings.device, settings.threads)
    if not detector.model.tells_masks:
        raise InputError(f"{background.model.name} finds faces but cannot tell masks: give it a second stage")
    watches, in_detector = [Watch() for _ in candidates], deque[Watch]()

    def pictures() -> Iterator[Picture]:
        for place, result, settled in Fetcher(settings, frames, every, background.paused_hosts).run(candidates):
            watches[place].add_result(result)
            advance(settled)
            if result.picture:
                in_detector.append(watches[place])
                yield Picture(result.picture.data)

    for analysis in detector.analyse(pictures(), CANDIDATE_SCORE):
        if isinstance(analysis, Unreadable):
            in_detector.popleft().failures.append(f"sends a picture that cannot be analysed: {analysis.reason}")
        else:
            in_detector.popleft().add_frame(analysis)
    rule, fair = detector.rule, detector.rule.fair_range
    model = StudyModel(0, detector.model_hash, "", False, False, rule.counts_people, fair.good_light, fair.poor_light)
    screened = [_judge(candidate, watch, model, every) for candidate, watch in zip(candidates, watches, strict=True)]
    return sorted(screened, key=_merit)


def _judge(candidate: Candidate, watch: Watch, model: StudyModel, every: float) -> Screened:
    if candidate.problem:
        return Screened(candidate, assess(Evidence(failure=candidate.problem), None))
    seen, still = watch.evidence(model)
    doubt = None
    if seen.frames == 1 and watch.repeats:
        doubt = f"its picture did not change in {watch.repeats * every:,g} s"
        if watch.repeats * every >= FROZEN_AFTER:
            seen, doubt = replace(seen, failure=doubt), None
        else:
            doubt += ", so it is frozen or needs a longer --every"
    elif seen.frames and 2 * len(watch.failures) >= watch.attempts:
        doubt = f"{len(watch.failures)} of {watch.attempts} attempts failed, as it {watch.failures[-1]}"
    found = assess(seen, model.fair_width)
    if doubt and found.verdict is Verdict.GOOD:
        found, doubt = replace(found, verdict=Verdict.MARGINAL, reason=doubt), None
    posters = f"left out as posters: {counted(still, 'face')} that never moved" if still else None
    found = replace(found, reason="; ".join(filter(None, (found.reason, doubt, posters))))
    return Screened(candidate, found, seen.frames, watch.frames[-1].size if watch.frames else None)


def _merit(screened: Screened) -> tuple[int, float, list[str | int]]:
    """Within a verdict, a camera with more readable faces gives a narrower interval."""
    found = screened.assessment
    readable_per_frame = (found.people_per_frame or 0) * (found.readable_share or 0)
    return RANK[found.verdict], -readable_per_frame, natural_key(screened.candidate.name)
