"""A subject as a lit cut-out, quickly and without a renderer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from shapewright.arrays import Flags, Floats, unit
from shapewright.geometry.faces import area_normals
from shapewright.geometry.raster import nearest_faces
from shapewright.model.finishes import Material
from shapewright.pictures import camera

from . import patterns
from .subjects import Subject

FINER = 1.5  # samples along a pixel's side


@dataclass(frozen=True)
class Coat:
    material: Material
    texture: Floats  # sRGB


def coats(materials: Sequence[Material], random: np.random.Generator) -> list[Coat]:
    """Bare wood and metal keep near their own colours. Anything else may be of any."""
    made, common = [], patterns.colour(random)
    if is_all_one := random.random() < 0.3:
        common = np.full(3, random.choice([0.93, 0.88, 0.16, 0.22]), "f4")
        common = common if random.random() < 0.6 else patterns.colour(random)
    for role, material in enumerate(materials):
        colour = np.array(material.srgb, "f4")
        if material.end_grain or material.metalness:
            colour *= np.exp(random.normal(0, 0.18) + random.normal(0, 0.04, 3))
        elif is_all_one or random.random() < 0.6:
            colour = common if is_all_one else patterns.colour(random)
        bold = 0.2 * (role == 1 and material.roughness > 0.6)
        made.append(Coat(material, patterns.pattern(random, colour.clip(0, 0.95), bold)))
    return made


def _light(normals: Floats, coat: Coat, suns: Floats, sky: Floats) -> tuple[Floats, Floats]:
    """The diffuse light and the highlights, from normals in the camera's axes."""
    diffuse = (normals @ suns.T).clip(0).sum(1)
    roughness = max(coat.material.roughness, 0.25)
    halfway = unit(unit(suns) + np.array([0, 0, 1], "f4"))
    glints = (normals @ halfway.T).clip(0) ** (2 / roughness**3.5)
    row, column = ((normals[:, :2] * 0.49 + 0.5) * len(sky)).astype(int).T
    if coat.material.metalness:
        return 0.3 * diffuse + np.exp(1.2 * sky[row, column] - 1), glints.sum(1) * 0.5
    mirrored = np.exp(sky[row, column]) * (0.03 + 0.3 * (1 - normals[:, 2]) ** 3)
    return diffuse, (1 - roughness) ** 2 * (0.5 * glints.sum(1) + mirrored)


def _occlusion(depths: Floats, covered: Flags) -> Floats:
    """For each covered pixel. What lies behind its surroundings, in metres, is darker."""
    own, images = depths[covered], [Image.fromarray(x.astype("f4")) for x in (depths, covered)]
    shade = np.ones_like(own)
    for reach in (4, 16):
        blurs = (each.reduce(reach).resize(each.size, Image.Resampling.BILINEAR) for each in images)
        total, share = (np.asarray(blur)[covered] for blur in blurs)
        shade *= 1 - 0.6 * np.tanh(np.maximum(total / share - own, 0) * 40 / reach**0.5)
    return shade


def cut_out(
    subject: Subject, view: Floats, side: int, own: Sequence[Coat], random: np.random.Generator
) -> Image.Image:
    """RGBA. There is a coat for each role."""
    fine, axes = round(FINER * side), camera.axes(view)
    points, triangles = FINER * camera.project(subject.positions, view), subject.triangles
    roles = subject.roles
    if subject.shape:  # it is closed
        is_facing = area_normals(points, triangles)[:, 2] < 0
        triangles, roles = triangles[is_facing], roles[is_facing]
    faces, shown = nearest_faces(
        np.hstack([points, subject.normals @ axes]), triangles, (fine,) * 2
    )
    covered, shown = faces >= 0, shown.astype(np.float32)
    depths = shown[..., 2] / np.float32(FINER * np.exp(view[camera.ZOOM]))
    shade = _occlusion(depths, covered) ** random.uniform(0.4, 1.4)
    shown, roles = shown[covered], roles[faces[covered]]
    normals = unit(shown[:, 3:] * np.where(shown[:, 5:] < 0, np.float32(-1), np.float32(1)))
    suns = unit(random.normal([0, -0.7, 0.6], [0.7, 0.4, 0.3], (2, 3))).astype(np.float32)
    ambient = float(random.uniform(0.15, 0.65))
    suns *= (1 - ambient) * random.uniform(0.4, 0.9, (2, 1))
    sky, gloss = patterns.noise(random, 6, 6, 32), float(np.exp(random.normal(-0.3, 0.4)))
    # Textures slide with depth, so that they seem to lie on the surface.
    column, row = ((shown[:, :2] + 0.5 * shown[:, 2:3]) * 0.7).astype(int).T % patterns.SIDE
    linear = np.full((len(shown), 3), 0.015, np.float32)
    for role, coat in enumerate(own):
        at = np.flatnonzero(roles == role)
        diffuse, highlights = _light(normals[at], coat, suns, sky)
        diffuse = diffuse + ambient * (1 + 0.3 * normals[at] @ axes[2])
        colours = coat.texture[row[at], column[at]] ** 2
        linear[at] = (colours * diffuse[:, None] + gloss * highlights[:, None]) * shade[at, None]
    pixels = np.zeros((fine, fine, 4), np.uint8)
    pixels[covered, :3] = 255 * np.tanh(1.5 * linear.clip(0)) ** 0.55
    pixels[covered, 3] = 255
    return Image.fromarray(pixels).resize((side, side), Image.Resampling.HAMMING)
