"""The inference step: lease a batch, detect, commit."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import lru_cache, partial
from itertools import islice

import cv2
import numpy as np

from inference.detector import Detector
from inference.errors import InferenceError
from inference.faces import CANDIDATE_SCORE, Box
from inference.pictures import Analysis, Picture, Unreadable, decode
from scheduler.models import pin_model, study_detector
from scheduler.pipeline.count import commit
from scheduler.retry import retry
from scheduler.views.fingerprints import Grey, grey_of
from scheduler.views.fixtures import Frame
from scheduler.views.zones import search_regions
from scheduler.worker import INFER, Worker
from storage import backlog
from storage.database import Record
from storage.errors import MissingFrame, Unavailable
from storage.fixtures import View

log = logging.getLogger(__name__)
TRIES = 3
SMALLEST_BATCH, FRAMES_A_COMMIT = 256, 32
READERS = 4


class BacklogWorker:
    def __init__(self, worker: Worker) -> None:
        """Loads the counting model at once, so that a device that does not work stops the worker from starting."""
        self.worker, self.study = worker, worker.study
        self.detector: Callable[[int], Detector] = lru_cache(2)(partial(study_detector, self.study))
        first = self.detector(pin_model(self.study))
        self.batch_size = max(first.batch_size, SMALLEST_BATCH)
        self.broken: InferenceError | None = None
        worker.device = first.device
        worker.report()
        log.info("Detecting on %s with model %s", first.device, first.model_hash[:12])

    def step(self) -> int:
        """Work off one batch. Returns its size: 0 when nothing waits."""
        with self.study.database.read() as connection:
            if backlog.is_empty(connection):
                return 0
        with self.study.database.write() as connection:
            leased = backlog.lease(connection, self.worker.name, self.worker.clock(), self.batch_size)
            regions = search_regions(connection, {row.camera_id for row in leased})
        if not leased:
            return 0
        try:
            self._work(leased, regions)
        except (Unavailable, InferenceError, KeyboardInterrupt):  # not the frames' fault
            retry(partial(self._release, leased))
            raise
        return len(leased)

    def _work(self, leased: Sequence[Record], regions: Mapping[int, Box]) -> None:
        first = leased[0]
        if first.tries >= TRIES:
            return self._commit(first.model_id, [], {first.id: f"its analysis was cut short {TRIES} times"}, regions)
        detector = self.detector(first.model_id)
        try:
            self._detect_and_commit(detector, leased, regions)
        except Unavailable:
            raise
        except Exception as error:
            self._check(detector)
            # The lease stays, and counts as a try: the next steps take these frames one by one.
            log.warning("Analysis of %d frames from capture %d failed: %r", len(leased), first.id, error)
            if first.tries + 1 == TRIES:
                self._commit(first.model_id, [], {first.id: f"its analysis failed: {error!r:.300}"}, regions)
        return None

    def _detect_and_commit(self, detector: Detector, leased: Sequence[Record], regions: Mapping[int, Box]) -> None:
        """Each part of the batch is committed while the next is detected."""
        committing: Future[None] | None = None
        with closing(self._detect(detector, leased, regions)) as results, ThreadPoolExecutor(1) as committer:
            while not self.worker.stopping.is_set() and (part := dict(islice(results, FRAMES_A_COMMIT))):
                frames = [found for found in part.values() if isinstance(found, Frame)]
                failures = {capture_id: found for capture_id, found in part.items() if isinstance(found, str)}
                if committing:
                    committing.result()
                committing = committer.submit(self._commit, leased[0].model_id, frames, failures, regions)
            if committing:
                committing.result()
        if self.worker.stopping.is_set():
            self._release(leased)

    def _detect(
        self, detector: Detector, leased: Sequence[Record], regions: Mapping[int, Box]
    ) -> Generator[tuple[int, Frame | str], None, None]:
        """Each capture, with its analysed frame or the reason why it has none."""
        missing = {}

        def read(row: Record) -> Picture:
            try:
                return Picture(self.study.frames.get(row.frame_key), regions.get(row.camera_id))
            except MissingFrame as error:
                missing[row.id] = str(error)
                return Picture(b"")

        def pictures(readers: ThreadPoolExecutor) -> Iterator[Picture]:
            ahead = deque[Future[Picture]]()
            for row in leased:
                ahead.append(readers.submit(read, row))
                if len(ahead) > 2 * READERS:
                    yield ahead.popleft().result()
            yield from (reading.result() for reading in ahead)

        with ThreadPoolExecutor(READERS) as readers:
            for row, result in zip(leased, detector.analyse(pictures(readers), CANDIDATE_SCORE), strict=True):
                yield (
                    row.id,
                    missing.get(row.id, result.reason) if isinstance(result, Unreadable) else _frame(row, result),
                )

    def _commit(self, model_id: int, frames: list[Frame], failures: dict[int, str], regions: Mapping[int, Box]) -> None:
        def write() -> None:
            with self.study.database.write() as connection:
                commit(connection, model_id, frames, failures, regions, lru_cache(1)(self._recall))

        retry(write)
        self.worker.worked(INFER)
        for capture_id, reason in failures.items():
            log.warning("Capture %d is set aside: %s", capture_id, reason)

    def _recall(self, key: str) -> Grey | None:
        with suppress(MissingFrame):
            if not isinstance(pixels := decode(self.study.frames.get(key)), Unreadable):
                return grey_of(pixels)
        return None

    def _check(self, detector: Detector) -> None:
        """A detector that fails on a blank picture too is broken, and would set every frame aside."""
        blank = cv2.imencode(".jpg", np.zeros((64, 64, 3), np.uint8))[1].tobytes()
        try:
            list(detector.analyse([Picture(blank)]))
        except Exception as error:
            self.broken = InferenceError(f"the detector on {detector.device} has stopped working: {error}")
            raise self.broken from error

    def _release(self, leased: Sequence[Record]) -> None:
        with self.study.database.write() as connection:
            backlog.release(connection, leased[0].model_id, [row.id for row in leased], self.worker.name)


def _frame(row: Record, analysis: Analysis) -> Frame:
    view = View(row.camera_id, row.model_id, analysis.width, analysis.height)
    return Frame(row.id, row.captured_at, view, grey_of(analysis.pixels), analysis.faces)
