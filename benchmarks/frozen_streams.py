"""How many frames of an empty street are counted, and how many repeats of a frozen picture are.

    python benchmarks/frozen_streams.py [PHOTO ...]

The scenes are a drawn street and any photos that are given, at 640x360, under a ticking clock.
"""

import sys

from PIL import Image

from maskwatch.simulation.pictures import SMALL, street
from maskwatch.simulation.quiet_streams import accepted, bit_rate, frozen, key_frames, live

ENCODERS = {
    "CRF 23": {"crf": "23"},
    "CRF 30": {"crf": "30"},
    "500 kbit/s": bit_rate("500k"),
    "60 kbit/s": bit_rate("60k"),
}
BRIGHTENING = (0.01, 0.003, 0.0015, 0.0)
LIVE_FRAMES, FROZEN_FRAMES = 17, 26


def main() -> None:
    scenes = [street(1), *(Image.open(path).convert("RGB").resize(SMALL) for path in sys.argv[1:])]
    streets = {change: [list(live(scene, LIVE_FRAMES, change)) for scene in scenes] for change in BRIGHTENING}
    streams = {f"light +{change:.2%}": pictures for change, pictures in streets.items()}
    streams["frozen"] = [list(frozen(scene, FROZEN_FRAMES)) for scene in scenes]
    print("Frames counted after the first", *streams, sep=" | ")
    for codec in ("h264", "h265"):
        for name, options in ENCODERS.items():
            cells = []
            for runs in streams.values():
                later = [new for run in runs for new in accepted(key_frames(run, codec, options, clock=True))[1:]]
                cells.append(f"{sum(later)} of {len(later)}")
            print(f"{codec}, {name}", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
