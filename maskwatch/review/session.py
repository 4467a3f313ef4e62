"""One person's review: which head comes next, and their answers. All that must outlast it is in the database."""

import random
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from estimation.checks import Answer
from maskwatch.errors import InputError
from maskwatch.reports.query import Query
from maskwatch.reports.scope import main_scope
from maskwatch.review.crops import crop_jpeg
from maskwatch.review.drawing import Drawer
from scheduler.corrections.calendars import Calendars
from scheduler.study import Study
from storage import reports, reviews
from storage.errors import UnreadableFrame
from storage.reviews import GivenAnswer

LONGEST_NAME = 100
# The page loads the heads after the current one ahead of time, so that it never waits for a picture.
AHEAD = 3
# With this many more unreadable frames than readable ones, the store is taken to be the wrong one.
MOST_LOST = 50
NO_HEADS = "there are no heads to review: that takes analysed frames that are still stored, with somebody in them"
NO_SECOND = "there is nothing to give a second opinion on: that takes answers from another --reviewer, in stored frames"


@dataclass(frozen=True)
class Progress:
    """What the page is told. It says nothing of what the model made of any head."""

    heads: Sequence[int]
    """The next ones. Empty when none is left."""
    answered: int
    last_answer: str | None


class Review:
    """Its methods may be called from several threads."""

    def __init__(
        self, study: Study, query: Query, reviewer: str, *, second_opinion: bool = False, seed: int | None = None
    ) -> None:
        self.study, self.query, self.reviewer = study, query, reviewer.strip()
        if not (0 < len(self.reviewer) <= LONGEST_NAME and self.reviewer.isprintable()):
            raise InputError(f"--reviewer takes a name of 1 to {LONGEST_NAME} printable characters")
        with study.database.read() as connection:
            scope = main_scope(connection, query)
            cameras = reports.selected_cameras(connection, scope.selection) if scope else []
        if not (scope and cameras):
            raise InputError(NO_HEADS)
        self.model_id = scope.selection.model_id
        self._camera_ids = [each.id for each in cameras] if scope.selection.camera_ids or query.regions else []
        self._drawer = None if second_opinion else Drawer(study, self.model_id, self._camera_ids, random.Random(seed))
        self._lock, self._shown = threading.Lock(), set[int]()
        self._lost = set[int]()
        self._crop = lru_cache(4 * AHEAD)(self._read_crop)
        if not ((first := self.progress()).heads or first.answered):
            raise InputError(NO_SECOND if second_opinion else NO_HEADS)

    def progress(self) -> Progress:
        with self._lock:
            heads, given = self._next_heads(), self._given()
            self._shown.update(heads)
        return Progress(heads, len(given), given[-1].answer if given else None)

    def picture(self, head_id: int) -> bytes | None:
        """Only for a head that this review has offered, so that the page cannot be used to look through the store."""
        return self._crop(head_id) if head_id in self._shown else None

    def answer(self, head_id: int, answer: Answer) -> None:
        if head_id not in self._shown:
            raise InputError("this head was not offered for review")
        now = self.study.now()
        with self.study.database.write() as connection:
            reviews.save_answer(connection, head_id, self.reviewer, answer, now)

    def undo(self) -> None:
        """Takes back this person's last answer, whenever it was given. Its head comes up again."""
        with self._lock:
            if given := self._given():
                with self.study.database.write() as connection:
                    reviews.delete_answer(connection, given[-1].head_id, self.reviewer)

    def _given(self) -> list[GivenAnswer]:
        with self.study.database.read() as connection:
            return reviews.answers(connection, self._camera_ids, self.reviewer)

    def _next_heads(self) -> list[int]:
        """A head whose frame cannot be read is passed over. That does not depend on what the head wears."""
        while True:
            heads = list(islice(filter(self._crop, self._waiting()), AHEAD))
            if len(heads) == AHEAD or not (self._drawer and self._drawer.draw()):
                return heads
            if len(self._lost) > MOST_LOST + len(self._shown):
                raise InputError(f"most frames cannot be read from {self.study.frames}: is MASKWATCH_FRAMES_URL right?")

    def _waiting(self) -> Sequence[int]:
        with self.study.database.read() as connection:
            if self._drawer:
                return reviews.unanswered(connection, self.model_id, self._camera_ids)
            return reviews.answered_only_by_others(connection, self.reviewer, self._camera_ids)

    def _read_crop(self, head_id: int) -> bytes | None:
        if head_id in self._lost:
            return None
        with self.study.database.read() as connection:
            if not (head := reviews.in_frame(connection, head_id)):
                return None
            calendars = Calendars(connection, [head.camera_id])
        if not calendars.is_included(head.camera_id, calendars.day(head.camera_id, head.captured_at)):
            return None
        with suppress(UnreadableFrame):
            if crop := crop_jpeg(self.study.frames.get(head.frame_key), head[:4]):
                return crop
        self._lost.add(head_id)
        return None
