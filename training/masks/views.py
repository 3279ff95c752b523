"""Labelled masks of 3D chairs, as a camera sees them."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from shapewright.arrays import Floats, Ints
from shapewright.files.meshes import read_mesh
from shapewright.geometry.axes import Y_UP
from shapewright.geometry.faces import halves
from shapewright.geometry.raster import nearest_faces
from shapewright.pictures import camera
from shapewright.pictures.frames import FILLED, THIN
from shapewright.pictures.regions import ARMS, BACK, LEGS, REGIONS, SEAT, face_regions
from shapewright.shapes.shape import Shape

from ..kit_model.corpus import Corpus
from ..kit_model.designs import generator
from ..kit_model.sources import Source
from ..parallel import each

LABELS = REGIONS
# The first pattern that matches a part's label gives its rule.
RULES = {
    "arm*": (ARMS, ARMS, ARMS),
    "back_frame": (LEGS, BACK, BACK),
    "back_posts": (LEGS, BACK, BACK),
    "back*": (BACK, BACK, BACK),
    "*_rail": (BACK, BACK, BACK),
    "headrest*": (BACK, BACK, BACK),
    "spine": (LEGS, BACK, BACK),
    "wings": (BACK, BACK, BACK),
    "seat*": (SEAT, BACK, SEAT),
    "shell": (SEAT, BACK, SEAT),
    "cushion": (SEAT, BACK, SEAT),
    "dust_cover": (SEAT, SEAT, SEAT),
    "buttons": (SEAT, BACK, SEAT),
    "nails": (SEAT, BACK, ARMS),
    "screws": (LEGS, BACK, SEAT),
    "aprons": (SEAT, SEAT, SEAT),
    "front_legs": (LEGS, ARMS, ARMS),
    "rear_legs": (LEGS, BACK, BACK),
    "*": (LEGS, BACK, ARMS),
}
FINER = 3  # samples along a pixel's side


@dataclass(frozen=True)
class Viewing:
    side: int  # pixels
    count: int  # views of each shape
    headings: tuple[float, float] = (-105, 105)  # degrees from the front
    sloppiness: float = 0.0  # how far the framing may be out, as a share of the side


def rule(label: str) -> tuple[int, int, int]:
    return next(labels for pattern, labels in RULES.items() if fnmatchcase(label, pattern))


def face_labels(shape: Shape) -> Ints:
    rules = {part.label: rule(part.label) for part in shape.layout.parts}
    return face_regions(rules, shape.layout, shape.positions)


def _views(
    positions: Floats, triangles: Ints, labels: Ints, viewing: Viewing, random: np.random.Generator
) -> Ints:
    """[count, side, side]"""
    side, fine, masks = viewing.side, viewing.side * FINER, []
    for _ in range(viewing.count):
        elevation = max(random.uniform(-8, 32), 0)
        angles = [
            *np.radians([random.uniform(*viewing.headings), elevation]),
            random.uniform(0, 0.6),
            0,
        ]
        slack = viewing.sloppiness * random.random() ** 2
        middle = fine * (0.5 + slack * random.uniform(-0.5, 0.5, 2))
        span = fine * (FILLED - slack * random.uniform(-0.3, 1))
        points = camera.project(
            positions, camera.framing(positions, np.array(angles), middle, span)
        )
        faces = nearest_faces(points, triangles, (fine, fine))[0]
        shown = np.append(labels, 0)[faces].reshape(side, FINER, side, FINER)
        shares = np.array([(shown == label).mean((1, 3)) for label in range(1, 1 + len(LABELS))])
        masks.append((1 + shares.argmax(0)) * (shares.sum(0) >= THIN))
    return np.array(masks, np.uint8)


def _preset_views(source: Source, shapes: int, stream: int, viewing: Viewing, number: int) -> Ints:
    corpus, presets = Corpus(source.catalogue), source.catalogue.presets
    random, masks = generator(stream, (preset := presets[number]).name), []
    for _ in range(max(1, round(shapes * preset.share / sum(p.share for p in presets)))):
        shape = corpus.shape(corpus.catalogue.textbook(preset, random))
        triangles = halves(shape.layout.quads)
        masks.append(
            _views(shape.positions, triangles, face_labels(shape).repeat(2), viewing, random)
        )
    return np.concatenate(masks)


def corpus_views(source: Source, shapes: int, stream: int, viewing: Viewing) -> Ints:
    """About that many textbook shapes, in the presets' shares."""
    views = partial(_preset_views, source, shapes, stream, viewing)
    return np.concatenate(each(views, range(len(source.catalogue.presets)), "views"))


def mesh_views(viewing: Viewing, path: Path) -> Ints:
    """A mesh has no labels, so all of it is 1."""
    mesh = read_mesh(path)
    triangles = mesh.corners[mesh.fans()]
    random = np.random.default_rng([*path.name.encode()])
    positions = (mesh.positions @ Y_UP).astype(np.float32)
    return _views(positions, triangles, np.ones(len(triangles), int), viewing, random)
