from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from scheduler.study import Study
from storage import schema
from storage.database import Database
from storage.errors import StorageError
from storage.migrations import ensure_schema, revision
from tests.studies import sql


def test_migrations_reproduce_the_schema(study):
    with study.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert revision(connection) == schema.REVISION
        inspector = sa.inspect(connection)
        for table in schema.metadata.tables.values():
            declared = {check.name for check in table.constraints if isinstance(check, sa.CheckConstraint)}
            assert {check["name"] for check in inspector.get_check_constraints(table.name)} == declared
        released = "camera day frames masked unmasked unsure mask_rate rate_low rate_high reliable frames_expected"
        columns = " ".join(column["name"] for column in inspector.get_columns("daily_mask_rates"))
        assert columns.startswith(f"{released} coverage region")


@pytest.mark.parametrize(("found", "cause"), [("9999", "later maskwatch"), ("ae1027a6acf", "another program")])
def test_a_database_that_is_not_ours_to_change_is_refused(study, found, cause):
    sql(study, "UPDATE alembic_version SET version_num = :found", found=found)
    with pytest.raises(StorageError, match=cause):
        Study()


def test_processes_that_start_together_migrate_once(postgres):
    url = postgres.new_database()

    def start(_):
        with closing(Database(url)) as database:
            ensure_schema(database)
            with database.read() as connection:
                return revision(connection)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(start, range(4))) == {schema.REVISION}


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "notes.db").write_text("not a database, but long enough to be read as one")
    with closing(Database(f"sqlite:///{tmp_path}/notes.db")) as database, pytest.raises(StorageError, match="notes"):
        ensure_schema(database)


@pytest.mark.parametrize(
    "url", ["postgresql://u:hunter2@127.0.0.1:1/x", "mysql://u:hunter2@h/x", "postgres://u:a@hunter2@h/x"]
)
def test_errors_hide_the_password(url):
    with pytest.raises(StorageError) as raised, closing(Database(url)) as database:
        ensure_schema(database)
    assert "hunter2" not in str(raised.value)


def test_a_new_database_is_private_in_a_folder_that_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with closing(Database("sqlite:///~/study.db")) as database:
        ensure_schema(database)
        assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("study.db*")} == {0o600}
