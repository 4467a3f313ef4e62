"""The dashboard's pages."""

import time
from dataclasses import replace
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from estimation.errors import EstimationError
from maskwatch.errors import InputError
from maskwatch.reports.query import Period, Query
from maskwatch.reports.rates import rates
from maskwatch.reports.scope import scopes
from maskwatch.web import views
from maskwatch.web.listing import listing, with_rates
from maskwatch.web.parameters import Filters, TheCamera, TheStudy, Trends, Wanted
from maskwatch.web.preview import coarse_png
from maskwatch.web.rendering import render
from scheduler.study import Study
from storage import models, reports, reports_camera
from storage.errors import StorageError, UnreadableFrame

router = APIRouter(include_in_schema=False)
OVERVIEW_CAMERAS = 10
DAYS_OF_HOURS = 7


@router.get("/")
def overview(request: Request, study: TheStudy, trends: Trends, asked: Filters) -> Response:
    started, query = time.monotonic(), _with_default_dates(study, asked)
    with study.database.read() as connection:
        scopes(connection, query)  # a mistaken name is an error page; too large a trend is not
        cameras = listing(
            connection, {"region": query.regions[0]} if len(query.regions) == 1 else {}, size=OVERVIEW_CAMERAS
        )
    report, pending, problem = None, False, None
    try:
        report, pending = trends.without_waiting(query, started)
    except (EstimationError, InputError) as error:
        problem = error
    shown = {"trend": views.trend_view(report, query.by), "pending": pending, "problem": problem}
    return _page(request, "overview.html", asked=asked, query=query, listing=cameras, **shown)


@router.get("/trend")
def trend_panel(request: Request, trends: Trends, query: Filters) -> Response:
    """The part of the overview that a page fetches for itself when the trend was not ready."""
    try:
        return render(request, "trend.html", query=query, trend=views.trend_view(trends.current(query), query.by))
    except (EstimationError, InputError, StorageError) as error:
        return render(request, "trend.html", 400, query=query, problem=error)


@router.get("/cameras")
def camera_table(request: Request, study: TheStudy, wanted: Wanted, page: int = 1) -> Response:
    with study.database.read() as connection:
        cameras = listing(connection, wanted, page)
    return _page(request, "cameras.html", listing=cameras, wanted=wanted)


@router.get("/cameras/{camera_id}")
def camera_page(request: Request, study: TheStudy, camera: TheCamera, asked: Filters) -> Response:
    with study.database.read() as connection:
        (row,), details = with_rates(connection, [camera]), views.details(connection, camera.id)
    query = _with_default_dates(study, replace(asked, cameras=(camera.camera,), regions=(), tags=()))
    report = rates(study.database, query)
    shown = {"series": views.series_view(report, query.by), "notes": report.notes, **vars(details)}
    return _page(request, "camera.html", asked=asked, query=query, health=camera, row=row, **shown)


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


@router.get("/api")
def api_page(request: Request) -> Response:
    return _page(request, "api.html", schema=request.app.openapi())


def _page(request: Request, template: str, **values: Any) -> Response:
    with request.app.state.study.database.read() as connection:
        simulated = reports.is_simulated(connection)
    return render(request, template, simulated=simulated, **values)


def _with_default_dates(study: Study, query: Query) -> Query:
    """Months of hours cannot be read in a chart, so hours start with the latest week unless a first day is given."""
    if query.by is not Period.hour or query.first:
        return query
    with study.database.read() as connection:
        scope = next(iter(scopes(connection, query)), None)
        span = scope and reports.day_span(connection, scope.selection)
    return replace(query, first=span[1] - timedelta(DAYS_OF_HOURS - 1)) if span else query
