"""How the cameras and the pipeline are doing."""

import shutil
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path

from collector.outcome import Outcome
from scheduler.monitoring import remedies
from scheduler.pipeline.clock_changes import TOLERANCE
from scheduler.pipeline.edits import check_camera
from scheduler.pipeline.timing import FAILURES_BEFORE_BACK_OFF
from scheduler.settings import Settings
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER
from storage import alerts, attempts, backlog, health, models, workers
from storage.alerts import WaitingAlert
from storage.health import CameraStatus, FutureFrames
from storage.models import StudyModel
from storage.workers import Heartbeat

OVERDUE = timedelta(minutes=2)
STALLED = {BEAT: timedelta(minutes=1), FETCH: timedelta(minutes=10), INFER: timedelta(minutes=10)}
LOCKED = "is locked by an open transaction in another session"
OURS = {
    attempts.MISSED: "was not fetched in time",
    attempts.INTERRUPTED: "was cut off in mid-fetch",
    attempts.NOT_STORED: "gave a frame that could not be stored",
}


class State(StrEnum):
    """Worst first."""

    MISCONFIGURED = "misconfigured"
    FAILING = "failing"
    BLOCKED = "blocked"  # its host has asked to be left alone
    UNCOLLECTED = "uncollected"  # the fault is on our side
    OK = "ok"
    NEW = "new"
    PAUSED = "paused"
    ARCHIVE = "archive"
    REMOVED = "removed"

    @property
    def needs_attention(self) -> bool:
        return self.is_cameras_fault or self is State.UNCOLLECTED

    @property
    def is_cameras_fault(self) -> bool:
        return self in (State.MISCONFIGURED, State.FAILING, State.BLOCKED)


@dataclass(frozen=True, slots=True)
class Health:
    state: State
    since: datetime | None = None
    why: str | None = None
    remedy: str | None = None
    until: datetime | None = None  # when a blocked host is asked again


def phrase(outcome: str) -> str:
    """Any outcome in `captures`, in words that follow a camera's name."""
    return OURS.get(outcome) or Outcome(outcome).phrase


def camera_health(camera: CameraStatus, now: datetime) -> Health:
    if camera.removed_at:
        return Health(State.REMOVED, camera.removed_at)
    if problem := check_camera(camera).problem if camera.edited else camera.problem:
        return Health(State.MISCONFIGURED, why=problem, remedy=remedies.MISCONFIGURED)
    if not camera.enabled:
        return Health(State.ARCHIVE if camera.url is None else State.PAUSED)
    if camera.locked:
        return Health(State.UNCOLLECTED, camera.last_frame_at, LOCKED, remedies.LOCKED)
    blocked_since = camera.failing_since or camera.last_frame_at
    if camera.paused_until and camera.paused_until > now:
        why = f"{phrase(Outcome.BLOCKED)}, so it is left alone until {camera.paused_until:%Y-%m-%d %H:%M:%S} UTC"
        return Health(State.BLOCKED, blocked_since, why, remedies.BY_OUTCOME[Outcome.BLOCKED], camera.paused_until)
    outcome = camera.last_outcome or ""  # An address that has not been tried has none, whatever an earlier one gave.
    why = outcome and ": ".join(filter(None, (phrase(outcome), camera.last_detail)))
    remedy = remedies.BY_OUTCOME.get(outcome)
    if outcome in (*OURS, Outcome.BUSY):
        return Health(State.UNCOLLECTED, camera.last_frame_at, why, remedy)
    if _is_failing(camera) and outcome != Outcome.BLOCKED:
        return Health(State.FAILING, camera.failing_since, why, remedy)
    if camera.next_due_at and now - camera.next_due_at > OVERDUE:
        return Health(State.UNCOLLECTED, camera.next_due_at, "is due, and nothing is fetching it", remedies.NOT_RUNNING)
    if outcome == Outcome.BLOCKED:
        return Health(State.BLOCKED, blocked_since, why, remedy)
    return Health(State.OK if outcome and camera.last_frame_at else State.NEW, why=why if camera.failures else None)


def _is_failing(camera: CameraStatus) -> bool:
    """Many cameras renew their picture less often than they are fetched, so a repeat or two is no failure."""
    return bool((camera.failures or 0) >= (FAILURES_BEFORE_BACK_OFF if camera.last_outcome == Outcome.STALE else 1))


@dataclass(frozen=True)
class Overview:
    cameras: Sequence[tuple[CameraStatus, Health]]
    workers: Sequence[Heartbeat]
    models: Sequence[StudyModel]
    backlog: int
    backlog_since: datetime | None
    set_aside: int
    set_aside_reason: str | None
    future_frames: FutureFrames | None
    waiting_alerts: Sequence[WaitingAlert]

    @property
    def stored_frames(self) -> int:
        return sum(camera.stored_frames or 0 for camera, _ in self.cameras)

    @property
    def stored_bytes(self) -> int:
        return sum(camera.stored_bytes or 0 for camera, _ in self.cameras)

    @property
    def bytes_a_day(self) -> float:
        """If each working camera keeps sending frames the size of its last."""
        working = (camera for camera, _ in self.cameras if camera.enabled and not _is_failing(camera))
        return float(sum((camera.last_frame_bytes or 0) * 86_400 / camera.spacing for camera in working))

    def free_disk(self, settings: Settings) -> int | None:
        """The bytes left for frames. None if their disk is not known, or if expiry will keep it from filling."""
        folder = settings.frames_disk or Path(settings.frames)
        if not folder.is_dir():
            return None
        free = shutil.disk_usage(folder).free
        fits = settings.keep_days and self.bytes_a_day * settings.keep_days <= free + self.stored_bytes
        return None if fits else free


def overview(study: Study, now: datetime) -> Overview:
    with study.database.read() as connection:
        return Overview(
            [(camera, camera_health(camera, now)) for camera in health.of_cameras(connection)],
            workers.alive(connection, now),
            models.every(connection),
            backlog.size(connection),
            health.next_waiting_since(connection),
            *health.set_aside_frames(connection),
            health.future_frames(connection, now + TOLERANCE),
            alerts.waiting(connection),
        )


def role_trouble(study: Study, role: str, now: datetime) -> str | None:
    """Why this machine's process in that role is unhealthy: it is gone, or finishes nothing while work waits."""
    with study.database.read() as connection:
        here = [
            w
            for w in workers.alive(connection, now)
            if w.role == role and w.name.startswith(f"{socket.gethostname()}:")
        ]
    if not here:
        return f"no {role} process is running on this machine"
    if now - (worked := min(worker.worked_at for worker in here)) > STALLED[role]:
        return f"the {role} process has finished no work since {worked:%Y-%m-%d %H:%M:%S} UTC"
    return None
