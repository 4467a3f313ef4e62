"""Encoded bytes to a frame that is known to be whole."""

import io
import struct
import threading
import zlib
from dataclasses import dataclass

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image, ImageFile, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from collector import limits
from collector.errors import FetchError
from collector.http.deadline import Deadline
from collector.outcome import Outcome, Picture
from collector.quality.noise import Grain

Grey = NDArray[np.uint8]

# Decoded pictures are many times their download, so few exist at once however many attempts run.
DECODERS = threading.Semaphore(2)
_PREVIEW_WIDTH = 320
# Opened without Image.open, whose own size check is a warning and a process-wide setting.
_READERS: dict[str, type[ImageFile.ImageFile]] = {
    "jpg": JpegImagePlugin.JpegImageFile,
    "png": PngImagePlugin.PngImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
}
# libjpeg's complaints about lost picture data. It also complains of padding and odd headers, which many cameras write.
_LOSS = ("premature end", "bad huffman", "bad arithmetic", "instead of rst")


@dataclass(frozen=True)
class Frame:
    """A picture with a small grey preview for the checks.

    `coding` names the compression settings, or is None where they vary from frame to frame, as in video.
    There, `grain` takes its place if the codec allows.
    """

    picture: Picture
    preview: Grey
    coding: int | None
    grain: Grain | None = None


def extension_of(start: bytes) -> str | None:
    """The kind of picture that begins with these bytes. Cameras' Content-Type headers are often wrong."""
    if start.startswith(b"\xff\xd8\xff"):
        return "jpg"
    if start.startswith(b"\x89PNG\r\n\x1a\n"):
        return "png"
    return "webp" if start[:4] == b"RIFF" and start[8:12] == b"WEBP" else None


def check_size(width: int, height: int) -> None:
    if width * height > limits.PIXELS:
        limit = f"{limits.PIXELS / 1e6:g} megapixels"
        raise FetchError(Outcome.TOO_LARGE, f"the picture is {width}x{height}, over the limit of {limit}")
    if min(width, height) < limits.SMALLEST_SIDE:
        raise FetchError(Outcome.UNUSABLE, f"the picture is only {width}x{height}")


def decode(data: bytes, deadline: Deadline) -> Frame:
    """Decode all of a JPEG, PNG or WebP. The frame keeps the original bytes."""
    extension = extension_of(data)
    if extension is None:
        raise FetchError(Outcome.NO_PICTURE, "the data is not a JPEG, PNG or WebP picture")
    try:
        with deadline.slot(DECODERS, "decoding"), _READERS[extension](io.BytesIO(data)) as image:
            check_size(*image.size)
            grey = _jpeg_grey(data, image) if extension == "jpg" else _grey(image)
            coding = zlib.crc32(repr(getattr(image, "quantization", None)).encode())
            return Frame(Picture(data, extension, *image.size), preview_of(grey), coding)
    except Image.DecompressionBombError:
        raise FetchError(
            Outcome.TOO_LARGE, f"the picture is over the limit of {limits.PIXELS / 1e6:g} megapixels"
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise FetchError(Outcome.CORRUPT, f"the picture is cut short or damaged: {error}") from None


def preview_of(grey: Image.Image) -> Grey:
    return np.asarray(grey.reduce(max(1, min(max(grey.size) // _PREVIEW_WIDTH, min(grey.size) // 32))))


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image.load()
    image.info.pop("transparency", None)
    return image.convert("L")


def _jpeg_grey(data: bytes, image: Image.Image) -> Image.Image:
    """Pillow and OpenCV paint over missing data in silence; simplejpeg passes libjpeg's first warning on."""
    if image.info.get("progressive") and data.count(b"\xff\xda") * image.width * image.height > limits.SCANNED_PIXELS:
        raise FetchError(Outcome.TOO_LARGE, "the progressive JPEG has too many scans")
    shrink = next((factor for factor in (8, 4, 2) if max(image.size) // factor >= _PREVIEW_WIDTH), 1)
    width, height = (max(side // shrink, limits.SMALLEST_SIDE) for side in image.size)
    try:
        return Image.fromarray(simplejpeg.decode_jpeg(data, "GRAY", min_width=width, min_height=height)[:, :, 0])
    except ValueError as error:
        if any(loss in str(error).lower() for loss in _LOSS):
            raise
    image.draft("L", (width, height))
    grey = _grey(image)
    # The harmless warning may have hidden one about loss, after which libjpeg fills in with exactly this grey.
    if np.all(np.asarray(grey)[-1, -8:] == 128):
        raise ValueError("its last blocks are missing")
    return grey
