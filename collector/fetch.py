"""The collector's one entry point."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import Any

from collector.address import HIDDEN, check_headers, check_url, redact, secrets_in
from collector.attempt import Attempt, CameraSettings
from collector.deadline import Deadline
from collector.errors import AddressError, FetchError
from collector.follow import current_picture
from collector.geometry import Correction
from collector.http.certificates import parse_pin
from collector.outcome import Outcome, Picture, Result
from collector.state import CameraState

_DETAIL_CHARACTERS = 300


def fetch(
    url: str,
    *,
    headers: Mapping[str, str] = {},
    memory: Mapping[str, Any] = {},
    seconds: float = 20.0,
    now: float | None = None,
    certificate: str | None = None,
    pixel_aspect: float | None = None,
    rotation: int | None = None,
    timezone: str | None = None,
) -> Result:
    """Get a camera's current picture, or say why there is none. Never raises, and returns within `seconds`.

    `memory` is that of the camera's last result, and `now` is the time in seconds since the epoch. `certificate` is the
    SHA-256 fingerprint of a certificate to trust. `pixel_aspect` (a pixel's width over its height) and `rotation`
    (degrees clockwise) overrule what a stream says. Time fields in the address are filled in `timezone`, or in UTC.

    >>> fetch("ftp://example.org/now.jpg").outcome
    <Outcome.BAD_ADDRESS: 'bad_address'>
    """
    deadline = Deadline(seconds)
    state = CameraState.from_json(memory)
    attempt = None
    try:
        check_url(url)
        check_headers(headers)
        pin = parse_pin(certificate) if certificate else None
        camera = CameraSettings(url.strip(), headers, pin, Correction(pixel_aspect, rotation), timezone or "UTC")
        attempt = Attempt(camera, state, deadline, time.time() if now is None else now)
        picture = _run_on_thread(attempt)
        updated = state.to_json() | attempt.state_if_accepted.to_json()
        return Result(Outcome.OK, f"{picture.width}x{picture.height}", attempt.source, picture, updated)
    except FetchError as error:
        outcome, detail, retry_after = error.outcome, str(error), error.retry_after
    except AddressError as error:
        outcome, detail, retry_after = Outcome.BAD_ADDRESS, error.reason, None
    except Exception as error:
        outcome, detail, retry_after = Outcome.ERROR, f"{type(error).__name__}: {error}", None
        # The state may be the cause, and would then fail every later attempt too.
        state = CameraState()
    finally:
        deadline.end()
    if not attempt:
        return Result(outcome, _safe_to_show(detail, []), memory=state.to_json())
    return Result(
        outcome,
        _safe_to_show(detail, secrets_in(url, headers)),
        attempt.source,
        memory=state.to_json(),
        retry_after=retry_after,
        untrusted_certificate=attempt.tls.rejected if outcome is Outcome.OFFLINE else None,
    )


def _safe_to_show(detail: str, secrets: list[str]) -> str:
    """One short line without the camera's secrets, which servers quote in their error pages."""
    for secret in secrets:
        detail = detail.replace(secret, HIDDEN)
    words = "".join(letter if letter.isprintable() else " " for letter in redact(detail)).split()
    return " ".join(words)[:_DETAIL_CHARACTERS]


def _run_on_thread(attempt: Attempt) -> Picture:
    """A name look-up cannot be interrupted, so the work is done on a thread that can be abandoned at the deadline."""
    future: Future[Picture] = Future()

    def work(future: Future[Picture]) -> None:
        with attempt.cleanup:
            try:
                future.set_result(current_picture(attempt))
            except FetchError as error:
                # The downloads must be freed before `cleanup` gives their memory budget to other attempts.
                future.set_exception(error.without_traceback())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=work, args=(future,), name="fetch-attempt", daemon=True).start()
    if not wait([future], attempt.deadline.left).done:
        raise attempt.deadline.error()
    try:
        return future.result()
    finally:
        # An error's traceback refers to this call's variables. Without this, the two would form a reference cycle.
        del future
