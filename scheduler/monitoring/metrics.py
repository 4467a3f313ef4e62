"""Prometheus metrics. They are read from the database, so one address covers every machine."""

from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from scheduler.monitoring.health import State, overview
from scheduler.study import Study
from scheduler.worker import BEAT, FETCH, INFER


def render(study: Study) -> bytes:
    return generate_latest(_Metrics(study))


class _Metrics(Collector):
    def __init__(self, study: Study) -> None:
        self.study = study

    def collect(self) -> Iterator[Metric]:
        now = self.study.now()
        seen = overview(self.study, now)
        states = Counter(health.state for _, health in seen.cameras)
        outcomes = Counter(camera.last_outcome for camera, _ in seen.cameras if camera.enabled and camera.last_outcome)
        roles = {role: [w.worked_at for w in seen.workers if w.role == role] for role in (BEAT, FETCH, INFER)}
        idle = {role: (now - min(times)).total_seconds() for role, times in roles.items() if times}
        newest = max((camera.last_frame_at for camera, _ in seen.cameras if camera.last_frame_at), default=None)
        yield _labelled("cameras", "Cameras by state.", "state", {state.value: states[state] for state in State})
        yield _labelled("last_outcomes", "Enabled cameras by their latest outcome.", "outcome", outcomes)
        yield _labelled("workers", "Running processes.", "role", {role: len(times) for role, times in roles.items()})
        yield _labelled("worker_stalled_seconds", "Longest time with work waiting and none done.", "role", idle)
        for name, text, value in (
            ("last_frame_timestamp_seconds", "When the newest frame was fetched.", newest.timestamp() if newest else 0),
            ("backlog_frames", "Frames that wait for analysis.", seen.backlog),
            ("backlog_age_seconds", "Age of the next of them.", (now - (seen.backlog_since or now)).total_seconds()),
            ("set_aside_frames", "Frames that could not be analysed.", seen.set_aside),
            ("future_frames", "Frames dated in the future.", seen.future_frames.count if seen.future_frames else 0),
            ("waiting_alerts", "Alerts that an address has not taken yet.", len(seen.waiting_alerts)),
            ("stored_frames", "Frames in the store.", seen.stored_frames),
            ("stored_bytes", "Their size.", seen.stored_bytes),
            ("growth_bytes_per_day", "New frames a day, at each camera's latest size.", seen.bytes_a_day),
        ):
            yield GaugeMetricFamily(f"maskwatch_{name}", text, value)


def _labelled(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"maskwatch_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
