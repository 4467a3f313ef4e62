"""Fills a study's backlog as live collection does: each frame of a batch comes from another camera."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from inference.formats import files_under
from scheduler.models import pin_model
from scheduler.pipeline.edits import adopt_edits
from scheduler.study import Study
from storage import cameras, captures
from tests.processes import servers
from tests.servers import S3, Postgres
from tests.studies import START, sql

COPIES = 8
"""Cameras share this many stored copies of each picture. That spares the disk, and a worker keeps no frame."""
INTERVAL = 450


def pictures_in(folder: Path) -> list[bytes]:
    return [file.read_bytes() for file in files_under(folder)]


@contextmanager
def local_servers() -> Iterator[tuple[Postgres, S3]]:
    """From here on, this process and those that it starts use these servers. PostgreSQL is set up as in compose."""
    with servers("--fsync=on", "--shared_buffers=512MB", "--random_page_cost=1.1") as (postgres, _, s3, settings):
        os.environ |= settings | {"AWS_EC2_METADATA_DISABLED": "true"}
        yield postgres, s3


def new_study(postgres: Postgres) -> Study:
    os.environ["MASKWATCH_DATABASE_URL"] = postgres.new_database()
    return Study()


class LiveBacklog:
    """Each camera shows the pictures in turn, from a start of its own."""

    def __init__(self, study: Study, pictures: list[bytes], camera_count: int) -> None:
        self.study, self._sizes, self._turn = study, [len(picture) for picture in pictures], 0
        pin_model(study)
        for copy, number in itertools.product(range(COPIES), range(len(pictures))):
            study.frames.put(f"{copy}/{number}.jpg", pictures[number])
        with study.database.write() as connection:
            cameras.add(connection, [{"name": f"c{n}", "enabled": False} for n in range(camera_count)])
            adopt_edits(connection, START)
        self._camera_ids = [camera_id for (camera_id,) in sql(study, "SELECT id FROM cameras")]

    def add(self, turns: int) -> int:
        """Queues so many more frames of each camera, and returns their number."""
        rows = []
        for turn, camera in itertools.product(range(self._turn, self._turn + turns), self._camera_ids):
            at = START + timedelta(seconds=INTERVAL * (turn + camera / (len(self._camera_ids) + 1)))
            copy, number = divmod(turn + camera, len(self._sizes))
            rows.append({"camera_id": camera, "due_at": at, "captured_at": at, "outcome": "ok", "spacing": INTERVAL})
            rows[-1] |= {"frame_key": f"{copy % COPIES}/{number}.jpg", "frame_bytes": self._sizes[number]}
        self._turn += turns
        with self.study.database.write() as connection:
            captures.add_archived(connection, rows)
        sql(self.study, "ANALYZE")  # as autovacuum would have done in a study that had grown to this
        return len(rows)
