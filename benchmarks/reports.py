"""Times the reports, the pages and the exports on a large study in PostgreSQL.

python -m benchmarks.reports [--cameras 10000] [--days 300]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil
import sqlalchemy as sa

from benchmarks.timings.measuring import run_to_exit
from estimation.fixed_effects import fit_effects
from maskwatch.reports.effects import effect
from maskwatch.reports.profiles import profile
from maskwatch.reports.query import EffectQuery, Group, Period, ProfileBy, Query, TrendGroup
from maskwatch.reports.rates import rates
from maskwatch.reports.trends import trend
from scheduler.pipeline.edits import adopt_edits
from scheduler.study import Study
from tests import servers

COMMAND = [sys.executable, "-m", "maskwatch"]
# Totals are inserted day by day, as a running study writes them, so one camera's rows lie on 300 different pages.
# Today is half over. Only the last two weeks get hourly rows, because a trend reads only those near a partial day.
FILL = """
SELECT setseed(0);
INSERT INTO daily_counts (camera_id, model_id, day, frames, masked, unmasked, unsure, frames_expected,
                          rate_low, rate_high, reliable, people, face_width, too_small)
SELECT id, 1, current_date - age, 8 * hours, round(n * p), n - round(n * p), 9, 192, p * 0.95, p * 0.95 + 0.05,
       id % 9 > 0, 2 * n, 10 + id % 9 + age % 3, n * (id % 9 = 0)::int
FROM (
    SELECT id, age, hours, (hours * (1 + id % 97 * 0.6 * (0.5 + random())))::int AS n,
           1 / (1 + exp(age / 100.0 - id % 31 / 15.0 - 0.5 * random() - 0.5)) AS p
    FROM generate_series(:days - 1, 0, -1) AS age, least(24, 12 + 12 * age) AS hours, cameras ORDER BY age DESC, id
) AS cells;
INSERT INTO hourly_counts (camera_id, model_id, day, hour, frames, masked, unmasked, unsure, people, face_width,
                           too_small)
SELECT camera_id, 1, day, (day + n * interval '1 hour') AT TIME ZONE 'UTC', 8,
       (masked + n) / (frames / 8), (unmasked + n) / (frames / 8), 0, people / (frames / 8), face_width,
       too_small / (frames / 8)
FROM daily_counts, generate_series(0, frames / 8 - 1) AS n WHERE day > current_date - 14 ORDER BY day, n, camera_id;
UPDATE camera_states SET last_attempt_at = now(), last_frame_at = now(), last_outcome = 'ok';
UPDATE camera_states SET last_outcome = 'offline', failures = 5, failing_since = now() WHERE camera_id % 9 = 0;
"""


def fill(study: Study, cameras: int, days: int) -> None:
    with study.database.write() as connection:
        connection.exec_driver_sql("SET LOCAL session_replication_role = replica")  # skips the foreign keys' checks
        connection.exec_driver_sql("INSERT INTO models (hash, name, counting, file) VALUES ('0', 'model', true, '')")
        insert = "INSERT INTO cameras (name, url, region) SELECT 'camera-' || n, 'http://127.0.0.1:9/' || n,"
        connection.execute(sa.text(f"{insert} 'region-' || n % 50 FROM generate_series(1, :n) AS n"), {"n": cameras})
        adopt_edits(connection, datetime.now(UTC))
        connection.execute(sa.text(FILL), {"days": days})
    with study.database.read() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")


def cpu_seconds() -> float:
    """Of this process and all that it started, the database included."""
    seconds = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def print_timing(name: str, work: Callable[[int], object], runs: int) -> None:
    seconds, cpu = [], cpu_seconds()
    for run in range(runs):
        started = time.perf_counter()
        work(run)
        seconds.append(time.perf_counter() - started)
    mean_cpu, median, worst = (cpu_seconds() - cpu) / runs, statistics.median(seconds), max(seconds)
    print(f"{name:48} CPU {mean_cpu:7.3f} s, median {median:7.3f} s, worst {worst:7.3f} s", flush=True)


def time_reports(study: Study, cameras: int) -> None:
    database, today = study.database, study.now().date()
    regions = tuple(f"region-{n}" for n in range(min(cameras, 50)))
    halves = EffectQuery(today - timedelta(28), Query(regions=regions[::2]), regions[1::2])
    print_timing(
        "one camera's series", lambda n: list(rates(database, Query((f"camera-{n * 37 % cameras + 1}",))).rows), 50
    )
    print_timing("adjusted trend, by day", lambda _: trend(database, Query()), 3)
    print_timing("adjusted trend, by week", lambda _: trend(database, Query(by=Period.week)), 3)
    print_timing("adjusted trend, one region", lambda n: trend(database, Query(regions=(f"region-{n + 1}",))), 3)
    print_timing("trend of each region", lambda _: trend(database, Query(), TrendGroup.region), 3)
    print_timing("effect, half of the cameras against the rest", lambda _: effect(database, halves), 3)
    print_timing("profile by weekday", lambda _: profile(database, Query(), ProfileBy.weekday), 3)
    # Only these days have hourly rows. The profile samples as many from them as it would from a whole year.
    print_timing("profile by hour", lambda _: profile(database, Query(first=today - timedelta(13))), 3)
    print_timing("rates by region", lambda _: list(rates(database, Query(), Group.region).rows), 1)
    for arguments in (["rates", "--camera", "camera-1"], ["trend"], ["trend", "--group", "region"]):
        command = [*COMMAND, *arguments]
        print_timing(f"maskwatch {' '.join(arguments)}", lambda _, c=command: subprocess.check_output(c), 3)


def time_data_package() -> None:
    """For a tenth of the cameras, and then for all."""
    for chosen in ([f"--region=region-{n}" for n in range(5)], []):
        with tempfile.TemporaryDirectory() as folder:
            cost = run_to_exit([*COMMAND, "export", folder, *chosen])
            size = sum(file.stat().st_size for file in Path(folder).iterdir())
        print(
            f"data package of {size / 1e6:.0f} MB: CPU {cost.cpu_seconds:.0f} s, at most {cost.peak_bytes / 1e6:.0f} MB"
        )


@contextmanager
def dashboard() -> Iterator[tuple[httpx.Client, psutil.Process]]:
    port = servers.free_port()
    with (
        psutil.Popen([*COMMAND, "serve", "--port", str(port)], stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            servers.wait_for(lambda: any(each.status == "LISTEN" for each in server.net_connections()), what="serve")
            client.get("/healthz")
            yield client, server
        finally:
            server.terminate()


def time_pages() -> None:
    with dashboard() as (client, _):
        print_timing("first page, trend still being fitted", lambda _: client.get("/").raise_for_status(), 1)
        print_timing("... and until its trend arrives", lambda _: client.get("/trend").raise_for_status(), 1)
        for panel in ("regions", "hours", "weekdays"):
            print_timing(f"... and its {panel}", lambda _, p=panel: client.get(f"/{p}").raise_for_status(), 1)
        for path in ("/", "/cameras?page={}", "/cameras?search=era-{}", "/cameras/{}"):
            print_timing(f"page {path}", lambda n, p=path: client.get(p.format(n + 1)).raise_for_status(), 20)


def time_csv(days: int) -> None:
    for span in (days // 10, days):
        first = date.today() - timedelta(span - 1)  # noqa: DTZ011
        command = [*COMMAND, "rates", "--from", str(first), "--format", "csv"]
        with psutil.Popen(command, stdout=subprocess.PIPE) as process:
            measure_download("CSV from the command", iter(lambda p=process: p.stdout.read(1 << 16), b""), process)
        with dashboard() as (client, server), client.stream("GET", f"/api/rates?format=csv&from={first}") as answer:
            measure_download("CSV over HTTP", answer.iter_bytes(), server)


def measure_download(name: str, chunks: Iterator[bytes], process: psutil.Process) -> None:
    started, rows, peak = time.perf_counter(), -1, 0
    for chunk in chunks:
        rows, peak = rows + chunk.count(b"\n"), max(peak, process.memory_info().rss)
    print(f"{name:24} {rows:>10,} rows in {time.perf_counter() - started:5.1f} s, at most {peak / 1e6:.0f} MB")


def time_against_statsmodels(cameras: int = 200, days: int = 100) -> None:
    """Fits the same model with both, at a size whose design matrix statsmodels can hold."""
    import statsmodels.api as sm

    random = np.random.default_rng(0)
    sizes = random.poisson(300, (cameras, days))
    masked = random.binomial(sizes, random.uniform(0.2, 0.7, (cameras, 1)) + np.linspace(0, 0.2, days))
    camera, day = np.nonzero(sizes)
    design = np.hstack([np.eye(cameras)[camera], np.eye(days)[day][:, 1:]])
    model = sm.GLM(np.column_stack([masked.ravel(), (sizes - masked).ravel()]), design, sm.families.Binomial())
    print_timing(f"fit of {cameras} x {days}: statsmodels GLM", lambda _: model.fit(), 1)
    print_timing(
        f"fit of {cameras} x {days}: maskwatch", lambda _: fit_effects(masked, sizes, np.zeros(sizes.shape)), 3
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=300)
    size = parser.parse_args()
    print(f"{size.cameras:,} cameras by {size.days} days; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with servers.Postgres() as postgres, tempfile.TemporaryDirectory() as home:
        os.environ |= {"MASKWATCH_DATABASE_URL": postgres.new_database(), "MASKWATCH_HOME": home}
        with Study() as study:
            fill(study, size.cameras, size.days)
            time_reports(study, size.cameras)
        time_pages()
        time_csv(size.days)
        time_data_package()
    time_against_statsmodels()


if __name__ == "__main__":
    main()
