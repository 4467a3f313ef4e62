"""HLS cameras at `/hls/STYLES/live.m3u8` and `/hls/STYLES/master.m3u8`, and bare video at `/video/FORMAT`.

STYLES is one or more of these, joined by `+`:

    ts, fmp4, h265, aes, ranges   the stream's make-up; TS with H.264 unless told otherwise
    no-ranges                     the server ignores Range headers
    asleep                        every other playlist has no segment yet
    late                          the newest segment is listed before it exists
    cut                           every segment ends inside its key frame
    stuck, ended                  the playlist no longer advances, or is a recording
    frozen, quiet                 one picture under a ticking clock, or an empty street that only sensor noise changes

A playlist advances each time that it is fetched.
"""

import functools

from PIL import Image

from maskwatch.simulation.exchange import Exchange, Route
from maskwatch.simulation.pictures import SMALL, street, view, with_clock, with_noise

PLAYLIST = "application/vnd.apple.mpegurl"
_KEY = bytes(range(16))
_WINDOW = 3
_FIRST = 100
_MASTER = """#EXTM3U
#EXT-X-STREAM-INF:BANDWIDTH=200000,RESOLUTION=320x180
../{styles}+small/live.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=90000000,RESOLUTION=7680x4320
/dead/8k.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=800000,RESOLUTION=640x360
live.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=900000,CODECS="mp4a.40.2"
/dead/sound.m3u8
"""
_MANIFEST = b'<?xml version="1.0"?>\n<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="dynamic"></MPD>'


def hls(exchange: Exchange) -> None:
    joined, name = [*exchange.parts, "", ""][:2]
    styles = frozenset(joined.split("+"))
    stem, _, extension = name.partition(".")
    if name == "master.m3u8":
        exchange.send(_MASTER.format(styles=joined).encode(), PLAYLIST)
    elif name == "live.m3u8" and "asleep" in styles and not exchange.turn % 2:
        exchange.send(b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n", PLAYLIST)
    elif name == "live.m3u8":
        exchange.send(_playlist(styles, _FIRST + (0 if "stuck" in styles else exchange.turn * 10)).encode(), PLAYLIST)
    elif name == "key":
        exchange.send(_KEY, "application/octet-stream")
    elif name == "init.mp4":
        exchange.send(_encoded(styles, _FIRST)[0], "video/mp4")
    elif not stem.isdecimal() or ("late" in styles and int(stem) % 10 == _WINDOW - 1):
        exchange.refuse(404)
    elif extension == "all":
        _send_range(exchange, b"".join(_segment(styles, int(stem) + n) for n in range(_WINDOW)), styles)
    else:
        exchange.send(_segment(styles, int(stem)), "video/mp2t")


def _playlist(styles: frozenset[str], first: int) -> str:
    lines = ["#EXTM3U", "#EXT-X-VERSION:6", "#EXT-X-TARGETDURATION:1", f"#EXT-X-MEDIA-SEQUENCE:{first}"]
    lines += ['#EXT-X-MAP:URI="init.mp4"'] * ("fmp4" in styles)
    lines += ['#EXT-X-KEY:METHOD=AES-128,URI="key"'] * ("aes" in styles)
    for number in range(first, first + _WINDOW):
        lines.append("#EXTINF:0.2,")
        if "ranges" in styles:
            lines += [f"#EXT-X-BYTERANGE:{len(_segment(styles, number))}{'@0' * (number == first)}", f"{first}.all"]
        else:
            lines.append(f"{number}.{'m4s' if 'fmp4' in styles else 'ts'}")
    return "\n".join([*lines, "#EXT-X-ENDLIST" * ("ended" in styles)])


def _send_range(exchange: Exchange, data: bytes, styles: frozenset[str]) -> None:
    if "no-ranges" in styles or not exchange.header("Range"):
        exchange.send(data, "video/mp2t")
    else:
        first, last = map(int, exchange.header("Range").removeprefix("bytes=").split("-"))
        exchange.send(data[first : last + 1], "video/mp2t", 206, {"Content-Range": f"bytes {first}-{last}/{len(data)}"})


def _segment(styles: frozenset[str], number: int) -> bytes:
    data = _encoded(styles, number)[1]
    if "cut" in styles:
        return data[: len(data) // 4 // 188 * 188]
    if "aes" in styles:
        from Crypto.Cipher import AES
        from Crypto.Util.Padding import pad

        return AES.new(_KEY, AES.MODE_CBC, number.to_bytes(16)).encrypt(pad(data, 16))
    return data


@functools.lru_cache(maxsize=32)
def _encoded(styles: frozenset[str], number: int) -> tuple[bytes, bytes]:
    from maskwatch.simulation.video import encode_video, split_fragmented

    # A live encoder's rate control never compresses a picture the same way twice.
    options = {"crf": str(21 + number // 10 % 5)} if "frozen" in styles else {}
    images = [segment_picture(styles, number)] * 5
    data = encode_video(
        images, "h265" if "h265" in styles else "h264", "mp4" if "fmp4" in styles else "mpegts", options
    )
    return split_fragmented(data) if "fmp4" in styles else (b"", data)


def segment_picture(styles: frozenset[str], number: int) -> Image.Image:
    if "frozen" in styles:
        return with_clock(view(0), number * 45)
    if "quiet" in styles:
        return with_noise(street(0), number)
    return view(number, (320, 180) if "small" in styles else SMALL)


def video(exchange: Exchange) -> None:
    """FORMAT is `mpegts`, `flv` or `mp4`; `/video/file` has an end, so it is a recording."""
    from maskwatch.simulation.video import encode_video

    container = exchange.parts[0] if exchange.parts and exchange.parts[0] in ("flv", "mp4") else "mpegts"
    data = encode_video([view(exchange.turn)] * 25, container=container)
    if exchange.parts == ["file"]:
        exchange.send(data, "video/mp2t")
    else:
        exchange.stream([data], "application/octet-stream")


ROUTES: dict[str, Route] = {"hls": hls, "video": video, "dash": lambda exchange: exchange.send(_MANIFEST, "text/xml")}
