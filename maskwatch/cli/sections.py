"""How `maskwatch --help` arranges the commands."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Collect": ("demo", "run", "cameras", "import", "status", "alerts"),
    "Results": ("rates", "trend", "effect", "profile", "compare", "export", "review", "calibrate", "serve"),
    "What counts": ("zones", "fixtures", "exclusions", "views", "recount", "reanalyse"),
    "Detectors": ("detect", "dataset", "train", "evaluate", "models", "lle"),
    "Copies of a study": ("backup", "transfer"),
    "Distributed stack": ("migrate", "beat", "worker", "health"),
}


class SectionedGroup(TyperGroup):
    """Lists the commands under the titles of `SECTIONS`. A command that is missing there is not shown."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), self.commands[name].get_short_help_str(200)) for name in names])
