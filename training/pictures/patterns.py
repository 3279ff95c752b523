"""Random colours and textures, for cloth, floors and walls."""

from __future__ import annotations

import colorsys

import numpy as np
from PIL import Image, ImageDraw

from shapewright.arrays import Floats

SIDE = 256


def colour(random: np.random.Generator, brightest: float = 1.0) -> Floats:
    """In sRGB. Most things indoors are grey, beige or brown."""
    hue = random.random() if random.random() < 0.5 else random.normal(0.08, 0.03) % 1
    saturation = 0.9 * random.random() ** 1.8
    return np.array(colorsys.hsv_to_rgb(hue, saturation, brightest * random.beta(1.4, 1)), "f4")


def noise(random: np.random.Generator, across: int, down: int, side: int = SIDE) -> Floats:
    """[side, side] smooth, with that many bumps each way."""
    coarse = Image.fromarray(random.standard_normal((down, across), np.float32))
    return np.asarray(coarse.resize((side, side), Image.Resampling.BILINEAR))


def _scattered(random: np.random.Generator, ground: Floats) -> Floats:
    """Dead leaves, which have the statistics of natural pictures."""
    inks = [tuple((255 * colour(random)).astype(int)) for _ in range(random.integers(2, 7))]
    image = Image.new("RGB", (SIDE, SIDE), tuple((255 * ground).astype(int)))
    pen, size = ImageDraw.Draw(image), np.exp(random.uniform(1, 2.8))
    draw = pen.ellipse if random.random() < 0.6 else pen.rectangle
    for _ in range(min(int(5000 / size**1.4), 500)):
        corner, sides = random.uniform(-10, SIDE, 2), size * np.exp(random.normal(0.4, 0.5, 2))
        draw([*corner, *(corner + sides)], inks[random.integers(len(inks))])
    return np.asarray(image, np.float32) / 255


def _ruled(random: np.random.Generator, ground: Floats) -> Floats:
    """Stripes, planks, tiles or checks."""
    pitches = np.exp(random.uniform(1.5, 4, 2))
    pitches[1] = random.choice([pitches[0], 5 * pitches[0], 999])
    x, y = np.arange(SIDE) / pitches[:, None]
    shades = 1 + random.uniform(0, 0.15) * random.standard_normal((64, 64, 1), np.float32)
    cells = ground * shades[y.astype(int)][:, x.astype(int)]
    width = random.choice([0.06, 0.15, 0.5])
    is_line = (x % 1 > 1 - width) ^ (y % 1 > 1 - width)[:, None]
    ink = colour(random) if random.random() < 0.35 else ground * random.uniform(0.4, 0.9)
    return np.where(is_line[..., None], ink, cells).astype(np.float32)


def pattern(random: np.random.Generator, ground: Floats, bold: float) -> Floats:
    """[SIDE, SIDE, 3] in sRGB. With the chance `bold`, it has more than a grain."""
    drawn = ground[None, None]
    if random.random() < bold:
        drawn = (_ruled if random.random() < 0.6 else _scattered)(random, ground)
    across = int(np.exp(random.uniform(3, 5.4)))
    grain = noise(random, across, max(across // int(random.choice([1, 1, 12])), 2))
    grain = random.exponential(0.045) * grain + random.uniform(0, 0.05) * noise(random, 7, 7)
    return np.asarray(drawn * (1 + grain[..., None].astype(np.float32)))
