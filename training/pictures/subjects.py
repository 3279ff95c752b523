"""What the training pictures show: the model's own shapes, real meshes, and other things."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import trimesh

from shapewright.arrays import Floats, Ints, box_of
from shapewright.geometry.faces import halves
from shapewright.inference import warp
from shapewright.inference.sampling import Sampler
from shapewright.model.model import Model
from shapewright.recognition.inputs import rotation_by
from shapewright.shapes.shape import Shape

from ..recognition.specimens import Specimen, primitive, varied_requests

ROLES = ("frame", "upholstery", "hardware")  # any other is drawn dark, or as the frame
_LIKE = {"cane": 0, "rush": 0, "top": 0, "mesh": 1}
BULKY = 0.018  # metres: the least deviation across a real member that is taken for a cushion


@dataclass(frozen=True)
class Subject:
    """In metres, with Z up and the front towards -Y. Vertices are split along sharp edges."""

    positions: Floats
    normals: Floats
    triangles: Ints
    roles: Ints  # [T] indices into ROLES, or past them
    is_seating: bool
    style: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    latents: Floats | None = None  # those that all styles share
    shape: Shape | None = None  # if it is the model's own


def of_shape(shape: Shape, is_seating: bool) -> Subject:
    layout = shape.layout
    vertices = np.empty(layout.normal_quads.max() + 1, int)
    vertices[layout.normal_quads] = layout.quads
    numbers = {role: number for number, role in enumerate(ROLES)} | _LIKE
    roles = layout.per_face([numbers.get(part.role, len(ROLES)) for part in layout.parts])
    mesh = shape.positions[vertices], shape.normals(), halves(layout.normal_quads)
    return Subject(*mesh, roles.repeat(2), is_seating, shape=shape)


def sampled(model: Model, seed: int) -> Iterator[Subject]:
    """Warped, as real seats are beside the model's."""
    assert model.priors
    random = np.random.default_rng(seed)
    for request in varied_requests(model, seed):
        drawn = Sampler(model, request).drawn(0)
        (arrangement,), weights = drawn.arrangements, random.normal(0, 0.7, warp.TERMS)
        shape = warp.shape_of(model, "vae", arrangement, drawn.latents, weights, "medium")
        yield replace(
            of_shape(shape, True),
            style=arrangement.style,
            options=dict(arrangement.options),
            latents=model.priors.shared(arrangement.style, drawn.latents[0]),
        )


def _of_meshes(meshes: list[trimesh.Trimesh], roles: list[int], is_seating: bool) -> Subject:
    meshes = [trimesh.graph.smooth_shade(mesh, 0.7, None) for mesh in meshes]
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    return Subject(
        np.concatenate([mesh.vertices for mesh in meshes], dtype=np.float32),
        np.concatenate([mesh.vertex_normals for mesh in meshes], dtype=np.float32),
        np.concatenate([m.faces + s for m, s in zip(meshes, starts, strict=False)], dtype=np.int32),
        np.repeat(roles, [len(mesh.faces) for mesh in meshes]).astype(np.int8),
        is_seating,
    )


def of_specimen(real: Specimen) -> Subject:
    """Its bulky members are upholstered."""
    roles = np.zeros(len(real.triangles), int)
    for member in np.unique(real.members):
        own = real.points[real.members[real.owners] == member]
        if len(own) > 50 and np.linalg.eigvalsh(np.cov(own.T))[0] > BULKY**2:
            roles[real.members == member] = 1
    used = np.unique(roles).tolist()
    meshes = [trimesh.Trimesh(real.positions, real.triangles[roles == r]) for r in used]
    made = _of_meshes(meshes, used, real.kind == 0)
    return replace(made, style=real.style, options=real.options)


def _turned(random: np.random.Generator) -> trimesh.Trimesh:
    """As a vase, a bottle or a fish's body is."""
    heights = np.linspace(0, random.uniform(0.5, 1.2), 18)
    knots = np.exp(random.normal(-1.7, 0.6, random.integers(2, 7)))
    radii = np.interp(np.linspace(0, 1, 20), np.linspace(0, 1, len(knots)), knots)
    radii = np.convolve(radii, [1 / 3] * 3, "valid")
    radii[[0, -1]] *= random.random(2) < 0.5
    line = [(0, 0), *zip(radii + 0.003, heights, strict=True), (0, heights[-1])]
    return trimesh.creation.revolve(line, sections=16)


def oddment(seed: int) -> Subject:
    """A body with handles, spouts, fins or limbs."""
    random = np.random.default_rng([7, seed])
    is_turned = random.random() < 0.6
    meshes = [_turned(random) if is_turned else primitive(random.uniform(0.3, 1, 3), random)]
    if random.random() < 0.4:
        meshes[0].vertices = meshes[0].vertices @ rotation_by(random.normal(0, 1, 3))
    for _ in range(random.choice([0, 1, 2, 3, 5, 8])):
        extra = primitive(np.exp(random.uniform(-3, -0.3, 3)), random)
        extra.vertices = extra.vertices @ rotation_by(random.normal(0, 1.5, 3))
        extra.vertices += random.choice(meshes[random.integers(len(meshes)) // 2].vertices)
        meshes.append(extra)
    made = _of_meshes(meshes, random.choice(3, len(meshes), p=[0.4, 0.4, 0.2]).tolist(), False)
    low, high = box_of(made.positions)
    return replace(made, positions=made.positions - [*(low + high)[:2] / 2, low[2]])
