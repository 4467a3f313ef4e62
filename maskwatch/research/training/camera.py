"""What a cheap outdoor camera and its codec do to a picture."""

import io
import math

import av
import cv2
import numpy as np
import simplejpeg

from inference.pictures import Pixels

RAMP = np.linspace(0, 1, 256)[:, None]
LUMA = np.array([[0.299, 0.587, 0.114]] * 3)
LAMP_COLOURS = ((255, 240, 210), (255, 200, 130), (230, 240, 255), (255, 90, 70), (110, 255, 200), (130, 170, 255))


def degrade(scene: Pixels, rng: np.random.Generator) -> Pixels:
    night = rng.random() < 0.15
    gain = rng.uniform(0.25, 0.7) if night else rng.uniform(0.8, 1.25)
    haze = rng.uniform(0, 0.35) if rng.random() < 0.22 else 0.0
    curve = RAMP ** math.exp(rng.normal(0.03, 0.27)) * gain * np.exp(rng.normal(0, 0.12 if night else 0.06, 3))
    picture = cv2.LUT(scene, np.clip((curve * (1 - haze) + haze * 0.55) * 255, 0, 255).astype(np.uint8)[None])
    if night:
        add_lamps(np.asarray(picture, np.uint8), rng)
    if (roll := rng.random()) < 0.22:
        picture = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.4, 1.2))
    elif roll < 0.28:
        picture = cv2.blur(picture, (3, 1))
    elif roll < 0.4:
        amount = rng.uniform(0.3, 1.0)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0)
    saturation = 0.0 if rng.random() < 0.08 else rng.uniform(0.55, 1.35)
    picture = cv2.transform(picture, (np.eye(3) * saturation + (1 - saturation) * LUMA).astype(np.float32))
    if rng.random() < 0.6:
        data = simplejpeg.encode_jpeg(picture, int(rng.integers(25, 92)), colorsubsampling="420", fastdct=True)
        picture = simplejpeg.decode_jpeg(data)
    return np.asarray(picture, np.uint8)


def starve(scene: Pixels, rng: np.random.Generator) -> Pixels:
    """A camera short of light or of bits: dim, noisy, perhaps infrared, perhaps turned up again and sent as video."""
    gain = rng.uniform(0.2, 0.7) if rng.random() < 0.55 else 1.0
    picture = scene * np.float32(gain)
    if gain < 1 or rng.random() < 0.2:
        picture += rng.standard_normal(scene.shape, np.float32) * rng.uniform(1, 6)
    if grey := rng.random() < 0.45:
        picture = np.asarray(cv2.transform(picture, LUMA), np.float32)
    if rng.random() < 0.35:
        picture *= rng.uniform(0.6, 1) / gain
    pixels: Pixels = picture.clip(0, 255).astype(np.uint8)
    return keyframe(pixels, int(rng.integers(24, 39))) if rng.random() < (0.25 if grey or gain < 1 else 1) else pixels


def keyframe(pixels: Pixels, quantiser: int) -> Pixels:
    """Through H.264 and back."""
    height, width = pixels.shape[:2]
    even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    with av.open(data := io.BytesIO(), "w", "h264") as video:
        stream = video.add_stream("libx264", options={"qp": str(quantiser), "x264-params": "ipratio=1:threads=1"})
        stream.height, stream.width = even.shape[:2]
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
