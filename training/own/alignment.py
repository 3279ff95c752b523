"""Turn, scale and move the shapes that do not stand as the others do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError
from scipy.spatial.transform import Rotation

from shapewright.arrays import Floats, length
from shapewright.geometry.planes import MIDDLE, UP
from shapewright.inference.registration.pose import turn
from shapewright.inference.registration.recognised import UNITS

from .labelled import Digest, moved
from .screening import Shapes

Shape = Mapping[str, Digest]
COMPARED = 200  # shapes that stand for the set
ASTRAY, CLEARLY = 0.25, 0.45  # in radii, from the usual heights; and the share of that to beat
EVENNESS = 0.3  # added to each label's share of the surface, so that small parts count too
FAR = 0.5  # diagonals from the usual place
# Ratios of size: to the median, beyond which the unit is another; to that and to look-alikes,
# beyond which a shape is out of scale; and the typical one to those, if each has its own scale.
OTHER_UNIT, OUT_OF_SCALE, ARBITRARY = 3.0, 1.7, 1.25
LOPSIDED = 0.01  # the share of a shape's harmonics that its mirror image may lack
HARMONICS, DEGREES = np.arange(5), np.radians(np.arange(360))
AXES = np.concatenate([UP[None], -UP[None], np.eye(3)[:2], -np.eye(3)[:2]])


def _points(shape: Shape) -> Floats:
    return np.concatenate([part.points for part in shape.values()]).astype(float)


def _spread(items: Sequence[object], most: int) -> slice:
    return slice(None, None, len(items) // most + 1)


class _Moments:
    """Of each label of each shape, about the shape's centre and in its radii. NaN, if absent."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.labels = sorted({label for shape in shapes for label in shape})
        shares = np.zeros((len(shapes), len(self.labels)))
        means, squares = np.zeros((*shares.shape, 3)), np.zeros((*shares.shape, 3, 3))
        for row, shape in enumerate(shapes):
            for label, part in shape.items():
                at, points = (row, self.labels.index(label)), part.points.astype(float)
                shares[at], means[at] = part.share + EVENNESS, points.mean(0)
                squares[at] = (points - means[at]).T @ (points - means[at]) / len(points)
        shares /= shares.sum(1, keepdims=True)
        self.centres = np.einsum("nl,nli->ni", shares, means)
        means -= self.centres[:, None]
        spreads = np.einsum("nlii->nl", squares) + (means**2).sum(-1)
        self.radii = np.sqrt((shares * spreads).sum(1)) + 1e-30
        scales = np.where(shares > 0, 1 / self.radii[:, None], np.nan)[..., None]
        self.means, self.squares = means * scales, squares * scales[..., None] ** 2

    def heights(self, rows: slice | list[int], ups: Floats) -> Floats:
        """[N, ups, 2 labels] each label's mean height and its deviation, for each way up."""
        variances = np.einsum("ui,nlij,uj->nul", ups, self.squares[rows], ups)
        return np.concatenate(
            [np.einsum("ui,nli->nul", ups, self.means[rows]), np.sqrt(np.abs(variances))], axis=2
        )


def _distances(ours: Floats, theirs: Floats) -> Floats:
    """[..., M] over what both have. With nothing in common, it is 1."""
    gaps = ours[..., None, :] - theirs
    common = np.isfinite(gaps).sum(-1)
    return np.where(common, np.sqrt(np.nansum(gaps**2, -1) / np.maximum(common, 1)), 1)


def _resting(shape: Shape) -> Floats:
    """The ways up in which it would lie on the largest faces of its convex hull."""
    try:
        hull = ConvexHull(points := _points(shape))
    except QhullError:
        return np.empty((0, 3))
    a, b, c = points[hull.simplices.T]
    return -hull.equations[np.argsort(-length(np.cross(b - a, c - a)))[:12], :3]


def _standing(shapes: Sequence[Shape], moments: _Moments) -> Floats:
    """[N, 3, 3] the turns that give each its labels at their usual heights."""
    usual = moments.heights(_spread(shapes, COMPARED), UP[None])[:, 0]
    turns = np.tile(np.eye(3), (len(shapes), 1, 1))
    upright = moments.heights(slice(None), UP[None])[:, 0]
    gaps = _distances(upright, np.nanmedian(upright, axis=0)[None])[:, 0]
    for row in np.flatnonzero(gaps > ASTRAY):
        ups = np.concatenate([AXES, _resting(shapes[row])])
        errors = np.median(_distances(moments.heights([row], ups)[0], usual), axis=1)
        errors[len(AXES) :] *= 1.25  # an axis is exact, and the hull only of some points
        if errors.min() < CLEARLY * errors[0]:
            turns[row] = Rotation.align_vectors(ups[errors.argmin()], UP)[0].as_matrix()
    return turns


def _harmonics(shape: Shape, labels: list[str], matrix: Floats, centre: Floats) -> Floats:
    """[labels, 3 heights, harmonics] complex, of the surface round the vertical. A turn of the
    shape by θ multiplies harmonic m by exp(i m θ)."""
    found = np.zeros((len(labels), 3, len(HARMONICS)), np.complex64)
    for label, part in shape.items():
        x, y, z = ((part.points - centre) @ matrix).astype(np.float32).T
        radii, heights = np.hypot(x, y), np.exp(-2 * (z - np.float32([[-1], [0], [1]])) ** 2)
        waves = np.vander((x + 1j * y) / (radii + 1e-9), len(HARMONICS), increasing=True)
        reach = radii / (radii + 0.1) / len(x)  # on the axis, a direction means nothing
        found[labels.index(label)] = (heights * reach) @ waves * (part.share + EVENNESS) ** 0.5
    return found.reshape(-1, len(HARMONICS))


def _headings(harmonics: Floats) -> Floats:
    """[N] the turns about the vertical that make the shapes face alike, with any mirror plane of
    theirs square to x or y."""
    waves = np.exp(1j * HARMONICS[:, None] * DEGREES).astype(np.complex64)
    energy = (np.abs(harmonics) ** 2).sum((1, 2))[:, None] + 1e-30
    # How far it is from its image in y = 0, after each turn.
    lopsided = (1 - ((harmonics**2).sum(1) @ waves**2).real / energy) / 2
    lopsided = np.minimum(lopsided, np.roll(lopsided, 90, axis=1))
    squared = lopsided[:, :90].argmin(1)
    least = lopsided.min(1)
    is_turned = (least < LOPSIDED) & (lopsided[:, 0] > 3 * least + LOPSIDED / 10)
    chosen = first = np.where(is_turned, (squared + 45) % 90 - 45, 0) % 360
    is_open = (least[:, None] > LOPSIDED) | ((np.arange(360) - first[:, None]) % 90 == 0)
    rows, has = np.arange(len(harmonics)), harmonics[..., :1] != 0
    harmonics = harmonics * (HARMONICS > 0)  # the first is the same after any turn
    energy = (np.abs(harmonics) ** 2).sum((1, 2))[:, None]
    for _ in range(8):
        usual = (harmonics * waves.T[chosen, None]).sum(0) / has.sum(0)
        agreement = ((harmonics * usual.conj()).sum(1) @ waves).real
        errors = energy + (has * np.abs(usual) ** 2).sum((1, 2))[:, None] - 2 * agreement
        best = np.where(is_open, errors, np.inf).argmin(1)
        chosen = np.where(errors[rows, best] < 0.75 * errors[rows, first], best, first)
    return DEGREES[chosen]


def _scales(radii: Floats, forms: Floats) -> Floats:
    """What to multiply each shape by. Sizes are kept where they go with the shapes' `forms`."""
    usual = np.quantile(radii, 0.5, method="lower")
    units = np.array([a / b for a in UNITS for b in UNITS])
    misses = np.abs(np.log(radii[:, None] * units / usual))
    scales = np.where(misses.min(1) < np.log(OUT_OF_SCALE), units[misses.argmin(1)], usual / radii)
    scales[np.abs(np.log(radii / usual)) < np.log(OTHER_UNIT)] = 1
    if len(radii) < 8:
        return scales
    sizes, some = np.log(radii * scales), _spread(radii, 4 * COMPARED)
    alike = KDTree(forms[some]).query(forms, 6)[1][:, 1:]
    excess = sizes - np.median(sizes[some][alike], axis=1)
    if np.median(np.abs(excess)) > np.log(ARBITRARY):
        return usual / radii
    is_out = np.minimum(np.abs(excess), np.abs(sizes - np.log(usual))) > np.log(OUT_OF_SCALE)
    return np.where(is_out, scales / np.exp(excess), scales)


def is_mirrored(shapes: Sequence[Shape], normal: Floats = MIDDLE.normal) -> bool:
    """Whether most of them are their own images, in the plane through their middle."""

    def holds(shape: Shape) -> bool:
        points = _points(shape)
        heights, tree = points @ normal, KDTree(points)
        images = (points - (2 * heights - heights.min() - heights.max())[:, None] * normal)[::8]
        return bool(tree.query(images)[0].mean() < 1.5 * tree.query(points[::8], [2])[0].mean())

    return bool(np.mean([*map(holds, shapes[_spread(shapes, 50)])]) >= 0.6)


def transformed(shapes: Shapes, matrices: Floats) -> Shapes:
    """Each by its matrix [4, 3]."""
    sources, digests = list(shapes.sources), list(shapes.digests)
    for row in np.flatnonzero(np.abs(matrices - np.eye(4, 3)).max((1, 2)) > 1e-9):
        sources[row] = sources[row].then(partial(moved, matrices[row]))
        digests[row] = {label: part.moved(matrices[row]) for label, part in digests[row].items()}
    return Shapes(sources, digests, shapes.set_aside)


def aligned(shapes: Shapes) -> tuple[Shapes, dict[str, str]]:
    """And what was done to each one that changed, by its name. Most must stand upright already."""
    moments, count = _Moments(shapes.digests), len(shapes.digests)
    ups = _standing(shapes.digests, moments)
    each = zip(shapes.digests, ups / moments.radii[:, None, None], moments.centres, strict=True)
    harmonics = np.array([_harmonics(shape, moments.labels, *frame) for shape, *frame in each])
    headings, scales = _headings(harmonics), _scales(moments.radii, harmonics[..., 0].real)
    matrices = np.zeros((count, 4, 3))
    matrices[:, :3] = ups @ np.array([*map(turn, headings)]) * scales[:, None, None]
    is_changed = np.abs(matrices[:, :3] - np.eye(3)).max((1, 2)) > 1e-9
    shapes = transformed(shapes, matrices)

    boxes = shapes.boxes
    feet = np.column_stack([boxes.mean(1)[:, :2], boxes[:, 0, 2]])
    shifts = np.median(feet[~is_changed] if not is_changed.all() else 0 * feet, axis=0) - feet
    is_far = length(shifts) > FAR * np.median(length(boxes[:, 1] - boxes[:, 0]))
    matrices = np.tile(np.eye(4, 3), (count, 1, 1))
    matrices[:, 3] = shifts * (is_far | is_changed)[:, None]
    done = {
        "stood up": (ups != np.eye(3)).any((1, 2)),
        "turned": headings != 0,
        "scaled": np.abs(scales - 1) > 1e-9,
        "moved": is_far & ~is_changed,
    }
    notes = {
        shapes.sources[row].name: ", ".join(what for what, rows in done.items() if rows[row])
        for row in np.flatnonzero(is_far | is_changed)
    }
    return transformed(shapes, matrices), notes
