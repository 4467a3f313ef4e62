"""Whatever a study holds, each report gives ordered intervals or a message."""

from contextlib import suppress
from datetime import timedelta

import numpy as np
import pytest

import maskwatch
from estimation.errors import EstimationError
from maskwatch.tables.writing import as_json
from tests.totals import MONDAY, add_camera, add_counts, add_model


@pytest.mark.parametrize("seed", range(12))
def test_sparse_and_extreme_counts(laptop, seed):
    add_model(laptop)
    random = np.random.default_rng(seed)
    days = random.choice([1, 3, 16, 16])
    for number in range(random.integers(1, 6)):
        watched = (random.random((days, 1)) < random.choice([0.3, 1])) & (random.random((days, 24)) < 0.2)
        sizes = random.poisson(random.choice([0, 0.05, 3, 3000]), (days, 24))
        masked = random.binomial(sizes, random.choice([0, 0.5, 0.99, 1]))
        zone = random.choice(["UTC", "Asia/Kathmandu", "America/St_Johns", "Australia/Lord_Howe"])
        camera_id = add_camera(laptop, str(number), "ab"[number % 2], str(zone))
        if watched.any():
            add_counts(laptop, camera_id, masked, sizes - masked, watched)
    reports = [maskwatch.profile(by=by) for by in ("hour", "weekday")]
    for by in ("hour", "day", "month"):
        reports += [maskwatch.trend(by=by), maskwatch.trend(by=by, group="camera"), maskwatch.rates(by=by, group="all")]
    reports.append(maskwatch.trend(by="week", group="region", start=MONDAY + timedelta(2)))
    for control in (None, "b") if number else (None,):
        with suppress(EstimationError):
            reports.append(maskwatch.effect(MONDAY + timedelta(8), region="a", control=control))
    for rows in reports:
        assert "".join(as_json(rows.columns, rows))  # It refuses NaN, infinity and NumPy's own types.
        for row in rows:
            for low in (name for name in row if name.endswith("_low") and row[name] is not None):
                stem = low.removesuffix("_low")
                value = next(row[name] for name in (stem, f"{stem}_rate", f"mask_{stem}") if name in row)
                assert row[low] <= value <= row[f"{stem}_high"]
