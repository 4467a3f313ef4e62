"""The inference step: lease a batch, detect its faces, and count them."""

import logging
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache, partial
from itertools import islice

import cv2
import numpy as np

from inference.detector import Detector
from inference.errors import InferenceError
from inference.faces import CANDIDATE_SCORE, Box
from inference.pictures import Analysis, Picture, Unreadable
from inference.runtime.buffer_pool import BufferPool
from scheduler.models import pin_model, study_detector
from scheduler.pipeline.count import count_frames, set_aside
from scheduler.pipeline.reading import read_ahead, stored_pixels
from scheduler.retry import retry
from scheduler.views.fingerprints import Grey, grey_of
from scheduler.views.frames import AnalysedFrame
from scheduler.views.zones import search_regions
from scheduler.worker import INFER, Worker
from storage import backlog
from storage.backlog import Lease, WaitingFrame
from storage.errors import Unavailable, UnreadableFrame
from storage.fixtures import Scope

log = logging.getLogger(__name__)
TRIES = 3
SMALLEST_BATCH, FRAMES_A_COMMIT = 256, 32


class BacklogWorker:
    def __init__(self, worker: Worker) -> None:
        """Loads the counting model at once, so that a device that does not work stops the worker from starting."""
        self.worker, self.study = worker, worker.study
        self.detector: Callable[[int], Detector] = lru_cache(2)(partial(study_detector, self.study))
        first = self.detector(pin_model(self.study))
        self.batch_size = max(first.batch_size, SMALLEST_BATCH)
        self._allocate_grey = BufferPool(keep=2 * FRAMES_A_COMMIT).take
        self.broken: InferenceError | None = None
        worker.device = first.device
        worker.report()
        log.info("Detecting on %s with model %s", first.device, first.model_hash[:12])

    def step(self) -> int:
        """Analyse and count one batch. Returns its size, which is 0 when nothing waits."""
        with self.study.database.read() as connection:
            if backlog.is_empty(connection):
                return 0
        now = self.worker.clock()
        with self.study.database.write() as connection:
            if not (lease := backlog.lease(connection, self.worker.name, now, self.batch_size)):
                return 0
            regions = search_regions(connection, {frame.camera_id for frame in lease.frames})
        try:
            self._work(lease, regions)
        except (Unavailable, InferenceError, KeyboardInterrupt):  # these are not the frames' fault
            retry(partial(self._release, lease))
            raise
        return len(lease.frames)

    def _work(self, lease: Lease, regions: Mapping[int, Box]) -> None:
        first = lease.frames[0].capture_id
        if lease.earlier_tries >= TRIES:
            return self._commit(lease, [], {first: f"its analysis was cut short {TRIES} times"})
        detector = self.detector(lease.model_id)
        try:
            self._detect_and_commit(detector, lease, regions)
        except Unavailable:
            raise
        except Exception as error:
            self._require_working(detector)
            # The lease stays, and counts as a try: the next steps take these frames one by one.
            log.warning("Analysis of %d frames from capture %d failed: %r", len(lease.frames), first, error)
            if lease.earlier_tries + 1 == TRIES:
                self._commit(lease, [], {first: f"its analysis failed: {error!r:.300}"})
        return None

    def _detect_and_commit(self, detector: Detector, lease: Lease, regions: Mapping[int, Box]) -> None:
        """Each part of the batch is committed while the next is detected."""
        committing: Future[None] | None = None
        with closing(self._detect(detector, lease, regions)) as results, ThreadPoolExecutor(1) as committer:
            while not self.worker.stopping.is_set() and (part := dict(islice(results, FRAMES_A_COMMIT))):
                frames = [found for found in part.values() if isinstance(found, AnalysedFrame)]
                failures = {capture_id: found for capture_id, found in part.items() if isinstance(found, str)}
                if committing:
                    committing.result()
                committing = committer.submit(self._commit, lease, frames, failures)
            if committing:
                committing.result()
        if self.worker.stopping.is_set():
            self._release(lease)

    def _detect(
        self, detector: Detector, lease: Lease, regions: Mapping[int, Box]
    ) -> Generator[tuple[int, AnalysedFrame | str], None, None]:
        """Each capture, with its analysed frame or the reason why it has none."""
        unreadable = {}

        def read(frame: WaitingFrame) -> Picture:
            try:
                return Picture(self.study.frames.get(frame.frame_key), regions.get(frame.camera_id))
            except UnreadableFrame as error:
                unreadable[frame.capture_id] = str(error)
                return Picture(b"")

        with closing(read_ahead(read, lease.frames)) as pictures:
            for frame, result in zip(lease.frames, detector.analyse(pictures, CANDIDATE_SCORE), strict=True):
                if isinstance(result, Unreadable):
                    yield frame.capture_id, unreadable.get(frame.capture_id, result.reason)
                else:
                    yield frame.capture_id, self._analysed(frame, lease.model_id, result, regions.get(frame.camera_id))

    def _analysed(self, frame: WaitingFrame, model_id: int, analysis: Analysis, searched: Box | None) -> AnalysedFrame:
        scope = Scope(frame.camera_id, model_id, analysis.width, analysis.height)
        grey = grey_of(analysis.pixels, self._allocate_grey)
        return AnalysedFrame(frame.capture_id, frame.captured_at, scope, grey, analysis.faces, analysis.light, searched)

    def _commit(self, lease: Lease, frames: list[AnalysedFrame], failures: dict[int, str]) -> None:
        retry(partial(count_frames, self.study.database, lease.worker, frames, self._read_grey))
        retry(partial(set_aside, self.study.database, lease.model_id, failures))
        self.worker.worked(INFER)
        for capture_id, reason in failures.items():
            log.warning("Capture %d is set aside: %s", capture_id, reason)

    def _read_grey(self, key: str) -> Grey | None:
        pixels = stored_pixels(self.study.frames, key)
        return None if pixels is None else grey_of(pixels, self._allocate_grey)

    def _require_working(self, detector: Detector) -> None:
        """A detector that fails on a blank picture too is broken, and would set every frame aside."""
        blank = cv2.imencode(".jpg", np.zeros((64, 64, 3), np.uint8))[1].tobytes()
        try:
            list(detector.analyse([Picture(blank)]))
        except Exception as error:
            self.broken = InferenceError(f"the detector on {detector.device} has stopped working: {error}")
            raise self.broken from error

    def _release(self, lease: Lease) -> None:
        with self.study.database.write() as connection:
            backlog.release(connection, lease.model_id, [frame.capture_id for frame in lease.frames], lease.worker)
