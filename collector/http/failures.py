"""What an HTTP answer that is not a success means."""

import re
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from collector import limits
from collector.errors import FetchError, NotReadyError
from collector.http.body import Body
from collector.http.network import Route
from collector.outcome import Outcome

# These are phrases of challenge pages. The word "captcha" alone would not do, since ordinary pages
# carry captcha scripts for their forms.
_BOT_CHECK = re.compile(
    r"not a (ro)?bot\b|(verify|confirm|prove) (that )?you(.{1,6}re| are) (a )?human|are you a (robot|human)"
    r"|unusual traffic|checking your browser|<title>\s*(just a moment|attention required|[^<]{0,40}captcha)"
    r"|cf[-_]chl|captcha-delivery|px-captcha|incapsula incident|(solve|complete) (the|this) captcha",
    re.IGNORECASE,
)


def is_bot_check(text: str) -> bool:
    return bool(_BOT_CHECK.search(text))


def outcome_of_status(status: int) -> Outcome:
    return {401: Outcome.DENIED, 403: Outcome.DENIED, 429: Outcome.BLOCKED}.get(status, Outcome.OFFLINE)


def refusal(body: Body, route: Route, now: float) -> FetchError:
    if route.proxy and body.status == 407:
        return route.proxy.login_refused()
    host = f"{route.host}, or {route.proxy}," if route.forwarded else route.host
    wait = retry_after(body.headers.get("Retry-After", ""), now)
    if body.status in (403, 405, 503) and _is_bot_check_answer(body):
        return FetchError(Outcome.BLOCKED, f"{host} answers with a bot check (HTTP {body.status})", wait)
    hint = {401: ": the login is missing or wrong", 429: ": too many requests"}.get(body.status, "")
    # A 503 that names a time to come back is a camera that is starting. The caller waits if the deadline allows.
    kind = NotReadyError if body.status == 503 and wait is not None else FetchError
    return kind(outcome_of_status(body.status), f"{host} answers HTTP {body.status}{hint}", wait, body.status)


def _is_bot_check_answer(body: Body) -> bool:
    if body.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in body.headers:
        return True
    with suppress(FetchError):
        return is_bot_check(body.peek(16_384).decode("latin-1"))
    return False


def retry_after(header: str, now: float) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if re.fullmatch(r"\d+(\.\d+)?", header.strip()):
        seconds = float(header)
    elif (date := epoch_of(header)) is not None:
        seconds = date - now
    else:
        return None
    return min(max(seconds, 0.0), limits.RETRY_AFTER_SECONDS)


def epoch_of(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError, IndexError):
        if date := parsedate_tz(http_date):
            return float(mktime_tz(date))
    return None
