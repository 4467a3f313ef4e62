"""The collector's one entry point."""

import copy
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import Any

from collector.address import HIDDEN, check_headers, check_url, redact, secrets_in
from collector.attempt import Attempt
from collector.errors import AddressError, FetchError
from collector.follow import current_picture
from collector.http.deadline import Deadline
from collector.outcome import Outcome, Picture, Result

# Raise this when the contents of a camera's memory change shape: older memories are then dropped.
_MEMORY_VERSION = 1
_DETAIL_CHARACTERS = 300


def fetch(
    url: str,
    *,
    headers: Mapping[str, str] = {},
    memory: Mapping[str, Any] = {},
    seconds: float = 20.0,
    now: float | None = None,
) -> Result:
    """Get a camera's current picture, or say why there is none. Never raises, and returns within `seconds`.

    `memory` is the last result's, and `now` is the time in seconds since the epoch.

    >>> fetch("ftp://example.org/now.jpg").outcome
    <Outcome.BAD_ADDRESS: 'bad_address'>
    """
    deadline = Deadline(seconds)
    known = isinstance(memory, Mapping) and memory.get("version") == _MEMORY_VERSION
    remembered = copy.deepcopy(dict(memory)) if known else {"version": _MEMORY_VERSION}
    attempt = None
    try:
        check_url(url)
        check_headers(headers)
        attempt = Attempt(url.strip(), headers, remembered, deadline, time.time() if now is None else now)
        picture = _run(attempt)
        remembered |= attempt.once_counted
        return Result(Outcome.OK, f"{picture.width}x{picture.height}", attempt.source, picture, remembered)
    except FetchError as error:
        outcome, detail, retry_after = error.outcome, str(error), error.retry_after
    except AddressError as error:
        outcome, detail, retry_after = Outcome.BAD_ADDRESS, str(error), None
    except Exception as error:
        outcome, detail, retry_after = Outcome.ERROR, f"{type(error).__name__}: {error}", None
        # The memory may be the cause, and would then fail every later attempt too.
        remembered = {}
    finally:
        deadline.end()
    if attempt:
        # Servers quote what they were sent in their error pages.
        for secret in secrets_in(url, headers):
            detail = detail.replace(secret, HIDDEN)
    words = "".join(letter if letter.isprintable() else " " for letter in redact(detail)).split()
    source = attempt.source if attempt else None
    return Result(
        outcome, " ".join(words)[:_DETAIL_CHARACTERS], source, None, copy.deepcopy(dict(remembered)), retry_after
    )


def _run(attempt: Attempt) -> Picture:
    """Work on a thread that can be left behind, since a name look-up cannot be interrupted."""
    future: Future[Picture] = Future()

    def work(future: Future[Picture]) -> None:
        with attempt.stack:
            try:
                future.set_result(current_picture(attempt))
            except FetchError as error:
                # A new error: the traceback holds downloads, which must be freed before their slots are.
                future.set_exception(FetchError(error.outcome, str(error), error.retry_after))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=work, args=(future,), name="fetch-attempt", daemon=True).start()
    if not wait([future], attempt.deadline.left).done:
        raise attempt.deadline.error()
    try:
        return future.result()
    finally:
        # An error's traceback holds this frame, and the frame must not hold the error in turn.
        del future
