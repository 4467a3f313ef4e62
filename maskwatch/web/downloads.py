"""Rows and figures as files whose names and rows say what they hold, since a file travels without its page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain, islice
from typing import Any, Self
from urllib.parse import quote

from fastapi.responses import Response, StreamingResponse

from maskwatch.reports.differences import DifferenceReport
from maskwatch.reports.effects import EffectReport
from maskwatch.reports.profiles import ProfileReport
from maskwatch.reports.query import Mark, Query
from maskwatch.reports.scope import Report, main_scope
from maskwatch.reports.trends import TrendReport
from maskwatch.tables.writing import Format, as_text
from storage import reports
from storage.database import Database

FIGURES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
SELECTION = ("selection", "selection_from", "selection_to")
LONGEST_SUBJECT = 100  # bytes, which leaves room for the rest within a file name's 255


@dataclass(frozen=True)
class Origin:
    """What a file holds."""

    report: str
    subject: str
    simulated: bool
    first: date | None = None
    last: date | None = None

    @classmethod
    def of(cls, database: Database, report: str, query: Query, against: str | None = None) -> Self:
        """Where the query leaves a date open, the first or the last day with data stands for it."""
        with database.read() as connection:
            scope = None if query.first and query.last else main_scope(connection, query)
            first, last = (scope and reports.day_span(connection, scope.selection)) or (None, None)
            simulated = reports.is_simulated(connection)
        subject = f"{query.subject} against {against}" if against else query.subject
        return cls(report, subject, simulated, query.first or first, query.last or last)

    @property
    def dates(self) -> str:
        return " ".join(map(str, filter(None, (self.first, self.last and f"to {self.last}"))))

    def header(self, extension: str) -> dict[str, str]:
        """The Content-Disposition, which has the name in ASCII, and in full if that differs (RFC 6266)."""
        subject = self.subject.encode()[:LONGEST_SUBJECT].decode(errors="ignore")
        words = f"maskwatch {'simulated' * self.simulated} {self.report} {subject} {self.dates}"
        name, plain = ("-".join(re.findall(r"\w+", words, flags)) + f".{extension}" for flags in (0, re.ASCII))
        full = "" if name == plain else f"; filename*=UTF-8''{quote(name)}"
        return {"Content-Disposition": f'attachment; filename="{plain}"{full}'}


@dataclass(frozen=True)
class Delivery:
    """How an answer is wanted."""

    form: str
    download: bool
    marks: Sequence[Mark] = ()

    def rows_or_figure(
        self, report: TrendReport | DifferenceReport | EffectReport | ProfileReport, origin: Origin
    ) -> Response:
        if self.form not in FIGURES:
            return self.rows(report, origin)
        from maskwatch.reports import figures  # Matplotlib is loaded only when a figure is asked for.

        figure = figures.render(report, self.form, self.marks)
        return Response(figure, media_type=FIGURES[self.form], headers=origin.header(self.form))

    def rows(self, report: Report, origin: Origin) -> StreamingResponse:
        """A file's rows end with what was selected. Rows of a simulated study say so even when they are no file."""
        is_file = self.download or self.form != "json"
        added: dict[str, Any] = {}
        if is_file:
            added |= zip(SELECTION, (origin.subject, origin.first, origin.last), strict=True)
        if is_file or origin.simulated:
            added["simulated"] = origin.simulated
            report = replace(report, columns=(*report.columns, *added), rows=(row | added for row in report.rows))
        rows = iter(report.rows)
        first = list(islice(rows, 1))  # They are read now, while a failure can still be an error status.
        text = as_text(report.columns, chain(first, rows), Format(self.form))
        if self.form == "json":
            headers = origin.header("json") if is_file else None
            return StreamingResponse(_joined(text), media_type="application/json", headers=headers)
        return StreamingResponse(text, media_type="text/csv", headers=origin.header("csv"))


def _joined(pieces: Iterator[str]) -> Iterator[str]:
    """Each piece that is sent costs a hand-over between threads."""
    while piece := "".join(islice(pieces, 1000)):
        yield piece
