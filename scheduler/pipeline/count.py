"""The one transaction that turns analysed frames into faces and totals."""

from collections.abc import Mapping, Sequence
from typing import Any

from inference.faces import CORNERS, Box
from scheduler.pipeline.totals import refresh
from scheduler.views.fixtures import Frame, Recall, discover, known_fixtures
from scheduler.views.zones import region_text, search_regions
from storage import backlog, faces, fixtures
from storage.database import Connection, Lock, lock


def commit(
    connection: Connection,
    model_id: int,
    frames: Sequence[Frame],
    failures: Mapping[int, str],
    regions: Mapping[int, Box],
    recall: Recall,
) -> None:
    """`failures` gives the reason for each capture to set aside, and `regions` the part searched in each camera."""
    lock(connection, Lock.TOTALS, {frame.view.camera_id for frame in frames})
    ours = backlog.take(connection, model_id, [*(frame.capture_id for frame in frames), *failures])
    backlog.put_aside(connection, model_id, {capture: why for capture, why in failures.items() if capture in ours})
    if not (frames := [frame for frame in frames if frame.capture_id in ours]):
        return
    known = fixtures.of_views(connection, {frame.view for frame in frames}, [frame.at for frame in frames])
    if known:
        fixtures.forget_sightings(connection, model_id, list(ours))
    analyses: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    seen = []
    for frame in frames:
        camera_id, _, width, height = frame.view
        analyses.append(
            {
                "capture_id": frame.capture_id,
                "width": width,
                "height": height,
                "region": region_text(regions.get(camera_id)),
            }
        )
        marks = known_fixtures(frame, known.get(frame.view, []))
        for number, (face, look, fixture_id) in enumerate(zip(frame.faces, frame.looks, marks, strict=True)):
            found.append(
                {"capture_id": frame.capture_id, "number": number, **dict(zip(CORNERS, face.box, strict=True))}
                | {"score": face.score, "label": face.label, "counted_as": face.counted_as}
                | {"look": look.tobytes(), "fixture_id": fixture_id}
            )
            if fixture_id:
                seen.append((fixture_id, frame.at, bool(face.counted_as)))
    faces.replace(connection, model_id, analyses, found)
    fixtures.note_sightings(connection, seen)
    changed = [
        (frame.view.camera_id, at) for frame in frames for at in (frame.at, *discover(connection, frame, recall))
    ]
    refresh(connection, model_id, changed)
    _search_again(connection, {frame.view.camera_id for frame in frames} & regions.keys(), regions)


def _search_again(connection: Connection, camera_ids: set[int], searched: Mapping[int, Box]) -> None:
    """Where a camera's zones changed while its frames were being searched within the old ones."""
    wanted = search_regions(connection, camera_ids) if camera_ids else {}
    for camera_id in camera_ids:
        if wanted.get(camera_id) != searched[camera_id]:
            backlog.add_searched_elsewhere(connection, camera_id, region_text(wanted.get(camera_id)))
