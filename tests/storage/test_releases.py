"""Small studies as each release wrote them, on both databases. `freeze.py` adds one. Never change what is there."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
import sqlalchemy as sa

import maskwatch
from scheduler.study import Study
from storage.database import Database
from tests import processes
from tests.studies import assert_totals_match_a_rebuild, daily

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.sql"))
# What a later release may derive anew. Every other cell of every table and view must stay as it was.
DERIVED_TABLES = {"alembic_version", "recounts", "facts", "corrections"}
DERIVED_COLUMNS = (
    "reliable",
    "why_unreliable",
    "corrected_low",
    "corrected_high",
    "corrected_reliable",
    "settings",
    "next_due_at",
)


def load(dump, request, tmp_path):
    script = dump.read_text(encoding="utf-8")
    if dump.stem.endswith("sqlite"):
        with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
            connection.executescript(script)
        return f"sqlite:///{tmp_path}/old.db"
    url = request.getfixturevalue("postgres").new_database()
    with closing(psycopg2.connect(url)) as connection, connection:
        connection.cursor().execute(script)
    return url


def stored_columns(database):
    inspector = sa.inspect(database.engine)
    return {
        table: [each["name"] for each in inspector.get_columns(table) if not each["name"].startswith(DERIVED_COLUMNS)]
        for table in {*inspector.get_table_names(), *inspector.get_view_names()} - DERIVED_TABLES
    }


def cells(database, columns):
    """Floats are rounded, since an interval's last digit may differ from one machine to another."""

    def plain(cell):
        return round(cell, 9) if isinstance(cell, float) else bytes(cell) if isinstance(cell, memoryview) else cell

    with database.read() as connection:
        rows = {
            table: connection.execute(sa.table(table, *map(sa.column, names)).select()).all()
            for table, names in columns.items()
        }
    return {table: sorted(([plain(cell) for cell in row] for row in own), key=repr) for table, own in rows.items()}


@pytest.mark.parametrize("dump", RELEASES, ids=lambda dump: dump.stem)
def test_a_released_study_opens_whole(dump, request, tmp_path, monkeypatch):
    monkeypatch.setenv("MASKWATCH_DATABASE_URL", url := load(dump, request, tmp_path))
    with closing(Database(url)) as database:
        columns = stored_columns(database)
        released = cells(database, columns)
    assert released["daily_mask_rates"]
    if url.startswith("postgresql"):
        processes.maskwatch("migrate")
    with Study() as study:
        rates = maskwatch.rates()
        assert cells(study.database, columns) == released
        assert_totals_match_a_rebuild(study)
        if dump.stem < "0003":
            assert daily(study, "people, face_width") == [(None, 10), (None, 10), (None, None)]
            assert daily(study, "why_unreliable")[0] == ("faces too small for the model",)
            assert rates[1]["corrected_rate"] == pytest.approx((5 / 44) / (5 / 44 + 4 / 56))
