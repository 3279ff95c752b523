"""What real shapes teach the corpus.

There are only a few for each style, so they teach twice. Each one draws a share of its style's
shapes towards itself. And all together they show how much further real proportions stray than the
corpus's do, which every style then learns as random warps.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from shapewright.arrays import Floats, components, length
from shapewright.geometry.clouds import scatter
from shapewright.geometry.faces import area_normals, sides, triangulate
from shapewright.inference import warp
from shapewright.model.template import Part
from shapewright.shapes.layout import Layout

from ..shapes import ShapeSet, StyleShapes, vertices_of
from .fits import RealFit

SHARE, MOST_SHARE = 0.12, 0.4  # of a style's shapes: for one real shape, and for all of them
OWN = 0.5  # how much of its own design a shape keeps when it is drawn to a real one
SLIP = 0.003  # metres that the furthest warp may move a member within its joint
FURTHEST = 2.5  # deviations
THINNEST = 0.72  # a part's least girth, against its style's usual one
STRANGEST = 3.0  # the greatest weight of a warp term in a shape that is still of its style
Keypoints = Mapping[str, Floats]


def _terms(points: Floats, waist: float) -> Floats:
    """[..., 3, T], without the swelling, which would bring thin members through their hosts."""
    flat = points.reshape(-1, 3)
    return warp.terms(flat, 0 * flat, waist)[..., :-1].reshape(*points.shape, -1)


class _Typical:
    """A style's mean shape, and how the warp's terms act on it."""

    def __init__(self, shapes: StyleShapes, parts: Mapping[str, Part]) -> None:
        self.style, self.parts = shapes.style, parts
        self.mean = {name: points.mean(0) for name, points in shapes.keypoints.items()}
        layout = Layout([parts[name] for name in self.style.usual.parts], "high")
        self.waist = warp.waist(vertices_of(layout.parts, self.mean), layout.quads)
        self._layout = layout

    def weights(self, shapes: Sequence[Keypoints]) -> Floats:
        """[N, T] the warps that bring the mean shape's surface nearest to those shapes'."""
        mean, triangles = (
            vertices_of(self._layout.parts, self.mean),
            triangulate(self._layout.quads),
        )
        points, chosen, mix, _ = scatter(mean, triangles, 0.05)
        moves = np.array([vertices_of(self._layout.parts, shape) - mean for shape in shapes])
        moves = np.einsum("pc,npci->npi", mix, moves[:, triangles[chosen]]).reshape(len(shapes), -1)
        rows = _terms(points, self.waist).reshape(moves.shape[1], -1)
        damping = len(rows) * 0.001**2 * np.eye(rows.shape[1])
        return np.linalg.solve(rows.T @ rows + damping, rows.T @ moves.T).T

    def _girths(self, shape: Keypoints) -> Floats:
        """Each part's volume over its area."""
        girths = []
        for part in map(self.parts.__getitem__, self.style.slots):
            vertices, quads = part.vertices(shape[part.name]), part.meshes[0].quads
            faces = area_normals(vertices, quads)
            girths.append((faces * vertices[quads].mean(1)).sum() / length(faces).sum())
        return np.array(girths)

    def cleaned(self, shape: Keypoints) -> Keypoints:
        """As near to `shape` as it gets from the mean with no member too thin, and in style."""
        thinning = 1 - (self._girths(shape) / self._girths(self.mean)).min()
        strangeness = np.abs(self.weights([shape])).max()
        share = 1 / max(1, thinning / (1 - THINNEST), strangeness / STRANGEST)
        return {name: mean + share * (shape[name] - mean) for name, mean in self.mean.items()}

    def limits(self) -> Floats:
        """[T] each term's greatest weight that keeps the joints.

        A straight member cannot follow a bend between its own vertices, and the copies of a turned
        part do not follow the warp at all.
        """
        layout = Layout([self.parts[name] for name in self.style.slots], "high")
        vertices, triangles = vertices_of(layout.parts, self.mean), triangulate(layout.quads)
        moves = {name: np.moveaxis(_terms(k, self.waist), -1, 0) for name, k in self.mean.items()}
        stored = vertices_of(layout.parts, moves)
        points, chosen, mix, _ = scatter(vertices, triangles, 0.01)
        corners = triangles[chosen]
        lag = np.einsum("pc,tpci->pit", mix, stored[:, corners]) - _terms(points, self.waist)
        member = components(sides(layout.quads), len(vertices))[corners[:, 0]]
        slot = layout.per_vertex(range(len(layout.parts)))[corners[:, 0]]
        together = np.zeros((len(layout.parts),) * 2, bool)
        for slots in map(self.style.slots_of, self.style.arrangements):
            together[np.ix_(slots, slots)] = True
        a, b = KDTree(points).query_pairs(0.006, output_type="ndarray").T
        joined = (member[a] != member[b]) & together[slot[a], slot[b]]
        slip = length((lag[a[joined]] - lag[b[joined]]).swapaxes(1, 2)).max(0, initial=1e-9)
        return np.asarray(SLIP / slip)


@dataclass(frozen=True)
class Augmentation:
    """For one style."""

    mean: Keypoints
    real: Sequence[Keypoints]
    waist: float
    bias: Floats  # [T] a warp is `bias + root @ N(0, I)`
    root: Floats  # [T, T]

    def augmented(self, shapes: StyleShapes, stream: int) -> StyleShapes:
        random = np.random.default_rng([stream, zlib.crc32(shapes.style.name.encode()), 1])
        normal = random.standard_normal((len(shapes), len(self.bias))).clip(-FURTHEST, FURTHEST)
        warps = (self.bias + normal @ self.root.T).astype(np.float32)
        drawn = random.random(len(shapes)) < min(SHARE * len(self.real), MOST_SHARE)
        towards = random.integers(max(len(self.real), 1), size=len(shapes))
        keypoints = {}
        for name, points in shapes.keypoints.items():
            rows = shapes.rows[name]
            moved = points + (_terms(points, self.waist) @ warps[rows, None, :, None])[..., 0]
            if (chosen := drawn[rows]).any():
                real = np.array([shape[name] for shape in self.real])[towards[rows[chosen]]]
                moved[chosen] = real + OWN * (points[chosen] - self.mean[name])
            keypoints[name] = moved
        return replace(shapes, keypoints=keypoints)


def augmented(shapes: ShapeSet, augmentations: Mapping[str, Augmentation], stream: int) -> ShapeSet:
    if not augmentations:
        return shapes
    return replace(
        shapes, styles=[augmentations[s.style.name].augmented(s, stream) for s in shapes.styles]
    )


def _relaxed(fit: RealFit, typical: _Typical, limits: Floats) -> Keypoints:
    """A mesh of unknown size is given its style's, and so teaches only its proportions."""
    weights = fit.warp[:-1].clip(-limits, limits)
    shape = {name: k + _terms(k, fit.waist) @ weights for name, k in fit.keypoints.items()}
    if fit.listed.true_size:
        return shape
    theirs, ours = (
        length(np.ptp(np.abs(np.concatenate([s[name] for name in typical.style.usual.parts])), 0))
        for s in (shape, typical.mean)
    )
    return {name: points * ours / theirs for name, points in shape.items()}


def learn(corpus: ShapeSet, fits: Sequence[RealFit]) -> dict[str, Augmentation]:
    """`corpus` has been taught nothing."""
    typical = {s.style.name: _Typical(s, corpus.parts) for s in corpus.styles}
    limits = {name: style.limits() for name, style in typical.items()}
    real: dict[str, list[Keypoints]] = {name: [] for name in typical}
    theirs, ours = [], []
    for fit in fits:
        style = typical[fit.style]
        real[fit.style].append(style.cleaned(_relaxed(fit, style, limits[fit.style])))
        theirs.append(style.weights(real[fit.style][-1:])[0])
    for shapes in corpus.styles:
        style = typical[shapes.style.name]
        rows = _with_usual_parts(shapes)[:100]
        own = style.weights([style.mean | shapes.known(row) for row in rows])
        ours += [own.T @ own / len(own)] * len(real[shapes.style.name])
    bias = np.mean(theirs, axis=0)
    values, vectors = np.linalg.eigh(np.cov(theirs, rowvar=False, bias=True) - np.mean(ours, 0))
    root = vectors * np.sqrt(np.maximum(values, 0))
    augmentations = {}
    for name, style in typical.items():
        share = np.minimum(limits[name] / (np.abs(bias) + FURTHEST * length(root) + 1e-9), 1)
        augmentations[name] = Augmentation(
            style.mean, real[name], style.waist, share * bias, share[:, None] * root
        )
    return augmentations


def _with_usual_parts(shapes: StyleShapes) -> list[int]:
    rows = np.concatenate([shapes.rows[name] for name in shapes.style.usual.parts])
    return np.argsort(-np.bincount(rows), kind="stable").tolist()
