"""Follows a camera's address to a picture."""

from collector.attempt import Attempt
from collector.errors import FetchError
from collector.frame import extension_of
from collector.frozen import why_frozen
from collector.outcome import Outcome, Picture
from collector.sources import mjpeg, still
from collector.usable import why_unusable


def current_picture(attempt: Attempt) -> Picture:
    with attempt.client.get(attempt.url) as body:
        if mjpeg.matches(body):
            attempt.source, frame = "mjpeg", next(mjpeg.frames(attempt, body))
        elif extension_of(body.peek(16)):
            attempt.source, frame = "still", still.read(attempt, body)
        else:
            raise FetchError(Outcome.NO_PICTURE, "the answer is not a picture")
    if reason := why_unusable(frame.preview):
        raise FetchError(Outcome.UNUSABLE, reason)
    if reason := why_frozen(frame, attempt.memory):
        raise FetchError(Outcome.STALE, reason)
    return frame.picture
