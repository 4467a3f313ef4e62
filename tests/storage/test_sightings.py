import random
from datetime import timedelta

from storage import faces, sightings
from storage.faces import AnalysisRow, FaceRow
from storage.fixtures import Scope, Sighting
from storage.sighting_array import SightingArray
from tests.studies import START, insert_camera, store_frames


def listed(array):
    return [array.sighting(index) for index in range(len(array))]


def test_recent_sightings_come_back_exactly_as_they_were_written(study):
    chance, moments, wanted = random.Random(0), [], []
    for name, per_frame in (("quiet", 3), ("empty", 0), ("busy", 20)):
        camera = insert_camera(study, name)
        times = [START + timedelta(seconds=450 * n, microseconds=chance.randrange(10**6)) for n in range(60)]
        ids = store_frames(study, camera, times)
        written = [
            Sighting(*(chance.uniform(0, 99) for _ in range(4)), chance.randbytes(144), capture, number, kind, at)
            for capture, at in zip(ids, times, strict=True)
            for number, kind in enumerate(chance.choices([None, "mask", "no_mask", "unsure", "away"], k=per_frame))
        ]
        rows = [FaceRow(s.capture_id, s.number, *s[:4], 0.5, "mask", s.counted_as, s.fingerprint) for s in written]
        with study.database.write() as connection:
            faces.replace(connection, 1, [AnalysisRow(capture, 200, 100) for capture in ids], rows)
        for last in (55, 3):
            moments.append((Scope(camera, 1, 200, 100), times[last]))
            wanted.append(
                {s for s in written if s.capture_id in ids[max(last - 47, 0) : last + 2][-300 // (per_frame or 1) :]}
            )
        moments.append((Scope(camera, 1, 400, 200), times[55]))
        wanted.append(set())
        assert listed(SightingArray.of(written)) == written
    with study.database.read() as connection:
        assert [set(listed(found)) for found in sightings.recent(connection, moments)] == wanted
    assert [len(own) for own in wanted] == [147, 15, 0, 0, 0, 0, 300, 100, 0]
