"""A single picture that the camera replaces from time to time."""

from collector import limits
from collector.attempt import Attempt
from collector.body import Body
from collector.frame import Frame, decode


def read(attempt: Attempt, body: Body) -> Frame:
    return decode(body.read(limits.PICTURE_BYTES, "picture"), attempt.deadline)
