"""The CPU time of a tick, a batch's commit and `status`, in a short and in a long study in turn.

python -m benchmarks.history [--sqlite] [--sizes 50000 5000000]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from collector.outcome import Outcome, Result
from inference.faces import Face
from scheduler.models import pin_model
from scheduler.monitoring.health import overview
from scheduler.pipeline.collect import result_of
from scheduler.pipeline.count import count_frames
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.tick import tick
from scheduler.settings import Settings
from scheduler.study import Study
from scheduler.views.frames import AnalysedFrame
from storage import attempts, backlog, cameras
from storage.fixtures import Scope
from tests.servers import Postgres
from tests.studies import START, sql

CAMERAS, ROUNDS = 1000, 30
RANDOM = np.random.default_rng(0)


def fill(study: Study, size: int) -> None:
    """Each attempt gave a frame, and each frame was analysed and has one face."""
    pin_model(study)
    with study.database.write() as connection:
        cameras.add(
            connection, [{"name": f"c{n}", "url": f"http://127.0.1.{n % 250 + 1}/{n}.jpg"} for n in range(CAMERAS)]
        )
        adopt_edits(connection, START)
    epoch = f"{START.timestamp():.0f} - 450 * ({size // CAMERAS} - n / {CAMERAS})"
    sqlite = study.database.is_sqlite
    at = f"datetime({epoch}, 'unixepoch') || '.000000'" if sqlite else f"to_timestamp({epoch})"
    hour = "strftime('%Y-%m-%d %H', captured_at) || :zero" if sqlite else "date_trunc('hour', captured_at)"
    for statement in (
        f"""WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < {size - 1})
            INSERT INTO captures (camera_id, due_at, captured_at, spacing, outcome, frame_key, frame_bytes)
            SELECT n % {CAMERAS} + 1, {at}, {at}, 450, 'ok', n || '.jpg', 100000 FROM numbers""",
        """INSERT INTO analyses (capture_id, model_id, width, height, light)
           SELECT id, 1, 1280, 720, 'good' FROM captures""",
        """INSERT INTO faces (capture_id, model_id, number, x1, y1, x2, y2, score, label, counted_as, look)
           SELECT id, 1, 0, id % 1201, id % 691, id % 1201 + 16, id % 691 + 20, 0.9, 'mask', 'mask', :look
           FROM captures""",
        f"""INSERT INTO hourly_counts (camera_id, model_id, day, hour, frames, masked, unmasked, unsure, spacing,
            face_width)
            SELECT camera_id, 1, date(captured_at), {hour}, count(*), count(*), 0, 0, 450, 16
            FROM captures GROUP BY 1, 3, 4""",
        """INSERT INTO daily_counts (camera_id, model_id, day, frames, masked, unmasked, unsure, frames_expected,
           reliable, face_width)
           SELECT camera_id, 1, day, sum(frames), sum(masked), 0, 0, 192, false, 16
           FROM hourly_counts GROUP BY 1, 3""",
    ):
        sql(study, statement, look=RANDOM.bytes(144), zero=":00:00.000000")
    if not sqlite:
        # In a study that had grown to this size, autovacuum would have gathered these statistics.
        sql(study, "ANALYZE")


def time_round(study: Study, number: int, timed: Callable[[str, Callable[[], object]], object]) -> None:
    # Of 1,000 cameras that are fetched every 450 s, 32 fall due in 14.4 s.
    now = START + timedelta(seconds=14.4 * (number + 1))
    claimed: list[int] = []
    timed("tick", lambda: claimed.extend(tick(study, now)))
    with study.database.write() as connection:
        results = [result_of(row, Result(Outcome.OK)) for row in attempts.start(connection, claimed, "worker", now)]
        attempts.end(connection, [replace(result, frame_key="new.jpg", frame_bytes=1) for result in results])
    grey = RANDOM.integers(0, 255, (720, 1280), np.uint8)
    faces = [Face((x, y, x + 16, y + 20), "mask", 0.9, "mask") for x, y in RANDOM.uniform(0, 700, (5, 2)).tolist()]

    def lease_and_commit() -> None:
        with study.database.write() as connection:
            lease = backlog.lease(connection, "worker", now, 32)
        leased = lease.frames if lease else []
        frames = [AnalysedFrame(f.capture_id, now, Scope(f.camera_id, 1, 1280, 720), grey, faces) for f in leased]
        count_frames(study.database, "worker", frames, lambda _: None)

    timed("lease and commit", lease_and_commit)
    timed("status", lambda: overview(study, now))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sqlite", action="store_true")
    parser.add_argument("--sizes", type=int, nargs="+", default=(50_000, 5_000_000), help="captures in each study")
    options = parser.parse_args()
    cv2.setNumThreads(0)  # as the command line does
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory()))
        postgres = None if options.sqlite else stack.enter_context(Postgres("--shared_buffers=512MB"))
        studies = {}
        for size in options.sizes:
            settings = Settings(home=home / str(size), database_url=postgres.new_database() if postgres else None)
            studies[size] = stack.enter_context(Study(settings))
            fill(studies[size], size)
        times: dict[str, dict[int, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))

        def timed(size: int, name: str, work: Callable[[], object]) -> None:
            server, start = postgres.cpu_seconds() if postgres else 0, time.process_time()
            work()
            times[name][size].append((time.process_time() - start, postgres.cpu_seconds() - server if postgres else 0))

        for number in range(ROUNDS):
            for size, study in studies.items():
                time_round(study, number, partial(timed, size))
        print(f"{'ms, ours + server':18}" + "".join(f"{size:16,}" for size in options.sizes))
        for name, by_size in times.items():
            # The server's clock ticks every 10 ms, so only a mean says anything. The first round compiles the SQL.
            means = (np.mean(by_size[size][1:], axis=0) * 1000 for size in options.sizes)
            print(f"{name:18}" + "".join(f"{ours:8.1f} + {server:5.1f}" for ours, server in means))
        if postgres:
            ((size,),) = sql(study, "SELECT pg_total_relation_size('faces') / count(*) FROM faces")
            print(f"A face takes {size} bytes with its index")


if __name__ == "__main__":
    main()
