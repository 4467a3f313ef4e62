"""The dashboard's pages."""

import time
from dataclasses import replace
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request, Response

from estimation.errors import EstimationError
from maskwatch.errors import InputError
from maskwatch.reports.query import Period, Query
from maskwatch.reports.scope import scopes
from maskwatch.web import views
from maskwatch.web.listing import listing
from maskwatch.web.parameters import Filters, TheStudy, Trends
from maskwatch.web.rendering import render
from scheduler.study import Study
from storage import reports
from storage.errors import StorageError

router = APIRouter(include_in_schema=False)
OVERVIEW_CAMERAS = 10
DAYS_OF_HOURS = 7


@router.get("/")
def overview(request: Request, study: TheStudy, trends: Trends, asked: Filters) -> Response:
    started, query = time.monotonic(), with_default_dates(study, asked)
    now = study.now()
    with study.database.read() as connection:
        scopes(connection, query)  # a mistaken name is an error page; too large a trend is not
        cameras = listing(
            connection, now, {"region": query.regions[0]} if len(query.regions) == 1 else {}, size=OVERVIEW_CAMERAS
        )
    report, pending, problem = None, False, None
    try:
        report, pending = trends.without_waiting(query, started)
    except (EstimationError, InputError) as error:
        problem = error
    shown = {"trend": views.trend_view(report, query.by), "pending": pending, "problem": problem}
    return render_page(request, "overview.html", asked=asked, query=query, listing=cameras, **shown)


@router.get("/trend")
def trend_panel(request: Request, trends: Trends, query: Filters) -> Response:
    """The part of the overview that a page fetches for itself when the trend was not ready."""
    try:
        return render(request, "trend.html", query=query, trend=views.trend_view(trends.current(query), query.by))
    except (EstimationError, InputError, StorageError) as error:
        return render(request, "trend.html", 400, query=query, problem=error)


@router.get("/api")
def api_page(request: Request) -> Response:
    return render_page(request, "api.html", schema=request.app.openapi())


def render_page(request: Request, template: str, **values: Any) -> Response:
    with request.app.state.study.database.read() as connection:
        simulated = reports.is_simulated(connection)
    return render(request, template, simulated=simulated, **values)


def with_default_dates(study: Study, query: Query) -> Query:
    """Months of hours cannot be read in a chart, so hours start with the latest week unless a first day is given."""
    if query.by is not Period.hour or query.first:
        return query
    with study.database.read() as connection:
        scope = next(iter(scopes(connection, query)), None)
        span = scope and reports.day_span(connection, scope.selection)
    return replace(query, first=span[1] - timedelta(DAYS_OF_HOURS - 1)) if span else query
