"""HLS: the first key frame of the newest segment, hanging up as soon as it has arrived."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

from collector import limits
from collector.attempt import Attempt, Link
from collector.decoding.images import DECODERS, DecodedPicture
from collector.errors import FetchError, NotReadyError
from collector.http.body import Body
from collector.http.client import join
from collector.outcome import Outcome
from collector.sources.playlist import Part, Playlist, Segment, parse
from collector.state import short_hash

_BLOCK = 16
_RENDITIONS_TRIED = 3
# Servers that start a new stream for each viewer always begin with these numbers, so a repeat of one is not stale.
_FIRST_NUMBERS = 3
# The newest segment may not have reached this server yet, or may hold no key frame.
_WORTH_ANOTHER_TRY = (Outcome.OFFLINE, Outcome.CORRUPT, Outcome.NO_PICTURE)


def matches(body: Body) -> bool:
    return body.peek(64).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


def pictures(attempt: Attempt, body: Body, link: Link) -> Generator[DecodedPicture, None, None]:
    url, playlist = _media_playlist(attempt, body, link)
    failure = FetchError(Outcome.CORRUPT, "the newest segments hold no whole key frame within the size limit")
    for segment in playlist.segments:
        segment_hash = short_hash(f"{segment.number} {segment.part}")
        if segment_hash == attempt.state.segment_hash and segment.number > _FIRST_NUMBERS:
            raise FetchError(Outcome.STALE, "the playlist no longer advances")
        try:
            for decoded in _segment_pictures(attempt, url, segment, link):
                attempt.state_if_accepted.segment_hash = segment_hash
                yield decoded
        except FetchError as error:
            if error.outcome not in _WORTH_ANOTHER_TRY:
                raise
            failure = error.without_traceback()
    raise failure


def _media_playlist(attempt: Attempt, body: Body, link: Link) -> tuple[str, Playlist]:
    """The address and contents of the playlist that lists the segments."""

    def rendition(uri: str) -> tuple[str, Playlist]:
        with attempt.client.get(join(body.url, uri), link.headers) as answer:
            return answer.url, _read_playlist(attempt, answer)

    master = _read_playlist(attempt, body)
    if not master.renditions:
        return body.url, master
    *better, last = master.renditions[:_RENDITIONS_TRIED]
    # The rendition is retried and not the master playlist, which may start a new session at each request.
    for uri in better:
        try:
            return attempt.retry_until_ready(partial(rendition, uri))
        except FetchError as error:
            if error.outcome not in _WORTH_ANOTHER_TRY:
                raise
    return attempt.retry_until_ready(partial(rendition, last))


def _read_playlist(attempt: Attempt, body: Body) -> Playlist:
    if body.peek(1) and not matches(body):
        raise FetchError(Outcome.NO_PICTURE, "the rendition is not an HLS playlist")
    data = body.read(limits.PLAYLIST_BYTES, "playlist")
    with attempt.deadline.slot(DECODERS, "decoding"):
        playlist = parse(data)
    if playlist.ended and not playlist.renditions:
        raise FetchError(Outcome.RECORDING, "the playlist has ended, so it is a recording")
    if not (playlist.renditions or playlist.segments):
        raise NotReadyError(Outcome.OFFLINE, "the playlist lists no segments")
    return playlist


def _segment_pictures(attempt: Attempt, url: str, segment: Segment, link: Link) -> Iterator[DecodedPicture]:
    from collector.decoding.video import pictures_from_bytes

    def download(part: Part, limit: int) -> Generator[bytes, None, None]:
        return _download(attempt, Link(join(url, part.link), link.headers), part, limit)

    key = b"".join(download(Part(segment.key_uri), limits.MEGABYTE)) if segment.key_uri else None
    init = b"".join(download(segment.init, limits.MEGABYTE)) if segment.init else b""
    # The key applies to the initialisation section only if it was listed first, which the bytes show best.
    if key is not None and init and init[4:8] != b"ftyp" and not len(init) % _BLOCK:
        init = b"".join(decrypted(iter([init]), key, segment.iv))
    with closing(download(segment.part, limits.PICTURE_BYTES)) as pieces:
        plain = pieces if key is None else decrypted(pieces, key, segment.iv)
        yield from pictures_from_bytes(itertools.chain([init], plain), attempt.deadline, attempt.camera.correction)


def _download(attempt: Attempt, link: Link, part: Part, limit: int) -> Generator[bytes, None, None]:
    headers = link.headers | {"Accept-Encoding": "identity"}
    if part.length:
        headers["Range"] = f"bytes={part.offset}-{part.offset + part.length - 1}"
    with attempt.client.get(link.url, headers) as body:
        # A server may ignore the range and send the whole file.
        skip, left = (0 if body.status == 206 else part.offset), part.length or limit + 1
        for piece in body.pieces(limit, "segment"):
            wanted = piece[skip : skip + left]
            skip, left = max(0, skip - len(piece)), left - len(wanted)
            yield wanted
            if not left:
                return


def decrypted(pieces: Iterator[bytes], key: bytes, iv: bytes) -> Iterator[bytes]:
    """AES-128-CBC as the bytes arrive. The last block waits for the end, where its padding is dropped."""
    from Crypto.Cipher import AES

    if len(key) != _BLOCK:
        raise FetchError(Outcome.CORRUPT, "the stream's AES key is not 16 bytes long")
    cipher, held = AES.new(key, AES.MODE_CBC, iv), b""
    for piece in pieces:
        held += piece
        ready = max(0, len(held) - 1) // _BLOCK * _BLOCK
        yield cipher.decrypt(held[:ready])
        held = held[ready:]
    if len(held) == _BLOCK:
        last = cipher.decrypt(held)
        yield last[: -last[-1]]
