"""The study's health in plain words."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from maskwatch.cli.output import counted
from scheduler.monitoring.health import Overview, State
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER

COLUMNS = ("camera", "state", "since", "last_frame", "timezone", "why")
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
    since = f", the next since {seen.backlog_since:%Y-%m-%d %H:%M} UTC" if seen.backlog_since else ""
    yield f"Backlog: {counted(seen.backlog, 'frame')} waiting{since}."
    if seen.set_aside:
        yield f"Set aside: {counted(seen.set_aside, 'frame')}, the latest because {seen.set_aside_reason}."
        yield "  `maskwatch reanalyse` tries them again."
    if future := seen.future_frames:
        span = f"from {future.first:%Y-%m-%d %H:%M} to {future.last:%Y-%m-%d %H:%M} UTC"
        yield f"Dated in the future: {counted(future.count, 'frame')}, {span}, by a clock that was ahead."
        yield "  They count on the wrong day."
    daily, keep_days = round(seen.bytes_a_day), study.settings.keep_days
    outlook = f"frames expire after {counted(keep_days, 'day')}" if keep_days else f"{decimal(daily * 30)} in 30 days"
    yield f"Storage: {decimal(seen.stored_bytes)} of frames, growing by {decimal(daily)} a day; {outlook}."
    if daily and Path(study.settings.frames).is_dir():
        free = shutil.disk_usage(study.settings.frames).free
        if not keep_days or daily * keep_days > free + seen.stored_bytes:
            yield f"  Its disk has {decimal(free)} free, which lasts {counted(free // daily, 'day')}."


def camera_rows(seen: Overview, *, troubled_only: bool) -> list[dict[str, Any]]:
    """Those that need attention first."""
    order = {state: place for place, state in enumerate(State)}
    return [
        {"camera": camera.name, "state": health.state.value, "since": health.since, "why": health.why}
        | {"last_frame": camera.last_frame_at, "timezone": camera.timezone or "UTC (not set)"}
        for camera, health in sorted(seen.cameras, key=lambda pair: order[pair[1].state])
        if health.state.needs_attention or not (troubled_only or health.state is State.REMOVED)
    ]


def _workers(seen: Overview) -> Iterator[str]:
    if not seen.workers:
        yield "Workers: none is running, so no device is in use. Start `maskwatch run` or `docker compose up`."
        return
    for role, consequence in WITHOUT.items():
        names = [
            w.name.rpartition(":")[0] + (f" on {w.device}" if w.device else "") for w in seen.workers if w.role == role
        ]
        yield f"Workers, {role}: {', '.join(names) or f'none, so {consequence}'}."
