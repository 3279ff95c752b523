"""Turn, scale and move the shapes that do not stand as the others do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, KDTree, QhullError
from scipy.spatial.transform import Rotation

from shapewright.arrays import Floats, Ints, length
from shapewright.geometry.planes import MIDDLE, UP
from shapewright.inference.registration.pose import turn
from shapewright.inference.registration.recognised import UNITS

from .labelled import Digest, moved
from .screening import Shapes

Shape = Mapping[str, Digest]
Harmonics = NDArray[np.complex64]
COMPARED = 200  # shapes that stand for the set
# How unusual a shape must be to be tried another way up, against the median; and the share of its
# distance from the others that it must then beat.
ASTRAY, CLEARLY = 1.2, 0.68
EVENNESS = 0.3  # added to each label's share of the surface, so that small parts count too
FAR = 0.5  # diagonals from the usual place
# Ratios of size: to the median, beyond which the unit is another; to that and to look-alikes,
# beyond which a shape is out of scale; and the typical one to those, if each has its own scale.
OTHER_UNIT, OUT_OF_SCALE, ARBITRARY = 3.0, 1.7, 1.25
LOPSIDED = 0.01  # the share of a shape's harmonics that its mirror image may lack
SLIGHT = 15  # degrees; by less than this, shapes may only seem turned because they differ
HARMONICS, DEGREES = np.arange(5), np.radians(np.arange(360))
AXES = np.concatenate([-UP[None], np.eye(3)[:2], -np.eye(3)[:2]])


def _points(shape: Shape) -> Floats:
    return np.concatenate([part.points for part in shape.values()]).astype(float)


def _spread(items: Sized, most: int) -> slice:
    return slice(None, None, len(items) // most + 1)


def _frame(shape: Shape) -> tuple[Floats, float]:
    """Its centre, and its radius: the root mean square distance from that."""
    weights = [np.full(len(p.points), (p.share + EVENNESS) / len(p.points)) for p in shape.values()]
    points, shares = _points(shape), np.concatenate(weights)
    centre = shares @ points / shares.sum()
    return centre, float(np.sqrt(shares @ length(points - centre) ** 2 / shares.sum())) + 1e-30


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
    return -hull.equations[np.argsort(-length(np.cross(b - a, c - a)))[:6], :3]


def _harmonics(shape: Shape, labels: list[str], standing: Floats) -> Harmonics:
    """[3 heights for each label, harmonics] complex, of the surface round the vertical once it has
    had that turn. A further one by θ about the vertical multiplies harmonic m by exp(i m θ)."""
    centre, radius = _frame(shape)
    found = np.zeros((len(labels), 3, len(HARMONICS)), np.complex64)
    for label, part in shape.items():
        x, y, z = ((part.points - centre) @ standing / radius).astype(np.float32).T
        radii, heights = np.hypot(x, y), np.exp(-2 * (z - np.array([[-1], [0], [1]], "f4")) ** 2)
        waves = np.vander((x + 1j * y) / (radii + 1e-9), len(HARMONICS), increasing=True)
        reach = radii / (radii + 0.1) / len(x)  # on the axis, a direction means nothing
        found[labels.index(label)] = (heights * reach) @ waves * (part.share + EVENNESS) ** 0.5
    return found.reshape(-1, len(HARMONICS))


def _strengths(harmonics: Harmonics) -> Floats:
    """Which are the same at any heading. NaN for an absent label."""
    own = np.where(harmonics[..., :1] == 0, np.nan, np.abs(harmonics))
    return own.reshape(*own.shape[:-2], -1)


def _onto(up: Floats) -> Floats:
    """The turn that makes that the way up."""
    return np.asarray(Rotation.align_vectors(up, UP)[0].as_matrix())


def _standing(
    shapes: Sequence[Shape], labels: list[str], harmonics: Harmonics
) -> dict[int, Floats]:
    """The turns that make some shapes clearly more like the quarter of the others that they are
    most like."""
    upright, turns = _strengths(harmonics), {}
    usual = upright[_spread(shapes, COMPARED)]
    gaps = _distances(upright, np.nanmedian(upright, axis=0)[None])[:, 0]
    gaps, square = gaps / (np.median(gaps) + 1e-30), [*map(_onto, (UP, *AXES))]
    for row in np.flatnonzero(gaps > ASTRAY).tolist():
        # Files are nearly always saved square to some axes, and a tilt can fit by chance.
        for bar in (CLEARLY, CLEARLY**2)[: 1 + int(gaps[row] > ASTRAY**3)]:
            tried = square if bar == CLEARLY else [*map(_onto, (UP, *_resting(shapes[row])))]
            found = _strengths(np.array([_harmonics(shapes[row], labels, t) for t in tried]))
            errors = np.quantile(_distances(found, usual), 0.25, axis=1)
            if errors.min() < bar * errors[0]:
                turns[row] = tried[errors.argmin()]
                break
    return turns


def _headings(harmonics: Harmonics) -> Floats:
    """[N] the turns about the vertical that make the shapes face alike, with any mirror plane of
    theirs square to x or y."""
    waves = np.exp(1j * HARMONICS[:, None] * DEGREES).astype(np.complex64)
    energy = (np.abs(harmonics) ** 2).sum((1, 2))[:, None] + 1e-30
    # How far it is from its image in y = 0, after each turn.
    lopsided = (1 - ((harmonics**2).sum(1) @ waves**2).real / energy) / 2
    lopsided = np.minimum(lopsided, np.roll(lopsided, 90, axis=1))
    squared = lopsided[:, :90].argmin(1)
    least = lopsided.min(1)
    # Among things that have no mirror plane, one may nearly have one by chance.
    is_symmetric = (least < LOPSIDED) & (np.median(least) < LOPSIDED / 8)
    is_turned = is_symmetric & (lopsided[:, 0] > 3 * least + LOPSIDED / 10)
    chosen = first = np.where(is_turned, (squared + 45) % 90 - 45, 0) % 360
    is_open = ~is_symmetric[:, None] | ((np.arange(360) - first[:, None]) % 90 == 0)
    rows, has = np.arange(len(harmonics)), harmonics[..., :1] != 0
    harmonics = harmonics * (HARMONICS > 0)  # the first is the same after any turn
    energy = (np.abs(harmonics) ** 2).sum((1, 2))[:, None]

    def errors_against(turns: Ints) -> Floats:
        """[N, 360] from the mean of the shapes, once those have had these turns."""
        usual = (harmonics * waves.T[turns, None]).sum(0) / has.sum(0)
        agreement = ((harmonics * usual.conj()).sum(1) @ waves).real
        errors = energy + (has * np.abs(usual) ** 2).sum((1, 2))[:, None] - 2 * agreement
        return np.where(is_open, errors, np.inf)

    for _ in range(12):
        chosen = errors_against(chosen).argmin(1)
    # They agree now, in any of four directions. Most should stay as they were.
    quarters = np.bincount((chosen - first + 45) % 360 // 90).argmax()
    errors = errors_against((chosen - 90 * quarters) % 360)
    best = errors.argmin(1)
    is_clear = (errors.min(1) < 0.75 * errors[rows, first]) & (
        (best - first + SLIGHT) % 360 > 2 * SLIGHT
    )
    return DEGREES[np.where(is_clear, best, first)]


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
    every, count = shapes.digests, len(shapes.digests)
    labels, ups = sorted({k for shape in every for k in shape}), np.tile(np.eye(3), (count, 1, 1))
    harmonics = np.array([_harmonics(shape, labels, np.eye(3)) for shape in every])
    for row, standing in _standing(every, labels, harmonics).items():
        ups[row], harmonics[row] = standing, _harmonics(every[row], labels, standing)
    radii = np.array([_frame(shape)[1] for shape in every])
    headings, scales = _headings(harmonics), _scales(radii, harmonics[..., 0].real)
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
