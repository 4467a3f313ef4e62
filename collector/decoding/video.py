"""Video to frames, with PyAV. Only key frames are decoded, and only as many as the caller takes."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np
import simplejpeg
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from collector import limits
from collector.decoding.images import DECODERS, Frame, check_size, preview_of
from collector.errors import FetchError
from collector.http.deadline import Deadline
from collector.outcome import Outcome, Picture
from collector.quality.noise import sample

_QUALITY = 90
_CODECS = {"h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp8", "vp9", "av1"}
# Probing may open no decoder: it would decode the key frame a second time, outside the limits on memory.
_PROBING = {"probesize": "8192", "analyzeduration": "1", "fpsprobesize": "0", "codec_whitelist": "none"}
# FFmpeg's playlist formats would open files and addresses of their own.
_BYTES_ONLY = {"format_whitelist": "mpegts,mov,flv,matroska", "protocol_whitelist": "none"}
_LONGEST_RUN = 256


class _Pipe:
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


def frames_from_bytes(pieces: Iterator[bytes], deadline: Deadline) -> Iterator[Frame]:
    """The key frames of MPEG-TS, fragmented MP4, FLV or Matroska. Reads no further than it must."""
    pipe = _Pipe(pieces)
    with (
        suppress(av.FFmpegError),
        av.open(pipe, "r", container_options=_PROBING | _BYTES_ONLY) as container,
    ):
        for frame in _key_frames(container, deadline):
            if pipe.error:
                break
            yield frame
    if pipe.error:
        raise pipe.error


def frames_from_rtsp(url: str, options: dict[str, str], deadline: Deadline) -> Iterator[Frame]:
    """The key frames of an RTSP stream over TCP."""
    options = _PROBING | options | {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    try:
        with av.open(url, "r", "rtsp", container_options=options, timeout=deadline.check()) as container:
            yield from _key_frames(container, deadline)
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise FetchError(Outcome.DENIED, "the RTSP server says that the login is missing or wrong") from None
    except av.FFmpegError as error:
        deadline.check()
        raise FetchError(Outcome.OFFLINE, f"the RTSP stream does not play: {error.strerror}") from None


def _key_frames(container: InputContainer, deadline: Deadline) -> Iterator[Frame]:
    if not container.streams.video:
        raise FetchError(Outcome.NO_PICTURE, "the stream holds no video")
    stream = container.streams.video[0]
    codec = stream.codec_context
    if codec is None or codec.codec.canonical_name not in _CODECS:
        raise FetchError(Outcome.NO_PICTURE, "the stream's video codec is not supported")
    # The packets since the last key frame, while that has given no picture. What precedes a key frame decodes grey.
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
                frame = _decode(codec.name, codec.extradata, run)
        except av.FFmpegError:
            run = []
            continue
        if frame or len(run) == _LONGEST_RUN:
            run = []
        if frame:
            yield frame


def _decode(codec: str, extradata: bytes | None, packets: "list[av.Packet[av.VideoStream]]") -> Frame | None:
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.extradata = extradata
    decoder.thread_count = 1
    # Without "explode", a decoder hides damage by smearing its neighbours over it.
    decoder.options = {"err_detect": "explode", "max_pixels": str(limits.PIXELS), "export_side_data": "venc_params"}
    for packet in (*packets, None):
        for picture in decoder.decode(packet):
            if not picture.is_corrupt:
                return _encode(picture, codec)
    return None


def _encode(picture: av.VideoFrame, codec: str) -> Frame:
    check_size(picture.width, picture.height)
    # Not picture.reformat, which ties the picture into a cycle that waits for the garbage collector.
    convert = VideoReformatter().reformat
    rgb = convert(picture, format="rgb24", dst_color_range=ColorRange.JPEG, threads=1).to_ndarray()
    data = simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), _QUALITY, colorsubsampling="420")
    grey = convert(picture, format="gray", dst_color_range=ColorRange.JPEG, threads=1).to_ndarray()
    # Not picture.side_data, for the same reason.
    side_data = SideDataContainer(picture)  # type: ignore[call-arg]
    parameters = side_data.get("VIDEO_ENC_PARAMS") if codec == "h264" else None
    grain = None if parameters is None else sample(grey, parameters)
    return Frame(Picture(data, "jpg", picture.width, picture.height), preview_of(Image.fromarray(grey)), None, grain)
