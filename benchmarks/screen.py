"""Times `maskwatch cameras screen` on one simulated 720p camera, and on many of which some are dead or stall."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from maskwatch.simulation.server import CameraServer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=500)
    parser.add_argument("--frames", default="4")
    parser.add_argument("--every", default="60")
    asked = parser.parse_args()
    hosts = [f"127.0.0.{number}" for number in range(1, 20)]
    with CameraServer(hosts) as server, tempfile.TemporaryDirectory() as folder:
        for count in (1, asked.cameras):
            kinds = ({18: "dead", 19: "stall"}.get(number % 20, "hd") for number in range(count))
            listed = Path(folder, "cameras.csv")
            listed.write_text("".join(f"cam{n},{server.numbered(n, kind)}\n" for n, kind in enumerate(kinds)))
            command = [sys.executable, "-m", "maskwatch", "cameras", "screen", str(listed), "--format", "json"]
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
            done = subprocess.run(
                [*command, "--frames", asked.frames, "--every", asked.every],
                env=os.environ | {"MASKWATCH_HOME": folder},
                capture_output=True,
                check=True,
            )
            seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            rows = json.loads(done.stdout)
            print(
                f"{count} cameras: {seconds:.0f} s, {cpu:.0f} s of CPU, {after.ru_maxrss / 1024:.0f} MB at most, "
                f"{sum(row['frames'] for row in rows)} frames, {dict(Counter(row['verdict'] for row in rows))}"
            )


if __name__ == "__main__":
    main()
