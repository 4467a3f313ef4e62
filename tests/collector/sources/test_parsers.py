"""The parsers, on chosen and on random input."""

from contextlib import suppress
from itertools import pairwise

import pytest
from Crypto.Cipher import AES
from Crypto.Util.Padding import pad
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.deadline import Deadline
from collector.decoding.video import pictures_from_bytes
from collector.errors import FetchError
from collector.http.failures import retry_after
from collector.sources.hls import decrypted
from collector.sources.mjpeg import split_jpegs
from collector.sources.playlist import Part, parse
from maskwatch.simulation.pictures import encode, view
from maskwatch.simulation.video import encode_video

TINY = view(0, (64, 48))
JPEGS = [encode(TINY), encode(TINY, progressive=True), encode(TINY, comment=encode(TINY), restart_marker_rows=1)]
CUTS = st.lists(st.integers(0, 6000), max_size=30)


def in_pieces(data, cuts):
    return (data[start:end] for start, end in pairwise([0, *sorted(cuts), len(data) + 6000]))


@given(st.lists(st.tuples(st.binary().filter(lambda gap: b"\xff\xd8" not in gap), st.sampled_from(JPEGS))), CUTS)
def test_mjpeg_gives_exactly_its_pictures_whatever_lies_between(parts, cuts):
    stream = b"".join(gap + jpeg for gap, jpeg in parts)
    assert list(split_jpegs(in_pieces(stream, cuts))) == [jpeg for _, jpeg in parts]


def test_mjpeg_drops_a_picture_that_is_cut_short():
    assert list(split_jpegs(bytes([byte]) for byte in JPEGS[0][:-50] + JPEGS[2])) == [JPEGS[2]]


@given(st.lists(st.sampled_from([b"\xff", b"\xd8", b"\xff\xd8\xff", b"\xd9", b"\xe0", b"\0", b"\2"])), CUTS)
def test_mjpeg_noise_gives_the_same_in_any_pieces(atoms, cuts):
    stream = b"".join(atoms)
    assert list(split_jpegs(in_pieces(stream, [cut % 60 for cut in cuts]))) == list(split_jpegs([stream]))


@given(st.binary(max_size=200), CUTS)
def test_decryption_in_pieces(plain, cuts):
    key, iv = bytes(range(16)), bytes(16)
    secret = AES.new(key, AES.MODE_CBC, iv).encrypt(pad(plain, 16))
    assert b"".join(decrypted(in_pieces(secret, [cut % 220 for cut in cuts]), key, iv)) == plain


def test_a_playlists_newest_segments():
    playlist = parse(
        b"\xef\xbb\xbf#EXTM3U\r\n#EXT-X-MEDIA-SEQUENCE:7\r\n#EXT-X-PROGRAM-DATE-TIME:yesterday\r\n"
        b'#EXT-X-MAP:URI="all",BYTERANGE="5@0"\n#EXTINF:2\n#EXT-X-BYTERANGE:10@5\nall\n'
        b'#EXT-X-KEY:METHOD=AES-128,URI="k?a=b,c",IV=0x0A\n#EXTINF:2,\n#EXT-X-BYTERANGE:20\nall\n'
        b"#EXT-X-GAP\n#EXTINF:2,\ngap\n#EXTINF:2,\n"
    )
    newest, older = playlist.segments
    assert (newest.number, newest.part, newest.init) == (8, Part("all", 15, 20), Part("all", 0, 5))
    assert (newest.key_uri, newest.iv, older.key_uri) == ("k?a=b,c", (10).to_bytes(16), None)
    assert not playlist.ended


def master(*sizes):
    return ("#EXTM3U\n" + "".join(f"#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION={s}\n{s}\n" for s in sizes)).encode()


def test_the_best_rendition_within_the_limit_is_first():
    assert parse(master("640x360", "7680x4320", "3840x2160")).renditions == ["3840x2160", "640x360", "7680x4320"]
    assert parse(master("7680x4320", "5120x2880")).renditions[0] == "5120x2880"


@pytest.mark.parametrize(
    ("data", "outcome"),
    [
        (master("20000x20000"), "too_large"),
        (b"#EXTM3U" + b"\n#EXTINF:1,\na" * 150_000, "too_large"),
        (b"#EXTM3U" + b"\r#EXTINF:1,\ra" * 150_000, "too_large"),
        (b"#EXTM3U\n#EXTINF:soon,\na", "corrupt"),
        (b'#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="k"\n#EXTINF:1,\na', "denied"),
        (b"#EXTM3U\n#EXT-X-KEY:METHOD=NONE,A=" + b"a" * 100_000, "corrupt"),
    ],
    ids=range(6),
)
def test_refused_playlists(data, outcome):
    with pytest.raises(FetchError) as caught:
        parse(data)
    assert caught.value.outcome == outcome


TAGS = ["#EXTINF:", "#EXTINF:1,", "a.ts", "#EXT-X-BYTERANGE:", "#EXT-X-MEDIA-SEQUENCE:", "#EXT-X-STREAM-INF:"]
TAGS += [
    "#EXT-X-KEY:",
    "#EXT-X-KEY:METHOD=AES-128,URI=k,IV=",
    "#EXT-X-MAP:",
    "#EXT-X-STREAM-INF:RESOLUTION=",
    "#EXT-X-GAP",
]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(TAGS), st.just("") | st.text('019-x@,="e', max_size=6)).map("".join)))
def test_any_playlist_is_read_or_refused(lines):
    with suppress(FetchError):
        assert all(len(segment.iv) == 16 for segment in parse("\n".join(lines).encode()).segments)


VIDEOS = [encode_video([TINY] * 3, codec, container) for codec, container in (("h264", "mpegts"), ("h265", "mp4"))]


@given(st.sampled_from(VIDEOS), st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=20))
def test_damaged_video_is_read_or_refused(video, changes):
    data = bytearray(video)
    for position, value in changes:
        data[position % len(data)] = value
    with suppress(FetchError):
        assert all(f.picture.data[:2] == b"\xff\xd8" for f in pictures_from_bytes(iter([bytes(data)]), Deadline(60)))


@pytest.mark.parametrize(("container", "tag"), [("mpegts", b"FFmpeg"), ("flv", b"Lavf"), ("matroska", b"Lavf")])
def test_video_whose_metadata_is_not_utf8_gives_a_frame(container, tag):
    video = encode_video([TINY] * 3, container=container)
    assert tag in video
    spoilt = video.replace(tag, b"\xff\xe9" + tag[2:])
    assert next(pictures_from_bytes(iter([spoilt]), Deadline(60))).picture.width == 64


def test_video_cannot_make_ffmpeg_open_a_file(tmp_path):
    (tmp_path / "local.ts").write_bytes(VIDEOS[0])
    assert not list(pictures_from_bytes(iter([b"ffconcat version 1.0\nfile local.ts\n"]), Deadline(60)))


@given(st.text() | st.from_regex(r"Mon, \d{1,3} Jan \d{1,12} \d\d:\d\d:\d\d [+-]\d{1,9}", fullmatch=True))
def test_any_retry_after_is_within_a_day(header):
    assert 0 <= (retry_after(header, 1e9) or 0) <= 86400


@pytest.mark.parametrize("order", [1, -1])
def test_a_plain_key_is_used_where_drm_is_offered_too(order):
    keys = [
        b'#EXT-X-KEY:METHOD=AES-128,URI="plain",KEYFORMAT="identity"',
        b'#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://a",KEYFORMAT="com.apple.streamingkeydelivery"',
    ]
    assert parse(b"\r\n".join([b"#EXTM3U", *keys[::order], b"#EXTINF:1,", b"a"])).segments[0].key_uri == "plain"
    with pytest.raises(FetchError, match="DRM"):
        parse(b"\n".join([b"#EXTM3U", keys[1], b"#EXTINF:1,", b"a"]))
