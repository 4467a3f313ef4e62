"""The templates, and how they spell numbers, times and links."""

from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from maskwatch.reports.query import Period, Query
from maskwatch.tables.writing import counted
from maskwatch.web.chart import period_name
from scheduler.monitoring.health import State
from scheduler.monitoring.remedies import for_camera
from scheduler.monitoring.verdicts import Verdict

DASH, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates().get_template(template).render(request=request, **values), status)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("maskwatch.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals["periods"] = list(Period)
    templates.filters |= {
        "ago": _ago,
        "counted": counted,
        "for_camera": for_camera,
        "link": _link,
        "moment": lambda at: period_name(at, Period.hour) if at else "none fetched",
        "number": "{:,}".format,
        "percent": lambda share: DASH if share is None else f"{share:.1%}",
        "period": period_name,
        "place": "{:.3%}".format,
        "points": lambda change: f"{100 * change:+.1f} pts".replace("-", MINUS),
        "sentence": _sentence,
        "tone": _tone,
        "word": lambda state: "OK" if state is State.OK else state.replace("_", " ").capitalize(),
    }
    return templates


def _ago(at: datetime | None, now: datetime) -> str:
    if at is None:
        return DASH
    minutes = int((now - at).total_seconds() // 60)
    if minutes < 120:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // (24 * 60):,} days ago"


def _link(query: Query, **more: str) -> str:
    given: dict[str, Any] = {"camera": query.cameras, "region": query.regions, "from": query.first, "to": query.last}
    given |= {"tag": query.tags, "by": query.by, "model": query.model, **more}
    return "?" + urlencode({name: value for name, value in given.items() if value}, doseq=True)


def _sentence(phrase: str | None) -> str:
    """From words that were made to follow a camera's name."""
    text = (phrase or "").removeprefix("is ").removesuffix(".")
    return text[:1].upper() + text[1:]


def _tone(value: State | Verdict) -> str:
    bad = value.needs_attention if isinstance(value, State) else value in (Verdict.UNFIT, Verdict.FAILING)
    return "bad" if bad else "good" if value in (State.OK, Verdict.GOOD) else "idle"
