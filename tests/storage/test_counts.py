"""From faces to daily_mask_rates, on both databases."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from inference.faces import Face
from maskwatch.cameras import counting
from scheduler.pipeline import count
from scheduler.pipeline.recount import catch_up
from scheduler.study import Study
from scheduler.views.frames import AnalysedFrame
from storage import backlog, fixtures, workers
from tests.studies import (
    BLANK,
    START,
    assert_totals_match_a_rebuild,
    commit_frame,
    count_frames,
    daily,
    faces,
    insert_camera,
    sql,
    store_frames,
)


def test_the_rate_leaves_out_unsure_faces_and_candidates(study):
    candidate = Face((150, 0, 160, 10), "mask", 0.31, None)
    count_frames(study, insert_camera(study), [(START, [*faces(3, 1, 2), candidate]), (START + timedelta(hours=1), [])])
    assert daily(study) == [("plaza", "2020-11-02", 2, 3, 1, 2)]
    ((rate, low, high, reliable, expected, coverage),) = daily(
        study, "mask_rate, rate_low, rate_high, reliable, frames_expected, coverage"
    )
    assert low < rate == 0.75 < high
    assert (bool(reliable), expected, coverage) == (False, 192, 2 / 192)


def test_an_empty_street_has_no_rate(study):
    count_frames(study, insert_camera(study), [(START, faces(unsure=1))])
    assert daily(study, "frames, mask_rate, rate_low") == [(1, None, None)]


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", "2020-11-01", 25),
        ("America/New_York", "2020-03-08", 23),
        ("America/Havana", "2020-03-08", 23),
        ("Australia/Lord_Howe", "2020-04-05", 24.5),
        ("Asia/Kathmandu", "2020-04-05", 24),
    ],
)
def test_daylight_saving_days_are_counted_whole(study, zone, day, hours):
    first = datetime.fromisoformat(day).replace(tzinfo=UTC) - timedelta(hours=15)
    frames = [(first + timedelta(minutes=30 * n), faces(1)) for n in range(100)]
    count_frames(study, insert_camera(study, timezone=zone), frames)
    rows = {row[0]: row[1:] for row in daily(study, "CAST(day AS TEXT), frames, masked, frames_expected")}
    assert rows[day] == (hours * 2, hours * 2, hours * 8)
    assert sum(row[0] for row in rows.values()) == 100
    assert_totals_match_a_rebuild(study)


def test_workers_on_one_camera_day_lose_and_repeat_nothing(study):
    camera = insert_camera(study)
    times = [START + timedelta(seconds=40 * n) for n in range(120)]
    frames = list(zip(store_frames(study, camera, times), times, strict=True))

    def work(seed):
        with Study() as own:  # every worker does every frame, as if all leases had run out
            for capture, at in random.Random(seed).sample(frames, len(frames)):
                commit_frame(own, camera, capture, at, faces(2, 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert daily(study) == [("plaza", "2020-11-02", 120, 240, 120, 0)]
    assert_totals_match_a_rebuild(study)


def test_a_zone_changed_by_sql_regroups_the_history(study):
    count_frames(study, insert_camera(study), [(START - timedelta(hours=10), faces(1)), (START, faces(0, 1))])
    sql(study, "UPDATE cameras SET timezone = 'america/los_angeles'")
    catch_up(study)
    moved = [("plaza", "2020-11-01", 1, 1, 0, 0), ("plaza", "2020-11-02", 1, 0, 1, 0)]
    assert daily(study) == moved
    sql(study, "UPDATE cameras SET timezone = 'Mars/Olympus'")
    catch_up(study)
    assert daily(study) == moved


def test_totals_wait_for_a_valid_zone(study):
    count_frames(study, insert_camera(study, timezone="Eastern"), [(START, faces(1))])
    assert daily(study) == []
    sql(study, "UPDATE cameras SET timezone = 'America/New_York'")
    catch_up(study)
    assert daily(study) == [("plaza", "2020-11-02", 1, 1, 0, 0)]


def test_zones_apply_to_the_past_and_can_be_undone(study):
    count_frames(study, insert_camera(study), [(START, faces(10, 10))])
    count_frames(study, insert_camera(study, "other"), [(START, faces(10, 10))])
    counting.add_zone(study, "plaza", "count", (0.25, 0, 1, 1))
    counting.add_zone(study, "plaza", "ignore", (0.9, 0.4, 1, 0.6))
    assert daily(study, "masked, unmasked") == [(10, 10), (5, 8)]
    counting.remove_zones(study, "plaza", None)
    assert daily(study, "masked, unmasked") == [(10, 10), (10, 10)]


def test_zones_and_fixtures_changed_by_sql_recount_the_history(study):
    def after(statement):
        sql(study, statement)
        catch_up(study)
        assert sql(study, "SELECT * FROM recounts") == []
        return daily(study, "masked, unmasked")

    count_frames(study, insert_camera(study), [(START, faces(10, 10))])
    count_frames(study, insert_camera(study, "quay"), [(START, faces(10, 10))])
    zone = "INSERT INTO zones (camera_id, kind, x1, y1, x2, y2) VALUES (1, 'count', 0.25, 0, 1, 1)"
    assert after(zone) == [(5, 10), (10, 10)]
    assert after("UPDATE zones SET camera_id = 2") == [(10, 10), (5, 10)]
    assert after("DELETE FROM zones") == [(10, 10), (10, 10)]
    after(zone)
    assert after("DELETE FROM zones" if study.database.is_sqlite else "TRUNCATE zones") == [(10, 10), (10, 10)]

    with study.database.write() as connection:
        fixtures.add(connection, fixtures.Fixture(0, 1, 1, 200, 100, 0, 45, 10, 55, b"", 0, START, START, False))
    sql(study, "UPDATE faces SET fixture_id = 1 WHERE capture_id = 1 AND number = 0")
    assert after("UPDATE fixtures SET ignored = true") == [(9, 10), (10, 10)]
    assert after("DELETE FROM fixtures") == [(10, 10), (10, 10)]


def test_a_frame_that_was_being_searched_when_its_zone_went_is_searched_again(study):
    camera = insert_camera(study)
    (capture,) = store_frames(study, camera, [START])
    frame = AnalysedFrame(capture, START, fixtures.Scope(camera, 1, 200, 100), BLANK, [], searched=(0, 0, 0.5, 1))
    count.count_frames(study.database, "worker", [frame], lambda _: None)
    assert sql(study, "SELECT capture_id FROM backlog") == [(capture,)]


def test_live_frames_are_leased_first_and_each_to_one_worker(study):
    ids = store_frames(study, insert_camera(study), [START] * 5)
    sql(study, "UPDATE backlog SET priority = 0 WHERE capture_id = :id", id=ids[4])
    with study.database.write() as connection:
        workers.report(connection, [workers.Heartbeat("a", "infer", None, START, START)])
        assert {row.capture_id for row in backlog.lease(connection, "a", START, 2).frames} == {ids[4], ids[0]}
        assert {row.capture_id for row in backlog.lease(connection, "b", START, 9).frames} == set(ids[1:4])
        assert [row.capture_id for row in backlog.lease(connection, "b", START + workers.SILENCE, 9).frames] == [ids[4]]


@pytest.mark.parametrize(
    "columns",
    [
        {"name": " "},
        {"url": None},
        {"min_interval": 600},
        {"min_interval": 0},
        {"max_interval": "soon"},
        {"enabled": "maybe"},
    ],
)
def test_the_database_refuses_rows_that_make_no_sense(study, columns):
    with pytest.raises((sa.exc.IntegrityError, sa.exc.DataError)):
        insert_camera(study, **columns)


def test_sqlite_refuses_bytes_for_text(laptop):
    with pytest.raises(sa.exc.IntegrityError, match="not bytes"):
        insert_camera(laptop, b"plaza")
    insert_camera(laptop)
    with pytest.raises(sa.exc.IntegrityError, match="not bytes"):
        sql(laptop, "UPDATE cameras SET region = x'41'")


def test_a_stray_delete_cannot_take_history(study):
    count_frames(study, insert_camera(study), [(START, faces(1))])
    with pytest.raises(sa.exc.IntegrityError):
        sql(study, "DELETE FROM cameras")
