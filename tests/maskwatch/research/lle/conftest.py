from itertools import islice

import pytest

from maskwatch.simulation.scenes import scenes


@pytest.fixture(scope="session")
def street():
    """Frames of three cameras, as (camera, JPEG). In half of them nobody wears a mask."""
    views = [
        (seed, islice(scenes(seed, share), first, first + 2))
        for first, share in enumerate((0, 0.7))
        for seed in range(3)
    ]
    return [(f"camera-{seed}", scene.jpeg) for seed, view in views for scene in view]
