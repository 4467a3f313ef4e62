"""Checks a finished run's database against a recount, the cameras' own record, and the store's listing."""

import subprocess
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from benchmarks.soak.records import EXPIRY_DELAY, Plan, Records, Verdict, none_of
from benchmarks.soak.stack import sql
from tests.servers import Postgres, program

Query = Callable[[str], list[tuple[Any, ...]]]
# This shares no code with the product's counting.
RECOUNT = """
SELECT camera_id, {period}, count(DISTINCT captures.id), count(*) FILTER (WHERE counted_as = 'mask'),
    count(*) FILTER (WHERE counted_as = 'no_mask'), count(*) FILTER (WHERE counted_as = 'unsure'), count(counted_as)
FROM captures JOIN cameras ON cameras.id = camera_id
LEFT JOIN faces ON capture_id = captures.id
    AND NOT EXISTS (SELECT FROM fixtures WHERE fixtures.id = fixture_id AND ignored)
WHERE outcome = 'ok' GROUP BY 1, 2"""
PERIODS = {
    ("hourly_counts", "hour"): "date_trunc('hour', captured_at, timezone)",
    ("daily_counts", "day"): "(captured_at AT TIME ZONE timezone)::date",
}
MUST_BE_EMPTY = {
    "attempts without an outcome": "SELECT id FROM captures WHERE outcome IS NULL",
    "frames that wait or are set aside": "SELECT capture_id FROM backlog UNION SELECT capture_id FROM set_aside",
    "frames without exactly one analysis": """SELECT id FROM captures LEFT JOIN analyses ON capture_id = id
        GROUP BY id HAVING count(capture_id) <> (outcome = 'ok')::int""",
    "cameras whose stored frames are miscounted": """SELECT camera_id FROM camera_states JOIN captures USING (camera_id)
        GROUP BY camera_id, stored_frames, stored_bytes
        HAVING (stored_frames, stored_bytes) <> (count(frame_bytes), coalesce(sum(frame_bytes), 0))""",
    "expired frames with fingerprints": """SELECT DISTINCT id FROM captures JOIN faces ON capture_id = id
        WHERE frame_bytes IS NULL AND look IS NOT NULL""",
    "alerts that were not sent": "SELECT id FROM alerts WHERE sent_at IS NULL",
}
# These say that the picture was not kept, so it is accounted for.
NOT_KEPT = {"interrupted", "not_stored", "stale", "timeout"}


def check_accounts(plan: Plan, records: Records) -> Iterator[Verdict]:
    with _restored(records) as query:
        print("Outcomes:", dict(query("SELECT outcome, count(*) FROM captures GROUP BY 1 ORDER BY 2 DESC")))
        for table in ("faces", "fixtures"):
            print(f"{table}: {query(f'SELECT count(*) FROM {table}')[0][0]:,}")
        for name, statement in MUST_BE_EMPTY.items():
            yield none_of(name, query(statement))
        for (table, column), period in PERIODS.items():
            stored = set(query(f"SELECT camera_id, {column}, frames, masked, unmasked, unsure, people FROM {table}"))
            differences = stored ^ set(query(RECOUNT.format(period=period)))
            yield none_of(f"of {len(stored):,} rows of {table} that differ from the recount", differences)
        yield from _served_pictures(query, records)
        yield from _objects(query, plan, records)
        # Alerts that wait together go as one message, and share their time of sending.
        ((sent,),) = query("SELECT count(DISTINCT sent_at) FROM alerts")
        received = len(records.read("alerts"))
        # A beat that is killed between sending a message and noting that sends it again.
        repeats = range(len(records.read("faults")) + 1)
        yield Verdict(sent > 0 and received - sent in repeats, f"{received} of {sent} alert messages came")


@contextmanager
def _restored(records: Records) -> Iterator[Query]:
    with Postgres() as postgres:
        url = postgres.new_database()
        subprocess.run([program("pg_restore"), f"--dbname={url}", records.dump], check=True)
        sql(url, "ANALYZE")
        yield partial(sql, url)


def _served_pictures(query: Query, records: Records) -> Iterator[Verdict]:
    """Gives each picture that a still camera served to the attempt that its camera had started last."""
    attempts = defaultdict(list)
    for camera, *attempt in query(
        """SELECT name, extract(epoch FROM captured_at)::float, captures.id, outcome, frame_bytes
        FROM captures JOIN cameras ON cameras.id = camera_id
        WHERE url LIKE '%.jpg' AND outcome NOT IN ('missed', 'blocked') ORDER BY captured_at"""
    ):
        attempts[camera].append(attempt)
    sizes, outcomes, lost = defaultdict(list), Counter[str](), []
    for served in records.read("served"):
        own = attempts[served["camera"]]
        _, capture_id, outcome, _ = own[bisect_right(own, served["at"], key=lambda attempt: attempt[0]) - 1]
        sizes[capture_id].append(served["size"])
        outcomes[outcome] += 1
        if outcome not in {"ok", *NOT_KEPT}:
            lost.append(served)
    print("What became of the stills that were served:", dict(outcomes))
    yield none_of("served pictures that are not accounted for", lost)
    frames = ((capture, size) for own in attempts.values() for _, capture, outcome, size in own if outcome == "ok")
    wrong = [capture for capture, size in frames if len(sizes[capture]) != 1 or size not in (None, *sizes[capture])]
    yield none_of("frames that are not one served picture each", wrong)


def _objects(query: Query, plan: Plan, records: Records) -> Iterator[Verdict]:
    objects = {(found["key"], found["size"]) for found in records.read("objects")}
    expired_before = records.read("samples")[-1]["at"] - plan.keep_seconds
    stored = "SELECT frame_key, frame_bytes FROM captures WHERE frame_bytes IS NOT NULL"
    yield none_of(f"of {len(objects):,} objects that no frame names", objects - set(query(stored)))
    yield none_of("frames without their object", set(query(stored)) - objects)
    overdue = query(f"{stored} AND due_at < to_timestamp({expired_before - EXPIRY_DELAY})")
    yield none_of("frames that should have expired", overdue)
