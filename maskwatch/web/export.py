"""The data package over HTTP, as a ZIP file."""

import io
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from maskwatch.reports.export import export
from maskwatch.reports.query import Query
from storage.database import Database
from storage.errors import Unavailable

# This takes about half a minute. Anyone who can see the dashboard can ask, so larger exports are left to the command.
MOST_CAMERA_DAYS = 100_000
_BUSY = threading.Lock()


def zipped_export(database: Database, query: Query) -> bytes:
    if not _BUSY.acquire(blocking=False):
        raise Unavailable("another export is being made: try again in a moment")
    try:
        with TemporaryDirectory(prefix="maskwatch-export-") as folder:
            export(database, query, Path(folder), most_camera_days=MOST_CAMERA_DAYS)
            with ZipFile(zipped := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
                for file in sorted(Path(folder).iterdir()):
                    archive.write(file, file.name)
        return zipped.getvalue()
    finally:
        _BUSY.release()
