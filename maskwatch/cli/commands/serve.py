import gc
import threading
from contextlib import suppress
from typing import Annotated

import typer

from maskwatch.cli.output import note

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(help="127.0.0.1 by default; others need MASKWATCH_DASHBOARD_TOKEN.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8470 by default; 0 takes a free one.")] = None,
) -> None:
    """Run the read-only dashboard and its JSON API."""
    from maskwatch.web.server import serving
    from scheduler.study import Study

    with Study() as study, serving(study, host, port, any_port=False) as url, suppress(KeyboardInterrupt):
        gc.freeze()  # or every few pages of a large study wait 70 ms for a sweep of the loaded modules
        note(f"Dashboard: {url}")
        threading.Event().wait()
