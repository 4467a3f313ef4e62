"""Compares camera names as people read them."""

import re

from anyascii import anyascii


def fold(text: str) -> str:
    """Without case, accents, typographic quotes and dashes, or repeated spaces.

    >>> fold("Côte  d\N{RIGHT SINGLE QUOTATION MARK}Azur")
    "cote d'azur"
    """
    return " ".join(anyascii(text).casefold().split())


def natural_key(name: str) -> list[str | int]:
    """Sorts cam2 before cam10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,18})", fold(name)))]
