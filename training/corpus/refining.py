"""More planes in a member's lattice where it curves, so that no outline shows facets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shapewright.arrays import Flags, Floats, length, runs, unit

from .curves import smoothstep
from .lattice import outside
from .members import Member

# How far a curve may bulge from a cell that is left whole, in metres.
HARD, SOFT, BEVEL = 0.00014, 0.0006, 0.0008
# The section of a bar shows only at its ends, and that of a thin one not even there.
BAR_SECTION, THIN = 0.0012, 0.035
MOST_CUTS = 4  # pieces of one cell
MOST_POINTS = 2000  # on one member, beyond which its tolerances are loosened
# Lines that meet at a greater angle make a corner. So do long ones at a lesser angle: no builder
# draws a curve with chords that stray this far from it, in metres.
CORNER, KINK = np.radians([48, 58]), (0.006, 0.009)


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return smoothstep((values - low) / (high - low))[..., None]


def _leanings(lines: Floats, closed: bool) -> tuple[Floats, Floats]:
    """For lines [n, ..., 3], each cell's Hermite tangents at its start and end, less its chord.

    The tangent at a point follows the longer cell there, which keeps a straight run straight beside
    a bend. At a corner or an end it mirrors the cell's other tangent, as an arc's does.
    """
    chords = np.roll(lines, -1, axis=0) - lines if closed else np.diff(lines, axis=0)
    lengths, own = length(chords), unit(chords)
    before, lengths_before = np.roll(own, 1, axis=0), np.roll(lengths, 1, axis=0)
    weights = (lengths**2 / np.maximum(lengths**2 + lengths_before**2, 1e-20))[..., None]
    tangents = unit(before + weights * (own - before))
    angles = 2 * np.arcsin(np.minimum(length(own - before) / 2, 1))
    strays = np.minimum(lengths, lengths_before) * angles / 8
    smooth = (1 - _ramp(angles, *CORNER)) * (1 - _ramp(strays, *KINK))
    if not closed:
        smooth[0] = 0
    ends = [(smooth, tangents), (np.roll(smooth, -1, axis=0), np.roll(tangents, -1, axis=0))]
    leanings = []
    for (is_smooth, tangent), (other_is_smooth, other) in (ends, ends[::-1]):
        mirrored = 2 * (other * own).sum(-1, keepdims=True) * own - other
        free = other_is_smooth * (mirrored - own)
        leanings.append((free + is_smooth * (tangent - own - free)) * lengths[..., None])
    return leanings[0], leanings[1]


def _bulge(start: Floats, end: Floats, t: float | Floats) -> Floats:
    return t * (1 - t) * ((1 - t) * start - t * end)


def _at(points: Floats, axis: int, planes: Floats, closed: bool, curved: bool) -> Floats:
    """Lattices [N, a, b, n, 3] at fractional `planes` of one axis."""
    lines, cells = np.moveaxis(points, axis + 1, 0), planes.astype(int)
    found, is_new = lines[cells], planes > cells
    if is_new.any():
        t, cut = (planes - cells)[is_new].reshape(-1, 1, 1, 1, 1), cells[is_new]
        new = lines[cut] + t * (lines[(cut + 1) % len(lines)] - lines[cut])
        if curved:
            start, end = _leanings(lines, closed)
            new += _bulge(start[cut], end[cut], t)
            new[..., 2] = np.maximum(new[..., 2], np.minimum(lines[..., 2].min(0), 0))
        found[is_new] = new
    return np.moveaxis(found, 0, axis + 1)


def _bulges(points: Floats, kind: str, axis: int) -> Floats:
    """How far each cell of an axis bulges out of the surface, on the line where it does most."""
    lines = np.moveaxis(points, axis + 1, 0)
    start, end = _leanings(lines, kind == "loop" and axis == 2)
    bulges = np.array([_bulge(start, end, t) for t in (0.25, 0.5, 0.75)])
    along = unit(np.roll(lines, -1, axis=0) - lines)[: len(start)]
    bulges -= (bulges * along).sum(-1, keepdims=True) * along
    # A line may wander within a face, as those across a round seat do.
    for other in (2, 3):
        across = np.gradient(lines + np.roll(lines, -1, axis=0), axis=other)[: len(start)]
        across = unit(across - (across * along).sum(-1, keepdims=True) * along)
        if not (kind == "loop" and other == 3 and axis != 2):
            np.moveaxis(across, other, 0)[[0, -1]] = 0
        bulges -= (bulges * across).sum(-1, keepdims=True) * across
    shown = np.moveaxis(outside(points.shape[1:4], kind), axis, 0).all(0)
    # Rounded, so that the two halves of a symmetric member are cut alike.
    return np.asarray(length(bulges).max(0).mean(1)[:, shown].max(1).round(9))


def bevels(member: Member, axis: int) -> Flags:
    """Which cells of an axis are bevels."""
    closed = member.kind == "loop" and axis == 2
    flags = np.zeros(member.points.shape[axis] - (not closed), bool)
    flags[[0, -1]] = member.eased if axis == 2 else member.kind in ("sawn", "board")
    return flags


def _tolerances(points: Floats, member: Member, axis: int) -> Floats:
    # Piping follows its cushion, and a dust cover or a glide is seldom seen.
    usual = SOFT if member.kind == "soft" or member.levels < 3 else HARD
    if member.kind in ("rod", "loop") and axis < 2:
        width = length(points[:, 0, 0] - points[:, -1, -1]).mean(0).max()
        run = length(np.diff(points.mean((1, 2)), axis=1)).sum(1).mean()
        usual = np.inf if width < THIN else BAR_SECTION if run > 2.5 * width else 2 * usual
    return np.where(bevels(member, axis), BEVEL, usual)


@dataclass(frozen=True)
class Refinement:
    """The planes of a member's finer lattice, each as a fractional index into its own."""

    member: Member
    planes: tuple[Floats, ...]

    @staticmethod
    def none(member: Member) -> Refinement:
        return Refinement(member, tuple(np.arange(float(n)) for n in member.points.shape[:3]))

    @staticmethod
    def of(member: Member, points: Floats) -> Refinement:
        """As examples of it [N, a, b, n, 3] need."""
        excess = [
            _bulges(points, member.kind, i) / _tolerances(points, member, i) for i in range(3)
        ]
        while True:
            planes = []
            for own, count in zip(excess, points.shape[1:], strict=False):
                pieces = np.ceil(np.sqrt(own)).clip(1, MOST_CUTS).astype(int)
                cell, step = runs(0, pieces)
                planes.append(np.union1d(cell + step / pieces[cell], [count - 1]))
            found = Refinement(member, tuple(planes))
            if found.outside.sum() <= MOST_POINTS or found.outside.shape == points.shape[1:4]:
                return found
            excess = [own / 1.25 for own in excess]

    @property
    def outside(self) -> Flags:
        return outside(tuple(map(len, self.planes)), self.member.kind)

    def __call__(self, points: Floats, curved: bool = True) -> Floats:
        """The finer lattices of [N, a, b, n, 3]. Unless `curved`, it is linear in the points."""
        points = _at(points, 2, self.planes[2], self.member.kind == "loop", curved)
        # A mirror may swap the two axes of a round section, so neither goes first.
        orders = ((0, 1), (1, 0))[: 1 + (self.member.kind == "rod")]
        found = []
        for order in orders:
            found.append(points)
            for axis in order:
                found[-1] = _at(found[-1], axis, self.planes[axis], False, curved)
        return np.asarray(sum(found) / len(found))
