"""How bright and how colourful frames are. Model files have thresholds on these, so they must never change."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.frame import Frame
from inference.rule import Rows, Rule

GRID = 16
STRONGEST_HUE = 32
"""Or a logo would make a grey picture colourful."""


def light_of(frames: Sequence[Frame]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each frame's mean level, from 0 to 255, and its colour as a share of its contrast.

    Colour is what brightness does not explain, so an infrared picture has none even where it is tinted.
    """
    grids = [cv2.resize(frame.levels[-1], (GRID, GRID), interpolation=cv2.INTER_NEAREST) for frame in frames]
    samples = np.array(grids, np.float32).reshape(len(frames), GRID * GRID, 3)
    grey = samples.mean(axis=2, keepdims=True)
    hues, brightness = samples - grey, grey.mean(axis=1, keepdims=True)
    hues = (hues - hues.mean(axis=1, keepdims=True)).clip(-STRONGEST_HUE, STRONGEST_HUE)
    hues -= hues.mean(axis=1, keepdims=True)
    grey -= brightness
    variance = np.square(grey).mean(axis=1, keepdims=True) + 1
    hues -= grey * ((hues * grey).mean(axis=1, keepdims=True) / variance)
    return brightness[:, 0, 0], np.abs(hues).mean(axis=(1, 2)) / np.sqrt(variance[:, 0, 0])


def even_out(frames: Sequence[Frame], found: Sequence[Rows], rule: Rule) -> None:
    """Gives the rows of dim and colourless frames the rule's odds."""
    if frames and (rule.odds_by_brightness or rule.odds_by_colour):
        for rows, odds in zip(found, rule.mask_odds(*light_of(frames)).tolist(), strict=True):
            if odds != 1:
                rows[:, 5:] /= 1 + (odds - 1) * rows[:, 5:6]
                rows[:, 5] *= odds
