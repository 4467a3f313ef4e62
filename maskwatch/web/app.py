"""Puts the pages and the API together, and turns errors into answers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from estimation.errors import EstimationError
from maskwatch.errors import InputError
from maskwatch.web import api, api_page, camera_pages, overview
from maskwatch.web.access import Guard
from maskwatch.web.rendering import render
from maskwatch.web.report_cache import ReportCache
from scheduler.monitoring import metrics
from scheduler.study import Study
from storage import reports
from storage.errors import StorageError

DESCRIPTION = "Read-only. Rows come as a JSON list of objects, or as CSV. Rates run from 0 to 1, and times are UTC."
HEADINGS = {400: "That cannot be shown", 404: "Not found", 503: "The study cannot be read just now"}


def create_app(study: Study, token: str | None = None) -> ASGIApp:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="maskwatch",
        version=version("maskwatch"),
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
    )
    app.state.study = study
    app.include_router(overview.router)
    app.include_router(api_page.router)
    app.include_router(camera_pages.router)
    app.include_router(api.router)
    app.mount("/static", StaticFiles(packages=[("maskwatch.web", "static")]))
    for kind in (EstimationError, HTTPException, InputError, RequestValidationError, StorageError):
        app.add_exception_handler(kind, _explain)

    @app.get("/healthz", include_in_schema=False)
    def healthz() -> Response:
        try:
            with study.database.read() as connection:
                reports.is_simulated(connection)
        except StorageError:
            return PlainTextResponse("the database does not answer", 503)
        return PlainTextResponse("ok")

    @app.get("/metrics", include_in_schema=False)
    def prometheus() -> Response:
        return Response(metrics.render(study), media_type=CONTENT_TYPE_LATEST)

    return Guard(app, token)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.cache = ReportCache(app.state.study.database)
    yield
    app.state.cache.close()


def _explain(request: Request, error: Exception) -> Response:
    status, problem = 503 if isinstance(error, StorageError) else 400, str(error)
    if isinstance(error, HTTPException):
        status, problem = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        problem = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": problem}, status)
    return render(request, "error.html", status, heading=HEADINGS.get(status, HEADINGS[400]), problem=problem)
