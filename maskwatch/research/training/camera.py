"""What a cheap outdoor camera and its codec do to a picture."""

import io
import math
from enum import IntEnum

import av
import cv2
import numpy as np
import simplejpeg

from inference.pictures import Pixels

RAMP = np.linspace(0, 1, 256)[:, None]
LUMA = np.array([[0.299, 0.587, 0.114]] * 3)
LAMP_COLOURS = ((255, 240, 210), (255, 200, 130), (230, 240, 255), (255, 90, 70), (110, 255, 200), (130, 170, 255))


class Light(IntEnum):
    DAY = 0
    DIM = 1
    GREY = 2
    """Without colour, as from an infrared camera."""


LIGHT_SHARES = (0.6, 0.15, 0.25)


def film(scene: Pixels, rng: np.random.Generator) -> tuple[Pixels, Light]:
    """The scene through a random camera, in a real one's order: light, lens, sensor, processing and then codec."""
    light = Light(rng.choice(len(Light), p=LIGHT_SHARES))
    dark = light == Light.DIM or (light == Light.GREY and rng.random() < 0.7)
    gain = rng.uniform(0.22, 0.7) if dark else rng.uniform(0.8, 1.2)
    haze = rng.uniform(0, 0.3) if rng.random() < 0.15 else 0.0
    tint = np.exp(rng.normal(0, 0.12 if dark else 0.04, 3))
    curve = (RAMP ** math.exp(rng.normal(0.02, 0.2)) * (1 - haze) + haze * 0.55) * gain * tint
    picture = cv2.LUT(scene, np.clip(curve * 255, 0, 255).astype(np.uint8)[None])
    if dark and rng.random() < 0.4:
        add_lamps(np.asarray(picture, np.uint8), rng)
    if (roll := rng.random()) < (0.55 if dark else 0.2):
        picture = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.4, 1.0))
    elif roll > 0.96:
        picture = cv2.blur(picture, (3, 1))
    if dark or rng.random() < 0.15:
        noise = rng.standard_normal(scene.shape, np.float32) * rng.uniform(1, 7 if dark else 4)
        picture = cv2.add(picture, noise, dtype=cv2.CV_8U)
    saturation = 0.0 if light == Light.GREY else rng.uniform(0.6, 1.3)
    automatic_gain = max(rng.uniform(0.6, 1) / gain, 1) if dark and rng.random() < 0.25 else 1
    picture = cv2.transform(picture, (np.eye(3) * saturation + (1 - saturation) * LUMA) * automatic_gain)
    if rng.random() < 0.1:
        sharpening = rng.uniform(0.3, 1.0)
        picture = cv2.addWeighted(picture, 1 + sharpening, cv2.blur(picture, (3, 3)), -sharpening, 0)
    pixels = np.asarray(picture, np.uint8)
    if (roll := rng.random()) < 0.45:
        pixels = keyframe(pixels, int(rng.integers(20, 31 if dark else 35)))
    elif roll < 0.9:
        pixels = jpeg(pixels, int(rng.integers(45, 95)))
    return pixels, light


def jpeg(pixels: Pixels, quality: int) -> Pixels:
    """Through JPEG and back."""
    return np.asarray(simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(pixels, quality, colorsubsampling="420")))


def keyframe(pixels: Pixels, quantiser: int) -> Pixels:
    """Through H.264 and back."""
    height, width = pixels.shape[:2]
    even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    options = {"qp": str(quantiser), "preset": "veryfast", "x264-params": "ipratio=1:threads=1"}
    with av.open(data := io.BytesIO(), "w", "h264") as video:
        stream = video.add_stream("libx264", options=options)
        stream.codec_context.height, stream.codec_context.width = even.shape[:2]
        video.mux(stream.encode(av.VideoFrame.from_ndarray(even)) + stream.encode())
    with av.open(io.BytesIO(data.getvalue()), "r", "h264") as sent:
        return np.asarray(next(sent.decode(video=0)).to_ndarray(format="rgb24")[:height, :width], np.uint8)


def add_lamps(scene: Pixels, rng: np.random.Generator) -> None:
    """Small glowing blobs, which at night are what most often passes for a face."""
    for _ in range(rng.integers(0, 9)):
        side = int(rng.integers(8, 26))
        x, y = rng.integers(0, len(scene) - side, 2)
        bell = np.exp(-(np.linspace(-2.2, 2.2, side) ** 2))
        glow = np.outer(bell, bell ** rng.uniform(1, 2)) * cv2.resize(rng.random((5, 5)) ** 2, (side, side))
        light = glow[..., None] * rng.uniform(1, 4) * LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))]
        patch = scene[y : y + side, x : x + side]
        patch[:] = np.minimum(patch + light, 255)
