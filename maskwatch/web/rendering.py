"""The templates, and how they spell numbers, times and links."""

from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from estimation import fairness
from maskwatch.reports import reliability
from maskwatch.reports.query import Period, Query
from maskwatch.tables.writing import counted
from maskwatch.web.chart import not_reliable
from maskwatch.web.choices import DAY_FIELDS
from maskwatch.web.spelling import DASH, percent, period_name, signed
from scheduler.monitoring.health import State
from scheduler.monitoring.remedies import for_camera
from scheduler.monitoring.verdicts import Verdict
from storage import reports

# What a reason for "not reliable" means, for a reader who has not read the methods.
MEANINGS = {
    fairness.TOO_SMALL: "The model misses more of one kind of face at this size, so the rate may be far off.",
    fairness.TOO_DARK: "The model misses more of one kind of face in this light, so the rate may be far off.",
    fairness.TOO_FEW: "The interval is too wide to rely on.",
    reliability.IMPRECISE: "The interval is too wide to rely on.",
    reliability.PARTLY_WATCHED: "Too little of the period has been watched to stand for all of it.",
    reliability.UNUSUAL_HOURS: "Nothing shows how these hours differ from the usual ones.",
    reliability.FEW_WEEKS: "So few weeks cannot show how much one week differs from the next.",
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates().get_template(template).render(request=request, **values), status)


def render_page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A whole page, which says if the study is simulated."""
    with request.app.state.study.database.read() as connection:
        simulated = reports.is_simulated(connection)
    return render(request, template, status, simulated=simulated, **values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("maskwatch.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {"periods": list(Period), "meanings": MEANINGS, "day_fields": DAY_FIELDS}
    templates.filters |= {
        "ago": _ago,
        "counted": counted,
        "for_camera": for_camera,
        "link": _link,
        "moment": lambda at: period_name(at, Period.hour) if at else "none fetched",
        "not_reliable": not_reliable,
        "number": "{:,}".format,
        "percent": percent,
        "period": period_name,
        "place": "{:.3%}".format,
        "sentence": _sentence,
        "signed": signed,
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


def _link(query: Query, **more: Any) -> str:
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
