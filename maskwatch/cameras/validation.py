"""Turns a camera's settings, as typed in a command or a list, into the values that are stored."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from collector.address import HIDDEN, check_headers, check_url
from collector.http.certificates import parse_pin
from maskwatch.errors import InputError
from scheduler.days import zone_name
from storage.cameras import split_tags
from storage.schema import LONGEST_INTERVAL, PIXEL_ASPECTS, ROTATIONS, SHORTEST_INTERVAL

Values = dict[str, Any]  # by column of the `cameras` table
LONGEST_NAME = 200
MOST_TAGS = 50

_NUMBER = r"\d+(?:[.,]\d*)?"
_DEGREES = re.compile(
    rf"(?P<before>[-+\u2212NSEW]?)\s*(?P<degrees>{_NUMBER})\s*"
    rf"(?:[°º]\s*(?:(?P<minutes>{_NUMBER})\s*['\u2032]\s*(?:(?P<seconds>{_NUMBER})\s*[\"\u2033]\s*)?)?)?"
    r"(?P<after>[NSEW]?)"
)
_SWITCHES = dict.fromkeys(("true", "yes", "t", "y", "1"), True) | dict.fromkeys(("false", "no", "f", "n", "0"), False)


def validate(**typed: str | Sequence[str] | None) -> Values:
    """The values to store for the settings that are not None. An empty text clears an optional setting."""
    values: Values = {}
    for setting, text in typed.items():
        if text is None:
            continue
        text = text.strip() if isinstance(text, str) else text
        if setting == "interval":
            values["min_interval"], values["max_interval"] = _interval(str(text))
        else:
            values[setting] = _PARSERS[setting](text) if text or setting in ("name", "url") else None
    return values


def parse_headers(lines: Sequence[str]) -> dict[str, str]:
    parts = [line.partition(":") for line in lines if line]
    if not all(colon for _, colon, _ in parts):
        raise InputError('write a header as "Name: value"')
    headers = {name.strip(): value.strip() for name, _, value in parts}
    check_headers(headers)
    return headers


def parse_name(text: str) -> str:
    if not (name := _label("name", text)):
        raise InputError("the name is empty")
    return name


def _label(setting: str, text: str) -> str:
    text = " ".join(text.split())
    if len(text) > LONGEST_NAME or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise InputError(f"a {setting} must be plain text of at most {LONGEST_NAME} characters")
    return text


def _url(text: str) -> str:
    check_url(text)
    if HIDDEN in text:
        raise InputError(f"the address has {HIDDEN} in place of a password or token: give the real one")
    return text


def _interval(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d{1,9})(?:\.0)?(?:\s*[-\u2013]\s*(\d{1,9})(?:\.0)?)?\s*s?", text):
        low, high = int(match[1]), int(match[2] or match[1])
        if SHORTEST_INTERVAL <= low <= high <= LONGEST_INTERVAL:
            return low, high
    raise InputError(
        f"{text!r} is not an interval: give seconds from {SHORTEST_INTERVAL} to {LONGEST_INTERVAL}, as in 400-500"
    )


def _enabled(text: str) -> bool:
    if (enabled := _SWITCHES.get(text.lower().removesuffix(".0"))) is None:
        raise InputError(f"enabled must be true or false, not {text!r}")
    return enabled


def _degrees(setting: str, text: str, limit: int, hemispheres: str) -> float:
    """Reads -73.98, -73,98, 73.98 W and 73°58'48"W. `hemispheres` holds the positive letter and the negative."""
    # Programs write a number near zero with an exponent.
    if re.fullmatch(r"-?\d(\.\d+)?[eE][-+]\d\d?", text) and abs(float(text)) <= limit:
        return float(text)
    if match := _DEGREES.fullmatch(text.upper()):
        degrees, minutes, seconds = (_number(match[part] or "0") for part in ("degrees", "minutes", "seconds"))
        value, sign = degrees + minutes / 60 + seconds / 3600, match["before"] + match["after"]
        if value <= limit and max(minutes, seconds) < 60 and sign in ("", "+", "-", "\u2212", *hemispheres):
            return value if sign in ("", "+", hemispheres[0]) else -value
    raise InputError(f"{text!r} is not a {setting}: give degrees from -{limit} to {limit}")


def _tags(typed: str | Sequence[str]) -> str | None:
    text = typed if isinstance(typed, str) else ",".join(typed)
    tags = dict.fromkeys(_label("tag", tag) for tag in split_tags(re.sub(r"[;|]", ",", text)))
    if len(tags) > MOST_TAGS:
        raise InputError(f"a camera can have at most {MOST_TAGS} tags")
    return ",".join(tags) or None


def _pixel_aspect(text: str) -> float:
    low, high = PIXEL_ASPECTS
    if match := re.fullmatch(rf"({_NUMBER})(?:\s*[:/]\s*({_NUMBER}))?", text):
        width, height = _number(match[1]), _number(match[2] or "1")
        if height and low <= width / height <= high:
            return width / height
    raise InputError(f"{text!r} is not a pixel aspect: give a pixel's width over its height, {low} to {high}, as in 2")


def _rotation(text: str) -> int:
    if (degrees := text.removesuffix(".0")) not in map(str, ROTATIONS):
        raise InputError(f"{text!r} is not a rotation: give 0, 90, 180 or 270 degrees clockwise")
    return int(degrees)


def _number(text: str) -> float:
    return float(text.replace(",", "."))


_PARSERS: dict[str, Callable[[Any], object]] = {
    "name": parse_name,
    "url": _url,
    "timezone": zone_name,
    "region": lambda text: _label("region", text),
    "enabled": _enabled,
    "headers": lambda lines: json.dumps(headers) if (headers := parse_headers(lines)) else None,
    "latitude": lambda text: _degrees("latitude", text, 90, "NS"),
    "longitude": lambda text: _degrees("longitude", text, 180, "EW"),
    "tags": _tags,
    "certificate": parse_pin,
    "pixel_aspect": _pixel_aspect,
    "rotation": _rotation,
}
