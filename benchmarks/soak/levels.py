"""Judges whether each sampled series has levelled off, by comparing the run's last quarter with the one before."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.soak.records import EXPIRY_DELAY, Plan, Verdict

Sample = dict[str, float]
GROWTH = 0.05
# A series may grow by GROWTH of its level, plus this much for chance.
ALLOWANCES = {
    "memory": 2e6,
    "open files": 5,
    "threads": 5,
    "PostgreSQL connections": 4,
    "Redis connections": 2,
    "Redis keys": 1,
    "backlog": 100,
    "objects": 100,
    "store bytes": 1e6,
    "write-ahead log": 2**24,
    "table": 2**18,
    "indexes": 2**18,
    "dead tuples": 1000,
}
# These keep history, so they may grow in proportion to the frames.
HISTORY = {"captures", "analyses", "faces", "fixtures", "scenes", "hourly_counts", "alerts"}
# These rise until a vacuum and then fall, so their peaks are compared and not their medians.
SAWTOOTH = {"dead tuples", "store bytes"}


def check_levels(plan: Plan, samples: Sequence[Sample]) -> Iterator[Verdict]:
    """Prints each series that is not negligible, by quarter."""
    samples = [sample for sample in samples if sample.get("frames")]
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]

    def by_quarter(name: str) -> list[float]:
        summary = np.max if name.partition("/")[0] in SAWTOOTH else np.median
        return [summary([sample[name] for sample in quarter if name in sample] or [np.nan]) for quarter in quarters]

    frames, objects = by_quarter("frames"), by_quarter("objects")
    growing = []
    for name in sorted({name for sample in samples for name in sample}):
        kind, _, part = name.partition("/")
        if kind not in ALLOWANCES or part == "benchmark" or part.startswith("second"):
            continue
        levels = by_quarter(name)
        scale = frames if part in HISTORY else objects if kind == "store bytes" else [1] * len(levels)
        limit = levels[2] * scale[3] / scale[2] * (1 + GROWTH) + ALLOWANCES[kind]
        if kind == "objects":  # Their level follows the rate of frames, so it is held to the most that expiry allows.
            limit = plan.cameras / plan.interval * (plan.keep_seconds + EXPIRY_DELAY)
        # PostgreSQL forgets its count of dead tuples at each crash, so bloat is judged by the tables' sizes alone.
        if kind != "dead tuples" and not levels[3] <= limit:
            growing.append(name)
        if max(levels) > ALLOWANCES[kind]:
            print(f"{name:28}", *(f"{level:14,.0f}" for level in levels), "grows" * (name in growing))
    yield Verdict(not growing, f"series that still grow: {', '.join(growing) or 'none'}")
