"""What is round a subject in a photo: a backdrop or a room, clutter, borders and captions."""

from __future__ import annotations

import io
import math
import string
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from shapewright.arrays import Floats
from shapewright.pictures.backbone import SIDE

from . import patterns

Random: TypeAlias = np.random.Generator


def _image(colours: Floats) -> Image.Image:
    return Image.fromarray((255 * colours.clip(0, 1)).astype(np.uint8))


def _ink(random: Random) -> tuple[int, ...]:
    return tuple((255 * patterns.colour(random)).astype(int).tolist())


def backdrop(random: Random) -> Image.Image:
    if random.random() < 0.6:
        return Image.new("RGB", (SIDE, SIDE), "white")
    ground = patterns.colour(random) ** random.choice([0.3, 1])
    return _image(ground * (1 + 0.06 * patterns.noise(random, 2, 3, SIDE)[..., None]))


def room(random: Random, horizon: float) -> Image.Image:
    """The wall meets the floor at that row."""
    wall = _image(patterns.pattern(random, patterns.colour(random) ** 0.6, 0.3)[:SIDE, :SIDE])
    pen, slope = ImageDraw.Draw(wall), random.normal(0, 0.2)
    for _ in range(random.integers(9)):  # doors, shelves, pictures and skirting boards
        (x, y), (wide, tall) = random.uniform(-50, SIDE, 2), np.exp(random.uniform(1, 5.3, 2))
        drop = slope * wide
        corners = [(x, y), (x + wide, y + drop), (x + wide, y + tall + drop), (x, y + tall)]
        pen.polygon(corners, _ink(random), _ink(random))
    floor = patterns.pattern(random, patterns.colour(random), 0.65)
    rows, columns = np.indices((SIDE, SIDE))
    far, turn = 1 / (rows / SIDE + random.uniform(0.3, 1.2)), random.uniform(0, np.pi)
    places = ((columns - SIDE / 2) * far + 420j * far) * np.exp(1j * turn)
    floor = floor[places.real.astype(int) % patterns.SIDE, places.imag.astype(int) % patterns.SIDE]
    bend = slope * np.abs(columns - random.uniform(0, SIDE))
    return Image.composite(_image(floor), wall, Image.fromarray(rows > horizon + bend))


def placed(thing: Image.Image, random: Random, size: float, foot: float) -> Image.Image:
    """A cut-out of that longer side, standing on that row, and not in the middle."""
    thing = thing.crop(thing.getbbox())
    wide, tall = (max(round(side * size / max(thing.size)), 1) for side in thing.size)
    middle = SIDE / 2 + random.choice([-1, 1]) * random.uniform(0.2, 0.6) * SIDE
    layer = Image.new("RGBA", (SIDE, SIDE))
    layer.paste(thing.resize((wide, tall)), (round(middle - wide / 2), round(foot - tall)))
    return layer


def shadowed(scene: Image.Image, thing: Image.Image, random: Random) -> Image.Image:
    """The cut-out over the scene, and over its shadow on the floor, or a flash's on the wall."""
    scene, alpha = scene.copy(), thing.getchannel("A")
    if (box := alpha.getbbox()) and random.random() < 0.8:
        foot, flat, lean = box[3], random.uniform(2.5, 6), random.normal(0, 1.2)
        floor = (1, lean, -lean * foot, 0, flat, foot * (1 - flat))
        wall = (1, 0, random.normal(0, 7), 0, 1, random.normal(0, 4))
        matrix = floor if random.random() < 0.8 else wall
        shadow = alpha.transform(alpha.size, Image.Transform.AFFINE, matrix)
        shadow = shadow.filter(ImageFilter.GaussianBlur(math.exp(random.uniform(0, 2.4))))
        dark = random.uniform(0.1, 0.75)
        scene.paste("black", mask=shadow.point([round(dark * value) for value in range(256)]))
    scene.paste(thing, mask=alpha)
    return scene


def cluttered(
    scene: Image.Image, things: Sequence[Image.Image], size: float, foot: float, random: Random
) -> Image.Image:
    """Behind a subject of that size, whose feet are on that row."""
    for number in random.integers(len(things), size=random.integers(5)) if things else ():
        row = foot - size * random.uniform(0.1, 0.6)
        layer = placed(things[number], random, size * random.uniform(0.3, 1.5), row)
        scene = shadowed(scene, layer, random)
    return scene.filter(ImageFilter.GaussianBlur(float(random.choice([0, 0, 0.6, 1.2]))))


def captioned(scene: Image.Image, random: Random) -> None:
    letters = random.choice([*string.ascii_letters, *"     0123456789"], random.integers(4, 26))
    font = ImageFont.load_default(random.uniform(7, 20))
    place = random.uniform(-10, 0.6 * SIDE), SIDE * random.beta(0.4, 0.3) - 10
    ImageDraw.Draw(scene).text(place, "".join(letters), _ink(random), font)


def bordered(scene: Image.Image, box: Sequence[float], random: Random) -> None:
    """The picture ends near the subject's box, or now and then within it."""
    pen, ink = ImageDraw.Draw(scene), random.choice(np.array([_ink(random), (0,) * 3, (255,) * 3]))
    for side, (edge, way) in enumerate(zip(box, (-1, -1, 1, 1), strict=True)):
        if random.random() < (0.3 if side % 2 else 0.8):
            bar = [-99.0, -99.0, SIDE + 99.0, SIDE + 99.0]
            bar[(side + 2) % 4] = edge + way * random.uniform(-4, 36)
            pen.rectangle(bar, tuple(ink.tolist()))


def photographed(scene: Image.Image, is_indoors: bool, random: Random) -> Image.Image:
    """With a camera's faults."""
    colours = np.asarray(scene, np.float32) / 255
    if is_indoors:
        light = np.exp(random.normal(-0.05, 0.2) + random.normal(0, 0.06, 3)).astype(np.float32)
        colours *= light * np.exp(0.14 * patterns.noise(random, 3, 3, SIDE))[..., None]
        colours += random.exponential(0.008) * random.standard_normal(colours.shape, np.float32)
    scene = _image(colours.clip(0) ** float(np.exp(random.normal(0, 0.2))))
    if random.random() < 0.05:
        scene = scene.convert("L").convert("RGB")
    if random.random() < 0.15:
        scene = scene.resize((int(random.integers(80, 180)),) * 2).resize((SIDE, SIDE))
    if random.random() < 0.5:
        scene.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(45, 98)))
        scene = Image.open(file).convert("RGB")
    return scene
