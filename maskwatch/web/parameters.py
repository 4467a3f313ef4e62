"""What a request brings: the study, and the filters that pages and API share."""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Any, Literal

import fastapi
from fastapi import Depends, HTTPException, Request

from maskwatch.reports.query import DEFAULT_WINDOW, EffectQuery, Period, Query, choice, parse_marks
from maskwatch.web.downloads import Delivery
from maskwatch.web.listing import Camera, read_cameras
from maskwatch.web.report_cache import ReportCache
from scheduler.study import Study


def one_of(kind: type[StrEnum], description: str) -> Any:
    """Described as a choice but passed on as text, so that it is read and refused as it is in Python."""
    return fastapi.Query(description=description, json_schema_extra={"enum": list(kind)})


def _study(request: Request) -> Study:
    study: Study = request.app.state.study
    return study


def _cache(request: Request) -> ReportCache:
    cache: ReportCache = request.app.state.cache
    return cache


Cameras = Annotated[list[str] | None, fastapi.Query(description="Only this camera, by name. Repeatable.")]
Regions = Annotated[list[str] | None, fastapi.Query(description="Only this region. Repeatable.")]
Tags = Annotated[list[str] | None, fastapi.Query(description="Only cameras with this tag. Repeatable: any of them.")]
First = Annotated[str, fastapi.Query(alias="from", description="The first local day, as YYYY-MM-DD.")]
Last = Annotated[str, fastapi.Query(alias="to", description="The last local day, included.")]
Model = Annotated[str, fastapi.Query(description="One of the study's models, by name or hash.")]


def _cameras(camera: Cameras = None, region: Regions = None, tag: Tags = None, model: Model = "") -> Query:
    return Query.parse(camera, region, model=model, tag=tag)


CameraFilters = Annotated[Query, Depends(_cameras)]


def _dates(chosen: CameraFilters, first: First = "", last: Last = "") -> Query:
    return Query.parse(chosen.cameras, chosen.regions, first, last, model=chosen.model, tag=chosen.tags)


DateFilters = Annotated[Query, Depends(_dates)]


def _query(
    chosen: DateFilters, by: Annotated[str, one_of(Period, "hour, day (the default), week or month.")] = "day"
) -> Query:
    return replace(chosen, by=choice(Period, by))


def _effect_query(
    day: Annotated[str, fastapi.Query(alias="date", description="The first day after the change, as YYYY-MM-DD.")],
    chosen: CameraFilters,
    control: Annotated[list[str] | None, fastapi.Query(description="A region that the event did not reach.")] = None,
    window: Annotated[int, fastapi.Query(description="Days to use on each side of the date.")] = DEFAULT_WINDOW,
    skip: Annotated[int, fastapi.Query(description="Days to leave out on each side, before the window.")] = 0,
) -> EffectQuery:
    return EffectQuery.parse(day, chosen, control, window, skip)


Download = Annotated[bool, fastapi.Query(description="true: JSON as a named file, whose rows end as those of CSV do.")]


def _as_rows(
    form: Annotated[
        Literal["json", "csv", "excel"],
        fastapi.Query(alias="format", description="json (the default), csv, or excel: CSV that Excel reads as UTF-8."),
    ] = "json",
    download: Download = False,
) -> Delivery:
    return Delivery(form, download)


def _as_rows_or_figure(
    form: Annotated[
        Literal["json", "csv", "excel", "png", "svg", "pdf"],
        fastapi.Query(alias="format", description="json (the default), csv or excel; or a figure: png, svg or pdf."),
    ] = "json",
    download: Download = False,
    mark: Annotated[list[str] | None, fastapi.Query(description="DATE=LABEL: an event to show in a figure.")] = None,
) -> Delivery:
    return Delivery(form, download, parse_marks(mark))


def _wanted(
    search: Annotated[str, fastapi.Query(description="Only cameras whose name holds this text.")] = "",
    region: Annotated[str, fastapi.Query(description="Only this region.")] = "",
    state: Annotated[str, fastapi.Query(description="Only cameras in this state, such as failing.")] = "",
    tag: Annotated[str, fastapi.Query(description="Only cameras with this tag.")] = "",
    verdict: Annotated[str, fastapi.Query(description="Only cameras with this verdict, such as good.")] = "",
) -> dict[str, str]:
    return {"search": search, "region": region, "state": state, "tag": tag, "verdict": verdict}


TheStudy = Annotated[Study, Depends(_study)]


def _camera(study: TheStudy, camera_id: Annotated[int, fastapi.Path(description="Its id in /api/cameras.")]) -> Camera:
    now = study.now()
    with study.database.read() as connection:
        found = read_cameras(connection, now, [camera_id]) if 0 <= camera_id < 2**31 else []
    if not found:
        raise HTTPException(404, "no camera has this id")
    return found[0]


Cache = Annotated[ReportCache, Depends(_cache)]
Filters = Annotated[Query, Depends(_query)]
Question = Annotated[EffectQuery, Depends(_effect_query)]
AsRows = Annotated[Delivery, Depends(_as_rows)]
AsRowsOrFigure = Annotated[Delivery, Depends(_as_rows_or_figure)]
Wanted = Annotated[dict[str, str], Depends(_wanted)]
TheCamera = Annotated[Camera, Depends(_camera)]
