"""What one candidate's frames showed, without the faces that never moved."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median

from collector.outcome import Outcome, Result
from inference.pictures import Analysis
from scheduler.monitoring.verdicts import Evidence
from scheduler.pipeline.totals import outside_fair_range
from scheduler.views.fingerprints import boxes_of, grey_of, same_place
from scheduler.views.fixtures import still_shown
from scheduler.views.frames import AnalysedFrame
from storage.fixtures import Scope, Sighting
from storage.models import StudyModel

READABLE = ("mask", "no_mask")


@dataclass(frozen=True)
class _Frame:
    size: tuple[int, int]
    light: str
    sightings: list[Sighting]  # Candidates under the counting threshold too, since a poster's score comes and goes.


@dataclass
class Watch:
    attempts: int = 0
    repeats: int = 0
    failures: list[str] = field(default_factory=list)
    frames: list[_Frame] = field(default_factory=list)
    # For each sighting, the later frames that showed the same at its place, less those that did not.
    _stillness: dict[Sighting, int] = field(default_factory=dict)

    def add_result(self, result: Result) -> None:
        self.attempts += 1
        if result.outcome is Outcome.STALE and self.attempts > len(self.failures) + 1:
            self.repeats += 1
        elif result.outcome is not Outcome.OK:
            self.failures.append(": ".join(filter(None, (result.outcome.phrase, result.detail))))

    def add_frame(self, analysis: Analysis) -> None:
        """Keeps no pixels: each frame is asked whether it still shows what the earlier ones did."""
        size = analysis.width, analysis.height
        scope, grey = Scope(0, 0, *size), grey_of(analysis.pixels)
        frame = AnalysedFrame(len(self.frames), datetime.now(UTC), scope, grey, analysis.faces)
        earlier = [seen for other in self.frames if other.size == size for seen in other.sightings]
        unchanged = set(still_shown(frame, earlier))
        for seen in earlier:
            self._stillness[seen] = self._stillness.get(seen, 0) + (1 if seen in unchanged else -1)
        self.frames.append(_Frame(size, analysis.light, frame.sightings))

    def evidence(self, model: StudyModel) -> tuple[Evidence, int]:
        """And the most faces that were left out of one frame because they never moved."""
        posters = boxes_of(seen for seen, votes in self._stillness.items() if votes >= 0)
        widths: dict[str | None, list[float]] = defaultdict(list)
        heads = most_still = 0
        for frame in self.frames:
            counted = [seen for seen in frame.sightings if seen.counted_as]
            on_poster = [row.any() for row in same_place(boxes_of(counted)[:, None], posters)]
            people = [seen for seen, still in zip(counted, on_poster, strict=True) if not still]
            heads, most_still = heads + len(people), max(most_still, len(counted) - len(people))
            for seen in people:
                if seen.counted_as in READABLE:
                    widths[frame.light].append(seen.x2 - seen.x1)
        every = [width for some in widths.values() for width in some]
        seen_in_all = Evidence(
            *(len(self.frames), heads, len(every), round(median(every), 1) if every else None),
            *outside_fair_range(model, widths),
            failure=None if self.frames else self.failures[-1],
        )
        return seen_in_all, most_still
