"""HLS: the first key frame of the newest segment, hanging up as soon as it has arrived."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import closing

from collector import limits
from collector.attempt import Attempt, Lead, digest
from collector.decoding.images import DECODERS, Frame
from collector.errors import FetchError
from collector.http.body import Body
from collector.http.client import join
from collector.outcome import Outcome
from collector.sources.playlist import Part, Playlist, Segment, parse

_BLOCK = 16
_RENDITIONS_TRIED = 3
# The newest segment may not have reached this server yet, or may hold no key frame.
_WORTH_ANOTHER_TRY = (Outcome.OFFLINE, Outcome.CORRUPT, Outcome.NO_PICTURE)


def matches(body: Body) -> bool:
    return body.peek(64).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


def frames(attempt: Attempt, body: Body, lead: Lead) -> Generator[Frame, None, None]:
    url, playlist = _media_playlist(attempt, body, lead)
    if playlist.ended:
        raise FetchError(Outcome.RECORDING, "the playlist has ended, so it is a recording")
    failure = FetchError(Outcome.OFFLINE, "the playlist lists no segments")
    for segment in playlist.segments:
        position = digest(f"{segment.number} {segment.part}")
        # Servers that start a new stream for each viewer always begin at the same number.
        if position == attempt.memory.get("segment") and segment.number > 3:
            raise FetchError(Outcome.STALE, "the playlist no longer advances")
        try:
            for frame in _segment_frames(attempt, url, segment, lead):
                attempt.once_counted["segment"] = position
                yield frame
            failure = FetchError(Outcome.CORRUPT, "the newest segments hold no whole key frame within the size limit")
        except FetchError as error:
            if error.outcome not in _WORTH_ANOTHER_TRY:
                raise
            failure = error
    raise failure


def _media_playlist(attempt: Attempt, body: Body, lead: Lead) -> tuple[str, Playlist]:
    master = _read_playlist(attempt, body)
    links = master.renditions[:_RENDITIONS_TRIED]
    for left, link in zip(reversed(range(len(links))), links, strict=True):
        try:
            with attempt.client.get(join(body.url, link), lead.headers) as rendition:
                return rendition.url, _read_playlist(attempt, rendition)
        except FetchError as error:
            if not left or error.outcome not in _WORTH_ANOTHER_TRY:
                raise
    return body.url, master


def _read_playlist(attempt: Attempt, body: Body) -> Playlist:
    if not matches(body):
        raise FetchError(Outcome.NO_PICTURE, "the rendition is not an HLS playlist")
    data = body.read(limits.PLAYLIST_BYTES, "playlist")
    with attempt.deadline.slot(DECODERS, "decoding"):
        return parse(data)


def _segment_frames(attempt: Attempt, url: str, segment: Segment, lead: Lead) -> Iterator[Frame]:
    from collector.decoding.video import frames_from_bytes

    def download(part: Part, limit: int) -> Generator[bytes, None, None]:
        return _download(attempt, Lead(join(url, part.link), lead.headers), part, limit)

    key = b"".join(download(Part(segment.key_link), limits.MEGABYTE)) if segment.key_link else None
    init = b"".join(download(segment.init, limits.MEGABYTE)) if segment.init else b""
    # The key applies to the initialisation section only if it was listed first, which the bytes show best.
    if key is not None and init and init[4:8] != b"ftyp" and not len(init) % _BLOCK:
        init = b"".join(decrypted(iter([init]), key, segment.iv))
    with closing(download(segment.part, limits.PICTURE_BYTES)) as pieces:
        plain = pieces if key is None else decrypted(pieces, key, segment.iv)
        yield from frames_from_bytes(itertools.chain([init], plain), attempt.deadline)


def _download(attempt: Attempt, lead: Lead, part: Part, limit: int) -> Generator[bytes, None, None]:
    headers = lead.headers | {"Accept-Encoding": "identity"}
    if part.length:
        headers["Range"] = f"bytes={part.offset}-{part.offset + part.length - 1}"
    with attempt.client.get(lead.url, headers) as body:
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
