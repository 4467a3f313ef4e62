"""The ways in which still cameras and their servers fail."""

import itertools
import zlib
from collections.abc import Iterator

from PIL import Image

from maskwatch.simulation.exchange import Exchange, Route
from maskwatch.simulation.pictures import SMALL, card, encode, smeared, view, with_clock


def drip_headers(exchange: Exchange) -> None:
    exchange.write(itertools.chain([b"HTTP/1.1 200 OK\r\nX-Slow: "], itertools.repeat(b"z")), pause=0.05)


def drip_body(exchange: Exchange) -> None:
    exchange.stream((bytes([byte]) for byte in encode(view(0))), "image/jpeg", pause=0.02)


def truncated(exchange: Exchange) -> None:
    """`/truncated/closed` adds an end marker; `/truncated/connection` promises the whole length."""
    whole = encode(view(exchange.turn))
    half = whole[: len(whole) // 2]
    if exchange.parts == ["connection"]:
        exchange.stream([half], "image/jpeg", headers={"Content-Length": str(len(whole))})
    else:
        exchange.send(half + b"\xff\xd9" if exchange.parts == ["closed"] else half)


def bot_check(exchange: Exchange) -> None:
    page = "<title>Just a moment...</title><p>Verify you are human.</p>"
    exchange.send_page(page, int(exchange.query.get("status", 403)))


def pixel_bomb(exchange: Exchange) -> None:
    data = encode(view(0))
    size_at = data.index(b"\xff\xc0") + 5
    exchange.send(data[:size_at] + (60_000).to_bytes(2) * 2 + data[size_at + 4 :])


def _endless_jpeg() -> Iterator[bytes]:
    return itertools.chain([encode(view(0))[:2000]], itertools.repeat(bytes(2**18)))


def gzip_bomb(exchange: Exchange) -> None:
    packer = zlib.compressobj(wbits=31)
    pieces = (packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in _endless_jpeg())
    exchange.stream(pieces, "image/jpeg", headers={"Content-Encoding": "gzip"})


ROUTES: dict[str, Route] = {
    "dead": lambda exchange: exchange.refuse(503),
    "forbidden": lambda exchange: exchange.refuse(403),
    "hang-up": lambda exchange: exchange.write([]),
    "stall": Exchange.stall,
    "drip-headers": drip_headers,
    "drip-body": drip_body,
    "rate-limit": lambda exchange: exchange.refuse(429, {"Retry-After": exchange.query.get("after", "120")}),
    "bot-check": bot_check,
    "error-page": lambda exchange: exchange.send_page('<title>Error</title><img src="/still/logo.jpg">Try again later'),
    "empty": lambda exchange: exchange.send(b""),
    "frozen": lambda exchange: exchange.send(encode(view(0))),
    "frozen-clock": lambda exchange: exchange.send(encode(with_clock(view(0), exchange.turn * 451))),
    "card": lambda exchange: exchange.send(encode(card())),
    "grey": lambda exchange: exchange.send(encode(Image.new("RGB", SMALL, (128, 128, 128)))),
    "smeared": lambda exchange: exchange.send(encode(smeared(view(exchange.turn), 0.72))),
    "truncated": truncated,
    "redirect-loop": lambda exchange: exchange.refuse(302, {"Location": "/redirect-loop"}),
    "endless": lambda exchange: exchange.stream(_endless_jpeg(), "image/jpeg"),
    "endless-mjpeg": lambda exchange: exchange.stream(_endless_jpeg(), "multipart/x-mixed-replace; boundary=frame"),
    "pixel-bomb": pixel_bomb,
    "gzip-bomb": gzip_bomb,
}
