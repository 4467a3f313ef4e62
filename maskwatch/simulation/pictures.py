"""Pictures without people for the simulated cameras."""

import functools
import io
import random
import re
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SMALL = (640, 360)
HD = (1280, 720)
_VARIANTS = 4


def encode(image: Image.Image, kind: str = "JPEG", **options: Any) -> bytes:
    output = io.BytesIO()
    image.save(output, kind, **{"quality": 85} | options)
    return output.getvalue()


@functools.lru_cache(maxsize=16)
def street(seed: int, size: tuple[int, int] = SMALL) -> Image.Image:
    """An empty square under a row of houses. The result is shared: copy it before drawing on it."""
    chance = random.Random(seed)
    width, height = size
    horizon = int(height * 0.36)
    shade = np.linspace(0, 1, height)[:, None, None]
    sky = np.array([120, 165, 220]) + shade * np.array([260, 170, 50])
    ground = np.array([168, 162, 152]) - shade * 50
    image = Image.fromarray(np.where(shade < 0.36, sky, ground).astype(np.uint8)).resize(size)
    draw = ImageDraw.Draw(image)
    for line in range(-24, 25):
        draw.line([(width * (0.5 + line / 32), horizon), (width * (0.5 + line / 9), height)], (118, 114, 108))
    for line in range(1, 12):
        y = horizon + (height - horizon) * (line / 11) ** 1.7
        draw.line([(0, y), (width, y)], (122, 118, 110))
    left, unit = 0.0, height / 36
    while left < width:
        bays, floors = chance.randint(3, 6), chance.randint(3, 5)
        wall = chance.choice([(186, 142, 110), (214, 198, 168), (150, 96, 82), (172, 176, 180), (200, 170, 120)])
        right, top = left + (bays * 2 + 1) * unit, horizon - (floors * 2.2 + 0.6) * unit
        draw.rectangle([left, top, right, horizon], wall)
        draw.rectangle([left, top - unit / 2, right, top], (84, 72, 70))
        for bay in range(bays):
            for floor in range(floors):
                x, y, light = left + (bay * 2 + 1) * unit, top + (floor * 2.2 + 0.7) * unit, chance.randint(0, 50)
                draw.rectangle([x, y, x + unit, y + unit * 1.4], (52 + light, 66 + light, 84 + light))
        left = right
    weathering = np.random.default_rng(seed).normal(0, 5, (height // 10, width // 10)).astype(np.float32)
    stains = np.asarray(Image.fromarray(weathering).resize(size, Image.Resampling.BICUBIC))[:, :, None].copy()
    stains[:horizon] *= 0.3
    return Image.fromarray(np.clip(np.asarray(image) + stains, 0, 255).astype(np.uint8))


def with_noise(image: Image.Image, seed: int, strength: float = 2.0, gain: float = 1.0) -> Image.Image:
    """The image as a sensor would see it once, in `gain` times the light."""
    noise = np.random.default_rng(seed).standard_normal((image.height, image.width, 1), np.float32) * strength
    return Image.fromarray(np.clip(np.asarray(image, np.float32) * gain + noise + 0.5, 0, 255).astype(np.uint8))


def view(number: int, size: tuple[int, int] = SMALL) -> Image.Image:
    """Frame `number` of a street that a van drives along."""
    image = street(0, size).copy()
    width, height = size
    x, y = width * (number * 0.137 % 0.85), height * (0.45 + number * 0.071 % 0.2)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle([x, y, x + width * 0.12, y + height * 0.1], height / 60, (30, 60, 120))
    return with_noise(image, number)


def with_clock(image: Image.Image, seconds: int) -> Image.Image:
    image = image.copy()
    text = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    ImageDraw.Draw(image).text((8, 4), text, "white", ImageFont.load_default(image.height / 18), stroke_width=1)
    return image


def card(text: str = "Camera offline") -> Image.Image:
    image = Image.new("RGB", SMALL, (24, 40, 90))
    ImageDraw.Draw(image).text((SMALL[0] / 2, SMALL[1] / 2), text, "white", ImageFont.load_default(48), anchor="mm")
    return image


def smeared(image: Image.Image, share: float = 0.5) -> Image.Image:
    """What a video decoder shows when the lower rows were lost."""
    pixels = np.array(image)
    first = int(image.height * (1 - share))
    pixels[first:] = pixels[first]
    return Image.fromarray(pixels)


class SplicedFrames:
    """Endless different 720p JPEGs for the cost of joining bytes.

    A few frames are encoded with a restart marker after each row of blocks, so their rows can be mixed freely.
    """

    def __init__(self) -> None:
        frames = [encode(with_noise(view(n, HD), n + _VARIANTS, 3), restart_marker_rows=1) for n in range(_VARIANTS)]
        self._rows = list(zip(*(re.split(rb"(?=\xff[\xd0-\xd7])", frame) for frame in frames), strict=True))

    def frame(self, seed: str) -> bytes:
        chance = random.Random(seed)
        return b"".join([chance.choice(row) for row in self._rows])
