"""HLS playlists, reduced to what taking one frame needs."""

import re
from dataclasses import dataclass
from typing import Any

import m3u8

from collector import limits
from collector.errors import FetchError
from collector.outcome import Outcome

# Other tags are skipped, so that an odd date or advert marker cannot spoil a playlist.
_TAGS = (
    "#EXTINF",
    *(f"#EXT-X-{name}" for name in ("BYTERANGE", "ENDLIST", "GAP", "KEY", "MAP", "MEDIA-SEQUENCE", "PLAYLIST-TYPE")),
    "#EXT-X-STREAM-INF",
)
_AUDIO_CODECS = ("mp4a", "ac-3", "ec-3", "opus", "flac")
_DRM_KEY = re.compile(r'^#EXT-X-KEY:.*?KEYFORMAT=(?!"?identity\b).*', re.MULTILINE)
_NEWEST = 3


@dataclass(frozen=True)
class Part:
    """A file, or `length` bytes of it from `offset`."""

    link: str
    offset: int = 0
    length: int | None = None


@dataclass(frozen=True)
class Segment:
    number: int
    part: Part
    init: Part | None
    key_uri: str | None
    iv: bytes


@dataclass(frozen=True)
class Playlist:
    """A master playlist has `renditions`, best first. A media playlist has its last `segments`, newest first."""

    renditions: list[str]
    segments: list[Segment]
    ended: bool


def parse(data: bytes) -> Playlist:
    text = data.decode("utf-8-sig", errors="replace")
    if sum(map(text.count, "\r\n\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029")) - text.count("\r\n") > limits.PLAYLIST_LINES:
        raise FetchError(Outcome.TOO_LARGE, f"the playlist is over the limit of {limits.PLAYLIST_LINES} lines")
    # A playlist may offer one key in several formats. m3u8 keeps only the last, which may be a DRM system's.
    without_drm = _DRM_KEY.sub("", text)
    if "METHOD=AES-128" in without_drm:
        text = without_drm
    try:
        parsed = m3u8.parse(text, custom_tags_parser=_skip_unwanted_tag)
        ended = parsed["is_endlist"] or parsed["playlist_type"] == "vod"
        return Playlist(_renditions(parsed["playlists"]), _newest(parsed), ended)
    except (ValueError, KeyError, TypeError, OverflowError):
        raise FetchError(Outcome.CORRUPT, "the HLS playlist is malformed") from None


def _skip_unwanted_tag(line: str, _number: int, parsed: dict[str, Any], _state: object) -> bool:
    # m3u8 compares each key with all earlier ones, which takes minutes where every segment has its own.
    parsed["keys"].clear()
    wanted = line.startswith(_TAGS)
    # m3u8's pattern for attributes takes over 100 bytes of memory for each character.
    if wanted and len(line) > 2 * limits.URL_CHARACTERS:
        raise ValueError("a tag is too long")
    return not wanted


def rank(pixels: int) -> int:
    """Orders renditions: the largest within the limit is best, and past the limit, the smallest."""
    return pixels if pixels <= limits.RENDITION_PIXELS else -pixels


def _renditions(playlists: list[dict[str, Any]]) -> list[str]:
    ranked = []
    for playlist in playlists:
        info = playlist["stream_info"]
        width, _, height = info.get("resolution", "0x0").strip('"').lower().partition("x")
        pixels = int(width) * int(height)
        sound_only = all(codec.strip().lower().startswith(_AUDIO_CODECS) for codec in info.get("codecs", "").split(","))
        if pixels or not sound_only:
            ranked.append((rank(pixels), info.get("bandwidth", 0), playlist["uri"]))
    if ranked and -max(ranked)[0] > limits.PIXELS:
        raise FetchError(Outcome.TOO_LARGE, f"every rendition is over {limits.PIXELS / 1e6:g} megapixels")
    return [link for *_, link in sorted(ranked, key=lambda entry: entry[:2], reverse=True)]


def _newest(parsed: dict[str, Any]) -> list[Segment]:
    listed, offset = [], 0
    # A low-latency playlist ends in a segment that is not finished and has no address yet.
    finished = (entry for entry in parsed["segments"] if "uri" in entry)
    for number, entry in enumerate(finished, parsed["media_sequence"] or 0):
        part = _part(entry, offset)
        offset = part.offset + (part.length or 0)
        if not entry["gap_tag"]:
            listed.append((number, part, entry))
    return [_segment(*item) for item in reversed(listed[-_NEWEST:])]


def _part(entry: dict[str, Any], follows: int = 0) -> Part:
    if not entry.get("byterange"):
        return Part(entry["uri"])
    length, _, offset = entry["byterange"].partition("@")
    part = Part(entry["uri"], int(offset or follows), int(length))
    if part.offset < 0 or int(length) <= 0:
        raise ValueError("an impossible byte range")
    return part


def _segment(number: int, part: Part, entry: dict[str, Any]) -> Segment:
    key = entry.get("key") or {"method": "NONE"}
    if key["method"] not in ("NONE", "AES-128") or key.get("keyformat", "identity") != "identity":
        raise FetchError(Outcome.DENIED, "the stream is protected with DRM or sample encryption")
    iv = (int(key["iv"], 16) if "iv" in key else number).to_bytes(16)
    init = _part(entry["init_section"]) if "init_section" in entry else None
    return Segment(number, part, init, key["uri"] if key["method"] == "AES-128" else None, iv)
