"""The distributed stack's roles."""

from functools import partial

import typer

from maskwatch.cli.output import note
from maskwatch.cli.process import command_context

worker = typer.Typer(no_args_is_help=True, help="Run a Celery worker of the distributed stack.")
app = typer.Typer()
app.add_typer(worker, name="worker")


@app.command()
def migrate() -> None:
    """Create or upgrade the database's tables."""
    from scheduler.study import Study

    with Study(migrate=True) as study:
        note(f"The database at {study.database} is up to date.")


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
    from scheduler.runners.gpus import claim_gpu, processes_and_threads
    from scheduler.runners.processes import run_in_processes
    from scheduler.settings import load_settings

    settings = load_settings()
    with claim_gpu(settings.gpu_locks):
        processes, threads = processes_and_threads(settings)
        if processes == 1:
            return _infer_process(threads)
        raise typer.Exit(run_in_processes(partial(_infer_process, threads), processes))


def _infer_process(threads: int) -> None:
    from scheduler.runners import distributed

    with command_context():
        distributed.run_infer_process(threads)
