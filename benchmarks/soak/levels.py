"""Judges whether each sampled series has levelled off, by comparing the run's last quarter with the one before."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.soak.records import Verdict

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


def check_levels(samples: Sequence[Sample]) -> Iterator[Verdict]:
    """Prints each series that is not negligible, by quarter."""
    samples = [sample for sample in samples if sample.get("frames")]
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]
    frames = [np.median([sample["frames"] for sample in quarter]) for quarter in quarters]
    growing = []
    for name in sorted({name for sample in samples for name in sample}):
        kind, _, part = name.partition("/")
        if kind not in ALLOWANCES or part == "benchmark" or part.startswith("second"):
            continue
        summary = np.max if kind in SAWTOOTH else np.median
        levels = [summary([sample[name] for sample in quarter if name in sample] or [np.nan]) for quarter in quarters]
        expected = levels[2] * (frames[3] / frames[2] if part in HISTORY else 1)
        if not levels[3] <= expected * (1 + GROWTH) + ALLOWANCES[kind]:
            growing.append(name)
        if max(levels) > ALLOWANCES[kind]:
            print(f"{name:28}", *(f"{level:14,.0f}" for level in levels), "grows" * (name in growing))
    yield Verdict(not growing, f"series that still grow: {', '.join(growing) or 'none'}")
