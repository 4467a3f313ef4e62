"""Decodes a still, to prove that it is whole and to give the quality checks a thumbnail."""

import io
import struct
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from collector import limits
from collector.deadline import Deadline
from collector.errors import FetchError
from collector.geometry import NO_CORRECTION, Correction
from collector.outcome import Outcome, Picture
from collector.quality.noise import PixelSamples

Grey = NDArray[np.uint8]

# Decoded pictures are many times their download, so few exist at once however many attempts run.
DECODERS = threading.Semaphore(2)
_THUMBNAIL_WIDTH = 320
_PIXEL_LIMIT = f"{limits.PIXELS / 1e6:g} megapixels"
# These are used in place of Image.open, whose own size check is a warning and a process-wide setting.
_READERS: dict[str, type[ImageFile.ImageFile]] = {
    "jpg": JpegImagePlugin.JpegImageFile,
    "png": PngImagePlugin.PngImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
}
# libjpeg warns of lost picture data, but also of padding and odd headers, which many cameras write. No Python binding
# passes on a warning's code, so its text is the only way to tell them apart.
_DATA_LOSS_WARNINGS = ("premature end", "bad huffman", "bad arithmetic", "instead of rst")


@dataclass(frozen=True)
class DecodedPicture:
    """A picture, with what the quality checks need. They look at it as the camera sent it, before any correction.

    `compression` identifies a still's compression settings. It is None for video, where they vary from frame to frame,
    and which has `pixel_samples` instead. `step` is the quantiser's, in grey levels.
    """

    picture: Picture
    size: tuple[int, int]
    thumbnail: Grey
    compression: int | None
    step: float
    pixel_samples: PixelSamples | None = None


def extension_of(start: bytes) -> str | None:
    """The kind of picture that begins with these bytes. Cameras' Content-Type headers are often wrong."""
    if start.startswith(b"\xff\xd8\xff"):
        return "jpg"
    if start.startswith(b"\x89PNG\r\n\x1a\n"):
        return "png"
    return "webp" if start[:4] == b"RIFF" and start[8:12] == b"WEBP" else None


def check_size(width: int, height: int) -> None:
    if width * height > limits.PIXELS:
        raise FetchError(Outcome.TOO_LARGE, f"the picture is {width}x{height}, over the limit of {_PIXEL_LIMIT}")
    if min(width, height) < limits.SMALLEST_SIDE:
        raise FetchError(Outcome.UNUSABLE, f"the picture is only {width}x{height}")


def decode(data: bytes, deadline: Deadline, correction: Correction = NO_CORRECTION) -> DecodedPicture:
    """Decode all of a JPEG, PNG or WebP. The picture keeps the original bytes."""
    extension = extension_of(data)
    if extension is None:
        raise FetchError(Outcome.NO_PICTURE, "the data is not a JPEG, PNG or WebP picture")
    try:
        with deadline.slot(DECODERS, "decoding"), _READERS[extension](io.BytesIO(data)) as image:
            # The size is read first, since decoding a JPEG at a reduced scale changes `image.size`.
            stored_size = image.size
            check_size(*stored_size)
            size = correction.size(*_upright_size(image))
            check_size(*size)
            grey = _jpeg_grey(data, image) if extension == "jpg" else _grey(image)
            tables = getattr(image, "quantization", None)
            # The first entry of a JPEG's first table is the step of each block's mean brightness.
            step = next(iter(tables.values()))[0] if tables else 0
            picture = Picture(data, extension, *size, correction if correction.changes_pixels else None)
            return DecodedPicture(picture, stored_size, thumbnail_of(grey), zlib.crc32(repr(tables).encode()), step)
    except Image.DecompressionBombError:
        raise FetchError(Outcome.TOO_LARGE, f"the picture is over the limit of {_PIXEL_LIMIT}") from None
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise FetchError(Outcome.CORRUPT, f"the picture is cut short or damaged: {error}") from None


def _upright_size(image: Image.Image) -> tuple[int, int]:
    """The detector turns a picture as its EXIF data asks, and orientations from 5 to 8 swap its sides."""
    with suppress(SyntaxError, ValueError, struct.error):
        if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            return image.height, image.width
    return image.size


def thumbnail_of(grey: Image.Image) -> Grey:
    return np.asarray(grey.reduce(max(1, min(max(grey.size) // _THUMBNAIL_WIDTH, min(grey.size) // 32))))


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
    shrink = next((factor for factor in (8, 4, 2) if max(image.size) // factor >= _THUMBNAIL_WIDTH), 1)
    width, height = (max(side // shrink, limits.SMALLEST_SIDE) for side in image.size)
    try:
        return Image.fromarray(simplejpeg.decode_jpeg(data, "GRAY", min_width=width, min_height=height)[:, :, 0])
    except ValueError as error:
        if any(loss in str(error).lower() for loss in _DATA_LOSS_WARNINGS):
            raise
    image.draft("L", (width, height))
    grey = _grey(image)
    # The harmless warning may have hidden one about loss, after which libjpeg fills in with exactly this grey.
    if np.all(np.asarray(grey)[-1, -8:] == 128):
        raise ValueError("its last blocks are missing")
    return grey
