"""Encodes pictures as the segments of a live stream."""

import io
from collections.abc import Iterable, Mapping

import av
from PIL import Image

_ENCODERS = {
    "h264": ("libx264", {"preset": "ultrafast"}),
    "h265": ("libx265", {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"}),
}
_FRAGMENTED = {"movflags": "frag_keyframe+empty_moov+default_base_moof"}


def encode_video(
    images: Iterable[Image.Image], codec: str = "h264", container: str = "mpegts", options: Mapping[str, str] = {}
) -> bytes:
    """25 frames a second, beginning with a key frame. An `mp4` is fragmented."""
    output = io.BytesIO()
    encoder, defaults = _ENCODERS[codec]
    with av.open(output, "w", container, options=_FRAGMENTED if container == "mp4" else {}) as video:
        stream = video.add_stream(encoder, 25, {**defaults, "threads": "1", **options})
        assert isinstance(stream, av.VideoStream)
        for number, image in enumerate(images):
            if not number:
                stream.codec_context.width, stream.codec_context.height = image.size
            video.mux(stream.encode(av.VideoFrame.from_image(image)))
        video.mux(stream.encode())
    return output.getvalue()


def split_fragmented(mp4: bytes) -> tuple[bytes, bytes]:
    """The initialisation section and the media."""
    first_fragment = mp4.index(b"moof") - 4
    return mp4[:first_fragment], mp4[first_fragment:]
