"""The list of cameras, and each camera's page."""

from fastapi import APIRouter, HTTPException, Request, Response

from maskwatch.reports.rates import rates
from maskwatch.web import camera_view
from maskwatch.web.choices import read_choices
from maskwatch.web.coverage import coverage
from maskwatch.web.listing import listing, with_rates
from maskwatch.web.parameters import TheCamera, TheStudy, Wanted
from maskwatch.web.preview import coarse_png
from maskwatch.web.rendering import render_page
from scheduler.monitoring.health import State
from scheduler.monitoring.verdicts import Verdict
from storage import models, reports_camera
from storage.errors import UnreadableFrame

router = APIRouter(include_in_schema=False)
UNSCHEDULED = (State.PAUSED, State.ARCHIVE, State.REMOVED)


@router.get("/cameras")
def camera_table(request: Request, study: TheStudy, wanted: Wanted, page: int = 1) -> Response:
    now = study.now()
    with study.database.read() as connection:
        cameras = listing(connection, now, wanted, page)
    wanted = {name: value for name, value in wanted.items() if value}
    return render_page(request, "cameras.html", listing=cameras, wanted=wanted, states=State, verdicts=Verdict)


@router.get("/cameras/{camera_id}")
def camera_page(request: Request, study: TheStudy, camera: TheCamera) -> Response:
    now = study.now()
    with study.database.read() as connection:
        choices = read_choices(connection, request.query_params, camera.name)
        query = choices.query
        (row,), details = with_rates(connection, now, [camera]), camera_view.details(connection, camera.id, now)
        covered = coverage(connection, camera.id, query, None if camera.health.state in UNSCHEDULED else now)
    report = rates(study.database, query)
    shown = {"series": camera_view.series_view(report, query.by, covered), "notes": report.notes, **vars(details)}
    shown |= {"choices": choices, "query": query, "now": now, "row": row, "coverage": covered}
    return render_page(request, "camera.html", 400 if choices.problems else 200, **shown)


@router.get("/cameras/{camera_id}/preview.png")
def preview(study: TheStudy, camera: TheCamera, frame: int) -> Response:
    with study.database.read() as connection:
        model = models.counting_model(connection)
        recent = reports_camera.latest_frames(connection, model.id, camera.id) if model else ()
        shown = next((each for each in recent if each.id == frame), None)
        if not model or not shown:
            raise HTTPException(404, "this is not the camera's latest frame")
        widest = max((f.x2 - f.x1 for f in reports_camera.frame_faces(connection, model.id, frame)), default=0)
    try:
        picture = coarse_png(study.frames.get(shown.frame_key), widest)
    except UnreadableFrame:
        picture = None
    if picture is None:
        raise HTTPException(404, "the frame is gone from the store, or damaged")
    return Response(picture, media_type="image/png")
