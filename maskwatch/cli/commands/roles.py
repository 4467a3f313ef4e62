"""The distributed stack's roles."""

import typer

from maskwatch.cli.output import note

worker = typer.Typer(no_args_is_help=True, help="Run a Celery worker of the distributed stack.")
app = typer.Typer()
app.add_typer(worker, name="worker")


@app.command()
def migrate() -> None:
    """Create or upgrade the database's tables."""
    from contextlib import closing

    from scheduler.settings import load_settings
    from scheduler.study import Study
    from scheduler.upgrade import finish_upgrade
    from storage import migrations
    from storage.database import Database

    with closing(Database(load_settings().database)) as database:
        migrations.migrate(database)
    with Study() as study:
        finish_upgrade(study)
    note(f"The database at {database} is up to date.")


@app.command()
def beat() -> None:
    """Run Celery beat, which schedules the distributed stack's work."""
    from scheduler.runners import distributed

    distributed.run_beat()


@worker.command()
def fetch() -> None:
    """Fetch frames."""
    from scheduler.runners import distributed

    distributed.run_fetch_worker()


@worker.command()
def infer() -> None:
    """Detect and count faces, on one GPU or on the CPU."""
    from scheduler.runners import distributed

    distributed.run_infer_worker()
