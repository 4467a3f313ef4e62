"""Finds what is wrong with a study at one moment, and what is known to be right again."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from rich.filesize import decimal

from scheduler.monitoring.health import Overview, State, overview
from scheduler.settings import Settings
from scheduler.study import Study
from storage import health, view_changes
from storage.view_changes import ViewChange

NO_FRAMES, BACKLOG, DISK = "no_frames", "backlog", "disk"
USUAL_WAIT = timedelta(seconds=30)  # A frame that has waited less for analysis is no backlog.
LOW_DISK_DAYS, ENOUGH_DISK_DAYS = 7, 10  # The gap keeps a disk that hovers at a week from alerting again and again.
RECENT_VIEW = timedelta(days=14)  # A change of view takes a day or more to be found. An older one is an archive's.
ANY_TIME = timedelta(days=365)


@dataclass(frozen=True)
class Trouble:
    what: str  # Words that follow the camera's name, or a whole clause if there is no camera.
    detail: str | None
    remedy: str
    camera: str | None = None
    since: datetime | None = None  # None where it counts from when it is first noticed.
    lead: timedelta = timedelta()  # It may be told this much early, to share a message with another trouble.
    tried_at: datetime | None = None  # For a camera that is still being tried, its latest attempt.
    is_event: bool = False  # It is told at once, and has no end.


@dataclass(frozen=True)
class Recovery:
    what: str
    camera: str | None = None


@dataclass
class Findings:
    """Each is keyed by what it is about. A key that is in none of them no longer matters, like a removed camera's."""

    troubles: dict[str, Trouble] = field(default_factory=dict)
    recoveries: dict[str, Recovery] = field(default_factory=dict)
    undecided: set[str] = field(default_factory=set)


def find(study: Study, now: datetime, known: Collection[str]) -> Findings:
    """Recoveries are looked for among the `known` keys."""
    seen, found = overview(study, now), Findings()
    with study.database.read() as connection:
        waiting_since, changes = health.live_waiting_since(connection), view_changes.of(connection)
    _no_frames(found, seen)
    _disk(found, seen, study.settings)
    _backlog(found, seen, waiting_since if waiting_since and now - waiting_since > USUAL_WAIT else None)
    _cameras(found, seen, known)
    _views(found, seen, [change for change in changes if now - change.new_view_at < RECENT_VIEW])
    return found


def _cameras(found: Findings, seen: Overview, known: Collection[str]) -> None:
    for camera, current in seen.cameras:
        key = f"camera:{camera.id}"
        if current.state.needs_attention:
            what, _, detail = (current.why or "").partition(": ")
            if misconfigured := current.state is State.MISCONFIGURED:
                what, detail = "is misconfigured", current.why or ""
            found.troubles[key] = Trouble(
                *(what, detail, current.remedy or "", camera.name),
                since=camera.failing_since if current.state in (State.FAILING, State.BLOCKED) else None,
                # Cameras that break together are found to be broken one by one, as each one's next attempt comes.
                lead=timedelta(seconds=1.25 * camera.spacing + 10),
                tried_at=None if misconfigured else camera.last_attempt_at,
            )
        elif key in known and current.state is State.OK and not camera.failures:
            found.recoveries[key] = Recovery("gives frames again", camera.name)
        elif key in known and current.state in (State.OK, State.NEW):
            found.undecided.add(key)


def _no_frames(found: Findings, seen: Overview) -> None:
    states = [current.state for _, current in seen.cameras]
    if State.OK in states:
        found.recoveries[NO_FRAMES] = Recovery("frames are coming in again")
    elif sum(state.needs_attention for state in states) > 1:
        last = max((camera.last_frame_at for camera, _ in seen.cameras if camera.last_frame_at), default=None)
        detail = f"the last came at {last:%Y-%m-%d %H:%M} UTC" if last else "none has come yet"
        remedy = "Check the network, any proxy, the frame store and the workers, which `maskwatch status` lists."
        found.troubles[NO_FRAMES] = Trouble("no frames are coming in at all", detail, remedy, lead=ANY_TIME)
    else:
        found.undecided.add(NO_FRAMES)


def _backlog(found: Findings, seen: Overview, waiting_since: datetime | None) -> None:
    """Only newly fetched frames count: an import or a reanalysis queues many frames on purpose."""
    if waiting_since is None:
        found.recoveries[BACKLOG] = Recovery("the backlog of new frames has cleared")
    else:
        detail = f"analysis is not keeping up, and the frames that wait number {seen.backlog:,}"
        remedy = "Check with `maskwatch status` that an inference worker runs. Add one, use a GPU, or fetch less often."
        found.troubles[BACKLOG] = Trouble("the backlog is growing", detail, remedy, since=waiting_since)


def _disk(found: Findings, seen: Overview, settings: Settings) -> None:
    free, daily = seen.free_disk(settings), seen.bytes_a_day
    if daily and free is not None and free < LOW_DISK_DAYS * daily:
        detail = f"{decimal(free)} is free, which lasts {free / daily:.1f} days at {decimal(round(daily))} a day"
        remedy = "Free or add space, or set MASKWATCH_KEEP_DAYS so that old frames expire."
        found.troubles[DISK] = Trouble("the frames' disk has under a week left", detail, remedy)
    elif daily and (free is None or free >= ENOUGH_DISK_DAYS * daily):
        found.recoveries[DISK] = Recovery("the frames' disk has room again")
    else:
        found.undecided.add(DISK)


def _views(found: Findings, seen: Overview, changes: Collection[ViewChange]) -> None:
    remedy = "The adjusted trend allows for it. Check that its zones and its place in the study still fit."
    cameras = {camera.id: camera for camera, _ in seen.cameras} if changes else {}
    for change in changes:
        key, camera = f"view:{change.camera_id}:{change.new_view_at:%Y%m%d%H%M%S}", cameras.get(change.camera_id)
        if camera and camera.enabled and camera.last_frame_at:
            detail = "it was turned, zoomed or replaced"
            found.troubles[key] = Trouble(
                "has a change of view", detail, remedy, camera.name, change.new_view_at, is_event=True
            )
        else:
            found.undecided.add(key)
