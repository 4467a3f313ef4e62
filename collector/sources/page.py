"""A web page: a site that a library knows, or one that embeds a player, a stream or a refreshing picture."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from collector import limits
from collector.address import host_key
from collector.attempt import Attempt, Link
from collector.decoding.images import DECODERS
from collector.errors import FetchError
from collector.http.body import Body
from collector.http.failures import is_bot_check
from collector.outcome import Outcome
from collector.sources import site
from collector.sources.embeds import MEDIA_ADDRESS, find_embeds

_MARKUP = re.compile(
    rb"<(!doctype html|html|head|body|img|iframe|video|script|meta|div|title|h1|p)[\s>]", re.IGNORECASE
)
_UNSUPPORTED = {
    "a DASH stream": re.compile(rb"<MPD[\s>]"),
    "a GIF": re.compile(rb"\AGIF8"),
    "an AVIF or HEIC picture": re.compile(rb"\A.{4}ftyp", re.DOTALL),
}
_OWN_ADDRESS = "look for the camera's HLS (.m3u8), MJPEG or JPEG address"
_INSTEAD = f"which is not supported: {_OWN_ADDRESS}"
_DOMAIN = re.compile(r"\.[a-z]{2,}$")


@dataclass(frozen=True)
class Page:
    url: str
    html: bytes
    # The address names a picture or a stream, so this is an error or login page, whatever it shows.
    in_place_of_media: bool


def read(body: Body, asked_for: str) -> Page:
    """The page in `body`. This is the last kind of answer that is tried, so anything else raises."""
    start = body.peek(1024)
    kind = body.headers.get("Content-Type", "").partition(";")[0].strip()[:40]
    if unsupported := next((name for name, sign in _UNSUPPORTED.items() if sign.search(start)), None):
        raise FetchError(Outcome.NO_PICTURE, f"the server sends {unsupported}, {_INSTEAD}")
    if "html" not in kind.lower() and not _MARKUP.search(start):
        what = f"data marked {kind}" if kind else "data"
        raise FetchError(
            Outcome.NO_PICTURE, f"the server sends {what} that is no JPEG, PNG, WebP, stream, feed or page"
        )
    return Page(body.url, body.read(limits.PAGE_BYTES, "page"), bool(MEDIA_ADDRESS.search(urlsplit(asked_for).path)))


def links(attempt: Attempt, page: Page, needs_player: bool) -> Iterator[Link]:
    """The addresses that may show the page's camera, likeliest first. Raises when there are no more."""
    if host_key(page.url).endswith("skylinewebcams.com"):
        raise FetchError(Outcome.BAD_ADDRESS, "SkylineWebcams is not supported: its terms reportedly forbid downloads")
    with attempt.deadline.slot(DECODERS, "decoding"):
        embeds = find_embeds(page.html, page.url)
    shows_something = embeds.cameras or embeds.likely_picture
    if (page.in_place_of_media or not shows_something) and is_bot_check(page.html[:16_384].decode("latin-1")):
        raise FetchError(Outcome.BLOCKED, f"{urlsplit(page.url).hostname} answers with a bot check")
    titled = f' ("{embeds.title[:80]}")' if embeds.title else ""
    if page.in_place_of_media:
        raise FetchError(Outcome.NO_PICTURE, f"the server sends a web page{titled} in place of a picture")
    if _DOMAIN.search(host_key(page.url)):
        for link in site.links(attempt, page.url):
            yield link
            # A known site's other pictures are previews, or other cameras.
            return
    attempt.note_source("page")
    players_before = attempt.players_seen
    attempt.players_seen += bool(embeds.cameras or embeds.has_player or embeds.has_player_frame or embeds.has_dash)
    for url in embeds.cameras:
        yield Link(url, _referer(page.url, url))
    # This page's own likely picture is a better guess than one in a frame, which may be a weather widget's.
    frames_need_player = needs_player or bool(embeds.likely_picture and not embeds.has_player_frame)
    for url in embeds.frames:
        yield Link(url, _referer(page.url, url), uncertain=True, needs_player=frames_need_player)
    if embeds.has_dash and not embeds.cameras:
        raise FetchError(Outcome.NO_PICTURE, f"the page plays a DASH stream, {_INSTEAD}")
    if embeds.has_player and not embeds.cameras:
        yield from site.links(attempt, page.url, any_page=True)
    # This counts the players of this page and of its frames.
    has_player = attempt.players_seen > players_before
    # Beside a player, even one that is off or that we cannot read, a photo is decoration and must not be sampled.
    if embeds.likely_picture and not needs_player and not has_player:
        yield Link(embeds.likely_picture, _referer(page.url, embeds.likely_picture))
    if has_player and not embeds.cameras:
        raise FetchError(Outcome.NO_PICTURE, f"the page{titled} has a player that cannot be read: {_OWN_ADDRESS}")
    raise FetchError(Outcome.NO_PICTURE, f"the server sends a web page{titled} that shows no camera")


def _referer(page: str, link: str) -> dict[str, str]:
    """As browsers do, tell other hosts only the page's origin: its path may hold a token."""
    parts = urlsplit(page)
    return {"Referer": page if host_key(link) == host_key(page) else f"{parts.scheme}://{parts.netloc}/"}
