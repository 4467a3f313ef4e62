"""An import from start to end: the cameras, the loading beside the counting, and corrected times."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from maskwatch.archive.folders import Archive, amos_file
from maskwatch.archive.loading import LOCAL, Folder, Loader
from maskwatch.errors import InputError
from scheduler.days import zone_name
from scheduler.pipeline.analyse import BacklogWorker
from scheduler.pipeline.edits import adopt_edits
from scheduler.pipeline.recount import catch_up, recount_camera
from scheduler.pipeline.timing import utc_now
from scheduler.runners.embedded import drain_backlog
from scheduler.study import Study
from scheduler.worker import INFER, Worker
from storage import archives, cameras, captures
from storage.backlog import Priority


def clock_zone_of(archive: Archive, typed: str | None) -> str | None:
    """The zone of the times that name none. Where the camera's own would probably be wrong, the user must say."""
    if typed:
        return LOCAL if typed.strip().lower() == LOCAL else zone_name(typed)
    if file := amos_file(archive):
        raise InputError(
            f"{file} is filed as in the AMOS collection, whose times are not the cameras' own: say which zone they "
            f"are in with --clock-zone, such as UTC or America/Chicago, or {LOCAL} for each camera's"
        )
    return None


def import_archive(
    archive: Archive, loader: Loader, timezone: str | None, show_left: Callable[[int], None]
) -> tuple[list[Folder], list[str]]:
    """Returns the folders that have a camera, and the files that turned out to be no readable pictures."""
    study, total = loader.study, sum(map(len, archive.cameras.values()))
    timezone = timezone and zone_name(timezone)
    with ThreadPoolExecutor(1) as background, Worker(study, INFER) as worker:
        backlog_worker = BacklogWorker(worker)
        folders, created = _register(study, archive, timezone)
        with study.database.read() as connection:
            before = archives.unreadable(connection)
        loading = background.submit(loader.load, folders, worker.stopping.is_set)
        drain_backlog(
            backlog_worker,
            lambda waiting: show_left(total - loader.handled + waiting),
            Priority.ARCHIVE,
            lambda: not loading.done(),
        )
    loading.result()
    # Only now: a worker that held one of these frames would have counted it at its old time.
    for camera_id, times in loader.moves.items():
        with study.database.write() as connection:
            archives.move(connection, times)
            recount_camera(connection, camera_id)
    with study.database.write() as connection:
        empty = {camera_id for camera_id in created if not captures.of_camera(connection, camera_id, 1)}
        for camera_id in empty:
            cameras.delete(connection, camera_id)
        unreadable = [file for capture_id, file in archives.unreadable(connection).items() if capture_id not in before]
    return [folder for folder in folders if folder.camera_id not in empty], unreadable


def _register(study: Study, archive: Archive, timezone: str | None) -> tuple[list[Folder], list[int]]:
    """A folder joins the camera of its name, or becomes one that is never fetched. Returns the new ones' ids too."""
    folders, created = [], []
    with study.database.write() as connection:
        for name, shots in archive.cameras.items():
            if not (camera := cameras.named(connection, name)):
                cameras.add(connection, [{"name": name, "url": None, "enabled": False}])
                created.append((camera := cameras.find(connection, name)).id)
            own = camera.timezone and zone_name(camera.timezone)
            if timezone and own and own != timezone:
                raise InputError(f"{name!r} is in {own}: leave out --timezone, or change it with `cameras edit`")
            if timezone:
                cameras.change(connection, camera.id, {"timezone": timezone})
            folders.append(Folder(camera.id, timezone or own, shots))
        adopt_edits(connection, utc_now())
    catch_up(study)
    return folders, created
