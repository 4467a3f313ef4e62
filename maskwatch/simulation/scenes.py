"""The demo's street scenes: figures made from one portrait, some with a mask painted on.

The portrait is the US Navy's public-domain photo of Grace Hopper, which Matplotlib ships as sample data.
"""

import functools
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from maskwatch.simulation.pictures import encode, street, with_noise

SIZE = (960, 540)

# Outlines and colours of the figure, in the portrait's own pixels.
_FIGURE = (520, 1500)
_HEAD = [(176, 70), (205, 42), (240, 22), (285, 24), (322, 48), (345, 76), (368, 100), (370, 165), (364, 215),
         (350, 250), (338, 290), (318, 322), (310, 352), (264, 392), (212, 346), (200, 308), (176, 280), (168, 240),
         (158, 205), (160, 165), (150, 140), (150, 104)]  # fmt: skip
_COAT = [(200, 318), (325, 322), (430, 380), (478, 440), (505, 880), (448, 890), (440, 980), (84, 980), (76, 890),
         (18, 880), (46, 440), (96, 376)]  # fmt: skip
_MASK = [(178, 218), (226, 216), (264, 204), (302, 216), (350, 216), (346, 268), (326, 312), (294, 338), (264, 344),
         (232, 338), (200, 312), (182, 268)]  # fmt: skip
_MASK_COLOURS = [(150, 200, 228), (238, 240, 242), (128, 186, 216), (170, 216, 208), (222, 230, 240)]
_COAT_COLOURS = [(40, 52, 84), (110, 44, 44), (58, 82, 62), (70, 70, 76), (140, 112, 76), (44, 92, 120), (92, 62, 100)]


@dataclass(frozen=True)
class Scene:
    """A JPEG, and how many of its figures wear a mask and how many do not."""

    jpeg: bytes = field(repr=False)
    masked: int
    unmasked: int


def scenes(seed: int, mask_share: float) -> Iterator[Scene]:
    """Endless views of one street, in which `mask_share` of the figures wear a mask. The same seed gives the same."""
    if not 0 <= mask_share <= 1:
        raise ValueError(f"the share of masks must be from 0 to 1, not {mask_share}")
    chance = random.Random(seed)
    figures = masks = 0
    for number in itertools.count():
        places = _places(chance)
        figures += len(places)
        # Kept to the share over the whole run, so that even a short demo has a known true rate.
        masked = round(figures * mask_share) - masks
        masks += masked
        wearers = chance.sample(range(len(places)), masked)
        image = street(seed, SIZE).copy()
        for index, (x, y, height) in enumerate(places):
            _stand(image, _figure(chance, height, index in wearers), x, y)
        image = ImageEnhance.Brightness(image).enhance(chance.uniform(0.9, 1.05))
        font = ImageFont.load_default(15)
        ImageDraw.Draw(image).text((10, 8), "SIMULATED SCENE", "white", font, stroke_width=2, stroke_fill=(40, 60, 90))
        yield Scene(encode(with_noise(image, number), quality=88), masked, len(places) - masked)


def _places(chance: random.Random) -> list[tuple[int, int, int]]:
    """Where each figure's feet are, and its height, from far to near. Each has its own lane, so no face is hidden."""
    lanes = 12
    places = []
    for lane in chance.sample(range(lanes), chance.randint(6, 11)):
        nearness = chance.random()
        x = (lane + chance.uniform(0.4, 0.6)) * SIZE[0] / lanes
        places.append((int(x), int(SIZE[1] * (0.6 + 0.38 * nearness)), int(140 + 110 * nearness)))
    return sorted(places, key=lambda place: place[1])


def _stand(image: Image.Image, figure: Image.Image, x: int, y: int) -> None:
    half = figure.width // 2
    ImageDraw.Draw(image, "RGBA").ellipse([x - half, y - half // 3, x + half, y + half // 5], (0, 0, 0, 60))
    image.paste(figure, (x - half, y - figure.height), figure)


def _figure(chance: random.Random, height: int, masked: bool) -> Image.Image:
    figure = Image.new("RGBA", _FIGURE)
    draw = ImageDraw.Draw(figure)
    coat, trousers, stride = chance.choice(_COAT_COLOURS), chance.randint(28, 70), chance.randint(0, 60)
    for left, foot in ((112, 1490 - stride), (274, 1430 + stride)):
        draw.rectangle([left, 940, left + 138, foot - 40], (trousers, trousers + 3, trousers + 12))
        draw.rounded_rectangle([left - 12, foot - 64, left + 150, foot], 30, (24, 22, 22))
    for left in (22, 444):
        draw.ellipse([left, 850, left + 58, 950], (196, 140, 112))
    draw.polygon(_COAT, coat)
    for seam in ([(112, 520), (84, 900)], [(412, 520), (440, 900)], [(264, 390), (264, 980)]):
        draw.line(seam, tuple(int(level * 0.65) for level in coat), 9)
    head = ImageEnhance.Color(_head()).enhance(chance.uniform(0.65, 1.0))
    figure.alpha_composite(ImageEnhance.Brightness(head).enhance(chance.uniform(0.8, 1.1)))
    if masked:
        _paint_mask(draw, chance.choice(_MASK_COLOURS))
    width = round(height * _FIGURE[0] / _FIGURE[1] * chance.uniform(0.92, 1.0))
    figure = figure.convert("RGBa").reduce(3).resize((width, height), Image.Resampling.LANCZOS).convert("RGBA")
    return ImageOps.mirror(figure) if chance.random() < 0.5 else figure


def _paint_mask(draw: ImageDraw.ImageDraw, colour: tuple[int, int, int]) -> None:
    for strap in (
        [(180, 222), (160, 196)],
        [(348, 220), (366, 194)],
        [(196, 300), (170, 244)],
        [(330, 300), (352, 246)],
    ):
        draw.line(strap, (235, 235, 235), 4)
    draw.polygon(_MASK, colour)
    for y, inset in ((244, 0), (270, 6), (296, 20)):
        pleat = [(188 + inset, y), (264, y + 9), (340 - inset, y)]
        draw.line(pleat, tuple(int(level * 0.85) for level in colour), 5)


@functools.cache
def _head() -> Image.Image:
    with Image.open(str(get_sample_data("grace_hopper.jpg", asfileobj=False))) as portrait:
        head = portrait.convert("RGBA")
    outline = Image.new("L", head.size)
    ImageDraw.Draw(outline).polygon(_HEAD, 255)
    head.putalpha(outline.filter(ImageFilter.GaussianBlur(2)))
    return head
