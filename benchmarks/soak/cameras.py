"""The run's cameras: small stills with a few faces, some of which fail and recover, and a few streams."""

import io
import random
import time
from itertools import islice
from typing import Any

from PIL import Image

from benchmarks.soak.records import Plan, Records
from maskwatch.simulation.exchange import Exchange, Route
from maskwatch.simulation.fault_routes import ROUTES as FAULTS
from maskwatch.simulation.pictures import encode
from maskwatch.simulation.scenes import scenes
from maskwatch.simulation.server import CameraServer

VIEWS = [(left, 150, left + 320, 330) for left in (0, 320, 640)]
SCENES = 128
REPEATING_SCENES = 12  # A camera that shows so few in turn has fixtures.
FAILURES = ("dead", "stall", "hang-up", "truncated", "card")
STREAMS = ("/hls/ts/live.m3u8", "/mjpeg/video.mjpg")


def add_cameras(server: CameraServer, plan: Plan, records: Records) -> list[dict[str, Any]]:
    """Returns the rows of the `cameras` table."""
    images = [Image.open(io.BytesIO(scene.jpeg)) for scene in islice(scenes(plan.seed, 0.6), SCENES)]
    views = [[encode(image.crop(view)) for image in images] for view in VIEWS]
    chance, rows = random.Random(plan.seed), []
    for number in range(plan.cameras):
        name, path = f"c{number}", f"/soak/{number}.jpg"
        pictures = chance.sample(chance.choice(views), REPEATING_SCENES if number % 20 == 1 else SCENES)
        failure = FAULTS[chance.choice(FAILURES)] if number % 40 == 2 else None
        server.add(path, _camera(name, pictures, failure, plan.seconds / 4, chance.random(), records))
        if number % 100 == 3:
            path = STREAMS[number // 100 % len(STREAMS)]
        url = server.url(path, server.hosts[number % len(server.hosts)])
        interval = {"min_interval": plan.interval * 8 // 9, "max_interval": plan.interval * 10 // 9}
        zone = chance.choice(["UTC", "Asia/Kolkata", "Pacific/Auckland", "Asia/Tokyo"])
        rows.append({"name": name, "url": url, "timezone": zone, **interval})
    return rows


def _camera(
    name: str, pictures: list[bytes], failure: Route | None, period: float, phase: float, records: Records
) -> Route:
    """A camera with a `failure` shows it for a quarter of each period. Every picture that it serves is recorded."""

    def answer(exchange: Exchange) -> None:
        if failure and (time.monotonic() / period + phase) % 1 < 0.25:
            return failure(exchange)
        picture = pictures[exchange.turn % len(pictures)]
        records.add("served", camera=name, size=len(picture))
        return exchange.send(picture)

    return answer
