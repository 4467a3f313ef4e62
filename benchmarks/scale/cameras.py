"""720p cameras that show real photos. Everything is encoded beforehand, so that serving costs next to nothing."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.hls_frame import SEGMENT_SECONDS, make_segment
from inference.detector import Detector, Picture, Unreadable
from inference.faces import CLASSES
from maskwatch.simulation.exchange import Exchange
from maskwatch.simulation.pictures import HD, encode, with_noise
from maskwatch.simulation.server import CameraServer
from maskwatch.simulation.stream_routes import PLAYLIST

FACES = range(3, 9)
STILLS, SEGMENTS = 40, 4
HLS_EVERY = 10
SEGMENTS_LISTED = 3


def add_healthy_cameras(server: CameraServer, count: int, photos: Path) -> list[str]:
    """Returns the path of each camera. A camera shows another photo each time that it is asked."""
    images = list(islice(_with_a_few_faces(photos), STILLS))
    if len(images) < SEGMENTS:
        raise SystemExit(f"{photos} needs at least {SEGMENTS} JPEG photos with {FACES[0]} to {FACES[-1]} faces each")
    stills = [encode(with_noise(image, number)) for number, image in enumerate(images)]
    for number, image in enumerate(images[:SEGMENTS]):
        segment = make_segment(image, HD, "2M")
        server.add(f"/segments/{number}.ts", partial(Exchange.send, body=segment, kind="video/mp2t"))
    paths = []
    for camera in range(count):
        is_still = camera % HLS_EVERY > 0
        paths.append(f"/photos/{camera}.jpg" if is_still else f"/streams/{camera}.m3u8")
        server.add(paths[-1], partial(_still, stills, camera) if is_still else partial(_playlist, camera // HLS_EVERY))
    return paths


def _with_a_few_faces(photos: Path) -> Iterator[Image.Image]:
    detector, files = Detector(device="cpu", threads=1), sorted(photos.glob("*.jpg"))
    for file in random.Random(0).sample(files, len(files)):
        with Image.open(file) as opened:
            image = ImageOps.fit(opened.convert("RGB"), HD)
        (found,) = detector.analyse([Picture(encode(image))])
        if not isinstance(found, Unreadable) and sum(face.counted_as in CLASSES for face in found.faces) in FACES:
            yield image


def _still(stills: list[bytes], camera: int, exchange: Exchange) -> None:
    exchange.send(stills[(camera + exchange.turn) % len(stills)])


def _playlist(stream: int, exchange: Exchange) -> None:
    first = 100 + stream + exchange.turn
    lines = ["#EXTM3U", f"#EXT-X-TARGETDURATION:{SEGMENT_SECONDS}", f"#EXT-X-MEDIA-SEQUENCE:{first}"]
    for number in range(first, first + SEGMENTS_LISTED):
        lines += [f"#EXTINF:{SEGMENT_SECONDS},", f"/segments/{number % SEGMENTS}.ts"]
    exchange.send("\n".join(lines).encode(), PLAYLIST)
