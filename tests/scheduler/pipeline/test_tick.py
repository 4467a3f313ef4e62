import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest

from collector.outcome import Outcome, Result
from scheduler.monitoring.health import overview
from scheduler.pacing import Pace
from scheduler.pipeline.collect import result_of
from scheduler.pipeline.tick import tick
from scheduler.study import Study
from storage import attempts, cameras
from tests.studies import START, Clock, insert_camera, sql


def add_cameras(study, count, hosts=250):
    with study.database.write() as connection:
        cameras.add(
            connection, [{"name": f"c{n}", "url": f"http://127.0.1.{n % hosts + 1}/{n}.jpg"} for n in range(count)]
        )


def answer(study, capture_ids, at, outcome=Outcome.STALE):
    """A fetch worker without the network. Returns the cameras that it asked."""
    with study.database.write() as connection:
        started = attempts.start(connection, capture_ids, "worker", at)
        attempts.end(connection, [result_of(attempt, Result(outcome)) for attempt in started])
    return [attempt.camera_id for attempt in started]


def fetch_times(study, clock, seconds, step, outcome=Outcome.STALE, queue_delay=0):
    times, chance = defaultdict(list), random.Random(0)
    for _ in range(seconds // step):
        sent = tick(study, clock.advance(step))
        at = clock.now + timedelta(seconds=chance.uniform(0, queue_delay))
        for camera in answer(study, sent, at, outcome):
            times[camera].append((at - START).total_seconds())
    return times


def gaps(times):
    return [later - earlier for own in times.values() for earlier, later in pairwise(own)]


def test_a_day_of_1000_cameras_has_every_gap_within_400_to_500_seconds(laptop):
    random.seed(0)
    add_cameras(laptop, 1000)
    times = fetch_times(laptop, Clock(), 86_400, step=15, queue_delay=4)
    assert len(times) == 1000
    assert 400 <= min(gaps(times)) <= max(gaps(times)) <= 500
    assert max(own[0] for own in times.values()) < 500 and min(own[-1] for own in times.values()) > 86_400 - 500
    assert max(Counter(own[0] // 45 for own in times.values()).values()) < 150
    assert sql(laptop, "SELECT outcome, count(*) FROM captures GROUP BY 1") == [
        ("stale", sum(map(len, times.values())))
    ]


def test_each_camera_can_have_its_own_range(study):
    insert_camera(study, min_interval=30, max_interval=60)
    found = gaps(fetch_times(study, Clock(), 600, step=3))
    assert 30 <= min(found) <= max(found) <= 60


def test_bad_rows_are_named_and_stop_no_other(study):
    insert_camera(study, "address", "ftp://admin:hunter2@127.0.0.1/a.jpg")
    insert_camera(study, "headers", headers="Referer: x")
    fetched = {insert_camera(study, "zone", timezone="Mars/Olympus"), insert_camera(study, "good")}
    before = {camera.name: health.why for camera, health in overview(study, START).cameras}
    assert set(fetch_times(study, Clock(), 5, step=1)) == fetched
    why = {
        camera.name: health.why for camera, health in overview(study, START).cameras if health.state == "misconfigured"
    }
    assert why == {name: before[name] for name in ("address", "headers", "zone")}
    assert "http://" in why["address"] and "hunter2" not in why["address"]
    assert "JSON" in why["headers"] and "Mars/Olympus" in why["zone"]


def test_edits_by_sql_apply_without_a_restart(study):
    camera, clock = insert_camera(study), Clock()
    assert len(fetch_times(study, clock, 30, step=10)[camera]) == 1
    sql(study, "UPDATE cameras SET timezone = 'Europe/Paris'")
    assert not fetch_times(study, clock, 30, step=10)
    sql(study, "UPDATE cameras SET url = 'http://127.0.0.1:9/moved.jpg'")
    assert len(fetch_times(study, clock, 30, step=10)[camera]) == 1
    sql(study, "UPDATE cameras SET enabled = false")
    assert not fetch_times(study, clock, 3000, step=100)
    sql(study, "UPDATE cameras SET enabled = true")
    assert len(fetch_times(study, clock, 30, step=10)[camera]) == 1
    assert sql(study, "SELECT count(*) FROM captures WHERE outcome = 'missed'") == [(0,)]


def test_after_a_stop_fetches_are_missed_not_run_in_a_burst(study):
    add_cameras(study, 900)
    clock = Clock()
    fetch_times(study, clock, 500, step=20)
    assert tick(study, clock.advance(45_400)) == []
    missed = sql(study, "SELECT detail FROM captures WHERE outcome = 'missed'")
    assert len(missed) == 900
    assert {detail.split()[0] for (detail,) in missed} <= {"100", "101"}
    firsts = [own[0] for own in fetch_times(study, clock, 480, step=20).values()]
    assert len(firsts) == 900
    assert max(Counter(firsts).values()) <= 45


def test_several_beats_send_each_attempt_once(study):
    add_cameras(study, 40)
    first = tick(study, START)

    def beat(_):
        with Study() as own:
            return tick(own, START + timedelta(seconds=4))

    with ThreadPoolExecutor(4) as pool:
        sent = first + [capture for some in pool.map(beat, range(4)) for capture in some]
    assert len(sent) == len(set(sent)) == 9
    assert sql(study, "SELECT count(*), count(DISTINCT camera_id) FROM captures") == [(9, 9)]


def test_a_lost_message_is_sent_again_and_starts_once(study):
    camera, clock = insert_camera(study), Clock()
    sent = tick(study, clock.now)
    assert tick(study, clock.advance(1)) == []
    assert tick(study, clock.advance(5)) == sent
    assert (answer(study, sent, clock.now), answer(study, sent, clock.now)) == ([camera], [])


def test_an_attempt_that_no_worker_takes_is_missed(study):
    insert_camera(study)
    clock = Clock()
    sent = tick(study, clock.now)
    assert answer(study, sent, clock.advance(61)) == []
    assert tick(study, clock.now) == []
    assert sql(study, "SELECT outcome FROM captures") == [("missed",)]


def test_a_host_is_asked_only_so_much_at_once_and_stalled_cameras_take_half(study):
    add_cameras(study, 30, hosts=1)
    first = tick(study, START)
    sql(study, "UPDATE camera_states SET failures = 1 WHERE camera_id BETWEEN 2 AND 28")
    assert len({*first, *tick(study, START + timedelta(seconds=20))}) == 1 + 2 + 4
    sql(study, "UPDATE camera_states SET failures = 0")
    tick(study, START + timedelta(seconds=21))
    assert sql(study, "SELECT count(sent_at) FROM open_attempts") == [(8,)]


@pytest.mark.parametrize(("outcome", "longest"), [(Outcome.OFFLINE, 1800), (Outcome.STALE, 500)])
def test_back_off_is_capped_and_spares_cameras_that_answer(laptop, outcome, longest):
    insert_camera(laptop)
    found = gaps(fetch_times(laptop, Clock(), 12_000, step=15, outcome=outcome))
    assert max(found[:3]) <= 500
    assert 0.8 * longest <= found[-1] <= max(found) <= longest


def test_a_tick_that_skips_edits_goes_on_fetching_and_obeys_a_pause(study):
    add_cameras(study, 2)
    clock = Clock()
    answer(study, tick(study, clock.now) + tick(study, clock.advance(1)), clock.now)
    sql(study, "UPDATE cameras SET enabled = false WHERE name = 'c0'")
    insert_camera(study, "new")
    assert answer(study, tick(study, clock.advance(481), with_edits=False), clock.now) == [2]
    assert answer(study, tick(study, clock.advance(1)) + tick(study, clock.advance(1)), clock.now) == [3]


@pytest.mark.parametrize(("count", "turns"), [(9, [0, 1, 2, 3, 4, 5, 6]), (20, [0, 2, 4, 6]), (500, [0, 3, 6])])
def test_work_that_reads_every_camera_rests_longer_in_a_larger_study(laptop, count, turns):
    add_cameras(laptop, count)
    pace = Pace(laptop, cameras_a_second=10, longest=3, clock=iter([0, *range(7)]).__next__)
    assert [second for second in range(7) if pace.take_turn()] == turns
