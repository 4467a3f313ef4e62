"""What a request brings: the study, and the filters that pages and API share."""

from enum import StrEnum
from typing import Annotated, Any

import fastapi
from fastapi import Depends, HTTPException, Request

from maskwatch.reports.query import Period, Query
from maskwatch.web.listing import Camera, read_cameras
from maskwatch.web.trend_cache import TrendCache
from scheduler.study import Study


def one_of(kind: type[StrEnum], description: str) -> Any:
    """Described as a choice but passed on as text, so that it is read and refused as it is in Python."""
    return fastapi.Query(description=description, json_schema_extra={"enum": list(kind)})


def _study(request: Request) -> Study:
    study: Study = request.app.state.study
    return study


def _trends(request: Request) -> TrendCache:
    trends: TrendCache = request.app.state.trends
    return trends


def _query(
    camera: Annotated[list[str] | None, fastapi.Query(description="Only this camera, by name. Repeatable.")] = None,
    region: Annotated[list[str] | None, fastapi.Query(description="Only this region. Repeatable.")] = None,
    first: Annotated[str, fastapi.Query(alias="from", description="The first local day, as YYYY-MM-DD.")] = "",
    last: Annotated[str, fastapi.Query(alias="to", description="The last local day, included.")] = "",
    by: Annotated[str, one_of(Period, "hour, day (the default), week or month.")] = "day",
    model: Annotated[str, fastapi.Query(description="One of the study's models, by name or hash.")] = "",
) -> Query:
    return Query.parse(camera, region, first, last, by, model)


def _wanted(
    search: Annotated[str, fastapi.Query(description="Only cameras whose name holds this text.")] = "",
    region: Annotated[str, fastapi.Query(description="Only this region.")] = "",
    state: Annotated[str, fastapi.Query(description="Only cameras in this state, such as failing.")] = "",
) -> dict[str, str]:
    return {"search": search, "region": region, "state": state}


TheStudy = Annotated[Study, Depends(_study)]


def _camera(study: TheStudy, camera_id: Annotated[int, fastapi.Path(description="Its id in /api/cameras.")]) -> Camera:
    with study.database.read() as connection:
        found = read_cameras(connection, [camera_id]) if 0 <= camera_id < 2**31 else []
    if not found:
        raise HTTPException(404, "no camera has this id")
    return found[0]


Trends = Annotated[TrendCache, Depends(_trends)]
Filters = Annotated[Query, Depends(_query)]
Wanted = Annotated[dict[str, str], Depends(_wanted)]
TheCamera = Annotated[Camera, Depends(_camera)]
