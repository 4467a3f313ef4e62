"""The `maskwatch` command, which gathers the subcommands."""

import importlib
import pkgutil
import signal
from typing import Annotated

import typer

from maskwatch.cli import commands
from maskwatch.cli.process import command_context
from maskwatch.cli.sections import SectionedGroup

app = typer.Typer(
    cls=SectionedGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def show_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(version("maskwatch"))
        raise typer.Exit


@app.callback()
def global_options(
    version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the version.")] = False,
) -> None:
    """Daily face-mask rates from public webcams. Try `maskwatch demo`."""


def main() -> None:
    # SIGTERM raises KeyboardInterrupt, so that a supervisor stops a command as cleanly as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with command_context():
        app()
