"""The study's health in plain words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.filesize import decimal

from inference.models import shipped
from maskwatch.cameras.search import natural_key
from maskwatch.cli.output import counted
from scheduler.monitoring.health import Overview, State
from scheduler.monitoring.remedies import for_camera
from scheduler.monitoring.verdicts import Assessment, Verdict
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER

COLUMNS = ("camera", "state", "since", "last_frame", "timezone", "why", "verdict", "verdict_reason", "remedy")
# A table has no room for the sentences: the remedies follow it, and `cameras list` gives the reasons.
TABLE_COLUMNS = ("camera", "state", "verdict", "since", "last_frame", "timezone", "why")
WITHOUT = {BEAT: "nothing is scheduled", FETCH: "nothing is fetched", INFER: "nothing is counted"}


def headline(seen: Overview) -> str:
    states = Counter[State](health.state for _, health in seen.cameras if health.state is not State.REMOVED)
    parts = ", ".join(f"{states[state]:,} {state}" for state in State if states[state])
    return f"{counted(states.total(), 'camera')}{parts and ': '}{parts}. {counted(seen.stored_frames, 'frame')} stored."


def summary(seen: Overview, study: Study) -> Iterator[str]:
    yield headline(seen)
    if zoneless := sum(not camera.timezone and not camera.removed_at for camera, _ in seen.cameras):
        yield f"No time zone: {counted(zoneless, 'camera')}, whose days are UTC."
    yield f"Database: {study.database}"
    yield from _workers(seen)
    for model in seen.models:
        if model.counting or model.taking_over:
            yield f"Model: {model.name} ({model.hash[:12]}) {'counts' if model.counting else 'is taking over'}."
    yield from _newer_model(seen)
    since = f", the next since {seen.backlog_since:%Y-%m-%d %H:%M} UTC" if seen.backlog_since else ""
    yield f"Backlog: {counted(seen.backlog, 'frame')} waiting{since}."
    if seen.set_aside:
        yield f"Set aside: {counted(seen.set_aside, 'frame')}, the latest because {seen.set_aside_reason}."
        yield "  `maskwatch reanalyse` tries them again."
    if future := seen.future_frames:
        span = f"from {future.first:%Y-%m-%d %H:%M} to {future.last:%Y-%m-%d %H:%M} UTC"
        yield f"Dated in the future: {counted(future.count, 'frame')}, {span}, by a clock that was ahead."
        yield "  They count on the wrong day."
    yield from _alerts(seen, study)
    daily, keep_days = round(seen.bytes_a_day), study.settings.keep_days
    outlook = f"frames expire after {counted(keep_days, 'day')}" if keep_days else f"{decimal(daily * 30)} in 30 days"
    yield f"Storage: {decimal(seen.stored_bytes)} of frames, growing by {decimal(daily)} a day; {outlook}."
    if daily and (free := seen.free_disk(study.settings)) is not None:
        yield f"  Its disk has {decimal(free)} free, which lasts {counted(free // daily, 'day')}."


def verdict_counts(seen: Overview, assessments: Mapping[int, Assessment]) -> Iterator[str]:
    verdicts = Counter(assessments[camera.id].verdict for camera, _ in seen.cameras if not camera.removed_at)
    if parts := ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in Verdict if verdicts[verdict]):
        yield f"Verdicts: {parts}. `maskwatch cameras list` gives the reasons."


def camera_rows(seen: Overview, assessments: Mapping[int, Assessment], *, troubled_only: bool) -> list[dict[str, Any]]:
    """Those that need attention first."""
    order = {state: place for place, state in enumerate(State)}
    return [
        {"camera": camera.name, "state": health.state.value, "since": health.since, "why": health.why}
        | {"last_frame": camera.last_frame_at, "timezone": camera.timezone or "UTC (not set)", "remedy": health.remedy}
        | assessments[camera.id].cells()
        for camera, health in sorted(seen.cameras, key=lambda pair: (order[pair[1].state], natural_key(pair[0].name)))
        if health.state.needs_attention or not (troubled_only or health.state is State.REMOVED)
    ]


def remedies(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Each remedy once, after the cameras that it is for."""
    names = defaultdict(list)
    for row in rows:
        if row["remedy"]:
            names[row["remedy"]].append(row["camera"])
    for remedy, (first, *others) in names.items():
        yield f"{first} and {len(others):,} more: {remedy}" if others else f"{first}: {for_camera(remedy, first)}"


def _newer_model(seen: Overview) -> Iterator[str]:
    """Only a model that an earlier release shipped is known to be worse than this release's."""
    in_use = {model.hash for model in seen.models if model.counting or model.taking_over}
    for release, digest in shipped.RELEASED.items():
        if in_use == {digest} and digest != shipped.model_hash(shipped.SHIPPED.read_bytes()):
            yield f"  That is the model of maskwatch {release}, and a better one has shipped."
            yield "  `maskwatch reanalyse --shipped --switch` analyses the stored frames with it, and then switches."


def _alerts(seen: Overview, study: Study) -> Iterator[str]:
    stuck = [alert for alert in seen.waiting_alerts if alert.problem]
    for alert in stuck:
        since = f"{alert.made_at:%Y-%m-%d %H:%M} UTC"
        yield f"Alerts: address {alert.address} has taken none since {since}. {alert.problem}"
    if not stuck and not study.settings.alert_urls:
        yield "Alerts: none. Set MASKWATCH_ALERT_URLS to be told when a camera breaks."


def _workers(seen: Overview) -> Iterator[str]:
    if not seen.workers:
        yield "Workers: none is running, so no device is in use. Start `maskwatch run` or `docker compose up`."
        return
    for role, consequence in WITHOUT.items():
        names = [
            w.name.rpartition(":")[0] + (f" on {w.device}" if w.device else "") for w in seen.workers if w.role == role
        ]
        yield f"Workers, {role}: {', '.join(names) or f'none, so {consequence}'}."
