"""Which files are pictures."""

from collections.abc import Collection
from pathlib import Path

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF")
SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"})
UNREAD_SUFFIXES = frozenset({".heic", ".heif", ".avif", ".jxl"})
"""Pictures too, as phones and browsers save them, in formats that we cannot read."""


def files_under(folder: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """In order of name, at any depth. Hidden files and folders, such as the ._ copies of macOS, are skipped."""
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and file.is_file()
    )
