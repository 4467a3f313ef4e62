"""The review page's routes."""

import time
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from estimation.checks import Answer
from maskwatch.errors import InputError
from maskwatch.reports.corrections import corrected_summary
from maskwatch.reports.validation import validation
from maskwatch.review.session import Progress, Review
from scheduler.corrections.refresh import refresh_corrections
from storage.errors import StorageError

# Seconds. In a large study, the cameras that are left by then get their correction when the command ends.
LONGEST_REFRESH = 5


def create_app(review: Review, count: int) -> FastAPI:
    """The page pauses to show the results after every `count` answers."""
    app = FastAPI(openapi_url=None)

    @app.get("/settings")
    def settings() -> dict[str, Any]:
        return {"reviewer": review.reviewer, "count": count}

    @app.get("/progress")
    def progress() -> Progress:
        return review.progress()

    @app.get("/heads/{head_id}")
    def picture(head_id: int) -> Response:
        if not (crop := review.picture(head_id)):
            raise HTTPException(404, "this head cannot be shown")
        return Response(crop, media_type="image/jpeg")

    @app.post("/heads/{head_id}")
    def give_answer(head_id: int, answer: Annotated[Answer, Body(embed=True)]) -> Progress:
        review.answer(head_id, answer)
        return review.progress()

    @app.post("/undo")
    def undo() -> Progress:
        review.undo()
        return review.progress()

    @app.post("/results")
    def results() -> dict[str, Any]:
        refresh_corrections(review.study, time.monotonic() + LONGEST_REFRESH)
        rows = list(validation(review.study.database, review.query).rows)
        return {"rows": rows, "summary": corrected_summary(review.study.database, review.model_id)}

    @app.exception_handler(InputError)
    @app.exception_handler(StorageError)
    def explain(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 503 if isinstance(error, StorageError) else 400)

    app.mount("/", StaticFiles(packages=[("maskwatch.review", "static")], html=True))
    return app
