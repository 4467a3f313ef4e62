"""Small studies as each release wrote them, on both databases. Add to `releases/`, and never change what is there."""

import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

import maskwatch
from scheduler.study import Study
from tests import processes
from tests.studies import assert_totals_match_a_rebuild, daily, sql

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.sql"))


@pytest.mark.parametrize("dump", RELEASES, ids=lambda dump: dump.stem)
def test_a_released_study_opens_whole(dump, request, tmp_path, monkeypatch):
    script = dump.read_text(encoding="utf-8")
    if dump.stem.endswith("sqlite"):
        url = f"sqlite:///{tmp_path}/old.db"
        with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
            connection.executescript(script)
    else:
        url = request.getfixturevalue("postgres").new_database()
        with closing(psycopg2.connect(url)) as connection, connection:
            connection.cursor().execute(script)
    monkeypatch.setenv("MASKWATCH_DATABASE_URL", url)
    if url.startswith("postgresql"):
        processes.maskwatch("migrate")
    with Study() as study:
        for table, count in Counter(re.findall(r'^INSERT INTO (?:public\.)?"?(\w+)', script, re.MULTILINE)).items():
            derived = " WHERE name NOT IN ('corrected_from', 'recounted')" * (table == "facts")
            assert sql(study, f"SELECT count(*) FROM {table}{derived}") == [(0 if table == "recounts" else count,)], (
                table
            )
        assert daily(study) == [
            ("Café Nord", "2020-11-01", 1, 2, 1, 1),
            ("Café Nord", "2020-11-02", 1, 5, 4, 0),
            ("quay", "2020-11-02", 2, 0, 0, 0),
        ]
        assert daily(study, "people, face_width") == [(None, 10), (None, 10), (None, None)]
        assert daily(study, "why_unreliable")[0] == ("faces too small for the model",)
        assert_totals_match_a_rebuild(study)
    assert maskwatch.rates()[1]["corrected_rate"] == pytest.approx((5 / 44) / (5 / 44 + 4 / 56))
