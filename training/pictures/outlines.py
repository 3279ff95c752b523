"""Training silhouettes: of the subjects of photos, and doodles."""

from __future__ import annotations

import string
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapewright.arrays import Flags, Floats
from shapewright.geometry.raster import nearest_faces, windings
from shapewright.pictures import camera
from shapewright.pictures.answers import COARSE
from shapewright.pictures.contours import contours
from shapewright.pictures.frames import FILLED, Frame, bounds

from .scenes import Cast, Caster, Example, stacked, truth
from .subjects import Subject

FINE, VIEWS = 2 * COARSE, 8  # pixels; and of each subject
SHARES = np.array([0.62, 0.17, 0.08, 0.03, 0.1])
FURTHEST_ROUND = np.radians(100)  # past this a silhouette is as well explained from the front


def _silhouette(subject: Subject, angles: Floats) -> Flags:
    view = camera.framing(subject.positions, angles, np.full(2, FINE / 2), FILLED * FINE)
    if not (shape := subject.shape):
        points = camera.project(subject.positions, view)
        return nearest_faces(points, subject.triangles, (FINE, FINE))[0] >= 0
    flat = camera.project(shape.positions, view)[:, :2]
    layers, ends = contours(shape.layout, flat[None])
    return windings(flat, ends, layers, 1, (FINE, FINE))[0] > 0


def _doodle(random: np.random.Generator) -> Flags:
    """Blobs, polygons, rings, strokes and letters, each begun on what is there."""
    pen = ImageDraw.Draw(image := Image.new("L", (2 * FINE, 2 * FINE)))
    middle, size = np.full(2, float(FINE)), 0.35 * FINE
    for _ in range(random.choice([1, 2, 3, 4, 6, 9, 14])):
        half, kind = size * np.exp(random.normal(0, 0.4, 2)), random.integers(7)
        box, width = [*(middle - half), *(middle + half)], int(random.integers(2, 12))
        corners = (middle + half * random.normal(0, 1, (random.integers(3, 9), 2))).ravel().tolist()
        if kind < 3:
            pen.ellipse(box, 255 if kind else None, 255, width)
        elif kind == 3:
            pen.rectangle(box, 255)
        elif kind == 4:
            pen.polygon(corners, 255)
        elif kind == 5:
            pen.line([*middle, *corners], 255, width, "curve")
        else:
            text = "".join(random.choice([*string.ascii_letters], random.integers(1, 5)))
            font = ImageFont.load_default(2 * size + 8)
            pen.text(tuple(middle), text, 255, font, "mm", stroke_width=width // 4)
        middle = random.choice(np.argwhere(np.asarray(image))[:, ::-1]).astype(float)
        size = FINE * np.exp(random.uniform(-2.8, -1.1))
    return np.asarray(image) > 0


def _creature(random: np.random.Generator) -> Flags:
    """A body on legs, with a neck, is what is most easily taken for a chair."""
    pen = ImageDraw.Draw(image := Image.new("L", (3 * FINE, 3 * FINE)))
    middle, (long, deep) = FINE * (1.5 + 1.5j), FINE * random.uniform([0.12, 0.09], [0.45, 0.22])

    def limb(place: complex, heading: float, lengths: Floats, girth: float, bend: float) -> complex:
        """A tapering row of discs. Returns its end."""
        for length in lengths.tolist():
            step = np.exp(1j * (heading := heading + random.normal(0, bend)))
            for _ in range(int(length / 2)):
                place, girth = place + 2 * step, max(0.96 * girth, thinnest)
                pen.circle((place.real, place.imag), girth, 255)
        return place

    thinnest = deep * random.uniform(0.8, 1)
    limb(middle - long, 0, np.array([long, long]), deep, 0.12)
    thinnest = random.uniform(1.5, 6)
    for end in (-1, 1, -1, 1)[: random.choice([2, 3, 4, 4])]:
        lengths = FINE * random.uniform(0.15, 0.32, 2)
        limb(middle + end * long, np.pi / 2, lengths, 0.6 * deep, random.uniform(0.05, 0.4))
    limb(middle - long - 0.6j * deep, random.uniform(1.6, 3.6), long * random.random(2), 4, 0.4)
    thinnest, neck = deep * random.uniform(0.2, 0.55), FINE * random.uniform(0.1, 0.5, 1)
    head = limb(middle + long, random.uniform(-1.5, 0.3), neck, 0.9 * deep, 0.1)
    limb(head, random.uniform(-0.2, 1.2), FINE * random.uniform(0.04, 0.25, 1), 1.3 * thinnest, 0.1)
    return np.asarray(image) > 0


def _framed(mask: Flags) -> Floats:
    return (255 * Frame.round(bounds(mask)).cut(mask, COARSE)).astype(np.uint8)


def silhouettes(cast: Cast, seed: int, count: int) -> Example:
    """About that many, stacked."""
    caster, made = Caster(cast, seed), list[Example]()
    random = caster.random
    while len(made) < count:
        subject = caster.subject(SHARES)
        for _ in range(VIEWS):
            angles = caster.angles(subject, random.random() < 0.2)
            angles[camera.HEADING] = random.uniform(-FURTHEST_ROUND, FURTHEST_ROUND)
            if random.random() < 0.15:  # as a draughtsman has it
                angles *= [0, 0.2, 0.1, 0]
                angles[camera.HEADING] = random.integers(-1, 2) * np.pi / 2
            if (mask := _silhouette(subject, angles)).any():
                made.append(truth(caster.model, subject, angles) | {"cover": _framed(mask)})
        nothing = truth(caster.model, replace(subject, is_seating=False), angles)
        made.append(nothing | {"cover": _framed(_doodle(random))})
        if random.random() < 0.4:
            made.append(nothing | {"cover": _framed(_creature(random))})
    return stacked(made)
