"""The overview page. Each of its panels shows one report, and arrives by itself if that takes long."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import QueryParams

from estimation.errors import EstimationError
from maskwatch.errors import InputError
from maskwatch.reports.differences import differences
from maskwatch.reports.effects import effect
from maskwatch.reports.profiles import profile
from maskwatch.reports.query import Period, ProfileBy
from maskwatch.reports.scope import main_scope
from maskwatch.reports.trends import trend
from maskwatch.web.choices import Choices, read_choices
from maskwatch.web.listing import listing
from maskwatch.web.panels import PanelContext, effect_view, profile_view, regions_view, trend_view
from maskwatch.web.parameters import Cache, TheStudy
from maskwatch.web.rendering import render, render_page
from maskwatch.web.report_cache import Job
from scheduler.days import hour_of
from scheduler.study import Study
from storage import facts, reports
from storage.errors import StorageError

router = APIRouter(include_in_schema=False)
OVERVIEW_CAMERAS = 10
# Seconds. A small study's page waits to be sent whole. A large one's would wait in vain, so it is sent at once.
SMALL_STUDY, PATIENT, HASTY = 100, 1.5, 0.1
Fetch = Callable[[Job[Any]], tuple[Any, bool]]


@dataclass(frozen=True)
class Panel:
    """Its template is panels/NAME.html, and /NAME answers with it alone."""

    name: str
    view: Any = None
    problem: Exception | None = None
    is_pending: bool = False


@router.get("/")
def overview(request: Request, study: TheStudy, cache: Cache) -> Response:
    started, context = time.monotonic(), _context(study, request)
    choices, query = context.choices, context.choices.query
    chosen = {"region": query.regions, "tag": query.tags}
    wanted = {name: values[0] for name, values in chosen.items() if len(values) == 1}
    with study.database.read() as connection:
        cameras = listing(connection, context.now, wanted, size=OVERVIEW_CAMERAS)
    deadline = started + (PATIENT if cameras.known <= SMALL_STUDY else HASTY)
    sources = _sources(choices)
    if len(cameras.regions) < 2:
        sources.pop("regions", None)
    panels = {
        name: _panel(name, context, lambda job: cache.by_deadline(job, deadline))
        for name in (sources if cameras.known else ())
    }
    shown = {"choices": choices, "now": context.now, "listing": cameras, "wanted": wanted, "panels": panels}
    return render_page(request, "overview.html", 400 if choices.problems else 200, **shown)


def one_panel(request: Request, study: TheStudy, cache: Cache) -> Response:
    """What a page fetches for itself when a report was not ready."""
    name, context = request.url.path.removeprefix("/"), _context(study, request)
    if name not in _sources(context.choices):
        raise HTTPException(400, next(iter(context.choices.problems.values()), "these choices have no such panel"))
    panel = _panel(name, context, lambda job: (cache.current(job), False))
    return render(request, f"panels/{name}.html", panel=panel, choices=context.choices)


for _name in ("trend", "regions", "effect", "hours", "weekdays"):
    router.add_api_route(f"/{_name}", one_panel)


def _context(study: Study, request: Request) -> PanelContext:
    now = study.now()
    with study.database.read() as connection:
        typed = request.query_params or QueryParams(facts.get(connection, facts.OVERVIEW) or "")
        choices = read_choices(connection, typed)
        scope = main_scope(connection, choices.query)
        zones = reports.selected_timezones(connection, scope.selection) if scope else []
    return PanelContext(choices, now, min(hour_of(now, zone).day for zone in zones or ["UTC"]))


def _sources(choices: Choices) -> dict[str, tuple[Job[Any], Callable[[Any, PanelContext], Any]]]:
    """The panels that these choices call for, each with its report and its view, in the order of fitting."""
    query, sources = choices.query, dict[str, tuple[Job[Any], Callable[[Any, PanelContext], Any]]]()
    if choices.problems:
        return sources
    sources["trend"] = Job(trend, (query, None)), trend_view
    if not query.cameras and (choices.control or len(query.regions) != 1):
        sources["regions"] = Job(differences, (query, choices.control)), regions_view
    if choices.question:
        sources["effect"] = Job(effect, (choices.question,)), effect_view
    for name, by in (("hours", ProfileBy.hour), ("weekdays", ProfileBy.weekday)):
        sources[name] = Job(profile, (replace(query, by=Period.day), by)), profile_view
    return sources


def _panel(name: str, context: PanelContext, fetch: Fetch) -> Panel:
    job, view = _sources(context.choices)[name]
    try:
        report, is_pending = fetch(job)
    except (EstimationError, InputError, StorageError) as error:
        return Panel(name, problem=error)
    return Panel(name, report and view(report, context), is_pending=is_pending)
