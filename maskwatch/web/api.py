"""The JSON and CSV API."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain, islice
from typing import Annotated, Any, Literal

import fastapi
from fastapi.responses import Response, StreamingResponse
from pydantic import create_model

from maskwatch.errors import InputError
from maskwatch.reports import effects, profiles
from maskwatch.reports.query import Group, Mark, Period, ProfileBy, TrendGroup, choice
from maskwatch.reports.rates import CONDITIONS, CORRECTED, RATE, rates
from maskwatch.reports.scope import Report
from maskwatch.reports.trend_rows import ADJUSTED, POOLED
from maskwatch.reports.trends import COUNT_COLUMNS, FLAG_COLUMNS, TrendReport
from maskwatch.tables.writing import Format, as_text
from maskwatch.web import camera_view, listing
from maskwatch.web.export import zipped_export
from maskwatch.web.parameters import DateFilters, Filters, Marks, Question, TheCamera, TheStudy, Trends, Wanted, one_of
from storage.schema import COUNTS


def _refuse_unknown_parameters(request: fastapi.Request) -> None:
    """A misspelt filter would otherwise give all rows without a word."""
    described = request.app.openapi()["paths"][request.scope["route"].path]["get"]["parameters"]
    known = [each["name"] for each in described if each["in"] == "query"]
    for name in request.query_params.keys() - known:
        raise InputError(f"no parameter is named {name!r}: this path takes {', '.join(known) or 'none'}")


router = fastapi.APIRouter(prefix="/api", dependencies=[fastapi.Depends(_refuse_unknown_parameters)])
Form = Annotated[
    Literal["json", "csv", "excel"],
    fastapi.Query(alias="format", description="json (the default), csv, or excel: CSV that Excel reads as UTF-8."),
]
FormOrFigure = Annotated[
    Literal["json", "csv", "excel", "png", "svg", "pdf"],
    fastapi.Query(alias="format", description="json (the default), csv or excel; or the figure, as png, svg or pdf."),
]
FIGURES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
TYPES = {
    int: (*COUNTS, "id", "cameras", "frames_expected", "people", "before", "after"),
    date: ("date", "day", "week", "month", "last_day"),
    datetime: ("hour", "last_frame_at"),
    float: ("rate", "low", "high", "coverage", "change", "ratio", "drift", "frame", "width"),
    bool: ("reliable", "partial", "parallel", "used"),
}


def _rows_of(name: str, columns: Sequence[str], **types: type) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI description. Which columns are present depends on the period, the group and the calibration."""
    kinds = {column: kind for kind, names in TYPES.items() for column in names} | types
    fields: dict[str, Any] = {c: ((kinds.get(c) or kinds.get(c.rpartition("_")[2], str)) | None, None) for c in columns}
    row: Any = create_model(name, **fields)
    return {200: {"model": list[row], "content": {"text/csv": {}}}}


RATE_ROWS = ("camera", "region", *Period, "local_time", "cameras", *COUNTS, *RATE, "frames_expected", "coverage")
TREND_ROWS = (*TrendGroup, *Period, "model", *COUNT_COLUMNS, *POOLED, *ADJUSTED, *FLAG_COLUMNS)


@router.get("/rates", name="rates", responses=_rows_of("Rate", (*RATE_ROWS, *CORRECTED, *CONDITIONS)))
def get_rates(
    study: TheStudy,
    query: Filters,
    group: Annotated[str, one_of(Group, "camera (the default), region or all.")] = "camera",
    form: Form = "json",
) -> StreamingResponse:
    """Mask rates with their 95% intervals: the rows of `maskwatch rates`."""
    return _answer("rates", rates(study.database, query, choice(Group, group)), form)


@router.get("/trend", name="trend", responses=_rows_of("TrendPoint", (*TREND_ROWS, *CORRECTED)))
def get_trend(
    trends: Trends,
    query: Filters,
    marks: Marks,
    group: Annotated[str, one_of(TrendGroup, "One series for each region, camera or tag.")] = "",
    form: FormOrFigure = "json",
) -> Response:
    """The pooled and the camera-adjusted trend: the rows of `maskwatch trend`."""
    report = trends.current(query, choice(TrendGroup, group) if group else None)
    return _rows_or_figure("trend", report, form, marks)


@router.get("/effect", name="effect", responses=_rows_of("Effect", effects.COLUMNS))
def get_effect(study: TheStudy, question: Question, marks: Marks, form: FormOrFigure = "json") -> Response:
    """The change in the adjusted rate at a date, less a control region's: the row of `maskwatch effect`."""
    return _rows_or_figure("effect", effects.effect(study.database, question), form, marks)


@router.get("/profile", name="profile", responses=_rows_of("ProfilePoint", (*ProfileBy, *profiles.COLUMNS), hour=int))
def get_profile(
    study: TheStudy,
    query: DateFilters,
    by: Annotated[str, one_of(ProfileBy, "hour (the default) or weekday.")] = "hour",
    form: FormOrFigure = "json",
) -> Response:
    """The adjusted rate by local hour or by weekday: the rows of `maskwatch profile`."""
    return _rows_or_figure("profile", profiles.profile(study.database, query, choice(ProfileBy, by)), form)


@router.get("/export", name="export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def get_export(study: TheStudy, query: DateFilters) -> Response:
    """The data package of `maskwatch export`, as a ZIP file."""
    saved_as = {"Content-Disposition": 'attachment; filename="maskwatch-export.zip"'}
    return Response(zipped_export(study.database, query), media_type="application/zip", headers=saved_as)


@router.get("/cameras", name="cameras", responses=_rows_of("Camera", listing.COLUMNS))
def get_cameras(study: TheStudy, wanted: Wanted, form: Form = "json") -> StreamingResponse:
    """Each camera's health and verdict, and its rate over the seven days up to its last day with data."""
    now = study.now()
    with study.database.read() as connection:
        cameras = listing.matching(connection, listing.read_cameras(connection, now), wanted)
    return _answer("cameras", Report(listing.COLUMNS, listing.all_cells(study.database, now, cameras)), form)


@router.get("/cameras/{camera_id}", name="camera")
def get_camera(study: TheStudy, camera: TheCamera) -> camera_view.Details:
    """A camera's failures in the last seven days, its fixtures, zones, views, exclusions and latest faces."""
    now = study.now()
    with study.database.read() as connection:
        return camera_view.details(connection, camera.id, now)


def _rows_or_figure(
    name: str,
    report: TrendReport | effects.EffectReport | profiles.ProfileReport,
    form: str,
    marks: Sequence[Mark] = (),
) -> Response:
    if form not in FIGURES:
        return _answer(name, report, form)
    from maskwatch.reports import figures  # Matplotlib is loaded only when a figure is asked for.

    saved_as = {"Content-Disposition": f'attachment; filename="maskwatch-{name}.{form}"'}
    return Response(figures.render(report, form, marks), media_type=FIGURES[form], headers=saved_as)


def _answer(name: str, report: Report, form: str) -> StreamingResponse:
    rows = iter(report.rows)
    first = list(islice(rows, 1))  # read now, while a failure can still be an error status
    text = as_text(report.columns, chain(first, rows), Format(form))
    if form == "json":
        return StreamingResponse(_joined(text), media_type="application/json")
    saved_as = {"Content-Disposition": f'attachment; filename="maskwatch-{name}.csv"'}
    return StreamingResponse(text, media_type="text/csv", headers=saved_as)


def _joined(pieces: Iterator[str]) -> Iterator[str]:
    """Each piece that is sent costs a hand-over between threads."""
    while piece := "".join(islice(pieces, 1000)):
        yield piece
