"""Resolves a page with yt-dlp."""

import re
import time
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.extractor import gen_extractor_classes
from yt_dlp.networking.exceptions import HTTPError, RequestError, TransportError
from yt_dlp.utils import DownloadError, ExtractorError, GeoRestrictedError, UnsupportedError

from collector.errors import FetchError
from collector.http.failures import is_bot_check, outcome_of_status, retry_after
from collector.outcome import Outcome
from collector.resolvers.messages import Request, Stream
from collector.sources.playlist import rank

_OPTIONS = {
    "quiet": True,
    "no_color": True,
    "noplaylist": True,
    "playlist_items": "1",
    "format": "bv*/b*",
    "check_formats": False,
    "extractor_retries": 0,
    # This makes it trust the authorities in SSL_CERT_FILE, which the parent process writes.
    "compat_opts": {"no-certifi"},
    # It would otherwise answer a geographic block with a forged X-Forwarded-For header.
    "geo_bypass": False,
}
# yt-dlp has one type of error for all that a site says against playing a video, and passes the site's reason on as
# text. `_outcome_of_reason` is the only place that reads it, and it only chooses between outcomes of a failed fetch.
_REASONS = {
    Outcome.BLOCKED: re.compile(r"rate.limit|captcha|too many requests", re.IGNORECASE),
    Outcome.DENIED: re.compile(r"private video|sign in|log ?in|members.only", re.IGNORECASE),
    Outcome.RESOLVER_BROKEN: re.compile(
        r"no video formats|format is not available|no longer supported|latest version", re.IGNORECASE
    ),
}


class _Downloader(YoutubeDL):  # type: ignore[misc]
    """Keeps the errors of failed requests, which the YouTube extractor turns into warnings."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.request_errors: list[RequestError] = []
        super().__init__(options)

    def urlopen(self, request: Any) -> Any:
        try:
            return super().urlopen(request)
        except RequestError as error:
            self.request_errors.append(error)
            raise


def resolve(request: Request) -> Stream | None:
    """The page's live stream, or None if yt-dlp finds no video."""
    sites = (site for site in gen_extractor_classes() if site.ie_key() != "Generic")
    if not request.any_page and not any(site.suitable(request.url) and site.working() for site in sites):
        return None
    with _Downloader(_OPTIONS | {"http_headers": request.headers, "proxy": request.gateway_url}) as downloader:
        try:
            info = downloader.extract_info(request.url, download=False)
        except DownloadError as error:
            cause = error.exc_info[1] if error.exc_info else error
            if isinstance(cause, UnsupportedError):
                return None
            raise _failure(cause, downloader.request_errors) from None
    if "entries" in info:
        if not request.any_page:
            raise FetchError(Outcome.NO_PICTURE, "the address is a list of videos; add the live stream's own address")
        info = next(iter(info["entries"]), None)
    return _live_stream(info) if info else None


def _live_stream(info: dict[str, Any]) -> Stream:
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
    return Stream(best["url"], {name: sent[name] for name in ("Referer", "Origin") if name in sent})


def _failure(error: BaseException | None, request_errors: list[RequestError]) -> FetchError:
    """Tell a site that blocks us, a camera that is off and a resolver that no longer works apart."""
    if isinstance(cause := getattr(error, "cause", None), HTTPError | TransportError):
        return _request_failure(cause)
    reason = getattr(error, "orig_msg", None) or str(error)
    # The rest of the message is advice on yt-dlp's command line.
    detail = "yt-dlp: " + re.split(r"\. Use --|; please report", reason)[0]
    if (outcome := _outcome_of_reason(error, reason)) is not Outcome.RESOLVER_BROKEN:
        return FetchError(outcome, detail)
    # An extractor also fails when a request that it took for optional was rate-limited or never answered.
    rate_limited = [failed for failed in request_errors if isinstance(failed, HTTPError) and failed.status == 429]
    if causes := rate_limited or [failed for failed in request_errors if isinstance(failed, TransportError)]:
        return _request_failure(causes[0])
    return FetchError(outcome, f"{detail}; a newer yt-dlp may help")


def _outcome_of_reason(error: BaseException | None, reason: str) -> Outcome:
    if isinstance(error, GeoRestrictedError):
        return Outcome.DENIED
    if is_bot_check(reason):
        return Outcome.BLOCKED
    otherwise = Outcome.OFFLINE if isinstance(error, ExtractorError) and error.expected else Outcome.RESOLVER_BROKEN
    return next((outcome for outcome, pattern in _REASONS.items() if pattern.search(reason)), otherwise)


def _request_failure(error: RequestError) -> FetchError:
    if not isinstance(error, HTTPError):
        return FetchError(Outcome.OFFLINE, "yt-dlp cannot reach the site")
    wait = retry_after(error.response.headers.get("Retry-After", ""), time.time())
    return FetchError(outcome_of_status(error.status), f"the site answers HTTP {error.status}", wait)
