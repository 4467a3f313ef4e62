"""Finds when a camera was turned, zoomed or replaced, from the scenes of its frames.

A run of frames is compared with the run before it. The mean similarity between the runs is set against the mean
similarity within each, so crowds, darkness and a tour of several views lower both and are no change.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scheduler.study import Study
from scheduler.views.scenes import unit_vectors
from storage import view_changes
from storage.camera_locks import locked_among
from storage.database import Lock, lock
from storage.view_changes import Scene, ViewChange

LASTING = timedelta(hours=24)  # a new view must last through a whole day's light, and outlast most weather
SHORTEST_HISTORY = timedelta(hours=12)
EARLIER_SCENES = 336  # a week's
LONGEST_RUN = 144  # of a new view; a change further back than this would have been found by an earlier check
MOST_SHARED = 0.5  # of the similarity within a run, where the runs show different views
LEAST_EVIDENCE = 3.0  # a run's frames times their similarity: a crowded or panning camera needs more frames


def check_views(study: Study, new_scenes: int = 1) -> None:
    """Look for changes of view in every camera that has at least so many new scenes."""
    with study.database.read() as connection:
        camera_ids = view_changes.cameras_with_new_scenes(connection, new_scenes)
    for camera_id in camera_ids:
        with study.database.read() as connection:
            scenes, known = view_changes.scenes_of(connection, camera_id), view_changes.of(connection, [camera_id])
        times = [scene.captured_at for scene in scenes]
        cuts = [0, *(bisect_left(times, change.new_view_at) for change in known), len(scenes)]
        found = [change for start, end in pairwise(cuts) for change in find_changes(camera_id, scenes[start:end])]
        # Scenes from before a change are dropped, so that a change which a user deletes is not found again.
        keep_from = max([*times[-EARLIER_SCENES - LONGEST_RUN :][:1], *(c.new_view_at for c in found)], default=None)
        with study.database.write() as connection:
            lock(connection, Lock.TOTALS, [camera_id])
            unchanged = view_changes.of(connection, [camera_id]) == known  # another beat may have been quicker
            if keep_from and unchanged and not locked_among(connection, [camera_id]):
                view_changes.add(connection, found)
                view_changes.mark_checked(connection, camera_id, keep_from, times[-1])


def find_changes(camera_id: int, scenes: Sequence[Scene]) -> Iterator[ViewChange]:
    """The scenes are in order of time."""
    runs = _RunsInTime(scenes)
    first_new = next((number for number, scene in enumerate(scenes) if not scene.checked), len(scenes))
    view_start, split = 0, max(first_new - LONGEST_RUN, 1)
    while split < len(scenes):
        if (end := runs.end_of_other_view(view_start, split)) is not None:
            best = runs.best_split(view_start, split, end)
            if runs.end_of_other_view(view_start, best) is not None:
                yield ViewChange(camera_id, scenes[best - 1].captured_at, scenes[best].captured_at)
                view_start, split = best, max(best, split)
        split += 1


def show_different_views(ones: Sequence[bytes], others: Sequence[bytes]) -> bool:
    """For two sets of scenes' fingerprints. False where they are too few or too varied to tell."""
    return bool(ones and others) and _Runs([*ones, *others]).differ(0, len(ones), len(ones) + len(others))


class _Runs:
    def __init__(self, fingerprints: Iterable[bytes]) -> None:
        self._vectors = unit_vectors(fingerprints)
        self._sums = np.cumsum(np.vstack([np.zeros(self._vectors.shape[1]), self._vectors]), axis=0)

    def differ(self, start: int, split: int, end: int) -> bool:
        before, after = self._similarity_within(start, split), self._similarity_within(split, end)
        if min(before * (split - start), after * (end - split)) < LEAST_EVIDENCE:
            return False
        return bool(self._mean(start, split) @ self._mean(split, end) < MOST_SHARED * min(before, after))

    def _mean(self, start: int, end: int) -> NDArray[np.float64]:
        return np.asarray((self._sums[end] - self._sums[start]) / (end - start))

    def _similarity_within(self, start: int, end: int) -> float:
        """The mean over all pairs of different frames."""
        count, mean = end - start, self._mean(start, end)
        return float(count * (mean @ mean) - 1) / (count - 1) if count > 1 else 0.0


class _RunsInTime(_Runs):
    def __init__(self, scenes: Sequence[Scene]) -> None:
        super().__init__(scene.fingerprint for scene in scenes)
        self._times: list[datetime] = [scene.captured_at for scene in scenes]

    def end_of_other_view(self, view_start: int, split: int) -> int | None:
        """The end of the run that starts at `split`, if that run is long enough and shows another view than before."""
        start = max(view_start, split - EARLIER_SCENES)
        if self._times[split] - self._times[start] < SHORTEST_HISTORY:
            return None
        if (before := self._similarity_within(start, split)) * (split - start) < LEAST_EVIDENCE:
            return None
        day_later = bisect_left(self._times, self._times[split] + LASTING)
        if (end := max(day_later + 1, split + math.ceil(1.5 * LEAST_EVIDENCE / before))) > len(self._times):
            return None
        return end if self.differ(start, split, end) else None

    def best_split(self, view_start: int, split: int, end: int) -> int:
        """A run stands out while it still begins with a few frames of the old view. This finds the first new one."""
        old, new = self._mean(max(view_start, split - EARLIER_SCENES), split), self._mean(split, end)
        newness = (self._vectors[split:end] - (old + new) / 2) @ (new - old)
        return split + int(np.cumsum(newness[::-1])[::-1].argmax())
