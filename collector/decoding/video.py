"""Video to pictures, with PyAV. Only key frames are decoded, and only as many as the caller takes."""

import itertools
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import av
import numpy as np
import simplejpeg
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from collector import limits
from collector.deadline import Deadline
from collector.decoding.images import DECODERS, DecodedPicture, check_size, thumbnail_of
from collector.decoding.quantiser import estimate_step
from collector.errors import FetchError
from collector.geometry import NARROWEST_PIXEL, NO_CORRECTION, WIDEST_PIXEL, Correction
from collector.outcome import Outcome, Picture
from collector.quality.noise import sample

_QUALITY = 90
_CODECS = {"h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp8", "vp9", "av1"}
# Probing may open no decoder: it would decode the key frame a second time, outside the limits on memory.
_PROBING = {"probesize": "8192", "analyzeduration": "1", "fpsprobesize": "0", "codec_whitelist": "none"}
# FFmpeg's playlist formats would open files and addresses of their own.
_BYTES_ONLY = {"format_whitelist": "mpegts,mov,flv,matroska", "protocol_whitelist": "none"}
_LONGEST_RUN = 256


class _PieceReader:
    """Pieces of bytes as a file. An error is kept for later, since it cannot travel through FFmpeg."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.error: Exception | None = None
        self._pieces = pieces
        self._rest = b""

    def read(self, size: int) -> bytes:
        try:
            self._rest = self._rest or next(filter(None, self._pieces), b"")
        except Exception as error:
            self.error = error
        piece, self._rest = self._rest[:size], self._rest[size:]
        return piece


def pictures_from_bytes(
    pieces: Iterator[bytes], deadline: Deadline, correction: Correction = NO_CORRECTION
) -> Iterator[DecodedPicture]:
    """The key frames of MPEG-TS, fragmented MP4, FLV or Matroska. Reads no further than it must."""
    pipe = _PieceReader(pieces)
    with (
        suppress(av.FFmpegError),
        av.open(pipe, "r", container_options=_PROBING | _BYTES_ONLY) as container,
    ):
        for decoded in _key_frames(container, deadline, correction):
            if pipe.error:
                break
            yield decoded
    if pipe.error:
        raise pipe.error


def pictures_from_rtsp(
    url: str, options: dict[str, str], deadline: Deadline, correction: Correction
) -> Iterator[DecodedPicture]:
    """The key frames of an RTSP stream over TCP."""
    options = _PROBING | options | {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    try:
        with av.open(url, "r", "rtsp", container_options=options, timeout=deadline.check()) as container:
            yield from _key_frames(container, deadline, correction)
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise FetchError(Outcome.DENIED, "the RTSP server says that the login is missing or wrong") from None
    except av.FFmpegError as error:
        deadline.check()
        raise FetchError(Outcome.OFFLINE, f"the RTSP stream does not play: {error.strerror}") from None


def _key_frames(container: InputContainer, deadline: Deadline, correction: Correction) -> Iterator[DecodedPicture]:
    if not container.streams.video:
        raise FetchError(Outcome.NO_PICTURE, "the stream holds no video")
    stream = container.streams.video[0]
    codec = stream.codec_context
    if codec is None or codec.codec.canonical_name not in _CODECS:
        raise FetchError(Outcome.NO_PICTURE, "the stream's video codec is not supported")
    # These are the packets since the last key frame, until they give a picture. Earlier ones would decode as grey.
    run: list[av.Packet[av.VideoStream]] = []
    packets = container.demux(stream)
    if codec.name == "hevc":
        # This decoder does not notice a packet that is cut short, so one is trusted only once the next has come.
        packets = (packet for packet, following in itertools.pairwise(packets) if following.size)
    for packet in packets:
        deadline.check()
        if packet.is_keyframe:
            run = []
        elif not (run and packet.size):
            continue
        run.append(packet)
        # Interlaced streams can need more than one packet: try with 1, 2, 4 and so on.
        if len(run).bit_count() > 1:
            continue
        try:
            with deadline.slot(DECODERS, "decoding"):
                decoded = _decode(stream, run, correction)
        except av.FFmpegError:
            run = []
            continue
        if decoded or len(run) == _LONGEST_RUN:
            run = []
        if decoded:
            yield decoded


def _decode(
    stream: av.VideoStream, packets: "list[av.Packet[av.VideoStream]]", correction: Correction
) -> DecodedPicture | None:
    decoder = av.CodecContext.create(stream.codec_context.name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata = stream.codec_context.extradata
    decoder.thread_count = 1
    # Without "explode", a decoder hides damage by smearing its neighbours over it.
    decoder.options = {"err_detect": "explode", "max_pixels": str(limits.PIXELS), "export_side_data": "venc_params"}
    frames = (frame for packet in (*packets, None) for frame in decoder.decode(packet))
    if not (frame := next((frame for frame in frames if not frame.is_corrupt), None)):
        return None
    # `frame.side_data` and `frame.reformat` would tie the frame into a cycle that waits for the garbage collector.
    side_data = SideDataContainer(frame)  # type: ignore[call-arg]
    # The camera's settings overrule the container, and the container overrules the codec.
    if correction.pixel_aspect is None:
        aspect = float(stream.sample_aspect_ratio or decoder.sample_aspect_ratio or 1)
        correction = replace(correction, pixel_aspect=aspect if NARROWEST_PIXEL <= aspect <= WIDEST_PIXEL else 1)
    if correction.rotation is None:
        matrix = stream.codec_context.coded_side_data.get("display_matrix") or side_data.get("DISPLAYMATRIX")
        correction = replace(correction, rotation=_rotation(bytes(matrix)) if matrix else 0)
    check_size(frame.width, frame.height)
    check_size(*correction.size(frame.width, frame.height))
    grey = _pixels(frame, "gray")
    # Other codecs, and H.264 with more than 8 bits, number their quantisers differently.
    has_plain_quantisers = decoder.name == "h264" and frame.format.components[0].bits == 8
    parameters = side_data.get("VIDEO_ENC_PARAMS") if has_plain_quantisers else None
    return DecodedPicture(
        _as_jpeg(frame, correction),
        size=(frame.width, frame.height),
        thumbnail=thumbnail_of(Image.fromarray(grey)),
        compression=None,
        step=estimate_step(grey, bytes(packets[0])),
        pixel_samples=sample(grey, parameters),
    )


def _rotation(display_matrix: bytes) -> int:
    """The quarter turn, in degrees clockwise, that is nearest to the angle of FFmpeg's display matrix."""
    cosine, sine = struct.unpack_from("=2i", display_matrix)
    return round(math.degrees(math.atan2(sine, cosine)) / 90) % 4 * 90


def _pixels(frame: av.VideoFrame, layout: str) -> NDArray[Any]:
    return VideoReformatter().reformat(frame, format=layout, dst_color_range=ColorRange.JPEG, threads=1).to_ndarray()


def _as_jpeg(frame: av.VideoFrame, correction: Correction) -> Picture:
    rgb = _pixels(frame, "rgb24")
    if correction.changes_pixels:
        rgb = np.asarray(correction.apply(Image.fromarray(rgb)))
    data = simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), _QUALITY, colorsubsampling="420")
    return Picture(data, "jpg", rgb.shape[1], rgb.shape[0])
