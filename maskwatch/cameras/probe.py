"""One fetch and one detection, to see whether a camera is worth adding."""

import time
from collections.abc import Sequence
from typing import Any

from collector.address import check_url
from collector.fetch import fetch
from maskwatch.cameras.validation import parse_headers
from maskwatch.errors import InputError
from scheduler.pipeline.edits import read_headers
from scheduler.settings import load_settings
from scheduler.study import Study
from storage import cameras
from storage.totals import CLASSES


def try_camera(url_or_name: str, header_lines: Sequence[str]) -> tuple[dict[str, Any], bytes | None]:
    """What came of it, as a row, and the picture if there was one."""
    settings = load_settings()
    url, headers = url_or_name, parse_headers(header_lines)
    if "://" not in url:
        with Study(settings) as study, study.database.read() as connection:
            looks_like_address = "/" in url or "@" in url
            camera = cameras.named(connection, url) if looks_like_address else cameras.find(connection, url)
        if camera and not camera.url:
            raise InputError(f"{url!r} is known only from an archive, and has no address")
        if camera and camera.url:
            url, headers = camera.url.strip(), read_headers(camera.headers) | headers
    check_url(url)
    start = time.monotonic()
    result = fetch(url, headers=headers, seconds=settings.fetch_seconds)
    row: dict[str, Any] = {
        "outcome": result.outcome.value,
        "source": result.source,
        "seconds": round(time.monotonic() - start, 3),
    }
    if (picture := result.picture) is None:
        return row | {"detail": f"It {result.outcome.phrase}: {result.detail}"}, None

    from inference.detector import Detector
    from inference.pictures import Analysis, Picture

    row |= {"width": picture.width, "height": picture.height, "bytes": len(picture.data)}
    (analysis,) = Detector(settings.model, settings.device, settings.threads).analyse([Picture(picture.data)])
    if isinstance(analysis, Analysis):
        row |= {column: sum(face.counted_as == kind for face in analysis.faces) for column, kind in CLASSES.items()}
    return row, picture.data
