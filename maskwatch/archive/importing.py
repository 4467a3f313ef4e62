"""An import from start to end: the cameras, the loading beside the counting, and corrected times."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from maskwatch.archive.files import Archive
from maskwatch.archive.loading import CameraFiles, Loader
from maskwatch.cameras.validation import Values
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.recount import catch_up, recount_camera
from scheduler.runners.embedded import drain_backlog
from scheduler.study import Study
from scheduler.worker import INFER, Worker
from storage import archives, cameras, captures
from storage.backlog import Priority
from storage.cameras import Camera


def import_archive(
    archive: Archive, loader: Loader, settings: Values, show_left: Callable[[int], None]
) -> tuple[list[CameraFiles], list[str]]:
    """`settings` go to all its cameras. Returns those that have frames, and the files that are no readable pictures."""
    study, total = loader.study, archive.size
    with ThreadPoolExecutor(1) as background, Worker(study, INFER) as worker:
        backlog_worker = BacklogWorker(worker)
        registered, created = _register(study, archive, settings)
        with study.database.read() as connection:
            before = archives.unreadable(connection)
        loading = background.submit(loader.load, registered, worker.stopping.is_set)
        drain_backlog(
            backlog_worker,
            lambda waiting: show_left(total - loader.handled + waiting),
            Priority.ARCHIVE,
            lambda: not loading.done(),
        )
    loading.result()
    # Times are corrected last, because a worker that still held such a frame would count it at its old time.
    for camera_id, times in loader.corrections.items():
        with study.database.write() as connection:
            archives.move(connection, times)
            recount_camera(connection, camera_id)
    with study.database.write() as connection:
        empty = {camera_id for camera_id in created if not captures.of_camera(connection, camera_id, 1)}
        for camera_id in empty:
            cameras.delete(connection, camera_id)
        unreadable = [file for capture_id, file in archives.unreadable(connection).items() if capture_id not in before]
    return [camera for camera in registered if camera.camera_id not in empty], unreadable


def timezone_for(camera: Camera | None, stated: str | None) -> str | None:
    """The time zone that a camera's imported frames are counted in."""
    own = zone_name(camera.timezone) if camera and camera.timezone else None
    if camera and own and stated and own != stated:
        raise InputError(f"{camera.name!r} is in {own}: leave out --timezone, or change it with `cameras edit`")
    return stated or own


def _register(study: Study, archive: Archive, settings: Values) -> tuple[list[CameraFiles], list[int]]:
    """Files join the camera of their name, or a new one that is never fetched. Returns the new ones' ids too."""
    registered, created, now = [], [], study.now()
    with study.database.write() as connection:
        for name, files in archive.cameras.items():
            if not (camera := cameras.named(connection, name)):
                cameras.add(connection, [{"name": name, "url": None, "enabled": False}])
                created.append((camera := cameras.find(connection, name)).id)
            registered.append(CameraFiles(camera.id, timezone_for(camera, settings.get("timezone")), files))
            if settings:
                cameras.change(connection, camera.id, settings)
        adopt_edits(connection, now)
    catch_up(study)
    return registered, created
