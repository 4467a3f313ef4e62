"""Saves a small study with rows in every table, on both databases: python -m tests.storage.freeze

Run it at a release whose schema has no dump in `releases/` yet. The heads are planted, so it needs no model or photo.
"""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from scheduler.pipeline.recount import catch_up
from scheduler.settings import Settings
from scheduler.study import Study
from storage import alerts, exclusions, orphans, schema, view_changes, workers, zones
from storage.view_changes import ViewChange
from tests import servers
from tests.planted import PlantedStudy, save_labels
from tests.reviews import GOOD, labelled_frame
from tests.scheduler.views.test_fixtures import sighting
from tests.studies import START, count_frames, sql, store_frames
from tests.totals import add_camera

RELEASES = Path(__file__).with_name("releases")
# Only 0.2.0 and earlier wrote calibrations, and a study that is up to date has no recounts.
EMPTY = {"calibrations", "recounts"}


def fill(study):
    planted = PlantedStudy(study)
    cafe = planted.add("Café Nord", [0.4, 0.6, 0.5], GOOD, width=24, region="NY", faces_a_frame=4)
    details = {"latitude": 41.88, "longitude": -87.63, "tags": "indoor, shop", "pixel_aspect": 1.33, "rotation": 90}
    quay = add_camera(study, "quay", "IL", "America/Chicago", headers='{"Referer": "http://127.0.0.1/"}', **details)
    count_frames(study, quay, [sighting(turn, 1, seconds=1800) for turn in range(3)])  # a poster
    _, broken, attempt = store_frames(study, quay, [START + timedelta(hours=hours) for hours in (3, 4, 5)])
    with study.database.write() as connection:
        zones.add(connection, cafe, "ignore", (0, 0, 0.02, 1))
        exclusions.add(connection, cafe, date(2020, 11, 4), None, "Roadworks")
        view_changes.add(connection, [ViewChange(quay, START - timedelta(hours=1), START)])
        orphans.expect(connection, f"{quay}/day/late", attempt, START)
        alerts.save_troubles(connection, [alerts.TroubleRow(f"camera {quay}", START, START, START)], [])
        alerts.queue(connection, alerts.Message("quay is failing", "It answers HTTP 503."), 1, START)
        workers.report(connection, [workers.Heartbeat("machine:1:0000", "beat", None, START, START)])
    for statement in (
        f"DELETE FROM backlog WHERE capture_id >= {broken}",
        f"INSERT INTO set_aside VALUES ({broken}, 1, 'the picture is truncated or damaged')",
        f"UPDATE captures SET outcome = NULL, frame_key = NULL, frame_bytes = NULL, digest = NULL WHERE id = {attempt}",
        f"INSERT INTO open_attempts (capture_id, camera_id) VALUES ({attempt}, {quay})",
        "INSERT INTO host_pauses SELECT '127.0.0.2', since, 1 FROM troubles",
    ):
        sql(study, statement)
    catch_up(study)
    planted.answer(60, "Café Nord")
    planted.answer(5, "Café Nord", "ben", second_opinion=True)
    save_labels(study, [labelled_frame(3, 3, 2 + number % 2, 0, 0, 3 - number % 2) for number in range(10)], quay)
    sql(study, "DELETE FROM facts WHERE name = 'frames'")
    sql(study, "INSERT INTO facts VALUES ('frames', 's3://frames/')")
    empty = {name for name in schema.metadata.tables if not sql(study, f"SELECT 1 FROM {name} LIMIT 1")}
    assert empty == EMPTY, f"give {empty - EMPTY} some rows"


def dump_sqlite(home):
    with Study(Settings(home=home)) as study:
        fill(study)
    with closing(sqlite3.connect(home / "maskwatch.db")) as connection:
        return "\n".join(connection.iterdump()) + "\n"


def dump_postgresql(home):
    with servers.Postgres() as server:
        url = server.new_database()
        with Study(Settings(home=home, database_url=url)) as study:
            fill(study)
        script = subprocess.check_output([servers.program("pg_dump"), "--inserts", "--no-owner", url], encoding="utf-8")
    # The tests load it without psql, and on any version of PostgreSQL.
    return re.sub(r"^(--.*|\\.*restrict .*|SET transaction_timeout.*)\n+", "", script, flags=re.MULTILINE)


def main():
    for name in [name for name in os.environ if name.startswith("MASKWATCH_")]:
        del os.environ[name]
    for database, dump in (("sqlite", dump_sqlite), ("postgresql", dump_postgresql)):
        if not (file := RELEASES / f"{schema.REVISION}.{database}.sql").exists():
            with TemporaryDirectory() as home:
                file.write_text(dump(Path(home)), encoding="utf-8")
            print("Wrote", file)


if __name__ == "__main__":
    main()
