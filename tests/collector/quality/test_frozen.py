"""A frozen picture counts once, and a quiet street counts every time."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from collector.decoding.quantiser import estimate_step
from maskwatch.simulation.pictures import encode, street, view, with_clock, with_noise
from maskwatch.simulation.quiet_streams import accepted, bit_rate, frozen, key_frames, live
from tests.collector.quality.test_usable import verdicts

CODECS = pytest.mark.parametrize("codec", ["h264", "h265"])


def test_a_frozen_picture_counts_once_until_it_thaws():
    ticking = [with_clock(view(0), seconds) for seconds in (0, 451, 4000)]
    assert verdicts([*ticking, view(1)]) == ["ok", "stale", "stale", "ok"]


def test_a_clock_along_the_bottom_or_new_compression_changes_nothing():
    flipped = [with_clock(view(0), seconds).transpose(Image.Transpose.ROTATE_180) for seconds in (0, 451)]
    assert verdicts(flipped) == ["ok", "stale"]
    assert verdicts([encode(view(0), quality=q) for q in (90, 80)]) == ["ok", "stale"]
    assert verdicts([encode(view(0), comment=text) for text in "ab"]) == ["ok", "stale"]


def test_two_old_pictures_in_turn_count_once_each():
    assert verdicts([view(0), view(1)] * 2) == ["ok", "ok", "stale", "stale"]


@pytest.mark.parametrize("light", [1, 0.15])
def test_a_quiet_street_is_not_frozen(light):
    empty = street(0).point(lambda level: level * light)
    assert set(verdicts(with_clock(with_noise(empty, n, 1), n) for n in range(5))) == {"ok"}


def test_a_frozen_still_counts_once_at_any_quality():
    assert verdicts([encode(view(0), quality=q) for q in (30, 20, 31, 75, 15, 95)]) == ["ok"] + ["stale"] * 5


def with_walker(scene, left, width=8):
    image = scene.copy()
    ImageDraw.Draw(image).rectangle([left, 200, left + width, 200 + 3 * width], "black")
    return image


def test_one_distant_walker_is_a_change():
    assert verdicts([street(0), with_walker(street(0), 300, 4)]) == ["ok", "ok"]


@CODECS
@pytest.mark.parametrize("brightening", [0.005, -0.005])
def test_an_empty_street_that_follows_the_daylight_counts_every_time(codec, brightening):
    assert accepted(key_frames(live(street(0), 6, brightening), codec, {"crf": "25"}, clock=True)) == [True] * 6


@CODECS
def test_once_an_empty_street_is_seen_to_follow_the_daylight_slow_change_is_enough(codec):
    assert accepted(key_frames(live(street(0), 9, 0.002), codec, {"crf": "27"}, clock=True))[4:] == [True] * 5


@CODECS
def test_a_picture_with_people_is_not_counted_again_for_so_slow_a_change(codec):
    empty = list(live(street(0), 3, 0.01))
    crowd = [with_noise(with_walker(street(0), 300), 0, gain=gain) for gain in (1.03, 1.031)]
    assert accepted(key_frames(empty + crowd, codec, {"crf": "27"}, clock=True)) == [True] * 4 + [False]


@CODECS
def test_daylight_shows_although_automatic_exposure_holds_the_brightness(codec):
    mean = np.asarray(street(0))[75:285].mean()
    scenes = [street(0).point(lambda level, n=n: mean + (level - mean) * (1 - 0.04 * n)) for n in range(4)]
    assert accepted(key_frames(map(with_noise, scenes, range(4)), codec, {"crf": "25"}, clock=True)) == [True] * 4


@pytest.mark.parametrize(
    ("codec", "encoder", "clock"),
    [("h264", {"qp": "23"}, False), ("h264", {"crf": "14"}, True), ("h265", {"qp": "16"}, True)],
)
def test_in_fine_video_sensor_noise_alone_is_a_change(codec, encoder, clock):
    assert accepted(key_frames(live(street(0), 4, 0), codec, encoder, clock)) == [True] * 4


@CODECS
@pytest.mark.parametrize("clock", [False, True])
@pytest.mark.parametrize("encoder", [{"crf": "18"}, bit_rate("60k"), bit_rate("400k"), bit_rate("5M")], ids=str)
def test_frozen_people_are_never_counted_again(codec, encoder, clock):
    crowd = with_walker(with_walker(view(0), 300), 420)
    assert accepted(key_frames(frozen(crowd, 6), codec, encoder, clock)) == [True] + [False] * 5


@CODECS
def test_a_freeze_at_dusk_counts_once_and_counting_resumes_after_it(codec):
    dusk = list(live(street(0), 5, -0.01))
    pictures = [*dusk[:3], *[with_walker(dusk[3], 300)] * 3, dusk[4]]
    assert accepted(key_frames(pictures, codec, bit_rate("800k"), clock=True)) == [True] * 4 + [False] * 2 + [True]


@CODECS
def test_in_coarse_video_a_walker_is_a_change(codec):
    pictures = [with_walker(street(0), 100 + number * 60) for number in range(5)]
    assert accepted(key_frames(pictures, codec, bit_rate("400k"), clock=True)) == [True] * 5


@CODECS
@pytest.mark.parametrize("quantiser", [18, 30])
def test_the_estimated_step_is_within_a_factor_of_two_of_the_encoders(codec, quantiser):
    (decoded,) = key_frames(frozen(view(0), 1), codec, {"qp": str(quantiser)}, clock=False)
    # Both encoders give a key frame a quantiser that is 3 lower.
    assert 0.5 < decoded.step / 2 ** ((quantiser - 3 - 4) / 6) < 2


def test_video_that_is_starved_of_bits_is_unusable():
    assert verdicts(key_frames(frozen(view(0), 1), "h264", {"qp": "51", "x264-params": "ipratio=1"}, False)) == [
        "unusable"
    ]


def test_padding_does_not_make_a_frame_seem_finer():
    grey = np.asarray(view(0).convert("L"))
    assert estimate_step(grey, bytes(9000) + b"\xff" * 90_000) == estimate_step(grey, bytes(9000))
