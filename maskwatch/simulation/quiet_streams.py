"""Video of a scene in which nothing moves, live or frozen, as the collector sees it over many attempts."""

from collections.abc import Iterable, Iterator, Mapping

from PIL import Image

from collector.deadline import Deadline
from collector.decoding.images import DecodedPicture
from collector.decoding.video import pictures_from_bytes
from collector.quality.frozen import why_frozen
from collector.quality.usable import why_unusable
from collector.state import CameraState
from maskwatch.simulation.pictures import with_clock, with_noise
from maskwatch.simulation.video import encode_video


def live(scene: Image.Image, count: int, brightening: float) -> Iterator[Image.Image]:
    """Each picture has new sensor noise, and the light grows by the share `brightening` from one to the next."""
    for number in range(count):
        yield with_noise(scene, number, gain=1 + brightening * number)


def frozen(scene: Image.Image, count: int) -> Iterator[Image.Image]:
    return iter([with_noise(scene, 0)] * count)


def key_frames(
    pictures: Iterable[Image.Image], codec: str, options: Mapping[str, str], clock: bool
) -> list[DecodedPicture]:
    """One key frame for each picture. They are of one unbroken stream, so the encoder's rate control has a history."""
    shown = (with_clock(picture, number * 451) if clock else picture for number, picture in enumerate(pictures))
    defaults = {"g": "2"} | ({"sc_threshold": "0", "preset": "veryfast"} if codec == "h264" else {})
    stream = encode_video((picture for picture in shown for _ in range(2)), codec, options={**defaults, **options})
    return list(pictures_from_bytes(iter([stream]), Deadline(600)))


def accepted(pictures: Iterable[DecodedPicture]) -> list[bool]:
    """Whether each picture in turn would be stored as a frame."""
    state = CameraState()
    return [not (why_unusable(picture) or why_frozen(picture, state, state)) for picture in pictures]


def bit_rate(rate: str) -> dict[str, str]:
    return dict.fromkeys(("b", "maxrate", "bufsize"), rate)
