"""Follows a camera's address, through pages and resolvers, to a picture."""

import itertools
from collections.abc import Generator, Iterable
from contextlib import closing

from collector import limits
from collector.address import check_url
from collector.attempt import Attempt, Lead
from collector.decoding.images import Frame
from collector.errors import AddressError, FetchError
from collector.outcome import Outcome, Picture
from collector.quality.frozen import why_frozen
from collector.quality.usable import why_unusable
from collector.resolvers import cache
from collector.sources import hls, ipcamlive, mjpeg, page, rtsp, site, still, stream

# A stream's first frames are often grey or smeared.
_FRAMES_TRIED = 3
# The address did lead to the camera.
_REACHED = (Outcome.STALE, Outcome.UNUSABLE, Outcome.BLOCKED, Outcome.BUSY)
# The link was not the camera. After any other failure, the page's next link could only be a different camera.
_NOT_THE_CAMERA = (Outcome.NO_PICTURE, Outcome.RECORDING, Outcome.BAD_ADDRESS)


def current_picture(attempt: Attempt) -> Picture:
    """Try the address that was resolved last time; if there is none or it has gone bad, start from the camera's own."""
    if cached := cache.recall(attempt):
        try:
            return _follow(attempt, cached, limits.LINKS_DEEP)
        except (FetchError, AddressError) as error:
            outcome = _outcome(error)
            if outcome in _REACHED and not (outcome is Outcome.STALE and cache.may_have_moved(attempt)):
                raise
        finally:
            cache.settle(attempt)
        cache.forget(attempt)
        attempt.deadline.check()
        attempt.start_over()
    return _follow(attempt, Lead(attempt.url), 0)


def _follow(attempt: Attempt, lead: Lead, depth: int) -> Picture:
    check_url(lead.url)
    leads: Iterable[Lead]
    if rtsp.matches(lead.url):
        return _pick(attempt, "rtsp", rtsp.frames(attempt, lead.url))
    if ipcamlive.matches(lead.url):
        leads = ipcamlive.leads(attempt, lead)
    elif site.matches(lead.url):
        leads = site.leads(attempt, lead.url)
    else:
        with attempt.client.get(lead.url, lead.headers | still.conditions(attempt, lead.url)) as body:
            if mjpeg.matches(body):
                return _pick(attempt, "mjpeg", mjpeg.frames(attempt, body))
            if still.matches(body):
                return _pick(attempt, "still", still.frames(attempt, body, lead.url))
            if hls.matches(body):
                return _pick(attempt, "hls", hls.frames(attempt, body, lead))
            if stream.matches(body):
                return _pick(attempt, "stream", stream.frames(attempt, body))
            leads = page.leads(attempt, page.read(body, lead.url))
    if depth >= limits.LINKS_DEEP:
        raise FetchError(Outcome.NO_PICTURE, "the address leads from page to page, but to no picture")
    return _first_camera(attempt, leads, depth + 1)


def _first_camera(attempt: Attempt, leads: Iterable[Lead], depth: int) -> Picture:
    failures = []
    try:
        for lead in leads:
            # Noted first: should time run out from here on, the next attempt need not resolve again.
            cache.remember(attempt, lead)
            try:
                return _follow(attempt, lead, depth)
            except (FetchError, AddressError) as error:
                outcome = _outcome(error)
                if outcome in (*_REACHED, Outcome.TIMEOUT) and not (lead.guess and outcome is Outcome.BLOCKED):
                    raise
                cache.forget(attempt)
                if outcome not in _NOT_THE_CAMERA and not lead.guess:
                    raise
                if not lead.guess or outcome not in (Outcome.NO_PICTURE, Outcome.BLOCKED):
                    failures.append(FetchError(outcome, str(error)))
        raise FetchError(Outcome.NO_PICTURE, "the page shows no camera")
    except FetchError as error:
        if failures and error.outcome is Outcome.NO_PICTURE:
            raise failures[0] from None
        raise


def _pick(attempt: Attempt, source: str, frames: Generator[Frame, None, None]) -> Picture:
    """The first usable frame, unless it repeats an earlier one."""
    attempt.met(source)
    flaw = None
    with closing(frames):
        try:
            for frame in itertools.islice(frames, _FRAMES_TRIED):
                if not (flaw := why_unusable(frame.preview)):
                    return _unless_frozen(attempt, frame)
        except FetchError:
            if not flaw:
                raise
    if flaw:
        raise FetchError(Outcome.UNUSABLE, flaw)
    raise FetchError(Outcome.CORRUPT, "the stream ended before a whole picture")


def _unless_frozen(attempt: Attempt, frame: Frame) -> Picture:
    repeat, notes = why_frozen(frame, attempt.memory)
    if repeat:
        raise FetchError(Outcome.STALE, repeat)
    attempt.once_counted |= notes
    return frame.picture


def _outcome(error: FetchError | AddressError) -> Outcome:
    return error.outcome if isinstance(error, FetchError) else Outcome.BAD_ADDRESS
