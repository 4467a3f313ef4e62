"""Healthy still and MJPEG cameras. Any name may follow a route's own: `/still/plaza.jpg`."""

import functools
import hashlib
import itertools
import threading
from base64 import b64encode
from collections.abc import Iterator
from urllib.request import parse_http_list, parse_keqv_list

from maskwatch.simulation.exchange import Exchange, Route
from maskwatch.simulation.pictures import SplicedFrames, encode, street, view, with_noise

USER, PASSWORD = "viewer", "s3cret/p@ss"
_spliced = functools.cache(SplicedFrames)
# The first hundred requests of a benchmark must not each encode the frames.
_splicing = threading.Lock()


def still(exchange: Exchange) -> None:
    exchange.send(encode(view(exchange.turn)))


def asleep(exchange: Exchange) -> None:
    """Every picture must be asked for three times, as from a server that starts its camera on demand."""
    if exchange.turn % 3 < 2:
        exchange.send(b"")
    else:
        still(exchange)


def hd(exchange: Exchange) -> None:
    with _splicing:
        frames = _spliced()
    exchange.send(frames.frame(f"{exchange.parts}{exchange.turn}"))


def basic(exchange: Exchange) -> None:
    if exchange.header("Authorization") == "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode():
        still(exchange)
    else:
        exchange.refuse(401, {"WWW-Authenticate": 'Basic realm="camera"'})


def digest(exchange: Exchange) -> None:
    """`?algorithm=SHA-256` picks the hash, and `?also=basic` offers Basic too without accepting it."""
    algorithm = exchange.query.get("algorithm", "MD5")

    def hashed(*words: str) -> str:
        return hashlib.new(algorithm.replace("-", ""), ":".join(words).encode()).hexdigest()

    given = parse_keqv_list(parse_http_list(exchange.header("Authorization").partition("Digest ")[2]))
    counters = given.get("nc", ""), given.get("cnonce", "")
    expected = hashed(
        hashed(USER, "camera", PASSWORD), "n0nce", *counters, "auth", hashed("GET", exchange.handler.path)
    )
    if given.get("response") == expected:
        still(exchange)
    else:
        offer = f'Digest realm="camera", nonce="n0nce", qop="auth-int, auth", algorithm={algorithm}'
        exchange.refuse(
            401, {"WWW-Authenticate": offer + (', Basic realm="other"' if "also" in exchange.query else "")}
        )


def conditional(exchange: Exchange) -> None:
    """A new picture at every second request, and "not modified" in between."""
    number = exchange.turn // 2
    if exchange.header("If-None-Match") == f'"{number}"':
        exchange.refuse(304)
    else:
        exchange.send(encode(view(number)), headers={"ETag": f'"{number}"'})


def mjpeg(exchange: Exchange) -> None:
    """`/mjpeg/STYLE`: `no-length`, `odd-boundary`, `thumbnail`, `mid-picture`, `grey-first`, or else by the book."""
    style = exchange.parts[0] if exchange.parts else ""

    def parts() -> Iterator[bytes]:
        for index in itertools.count():
            image = view(exchange.turn * 10 + index)
            data = encode(image.point(lambda _: 128) if style == "grey-first" and not index else image)
            if style == "thumbnail":
                extension = b"JFXX\0\x10" + encode(image.resize((80, 45)))
                data = data[:2] + b"\xff\xe0" + (len(extension) + 2).to_bytes(2) + extension + data[2:]
            if style == "mid-picture" and not index:
                yield data[len(data) // 2 :]
            elif style == "odd-boundary":
                yield b"==other\ncontent-length: 7\n\n" + data
            else:
                length = b"" if style in ("no-length", "thumbnail") else b"Content-Length: %d\r\n" % len(data)
                yield b"--frame\r\nContent-Type: image/jpeg\r\n" + length + b"\r\n" + data + b"\r\n"

    exchange.stream(parts(), "multipart/x-mixed-replace; boundary=frame", pause=0.1)


ROUTES: dict[str, Route] = {
    "still": still,
    "asleep": asleep,
    "hd": hd,
    "png": lambda exchange: exchange.send(encode(view(exchange.turn), "PNG", compress_level=1), "image/png"),
    "webp": lambda exchange: exchange.send(encode(view(exchange.turn), "WEBP"), "image/webp"),
    "greyscale": lambda exchange: exchange.send(encode(view(exchange.turn).convert("L"))),
    "night": lambda exchange: exchange.send(encode(view(exchange.turn).point(lambda level: level // 8))),
    "quiet": lambda exchange: exchange.send(encode(with_noise(street(0), exchange.turn))),
    "basic": basic,
    "digest": digest,
    "conditional": conditional,
    "redirect": lambda exchange: exchange.refuse(302, {"Location": exchange.query.get("to", "/still/moved.jpg")}),
    "mjpeg": mjpeg,
}
