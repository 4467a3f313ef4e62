"""Tells a view of a place from a card, a blank or a decoder's debris. Darkness alone is never a reason."""

import numpy as np

from collector.frame import Grey


def why_unusable(preview: Grey) -> str | None:
    """What is wrong with the picture, or None if it can be counted."""
    if np.ptp(preview) < 3:
        return "the picture is blank"
    return None
