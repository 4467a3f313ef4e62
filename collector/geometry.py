"""Corrects pictures whose pixels are not square, or whose camera is mounted on its side."""

import io
from dataclasses import dataclass

from PIL import Image, ImageOps

from collector.errors import AddressError

NARROWEST_PIXEL, WIDEST_PIXEL = 0.25, 4.0
# Pillow names its turns anticlockwise.
_CLOCKWISE = {90: Image.Transpose.ROTATE_270, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_90}
# A still has been compressed once already, so its second compression is made very fine.
_QUALITY = 95


@dataclass(frozen=True)
class Correction:
    """First a stretch, then a turn. None leaves that part to what the stream says of itself.

    `pixel_aspect` is a pixel's width over its height, and `rotation` is in degrees clockwise.
    """

    pixel_aspect: float | None = None
    rotation: int | None = None

    def __post_init__(self) -> None:
        aspect = self.pixel_aspect
        if aspect is not None and not (isinstance(aspect, int | float) and NARROWEST_PIXEL <= aspect <= WIDEST_PIXEL):
            raise AddressError(f"pixel_aspect must be a number from {NARROWEST_PIXEL:g} to {WIDEST_PIXEL:g}")
        if self.rotation not in (None, 0, *_CLOCKWISE):
            raise AddressError("rotation must be 0, 90, 180 or 270")

    @property
    def changes_pixels(self) -> bool:
        return self.pixel_aspect not in (None, 1) or bool(self.rotation)

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The size that a picture has once it is corrected."""
        width, height = self._stretched(width, height)
        return (height, width) if self.rotation in (90, 270) else (width, height)

    def apply(self, image: Image.Image) -> Image.Image:
        image = image.resize(self._stretched(*image.size), Image.Resampling.BICUBIC)
        return image.transpose(_CLOCKWISE[self.rotation]) if self.rotation else image

    def apply_to_file(self, data: bytes) -> bytes:
        """The corrected picture, encoded in the same format. It is first turned as its EXIF data asks."""
        if not self.changes_pixels:
            return data
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP")) as image:
            kind = "JPEG" if image.format == "MPO" else image.format
            upright = ImageOps.exif_transpose(image)
        # Pillow can resample neither a palette nor CMYK well, and would clip 16-bit grey in a conversion.
        corrected = self.apply(upright if upright.mode.startswith(("I", "L")) else upright.convert("RGB"))
        corrected.save(output := io.BytesIO(), kind, quality=_QUALITY, subsampling=0, compress_level=1)
        return output.getvalue()

    def _stretched(self, width: int, height: int) -> tuple[int, int]:
        """One side grows and neither shrinks, since faces have no pixels to spare."""
        aspect = self.pixel_aspect or 1
        return (round(width * aspect), height) if aspect >= 1 else (width, round(height / aspect))


NO_CORRECTION = Correction()
