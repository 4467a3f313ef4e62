import getpass
import os
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption, note, print_rows
from maskwatch.reports.query import Query

if TYPE_CHECKING:
    from maskwatch.review.session import Review

app = typer.Typer()
NOTHING_CHECKED = "Nothing has been checked for this model yet. `maskwatch review` opens the page."


@app.command()
def review(
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Show the results after this many answers.")] = 200,
    reviewer: Annotated[str | None, typer.Option(metavar="NAME", help="Who answers. By default your login.")] = None,
    second_opinion: Annotated[
        bool, typer.Option("--second-opinion", help="Show the heads that others have answered, for Cohen's kappa.")
    ] = False,
    report: Annotated[bool, typer.Option("--report", help="Only print what the answers and labels show.")] = False,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8471 by default, or else a free one.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in this machine's browser.")] = True,
    published: Annotated[bool, typer.Option("--published", hidden=True)] = False,
    form: FormatOption = Format.table,
) -> None:
    """Check sampled heads by eye, and so correct the rates."""
    from maskwatch.reports.corrections import corrected_summary
    from maskwatch.reports.validation import SHARES, validation
    from scheduler.corrections.refresh import refresh_corrections

    query = Query.parse(camera, region, tag=tag)
    with filters.open_study() as study:
        if not report:
            from maskwatch.review.session import Review

            session = Review(study, query, _login() if reviewer is None else reviewer, second_opinion=second_opinion)
            _serve(session, count, port, browser, published)
            note("Correcting the rates.")
            refresh_corrections(study)
            note(corrected_summary(study.database, session.model_id))
        found = validation(study.database, query)
        # In a table, an empty name would look like a camera that is missing.
        rows = (row | {"camera": row["camera"] or "(all)"} if form is Format.table else row for row in found.rows)
        print_rows(found.columns, rows, form, NOTHING_CHECKED, dict.fromkeys(SHARES, ".1%"))
        filters.print_report(found, form, rows=False)


def _serve(session: "Review", count: int, port: int | None, browser: bool, published: bool) -> None:
    import webbrowser

    from maskwatch.review.server import serving

    def announce(link: str) -> None:
        note(f"The page is open. For another browser or a phone: {link}")

    with serving(session, count, port, announce, published=published) as link, suppress(KeyboardInterrupt):
        note(f"Review: {link}")
        note("The link works once. Every answer is saved at once: stop with Ctrl-C whenever you like.")
        # A text browser, which is all that a machine without a display has, would use up the link.
        if (
            browser
            and sys.stderr.isatty()
            and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ})
        ):
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        threading.Event().wait()


def _login() -> str:
    """A container's user may have no name."""
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "reviewer"
