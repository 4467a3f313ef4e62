"""How bright and how colourful frames are. Model files hold thresholds on these measures, so they must never change."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Light = Literal["good", "poor", "dark"]

LIGHT_GRID = 16
"""A frame's light is measured on this many pixels a side."""
STRONGEST_HUE = 32
"""Hues are clipped to this, or a logo would make a grey picture count as colourful."""
DARK_BRIGHTNESS, POOR_BRIGHTNESS = 20, 65
"""Under these mean levels, a frame's light is dark or poor."""
POOR_COLOUR = 0.03
"""A frame with less colour than this, such as an infrared one, has poor light however bright it is."""


class LightLevels(NamedTuple):
    """One value for each frame of a batch."""

    brightness: NDArray[np.float32]
    """The mean level, from 0 to 255."""
    colour: NDArray[np.float32]
    """The colourfulness, as a share of the contrast."""

    def grades(self) -> list[Light]:
        return [
            "dark" if level < DARK_BRIGHTNESS else "poor" if level < POOR_BRIGHTNESS or colour < POOR_COLOUR else "good"
            for level, colour in zip(self.brightness.tolist(), self.colour.tolist(), strict=True)
        ]


def measure_light(thumbnails: Sequence[NDArray[np.uint8]]) -> LightLevels:
    """Takes the smallest level of each frame's pyramid.

    Only the colour that brightness does not explain is measured, so an infrared picture has none even if it is tinted.
    """
    grids = [cv2.resize(pixels, (LIGHT_GRID, LIGHT_GRID), interpolation=cv2.INTER_NEAREST) for pixels in thumbnails]
    samples = np.array(grids, np.float32).reshape(len(grids), LIGHT_GRID**2, 3)
    grey = samples.mean(axis=2, keepdims=True)
    hues, brightness = samples - grey, grey.mean(axis=1, keepdims=True)
    hues = (hues - hues.mean(axis=1, keepdims=True)).clip(-STRONGEST_HUE, STRONGEST_HUE)
    hues -= hues.mean(axis=1, keepdims=True)
    grey -= brightness
    variance = np.square(grey).mean(axis=1, keepdims=True) + 1
    hues -= grey * ((hues * grey).mean(axis=1, keepdims=True) / variance)
    return LightLevels(brightness[:, 0, 0], np.abs(hues).mean(axis=(1, 2)) / np.sqrt(variance[:, 0, 0]))
