"""The pieces that furniture is made of. Each is the outside of a bent box-shaped lattice."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shapewright.arrays import Floats, length, unit

from .curves import Point, Scalars, X, Z, steps

Surface: TypeAlias = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Member:
    """`points` [a, b, n, 3] has a bar's length, or a slab's thickness, on its third axis."""

    points: Floats
    kind: Literal["sawn", "rod", "loop", "board", "soft"]
    eased: bool = False  # whether the first and last cells of the third axis are bevels
    levels: int = 3  # how many levels of detail have it, from the highest


def _bevelled(core: NDArray[Any], cells: int) -> tuple[NDArray[Any], Floats]:
    """Lattice lines on one axis: each one's place on the inner box, and its lean outwards."""
    lean = np.tan(np.pi / 4 * (1 - np.arange(cells) / max(cells, 1)))
    leans = np.concatenate([-lean, np.zeros(len(core)), lean[::-1]])
    return np.pad(core, cells, mode="edge"), leans


def _tangents(path: Floats) -> Floats:
    runs = unit(np.diff(path, axis=0))
    tangents = unit(np.concatenate([runs[:1], runs[:-1] + runs[1:], runs[-1:]]))
    # An end on the floor is cut level with it.
    if abs(path[0, 2]) < 1e-9:
        tangents[0] = Z
    if abs(path[-1, 2]) < 1e-9:
        tangents[-1] = -Z
    return tangents


def _across(tangents: Floats, side: Point) -> tuple[Floats, Floats]:
    first = unit(side - (side * tangents).sum(-1, keepdims=True) * tangents)
    return first, np.cross(tangents, first)


def _untwisted(tangents: Floats, side: Point) -> Floats:
    """Carry `side` from the middle of a path to both its ends, without turning about the path."""
    carried = np.empty_like(tangents)
    middle = len(tangents) // 2
    for stations in (range(middle, len(tangents)), range(middle, -1, -1)):
        current = np.asarray(side)
        for i in stations:
            current = current - (current @ tangents[i]) * tangents[i]
            carried[i] = current = current / np.sqrt(current @ current)
    return carried


def sawn(
    path: Floats,
    width: Scalars,
    depth: Scalars,
    side: Point = X,
    *,
    ease: float = 0.003,
    ends: bool = False,
) -> Member:
    """A bar of rectangular section, `width` along `side`, with eased edges.

    `ends` eases its ends too, for ends that show; a tenon needs no such faces.
    """
    tangents = _tangents(path)
    first, second = _across(tangents, side)
    core, lean = _bevelled(np.array([-1.0, 1.0]), 1)
    stations, end_lean = _bevelled(np.arange(len(path)), int(ends))
    centres = path.copy()
    centres[[0, -1]] += ends * ease * tangents[[0, -1]] * [[1], [-1]]
    out = ease * unit(np.stack(np.meshgrid(lean, lean, end_lean, indexing="ij"), axis=-1))
    half = (np.broadcast_to(size, len(path))[stations] / 2 - ease for size in (width, depth))
    a = core[:, None, None] * next(half) + out[..., 0]
    b = core[None, :, None] * next(half) + out[..., 1]
    points = centres[stations] + out[..., 2:] * tangents[stations]
    points += a[..., None] * first[stations] + b[..., None] * second[stations]
    return Member(points, "sawn", ends)


@cache
def disc_grid(sides: int) -> tuple[Floats, Floats]:
    """A square grid laid on the unit disc. Its corners lie on the axes, so that a coarse level
    still has the lowest point of a wheel or a runner."""
    a, b = np.meshgrid(*[steps(sides // 4, -1, 1)] * 2, indexing="ij")
    radius = np.maximum(np.abs(a), np.abs(b))
    safe = np.maximum(radius, 1e-9)
    angle = np.where(np.abs(a) >= np.abs(b), np.where(a > 0, b, 4 * safe - b) / safe, 0.0)
    angle += np.where(np.abs(a) < np.abs(b), np.sign(b) * (2 - a / safe), 0.0)
    angle = (angle + 1) * np.pi / 4
    return radius * np.cos(angle), radius * np.sin(angle)


def _tube(centres: Floats, first: Floats, second: Floats, sides: int) -> Floats:
    a, b = disc_grid(sides)
    return centres + a[..., None, None] * first + b[..., None, None] * second


def rod(
    path: Floats,
    radius: Scalars,
    side: Point = X,
    *,
    sides: int = 12,
    oval: Scalars = 1.0,
    ease: float = 0.0,
    winding: bool = False,
) -> Member:
    """A bar of round section, `oval` times as wide along `side`, with ends eased by `ease`.

    A `winding` path turns every way, so `side` holds only at its middle.
    """
    tangents = _tangents(path)
    first, second = _across(tangents, _untwisted(tangents, side) if winding else side)
    stations, end_lean = _bevelled(np.arange(len(path)), int(ease > 0))
    centres = path.copy()
    centres[[0, -1]] += ease * tangents[[0, -1]] * [[1], [-1]]
    centres = centres[stations] + ease * end_lean[:, None] * tangents[stations]
    wide, deep = (
        (np.broadcast_to(size, len(path))[stations] - ease * np.abs(end_lean))[:, None]
        for size in (radius * oval, radius)
    )
    points = _tube(centres, wide * first[stations], deep * second[stations], sides)
    return Member(points, "rod", ease > 0)


def loop(path: Floats, radius: float, axis: Point, *, sides: int = 12, oval: float = 1.0) -> Member:
    """A closed ring about `axis`. `path` does not repeat its first point."""
    tangents = unit(np.roll(path, -1, axis=0) - np.roll(path, 1, axis=0))
    first, second = _across(tangents, axis)
    return Member(_tube(path, radius * oval * first, radius * second, sides), "loop")


def rounded_outline(u: Floats, v: Floats, corners: float | tuple[float, float]) -> Floats:
    """[..., 2] points of the square, drawn in to a superellipse as `slab` describes."""
    square = np.maximum(np.maximum(np.abs(u), np.abs(v)), 1e-9)
    power = np.where(v < 0, *np.broadcast_to(corners, 2))
    bulge = np.maximum(np.abs(u / square) ** power + np.abs(v / square) ** power, 1)
    return np.asarray(np.stack([u, v], axis=-1) * (bulge ** (-(square**2) / power))[..., None])


def slab(
    surface: Surface,
    thickness: float | Surface,
    edge: float | tuple[float, float, float],
    *,
    corners: float | tuple[float, float] = 16.0,
    cells: tuple[int, int] = (10, 10),
    crown: float = 0.0,
    soft: bool = False,
    normal: Floats | None = None,
) -> Member:
    """A board or a cushion about `surface(u, v)`, for u and v from -1 to 1.

    `edge` is the radius of its edges, or their reach along u, v and the thickness. `corners` is
    the outline's superellipse power, or the powers at v = -1 and v = 1: 2 is an ellipse, 20 nearly
    a rectangle. `crown` raises the middle of the face that du x dv points out of.
    """
    spans = [surface(*grid) for grid in np.array([_CROSS, _CROSS[::-1]])]
    reach = np.broadcast_to(edge, 3)
    inset = [reach[i] / (length(np.diff(spans[i], axis=0)).sum() / 2) for i in range(2)]
    front, rear = np.broadcast_to(corners, 2)
    # Lines crowd towards the rim as far as tight corners need them.
    crowding = 0.9 * (1 - 2 / max(front, rear))
    lines = [steps(count, -1, 1) for count in cells]
    lines = [t + crowding * (np.sin(t * np.pi / 2) - t) for t in lines]
    axes = [_bevelled(t, 1 + soft) for t in (*lines, np.array([-1.0, 1.0]))]
    u, v, w = np.meshgrid(*(core for core, _ in axes), indexing="ij")
    du, dv, dw = np.meshgrid(*(lean for _, lean in axes), indexing="ij")
    norm = np.maximum(np.hypot(np.maximum(np.abs(du), np.abs(dv)), dw), 1e-9)
    u, v = u * (1 - inset[0]) + inset[0] * du / norm, v * (1 - inset[1]) + inset[1] * dv / norm
    dome = crown * (1 - np.abs(u) ** 2.4) * (1 - np.abs(v) ** 2.4) * (w > 0)

    place = rounded_outline(u, v, corners)

    def at(offset: Scalars) -> Floats:
        return surface(*np.moveaxis(np.clip(place + offset, -1, 1), -1, 0))

    middle, (u, v) = at(0.0), np.moveaxis(place, -1, 0)
    if normal is None:
        du, dv = (at(step) - at(-step) for step in 1e-3 * np.eye(2))
        normal = unit(np.cross(du, dv))
    half = (thickness(u, v) if callable(thickness) else thickness) / 2
    rounding = np.minimum(reach[2], 0.85 * half)
    height = w * (half - rounding) + rounding * dw / norm + dome
    return Member(middle + height[..., None] * normal, "soft" if soft else "board", not soft)


_CROSS = np.array([steps(6, -1, 1), np.zeros(7)])
