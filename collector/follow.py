"""Follows a camera's address, through pages, feeds and resolvers, to a picture."""

import itertools
from collections.abc import Generator, Iterable
from contextlib import closing

from collector import limits, link_cache, time_fields
from collector.address import check_link
from collector.attempt import Attempt, Link
from collector.decoding.images import DecodedPicture
from collector.errors import AddressError, FetchError, NotReadyError
from collector.http.body import Body
from collector.outcome import Outcome, Picture
from collector.quality.frozen import why_frozen
from collector.quality.usable import why_unusable
from collector.sources import feed, hls, ipcamlive, mjpeg, page, rtsp, site, still, stream

# A stream's first pictures are often grey or smeared.
_PICTURES_TRIED = 3
# These outcomes show that the link did lead to the camera.
_CAMERA_REACHED = (Outcome.STALE, Outcome.UNUSABLE, Outcome.BLOCKED, Outcome.BUSY)
# These show that the link was not the camera. After any other, the page's next link could only be a different camera.
_NOT_THE_CAMERA = (Outcome.NO_PICTURE, Outcome.RECORDING, Outcome.BAD_ADDRESS)
# Object stores such as S3 answer 403 for a file that does not exist.
_NO_SUCH_FILE = (403, 404, 410)


def current_picture(attempt: Attempt) -> Picture:
    """Try the cached link. If there is none or it has gone bad, start from the camera's own address."""
    if time_fields.has_time_fields(attempt.camera.url):
        return _newest_period(attempt)
    if cached := link_cache.load(attempt):
        try:
            # An expired link may give an error page or nothing, so its pages are not followed and it is not retried.
            return _follow(attempt, cached, depth=limits.LINKS_DEEP, retry=False)
        except (FetchError, AddressError) as error:
            outcome = _outcome(error)
            if outcome in _CAMERA_REACHED and not (outcome is Outcome.STALE and link_cache.recheck_is_due(attempt)):
                raise
        finally:
            link_cache.mark_answered(attempt)
        link_cache.clear(attempt)
        attempt.deadline.check()
        attempt.reset_network()
    return _follow(attempt, Link(attempt.camera.url), depth=0)


def _newest_period(attempt: Attempt) -> Picture:
    """The picture of the latest period that has been published, for an address with time fields."""
    *newer, oldest = time_fields.expand(attempt.camera.url, attempt.now, attempt.camera.timezone)
    for url in newer:
        try:
            return _follow(attempt, Link(url), depth=0)
        except FetchError as error:
            if error.status not in _NO_SUCH_FILE or error.outcome is Outcome.BLOCKED:
                raise
    return _follow(attempt, Link(oldest), depth=0)


def _follow(attempt: Attempt, link: Link, depth: int, retry: bool = True) -> Picture:
    check_link(link.url)
    found: Picture | Link | Iterable[Link]
    if rtsp.matches(link.url):
        found = _first_usable(attempt, "rtsp", rtsp.pictures(attempt, link.url))
    elif ipcamlive.matches(link.url):
        found = ipcamlive.links(attempt, link)
    elif site.matches(link.url):
        found = site.links(attempt, link.url)
    elif retry and not link.uncertain:
        found = attempt.retry_until_ready(lambda: _download(attempt, link))
    else:
        found = _download(attempt, link)
    if isinstance(found, Picture):
        return found
    if isinstance(found, Link) and depth <= limits.LINKS_DEEP:
        # A feed gives each picture a new address, so its link is never cached, though the link to the feed may be.
        return _follow(attempt, found, depth + 1)
    if isinstance(found, Link) or depth >= limits.LINKS_DEEP:
        raise FetchError(Outcome.NO_PICTURE, "the address leads from page to page, but to no picture")
    return _first_camera(attempt, found, depth + 1)


def _download(attempt: Attempt, link: Link) -> Picture | Link | Iterable[Link]:
    """What an HTTP address gives: a picture, the one link of a feed, or the possible links of a page."""
    with attempt.client.get(link.url, link.headers | still.conditional_headers(attempt, link.url)) as body:
        if _is_empty(body):
            raise NotReadyError(Outcome.NO_PICTURE, "the server's answer is empty")
        if mjpeg.matches(body):
            return _first_usable(attempt, "mjpeg", mjpeg.pictures(attempt, body))
        if still.matches(body):
            return _first_usable(attempt, "still", still.pictures(attempt, body, link.url))
        if hls.matches(body):
            return _first_usable(attempt, "hls", hls.pictures(attempt, body, link))
        if stream.matches(body):
            return _first_usable(attempt, "stream", stream.pictures(attempt, body))
        if feed.matches(body):
            return feed.picture_link(attempt, body, link)
        return page.links(attempt, page.read(body, link.url), link.needs_player)


def _is_empty(body: Body) -> bool:
    return body.status != 304 and not body.peek(64).strip() and not body.peek(4096).strip()


def _first_camera(attempt: Attempt, links: Iterable[Link], depth: int) -> Picture:
    """Follow each link in turn. If none is the camera, raise the first failure that says more than that."""
    failures = []
    try:
        for link in links:
            # It is stored first, so that the next attempt need not resolve again if this one runs out of time.
            link_cache.store(attempt, link)
            try:
                return _follow(attempt, link, depth)
            except (FetchError, AddressError) as error:
                outcome = _outcome(error)
                is_advert = link.uncertain and outcome in (Outcome.NO_PICTURE, Outcome.BLOCKED)
                if outcome in (*_CAMERA_REACHED, Outcome.TIMEOUT) and not is_advert:
                    raise
                link_cache.clear(attempt)
                if outcome not in _NOT_THE_CAMERA and not link.uncertain:
                    raise
                if not is_advert:
                    failures.append(
                        FetchError(outcome, error.reason if isinstance(error, AddressError) else str(error))
                    )
        raise FetchError(Outcome.NO_PICTURE, "the page shows no camera")
    except FetchError as error:
        if failures and error.outcome is Outcome.NO_PICTURE:
            raise failures[0] from None
        raise


def _first_usable(attempt: Attempt, source: str, pictures: Generator[DecodedPicture, None, None]) -> Picture:
    """The first usable picture, unless it repeats an earlier one."""
    attempt.note_source(source)
    flaw = None
    with closing(pictures):
        try:
            for decoded in itertools.islice(pictures, _PICTURES_TRIED):
                if not (flaw := why_unusable(decoded)):
                    if repeat := why_frozen(decoded, attempt.state, attempt.state_if_accepted):
                        raise FetchError(Outcome.STALE, repeat)
                    return decoded.picture
        except FetchError:
            if not flaw:
                raise
    if flaw:
        raise FetchError(Outcome.UNUSABLE, flaw)
    raise FetchError(Outcome.CORRUPT, "the stream ended before a whole picture")


def _outcome(error: FetchError | AddressError) -> Outcome:
    return error.outcome if isinstance(error, FetchError) else Outcome.BAD_ADDRESS
