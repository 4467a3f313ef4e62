from dataclasses import asdict

import typer

from maskwatch.cli.filters import Cameras
from maskwatch.cli.output import Format, FormatOption, print_rows

app = typer.Typer()


@app.command()
def views(camera: Cameras = None, form: FormatOption = Format.table) -> None:
    """List when cameras were turned, zoomed or replaced."""
    from maskwatch.cameras.counting import camera_names
    from scheduler.study import Study
    from storage import view_changes

    with Study() as study, study.database.read() as connection:
        names = camera_names(study, camera)
        changes = view_changes.of(connection, names if camera else None)
    rows = (asdict(change) | {"camera": names[change.camera_id]} for change in changes)
    print_rows(("camera", "old_view_at", "new_view_at"), rows, form, "No change of view was found.")
