"""The JSON and CSV API."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Any

import fastapi
from fastapi.responses import Response, StreamingResponse
from pydantic import create_model

from maskwatch.errors import InputError
from maskwatch.reports import differences, effects, profiles
from maskwatch.reports.query import Group, Period, ProfileBy, TrendGroup, choice, listed, names
from maskwatch.reports.rates import CONDITIONS, CORRECTED, RATE, rates
from maskwatch.reports.scope import Report
from maskwatch.reports.trend_rows import ADJUSTED, POOLED
from maskwatch.reports.trends import COUNT_COLUMNS, FLAG_COLUMNS, trend
from maskwatch.web import camera_view, listing
from maskwatch.web.downloads import SELECTION, Origin
from maskwatch.web.export import zipped_export
from maskwatch.web.parameters import (
    AsRows,
    AsRowsOrFigure,
    Cache,
    DateFilters,
    Filters,
    Question,
    TheCamera,
    TheStudy,
    Wanted,
    one_of,
)
from maskwatch.web.report_cache import Job
from storage import reports
from storage.schema import COUNTS


def _refuse_unknown_parameters(request: fastapi.Request) -> None:
    """A misspelt filter would otherwise give all rows without a word."""
    described = request.app.openapi()["paths"][request.scope["route"].path]["get"]["parameters"]
    known = [each["name"] for each in described if each["in"] == "query"]
    for name in request.query_params.keys() - known:
        raise InputError(f"no parameter is named {name!r}: this path takes {', '.join(known) or 'none'}")


router = fastapi.APIRouter(prefix="/api", dependencies=[fastapi.Depends(_refuse_unknown_parameters)])
TYPES = {
    int: (*COUNTS, "id", "cameras", "frames_expected", "people", "before", "after"),
    date: ("date", "day", "week", "month", "last_day", "from", "to"),
    datetime: ("hour", "last_frame_at"),
    float: ("rate", "low", "high", "coverage", "change", "ratio", "drift", "frame", "width", "difference"),
    bool: ("reliable", "partial", "parallel", "used", "simulated"),
}


def _rows_of(name: str, columns: Sequence[str], **types: type) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI description. Which columns are present depends on the period, the group and the calibration."""
    columns = (*columns, *SELECTION, "simulated")
    kinds = {column: kind for kind, names in TYPES.items() for column in names} | types
    fields: dict[str, Any] = {c: ((kinds.get(c) or kinds.get(c.rpartition("_")[2], str)) | None, None) for c in columns}
    row: Any = create_model(name, **fields)
    return {200: {"model": list[row], "content": {"text/csv": {}}}}


RATE_ROWS = ("camera", "region", *Period, "local_time", "cameras", *COUNTS, *RATE, "frames_expected", "coverage")
TREND_ROWS = (*TrendGroup, *Period, "model", *COUNT_COLUMNS, *POOLED, *ADJUSTED, *FLAG_COLUMNS)
DIFFERENCE_ROWS = ("region", *Period, *differences.COLUMNS)


@router.get("/rates", name="rates", responses=_rows_of("Rate", (*RATE_ROWS, *CORRECTED, *CONDITIONS)))
def get_rates(
    study: TheStudy,
    query: Filters,
    delivery: AsRows,
    group: Annotated[str, one_of(Group, "camera (the default), region or all.")] = "camera",
) -> StreamingResponse:
    """Mask rates with their 95% intervals: the rows of `maskwatch rates`."""
    report = rates(study.database, query, choice(Group, group))
    return delivery.rows(report, Origin.of(study.database, f"rates by {query.by}", query))


@router.get("/trend", name="trend", responses=_rows_of("TrendPoint", (*TREND_ROWS, *CORRECTED)))
def get_trend(
    study: TheStudy,
    cache: Cache,
    query: Filters,
    delivery: AsRowsOrFigure,
    group: Annotated[str, one_of(TrendGroup, "One series for each region, camera or tag.")] = "",
) -> Response:
    """The pooled and the camera-adjusted trend: the rows of `maskwatch trend`."""
    report = cache.current(Job(trend, (query, choice(TrendGroup, group) if group else None)))
    return delivery.rows_or_figure(report, Origin.of(study.database, f"trend by {query.by}", query))


@router.get("/difference", name="difference", responses=_rows_of("Difference", DIFFERENCE_ROWS))
def get_difference(
    study: TheStudy,
    cache: Cache,
    query: Filters,
    delivery: AsRowsOrFigure,
    control: Annotated[str, fastapi.Query(description="The region to subtract. By default it is the first.")] = "",
) -> Response:
    """Each region's adjusted rate, and its difference from one region's, with a 95% interval."""
    report = cache.current(Job(differences.differences, (query, next(iter(names(control)), None))))
    origin = Origin.of(study.database, f"difference by {query.by}", query, report.control)
    return delivery.rows_or_figure(report, origin)


@router.get("/effect", name="effect", responses=_rows_of("Effect", effects.COLUMNS))
def get_effect(study: TheStudy, cache: Cache, question: Question, delivery: AsRowsOrFigure) -> Response:
    """The change in the adjusted rate at a date, less a control region's: the row of `maskwatch effect`."""
    report = cache.current(Job(effects.effect, (question,)))
    origin = Origin.of(study.database, "effect", question.sides[0], listed(question.controls, "regions"))
    return delivery.rows_or_figure(report, origin)


@router.get("/profile", name="profile", responses=_rows_of("ProfilePoint", (*ProfileBy, *profiles.COLUMNS), hour=int))
def get_profile(
    study: TheStudy,
    cache: Cache,
    query: DateFilters,
    delivery: AsRowsOrFigure,
    by: Annotated[str, one_of(ProfileBy, "hour (the default) or weekday.")] = "hour",
) -> Response:
    """The adjusted rate by local hour or by weekday: the rows of `maskwatch profile`."""
    report = cache.current(Job(profiles.profile, (query, choice(ProfileBy, by))))
    origin = Origin.of(study.database, f"profile by {report.by}", query)
    # A profile's figure has no axis of dates, so its title gives them.
    return delivery.rows_or_figure(replace(report, title=f"{report.title}, {origin.dates}"), origin)


@router.get("/export", name="export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def get_export(study: TheStudy, query: DateFilters) -> Response:
    """The data package of `maskwatch export`, as a ZIP file."""
    zipped, origin = zipped_export(study.database, query), Origin.of(study.database, "export", query)
    return Response(zipped, media_type="application/zip", headers=origin.header("zip"))


@router.get("/cameras", name="cameras", responses=_rows_of("Camera", listing.COLUMNS))
def get_cameras(study: TheStudy, wanted: Wanted, delivery: AsRows) -> StreamingResponse:
    """Each camera's health and verdict, and its rate over the seven days up to its last day with data."""
    now = study.now()
    with study.database.read() as connection:
        cameras = listing.matching(connection, listing.read_cameras(connection, now), wanted)
        simulated = reports.is_simulated(connection)
    subject = "; ".join(f"{name} {value}" for name, value in wanted.items() if value) or "all cameras"
    report = Report(listing.COLUMNS, listing.all_cells(study.database, now, cameras))
    return delivery.rows(report, Origin("health", subject, simulated, now.date(), now.date()))


@router.get("/cameras/{camera_id}", name="camera")
def get_camera(study: TheStudy, camera: TheCamera) -> camera_view.Details:
    """A camera's failures in the last seven days, its fixtures, zones, views, exclusions and latest faces."""
    now = study.now()
    with study.database.read() as connection:
        return camera_view.details(connection, camera.id, now)
