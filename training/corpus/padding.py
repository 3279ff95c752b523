"""Padded members, as an upholsterer makes them: two panels, a boxing, and piping in the seams."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, cached_property

import numpy as np

from shapewright.arrays import Floats, length, unit

from .curves import X, steps
from .members import Member, Surface, disc_grid, loop, rounded_outline
from .tufting import Tufting, crowded

CORD = 0.0037  # the radius of piping
BUTTON = 0.011
_CROSS = np.array([[steps(6, -1, 1), np.zeros(7)], [np.zeros(7), steps(6, -1, 1)]]).swapaxes(0, 1)
_NEIGHBOURS = 1e-3 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])


def rim(grid: Floats) -> Floats:
    """Once round the edge of a grid [a, b, ...]."""
    return np.concatenate([grid[:-1, 0], grid[-1, :-1], grid[:0:-1, -1], grid[0, :0:-1]])


def piping(path: Floats, axis: Floats) -> Member:
    return replace(loop(path, CORD, axis, sides=4), levels=1)


def studs(centres: Floats, normals: Floats, radius: float, levels: int) -> Iterator[Member]:
    """Domed buttons or nails, each sunk into the surface that it sits on."""
    first = unit(np.cross(normals, np.cross(X + 0 * normals, normals) + 1e-9 * normals[:, ::-1]))
    a, b = (each[..., None, None] * np.array([[1], [0.74]]) for each in disc_grid(8))
    heights = np.broadcast_to([[-0.3], [0.3]], a.shape).copy()
    heights[1, 1] = [[-0.6], [0.56]]
    axes = np.stack([first, np.cross(normals, first), normals], 1)[:, None, None]
    for points in (
        centres[:, None, None, None] + radius * np.concatenate([a, b, heights], -1) @ axes
    ):
        yield Member(points, "soft", levels=levels)


@cache
def gathers(count: int, seed: int) -> Floats:
    """From -1 to 1 on each lattice line, the same from either end: how a seam puckers there."""
    random = np.random.default_rng(seed)
    # Smooth shading would hide a groove on every other line.
    half = np.resize([0.5, 0.6, -1, 0.3, 0.7, 0.4, -1], count) * random.uniform(0.5, 1, count)
    return np.asarray(half[np.minimum(np.arange(count), np.arange(count)[::-1])])


@dataclass(frozen=True)
class Cushion:
    """About `surface(u, v)`, for u and v from -1 to 1. Its face is the side that du x dv points
    out of. Each pair is for the reverse and the face."""

    surface: Surface
    thickness: float | Surface
    _: KW_ONLY
    corners: float | tuple[float, float] = 16.0  # as a slab's
    ends: float = 1.0  # the share of the width that the corners' rounding spans
    shoulder: tuple[float, float] = (0.2, 0.2)  # of the thickness, from the seam up to the panel
    softness: float = 0.03  # how far in from the seam that takes
    crown: tuple[float, float] = (0.0, 0.0)
    sag: float = 0.0  # of the face, where it is sat on
    bulge: float = 0.008  # of the boxing, beyond the seams
    taut: float = 0.62  # the share of the boxing that is nearly flat
    creases: float = 0.0016
    piped: tuple[bool, bool] = (True, True)
    knife_edged: bool = False  # the panels meet in one seam
    cells: tuple[int, int] = (16, 16)
    tufting: Tufting | None = None
    normal: Floats | None = None
    lift: float = 0.0  # of its middle, above the surface

    @cached_property
    def _halves(self) -> Floats:
        """Of its width and its length."""
        return np.asarray(length(np.diff(self.surface(*_CROSS), axis=1)).sum(1) / 2)

    @cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        if self.tufting:
            return self.tufting.grid
        u, v = np.meshgrid(*map(crowded, self.cells), indexing="ij")
        return u, v

    def _panels(self, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The middle surface within the seams and out to the boxing, its normals, and the heights
        of the reverse and the face [..., 2]."""
        end = np.sign(u) * np.maximum(np.abs(u) - 1 + self.ends, 0) / self.ends
        place = rounded_outline(end, v, self.corners)
        place[..., 0] = u + self.ends * (place[..., 0] - end)
        within = place * (1 - self.bulge / self._halves)
        offsets = _NEIGHBOURS if self.normal is None else _NEIGHBOURS[:1]
        places = np.stack([place, *(within + offset for offset in offsets)]).clip(-1, 1)
        outer, inner, *near = self.surface(places[..., 0], places[..., 1])
        if self.normal is None:
            normals = unit(np.cross(near[0] - near[1], near[2] - near[3]))
        else:
            normals = self.normal + 0 * inner
        thickness = self.thickness(u, v) if callable(self.thickness) else self.thickness + 0 * u
        across, along = (
            np.sqrt(1 - np.exp(-d) + 0.02) - np.sqrt(0.02)
            for d in (
                (1 - np.abs(t)) * half / self.softness
                for t, half in zip((u, v), self._halves, strict=True)
            )
        )
        filled = across * along / 0.754
        dome = (1 - np.abs(u) ** (2 / self.ends)) * (1 - v**2)
        heights = thickness[..., None] * (0.5 - np.multiply.outer(1 - filled, self.shoulder))
        heights += np.multiply.outer(dome, self.crown)
        heights[..., 1] -= self.sag * dome * np.exp(-3 * u**2 - 3.5 * (v - 0.2) ** 2)
        if self.tufting:
            hollow = self.tufting.hollow(u, v)
            heights[..., 1] += (0.3 * self.tufting.depth - hollow) * filled
        return inner, outer, normals, heights * [-1, 1] + self.lift

    def _creases(self) -> tuple[Floats, Floats]:
        """Of the panels and of the boxing: at right angles to the seams, most at the corners."""
        (u, v), (wide, long) = self._grid, self._halves
        sides, ends = (1 - np.abs(u)) * wide / 0.022, (1 - np.abs(v)) * long / 0.022
        from_ends = gathers(u.shape[0], 1)[:, None] * (0.6 + np.exp(-sides / 4)) * np.tanh(sides)
        from_sides = gathers(u.shape[1], 2) * (0.6 + np.exp(-ends / 4)) * np.tanh(ends)
        if self.tufting:
            from_ends, from_sides = from_ends * (not self.tufting.columns), from_sides / 2
        panels = sum(
            groove * distance / 1.6 * np.exp(1 - distance / 1.6)
            for groove, distance in ((from_ends, ends), (from_sides, sides))
        )
        near = np.hypot(sides, ends) / 3
        panels -= 1.6 * np.exp(1 - near - (1.6 * (sides - ends) / (0.4 + near)) ** 2) * near
        return self.creases * panels, self.creases * (from_ends + from_sides)

    @cached_property
    def _built(self) -> tuple[Floats, Floats]:
        inner, outer, normals, heights = self._panels(*self._grid)
        panels, boxing = self._creases()
        heights[..., 1] += panels
        w = np.array([-1, 0, 1] if self.knife_edged else [-1, -self.taut, 0, self.taut, 1])
        out = np.multiply.outer(1 + 0.6 * boxing / self.bulge, 1 - np.abs(w) ** 2.4)
        rise = heights[..., :1] + (w + 1) / 2 * np.diff(heights)
        points = inner[:, :, None] + out[..., None] * (outer - inner)[:, :, None]
        return points + rise[..., None] * normals[:, :, None], normals

    @property
    def points(self) -> Floats:
        return self._built[0]

    def members(self, *, centred: bool = True) -> Iterator[Member]:
        """One that is `centred` on x = 0 has only the buttons at x >= 0."""
        points, normals = self._built
        yield Member(points, "soft")
        seams = [1] if self.knife_edged else [-i for i in (0, 1) if self.piped[i]]
        for seam in seams:
            yield piping(rim(points[:, :, seam]), rim(normals))
        if self.tufting and self.tufting.pattern != "channel":
            u, v = self.tufting.buttons
            kept = (u > -1e-9) | (not centred)
            inner, _, facing, heights = self._panels(u[kept], v[kept])
            yield from studs(inner + (heights[:, 1:] + 0.003) * facing, facing, BUTTON, levels=2)


def pad(surface: Surface, thickness: float, corners: float | tuple[float, float]) -> Cushion:
    """Foam on a board, piped round its face."""
    return Cushion(
        surface,
        thickness,
        corners=corners,
        shoulder=(0.08, 0.28),
        softness=0.012 + 0.3 * thickness,
        crown=(0.0, 0.014),
        bulge=0.14 * thickness,
        creases=0.02 * thickness,
        piped=(False, True),
        cells=(14, 14),
    )
