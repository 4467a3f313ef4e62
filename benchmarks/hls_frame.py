"""CPU time and bytes for one frame of a live 1080p HLS stream: maskwatch against an ffmpeg process.

    python benchmarks/hls_frame.py [PHOTO]

Needs `ffmpeg` on the path. The camera runs in a process of its own and sends at a set link speed, since on loopback a
whole segment would be in the socket's buffer before any client could hang up. Bytes are those that the server sent.
"""

import argparse
import io
import multiprocessing
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from PIL import Image

from collector.fetch import fetch
from maskwatch.simulation.exchange import Exchange
from maskwatch.simulation.pictures import with_noise
from maskwatch.simulation.scenes import scenes
from maskwatch.simulation.server import CameraServer
from maskwatch.simulation.stream_routes import PLAYLIST
from maskwatch.simulation.video import encode_video

SIZE = (1920, 1080)
SEGMENT_SECONDS = 2
CHUNK_BYTES = 16_384


def make_segment(image: Image.Image, size: tuple[int, int] = SIZE, bit_rate: str = "4M") -> bytes:
    """Encodes a slow pan over the picture, with sensor noise."""
    width, height = size
    wide = image.convert("RGB").resize((width + 50, height))
    images = (with_noise(wide.crop((n, 0, n + width, height)), n) for n in range(25 * SEGMENT_SECONDS))
    rates = dict.fromkeys(("b", "maxrate", "bufsize"), bit_rate)
    return encode_video(images, options={"preset": "veryfast", "g": "50", **rates})


def serve(pipe: Connection, bytes_sent: Any, photo: Path | None, megabits: float) -> None:
    with Image.open(photo or io.BytesIO(next(scenes(0, 0.5)).jpeg)) as image:
        segment = make_segment(image)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:{SEGMENT_SECONDS}\n#EXT-X-MEDIA-SEQUENCE:100\n"
    playlist += "".join(f"#EXTINF:{SEGMENT_SECONDS},\n{number}.ts\n" for number in range(6))

    def send(exchange: Exchange, data: bytes, kind: str) -> None:
        def chunks() -> Iterator[bytes]:
            for start in range(0, len(data), CHUNK_BYTES):
                yield data[start : start + CHUNK_BYTES]
                with bytes_sent.get_lock():
                    bytes_sent.value += min(CHUNK_BYTES, len(data) - start)

        exchange.stream(chunks(), kind, CHUNK_BYTES * 8 / (megabits * 1e6), {"Content-Length": str(len(data))})

    with CameraServer() as server:
        for number in range(6):
            server.add(f"/{number}.ts", lambda exchange: send(exchange, segment, "video/mp2t"))
        pipe.send(
            (server.add("/live.m3u8", lambda exchange: send(exchange, playlist.encode(), PLAYLIST)), len(segment))
        )
        pipe.recv()


def with_maskwatch(url: str) -> None:
    result = fetch(url, seconds=60)
    if not result.picture or (result.picture.width, result.picture.height) != SIZE:
        raise SystemExit(f"maskwatch got no frame: {result.detail}")


def with_ffmpeg(url: str, *tuning: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["ffmpeg", "-nostdin", "-v", "error", *tuning, "-i", url, "-frames:v", "1", "-q:v", "2"]
        subprocess.run([*command, f"{folder}/frame.jpg"], check=True, timeout=60)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(clients: dict[str, Callable[[], None]], bytes_sent: Any, rounds: int) -> dict[str, list[float]]:
    """Returns each client's median CPU milliseconds and kilobytes. They take turns, after one round to warm up."""
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in clients}
    for _ in range(rounds + 1):
        for name, client in clients.items():
            bytes_sent.value, start = 0, cpu_seconds()
            client()
            cpu = cpu_seconds() - start
            # The server goes on counting bytes until it notices that the client has hung up.
            time.sleep(0.1)
            samples[name].append((cpu * 1e3, bytes_sent.value / 1e3))
    return {name: [statistics.median(row) for row in zip(*rows[1:], strict=True)] for name, rows in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="the scene to stream; a simulated one by default")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--megabits", type=float, default=50, help="the link's speed")
    arguments = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    (parent_pipe, child_pipe), bytes_sent = context.Pipe(), context.Value("q")
    camera = context.Process(
        target=serve, args=(child_pipe, bytes_sent, arguments.photo, arguments.megabits), daemon=True
    )
    camera.start()
    child_pipe.close()
    url, segment_bytes = parent_pipe.recv()
    tuning = "-live_start_index -1 -http_multiple 0 -probesize 32 -analyzeduration 1 -threads 1".split()  # noqa: SIM905
    clients = {
        "maskwatch": lambda: with_maskwatch(url),
        "ffmpeg": lambda: with_ffmpeg(url),
        "ffmpeg, tuned": lambda: with_ffmpeg(url, *tuning),
    }
    medians = measure(clients, bytes_sent, arguments.rounds)
    parent_pipe.send("stop")
    camera.join()
    print(f"H.264 1080p, segments of {segment_bytes / 1e3:.0f} kB, {arguments.megabits:g} Mbit/s link")
    our_cpu, our_bytes = medians["maskwatch"]
    for name, (cpu, kilobytes) in medians.items():
        print(f"{name:14} {cpu:6.1f} ms CPU ({cpu / our_cpu:.1f}x) {kilobytes:6.0f} kB ({kilobytes / our_bytes:.1f}x)")


if __name__ == "__main__":
    main()
