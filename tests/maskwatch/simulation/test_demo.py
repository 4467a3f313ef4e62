from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine

from maskwatch.reports.effects import effect
from maskwatch.reports.profiles import profile
from maskwatch.reports.query import EffectQuery, Query
from maskwatch.reports.trends import trend
from maskwatch.simulation import demo
from maskwatch.simulation.history import DAYS, DAYS_SINCE_MANDATE
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.pipeline.recount import catch_up
from scheduler.runners import embedded
from scheduler.worker import FETCH, INFER, Worker
from tests.studies import assert_totals_match_a_rebuild, sql

NIGHT = datetime(2027, 3, 10, 2, 40, tzinfo=UTC)


@pytest.fixture
def clock():
    with time_machine.travel(NIGHT) as traveller:
        yield traveller


@pytest.fixture
def study(clock):
    with demo.simulated_study() as study:
        yield study


def count_live_frames(study, rounds, camera_ids=None):
    with Worker(study, FETCH, INFER) as worker:
        for _ in range(rounds):
            embedded.fetch_once(worker, camera_ids or embedded.due_once(worker), lambda _: None)
        embedded.drain_backlog(BacklogWorker(worker), lambda _: None)


def test_the_history_has_a_mandate_and_a_control_and_outlasts_every_recount(study):
    question = EffectQuery.parse(NIGHT - timedelta(DAYS_SINCE_MANDATE), Query(regions=(demo.REGION,)), demo.CONTROL)
    (found,) = effect(study.database, question).rows
    assert found["reliable"] and found["parallel"] and 0.2 < found["change"] < 0.32
    hours = {row["hour"]: row for row in profile(study.database, Query()).rows}
    assert hours[17]["mask_rate"] > hours[13]["mask_rate"] and hours[2]["why_unreliable"].startswith("light too poor")
    assert sql(study, "SELECT min(face_width) > 20 AND max(face_width) < 30 FROM daily_mask_rates") == [(1,)]
    [(heads, counts_people)] = sql(
        study, "SELECT min(people > masked + unmasked + unsure), counts_people FROM daily_counts, models"
    )
    assert bool(heads) == bool(counts_people)
    assert_totals_match_a_rebuild(study)

    def sightings(camera_id):
        return sql(study, f"SELECT sum(masked + unmasked) FROM daily_counts WHERE camera_id = {camera_id}")[0][0]

    before = sightings(1), sightings(2)
    sql(study, "UPDATE cameras SET timezone = 'Asia/Tokyo' WHERE id = 1")
    sql(study, "INSERT INTO zones (camera_id, kind, x1, y1, x2, y2) VALUES (2, 'ignore', 0, 0, 0.5, 1)")
    catch_up(study)
    assert sightings(1) == before[0] and sightings(2) == pytest.approx(before[1] / 2, rel=0.1)


def test_at_night_today_is_partial_not_reliable_and_near_what_was_seen(study):
    count_live_frames(study, 2)
    *earlier, today = trend(study.database, Query()).rows
    assert len(earlier) == DAYS and all(row["adjusted_reliable"] for row in earlier)
    assert (today["day"], today["partial"], today["adjusted_reliable"]) == (date(2027, 3, 10), True, False)
    assert today["adjusted_rate"] == pytest.approx(today["pooled_rate"], abs=0.08)
    assert today["adjusted_low"] < earlier[-1]["adjusted_rate"] < today["adjusted_high"]
    assert {row["camera"] for row in demo.todays_rates(study)} == set(demo.CAMERAS)


def test_figures_are_not_taken_for_posters_after_half_an_hour(study, clock):
    for _ in range(3):
        count_live_frames(study, 8, {1})
        clock.shift(timedelta(minutes=31))
    assert sql(study, "SELECT count(*) FROM fixtures") == [(0,)]
    assert sql(study, "SELECT count(*) FROM captures WHERE frame_bytes IS NOT NULL") == [(8,)]
    assert sql(study, "SELECT frames FROM daily_counts WHERE day = '2027-03-10'") == [(24,)]
