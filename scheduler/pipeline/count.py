"""The count step: analysed frames become faces and totals, in one transaction."""

from collections.abc import Mapping, Sequence

from scheduler.pipeline.totals import refresh
from scheduler.views.fixtures import recognise_fixtures
from scheduler.views.frames import AnalysedFrame
from scheduler.views.history import History, ReadFrame
from scheduler.views.scenes import new_scenes
from scheduler.views.zones import region_text, search_regions
from storage import backlog, faces, fixtures, view_changes
from storage.camera_locks import locked_among
from storage.database import Connection, Database, Lock, lock
from storage.faces import AnalysisRow, FaceRow


def count_frames(database: Database, worker: str, frames: Sequence[AnalysedFrame], read_frame: ReadFrame) -> None:
    """The frames were analysed by one model. Those that another worker has counted meanwhile are left out."""
    while frames:
        model_id, camera_ids = frames[0].scope.model_id, {frame.scope.camera_id for frame in frames}
        capture_ids = {frame.capture_id for frame in frames}
        with database.read_without_transaction() as connection:
            history, scenes = recognise_fixtures(connection, frames, read_frame), new_scenes(connection, frames)
        with database.write() as connection:
            if locked := locked_among(connection, camera_ids):
                ours = {frame.capture_id for frame in frames if frame.scope.camera_id not in locked}
                backlog.release(connection, model_id, list(capture_ids - ours), worker)
            else:
                lock(connection, Lock.TOTALS, camera_ids)
                ours = backlog.take(connection, model_id, list(capture_ids))
                if ours == capture_ids and history.is_current(connection):
                    view_changes.add_scenes(connection, scenes)
                    return write_counts(connection, model_id, frames, history)
                connection.rollback()
        # Something changed while fixtures were being recognised, so that is done again for the remaining frames.
        frames = [frame for frame in frames if frame.capture_id in ours]
    return None


def set_aside(database: Database, model_id: int, reasons: Mapping[int, str]) -> None:
    """Take these captures out of the backlog without a count."""
    if reasons:
        with database.write() as connection:
            ours = backlog.take(connection, model_id, list(reasons))
            backlog.put_aside(connection, model_id, {capture_id: reasons[capture_id] for capture_id in ours})


def write_counts(connection: Connection, model_id: int, frames: Sequence[AnalysedFrame], history: History) -> None:
    """The caller has taken these frames from the backlog, and locked their cameras' totals."""
    capture_ids = {frame.capture_id for frame in frames}
    if history.stored_fixtures:
        fixtures.uncount_sightings(connection, model_id, list(capture_ids))
    new_ids = {fixture.id: fixtures.add(connection, fixture) for fixture in history.new_fixtures}
    fixture_ids = {sighting: new_ids.get(fixture.id, fixture.id) for sighting, fixture in history.assigned.items()}
    faces.replace(
        connection,
        model_id,
        [AnalysisRow(f.capture_id, f.scope.width, f.scope.height, region_text(f.searched), f.light) for f in frames],
        [
            FaceRow(s.capture_id, s.number, *face.box, face.score, face.label, s.counted_as, s.fingerprint, fixture_id)
            for frame in frames
            for face, s in zip(frame.faces, frame.sightings, strict=True)
            for fixture_id in (fixture_ids.get(s),)
        ],
    )
    earlier = [(seen, fixture_id) for seen, fixture_id in fixture_ids.items() if seen.capture_id not in capture_ids]
    fixtures.mark(connection, model_id, earlier)
    fixtures.count_sightings(connection, list(fixture_ids.items()))
    changed = [(history.assigned[seen].camera_id, seen.captured_at) for seen, _ in earlier if seen.counted_as]
    refresh(connection, model_id, changed + [(frame.scope.camera_id, frame.at) for frame in frames])
    _search_again(connection, frames)


def _search_again(connection: Connection, frames: Sequence[AnalysedFrame]) -> None:
    """A camera's zones may have changed while its frames were being searched within the old ones."""
    searched = {frame.scope.camera_id: frame.searched for frame in frames if frame.searched}
    wanted = search_regions(connection, searched) if searched else {}
    for camera_id, region in searched.items():
        if wanted.get(camera_id) != region:
            backlog.add_searched_elsewhere(connection, camera_id, region_text(wanted.get(camera_id)))
