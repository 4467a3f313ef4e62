"""The `maskwatch` command: gathers the subcommands, and turns a user's mistake into one line."""

import importlib
import logging
import os
import pkgutil
import signal
import sys
from typing import Annotated

import typer

from collector.errors import AddressError
from estimation.errors import EstimationError
from inference.errors import InferenceError
from maskwatch.cli import commands
from maskwatch.cli.sections import Sections
from maskwatch.errors import InputError
from scheduler.errors import SettingsError
from storage.errors import StorageError

USER_ERRORS = (AddressError, EstimationError, InferenceError, InputError, SettingsError, StorageError, OSError)

app = typer.Typer(
    cls=Sections, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("maskwatch"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the version.")] = False,
) -> None:
    """Daily face-mask rates from public webcams. Try `maskwatch demo`."""


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("collector", "inference", "maskwatch", "scheduler", "storage"):
        logging.getLogger(package).setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except USER_ERRORS as error:
        sys.exit(f"maskwatch: {error}")
