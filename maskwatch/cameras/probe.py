"""One fetch and one detection, to see whether a camera is worth adding."""

import time
from collections.abc import Sequence
from typing import Any

from collector.address import check_url
from collector.fetch import fetch
from maskwatch.cameras.validation import Values, parse_headers
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.pipeline.collect import with_pin_command
from scheduler.pipeline.edits import read_headers
from scheduler.settings import Settings, load_settings
from scheduler.study import Study
from storage import cameras
from storage.totals import CLASSES

# These are columns of `cameras`, and also keyword arguments of `fetch`.
FETCH_SETTINGS = ("certificate", "pixel_aspect", "rotation", "timezone")


def try_camera(url_or_name: str, header_lines: Sequence[str], typed: Values) -> tuple[dict[str, Any], bytes | None]:
    """The result as a row, and the picture if there was one. `typed` overrules an added camera's own settings."""
    settings = load_settings()
    url, headers, pin_arguments = url_or_name, parse_headers(header_lines), ["add", "NAME", "URL"]
    if camera := _added_camera(settings, url_or_name):
        if not camera.url:
            raise InputError(f"{url!r} is known only from an archive, and has no address")
        url, headers, pin_arguments = camera.url.strip(), read_headers(camera.headers) | headers, ["edit", camera.name]
        typed = {name: getattr(camera, name) for name in FETCH_SETTINGS} | typed
    check_url(url)
    typed = typed | {"timezone": zone_name(typed.get("timezone"))}
    start = time.monotonic()
    result = with_pin_command(fetch(url, headers=headers, seconds=settings.fetch_seconds, **typed), pin_arguments)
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


def _added_camera(settings: Settings, url_or_name: str) -> cameras.Camera | None:
    if "://" in url_or_name:
        return None
    with Study(settings) as study, study.database.read() as connection:
        looks_like_address = "/" in url_or_name or "@" in url_or_name
        return cameras.named(connection, url_or_name) if looks_like_address else cameras.find(connection, url_or_name)
