"""Resolves a page with yt-dlp."""

import re
import time
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.extractor import gen_extractor_classes
from yt_dlp.networking.exceptions import HTTPError, TransportError
from yt_dlp.utils import DownloadError, ExtractorError, GeoRestrictedError, UnsupportedError

from collector.errors import FetchError
from collector.http.failures import is_bot_check, outcome_of_status, retry_after
from collector.outcome import Outcome
from collector.sources.playlist import rank

_OPTIONS = {
    "quiet": True,
    "no_color": True,
    "noplaylist": True,
    "playlist_items": "1",
    "format": "bv*/b*",
    "check_formats": False,
    "extractor_retries": 0,
    "proxy": "",
    # It would otherwise answer a geographic block with a forged X-Forwarded-For header.
    "geo_bypass": False,
}
_RATE_LIMITED = re.compile(r"rate.limit|captcha|too many requests|HTTP Error 429", re.IGNORECASE)
_NEEDS_LOGIN = re.compile(r"private video|sign in|log ?in|members.only", re.IGNORECASE)
_OUTDATED = re.compile(r"no video formats|format is not available|no longer supported|latest version", re.IGNORECASE)


class _Warnings:
    """yt-dlp's logger. Its YouTube extractor tells of a failed request only in a warning."""

    def __init__(self) -> None:
        self.text = ""

    def warning(self, message: str) -> None:
        self.text += f"{message}\n"

    def debug(self, message: str) -> None:
        pass

    error = debug


def resolve(url: str, headers: dict[str, str], any_page: bool) -> tuple[str, dict[str, str]] | None:
    """The live stream's address and the headers that it needs, or None if yt-dlp finds no video."""
    sites = (site for site in gen_extractor_classes() if site.ie_key() != "Generic")
    if not any_page and not any(site.suitable(url) and site.working() for site in sites):
        return None
    warnings = _Warnings()
    try:
        with YoutubeDL(_OPTIONS | {"http_headers": headers, "logger": warnings}) as downloader:
            info = downloader.extract_info(url, download=False)
    except DownloadError as error:
        cause = error.exc_info[1] if error.exc_info else error
        if isinstance(cause, UnsupportedError):
            return None
        raise failure(cause, warnings.text) from None
    if "entries" in info:
        if not any_page:
            raise FetchError(Outcome.NO_PICTURE, "the address is a list of videos; add the live stream's own address")
        info = next(iter(info["entries"]), None)
    return live_stream(info) if info else None


def live_stream(info: dict[str, Any]) -> tuple[str, dict[str, str]]:
    status = info.get("live_status")
    if status == "is_upcoming":
        raise FetchError(Outcome.OFFLINE, "the broadcast has not begun")
    if status in ("was_live", "post_live", "not_live"):
        raise FetchError(Outcome.RECORDING, "the broadcast has ended or was never live")
    # yt-dlp sorts from worst to best. Where it does not know whether a video is live, the HLS playlist will tell.
    videos = [entry for entry in reversed(info.get("formats") or [info]) if entry.get("vcodec") != "none"]
    usable = [entry for entry in videos if entry["protocol"].startswith("m3u8")]
    usable = usable or [entry for entry in videos if entry["protocol"] in ("http", "https")]
    if not usable:
        dash = ", and DASH is not supported" if any("dash" in entry["protocol"] for entry in videos) else ""
        raise FetchError(Outcome.RESOLVER_BROKEN, f"yt-dlp finds no HLS stream for this broadcast{dash}")
    best = max(usable, key=lambda entry: rank((entry.get("width") or 0) * (entry.get("height") or 0)))
    sent = best.get("http_headers", {})
    return best["url"], {name: sent[name] for name in ("Referer", "Origin") if name in sent}


def failure(error: BaseException | None, warnings: str = "") -> FetchError:
    """Tell a site that blocks us, a camera that is off and a resolver that no longer works apart."""
    message = getattr(error, "orig_msg", None) or str(error)
    said = "yt-dlp: " + re.split(r"\. Use --|; please report", message)[0]
    cause = getattr(error, "cause", None)
    if isinstance(cause, HTTPError):
        wait = retry_after(cause.response.headers.get("Retry-After", ""), time.time())
        return FetchError(outcome_of_status(cause.status), f"the site answers HTTP {cause.status}", wait)
    if is_bot_check(message) or _RATE_LIMITED.search(message):
        return FetchError(Outcome.BLOCKED, said)
    if isinstance(error, GeoRestrictedError) or _NEEDS_LOGIN.search(message):
        return FetchError(Outcome.DENIED, said)
    expected = isinstance(error, ExtractorError) and error.expected and not _OUTDATED.search(message)
    if not expected and _RATE_LIMITED.search(warnings):
        return FetchError(Outcome.BLOCKED, "the site answers HTTP 429: too many requests")
    if isinstance(cause, TransportError) or (not expected and "TransportError" in warnings):
        return FetchError(Outcome.OFFLINE, "yt-dlp cannot reach the site")
    if expected:
        return FetchError(Outcome.OFFLINE, said)
    return FetchError(Outcome.RESOLVER_BROKEN, f"{said}; a newer yt-dlp may help")
