"""The page that describes the API, with examples that work as they stand on this study."""

import shlex
from datetime import timedelta
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from maskwatch.reports.query import Query
from maskwatch.reports.scope import main_scope
from maskwatch.web.parameters import TheStudy
from maskwatch.web.rendering import render_page
from storage import reports

router = APIRouter(include_in_schema=False)
PYTHON = """import requests

answer = requests.get({url!r}{headers}, timeout=60)
answer.raise_for_status()
for row in answer.json():
    print(row["week"], row["adjusted_rate"], row["why_unreliable"])"""


@router.get("/api")
def api_page(request: Request, study: TheStudy) -> Response:
    today = study.now().date()
    with study.database.read() as connection:
        regions, camera_ids = reports.list_regions(connection), reports.camera_ids(connection)
        scope = main_scope(connection, Query())
        first, last = (scope and reports.day_span(connection, scope.selection)) or (today, today)
    region, control = [*regions, None, None][:2]
    week_ago = max(first, last - timedelta(6))
    # For each path: the example's parameters, and the file that it writes, if any.
    examples: dict[str, tuple[dict[str, object], str]] = {
        "/api/rates": ({"region": region, "from": week_ago, "format": "csv"}, "rates.csv"),
        "/api/trend": ({"region": region, "by": "week"}, ""),
        "/api/difference": ({"region": region, "control": control, "by": "week"}, ""),
        "/api/effect": ({"date": first + (last - first) / 2, "region": region, "control": control}, ""),
        "/api/profile": ({"by": "hour", "format": "svg"}, "profile.svg"),
        "/api/export": ({"from": week_ago}, "export.zip"),
        "/api/cameras": ({"state": "failing"}, ""),
        "/api/cameras/{camera_id}": ({}, ""),
    }
    has_token, urls, commands = "authorization" in request.headers, {}, {}
    for path, (parameters, file) in examples.items():
        given = urlencode({name: value for name, value in parameters.items() if value})
        filled = path.format(camera_id=min(camera_ids.values(), default=1))
        urls[path] = str(request.url.replace(path=filled, query=given))
        login = ' -H "Authorization: Bearer $MASKWATCH_DASHBOARD_TOKEN"' * has_token
        commands[path] = f"curl{login} {shlex.quote(urls[path])}" + (f" -o {file}" if file else "")
    headers = ', headers={"Authorization": "Bearer YOUR_TOKEN"}' * has_token
    python = PYTHON.format(url=urls["/api/trend"], headers=headers)
    return render_page(request, "api.html", schema=request.app.openapi(), commands=commands, python=python)
