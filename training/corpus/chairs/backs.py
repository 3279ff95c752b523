"""What goes between a chair's two rear posts."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from shapewright.arrays import Floats, unit

from ..curves import Scalars, Y, Z, spline, steps
from ..family import Built, Design, part
from ..members import Member, rod, sawn, slab
from ..turnings import profile

# From across (-1 to 1) and height (0 to 1) to a point of the back.
BackSurface: TypeAlias = Callable[[Scalars, Scalars], Floats]

RUNGS = {"two_rungs": 2, "three_rungs": 3, "four_rungs": 4}
SLATS = {"three_slats": 3, "five_slats": 5, "spindles": 7}
SPLATS = {
    "vase": (0.36, 0.3, 0.17, 0.2, 0.38, 0.5, 0.42, 0.24, 0.36),
    "plank": (0.3, 0.315, 0.33, 0.345, 0.36, 0.375, 0.39, 0.405, 0.42),
}


def fan(count: int, reach: float = 1.0) -> Floats:
    """Where the uprights at x >= 0 stand, of `count` spread evenly between -reach and reach."""
    places = steps(count + 1, -reach, reach)[1:-1]
    return np.abs(places[count // 2 :]).round(12)


class _Back:
    def __init__(self, d: Design, surface: BackSurface) -> None:
        self.d, self.surface = d, surface
        self.height = float(surface(1.0, 1.0)[2] - surface(1.0, 0.0)[2])
        self.top = 1 - (0.012 + d.top_rail / 2) / self.height
        self.rail_depth = 0.5 * d.leg * d.tip + 0.003

    def arched(self, u: Scalars, t: Scalars) -> Floats:
        """The back's surface, lifted in the middle as the top rail is."""
        hump = np.cos(np.asarray(u) * np.pi / 2) ** 2 * 0.5 + (1 - np.square(u)) * 0.5
        return self.surface(u, t + 0.6 * self.d.arch * hump * np.square(t) / self.height)

    def rail(self, t: float, height: float, swell: float = 0.0) -> Member:
        u = steps(10, -1, 1)
        up = self.surface(0.0, t + 0.02) - self.surface(0.0, t - 0.02)
        heights = height + swell * (1 - u**2)
        return sawn(self.arched(u, t), heights, self.rail_depth, unit(up), ease=self.d.ease)

    def top_rail(self) -> Built:
        return part("top_rail", "frame", self.rail(self.top, self.d.top_rail, 0.8 * self.d.arch))

    def low_rail(self) -> Built:
        return part("low_rail", "frame", self.rail(self.d.back_gap, 0.02 + 0.45 * self.d.leg))

    def between_rails(self, u: Scalars, share: Scalars) -> Floats:
        return self.arched(u, self.d.back_gap + (self.top - self.d.back_gap) * np.asarray(share))

    def rungs(self, count: int) -> list[Member]:
        """Those below the top rail, sized from the room there so that they never meet."""
        d = self.d
        low, high = 0.8 * d.back_gap + 0.27 - 0.055 * count, self.top - d.top_rail / 2 / self.height
        pitch = (high - low) / (count - 1)
        height = pitch * self.height * (0.1 * count + 0.06) * (0.4 + 0.6 * d.infill)
        return [self.rail(low + (i + 0.25) * pitch, height, 0.3 * d.arch) for i in range(count - 1)]

    def slats(self, count: int) -> list[Member]:
        members = []
        for u in fan(count, 0.95):
            across = self.surface(u + 0.01, 0.5) - self.surface(u - 0.01, 0.5)
            if count == SLATS["spindles"]:
                t, radii = profile("cigar")
                radius = 0.4 * self.rail_depth * radii
                members.append(rod(self.between_rails(u, t), radius, across, sides=8))
            else:
                width = self.d.infill * 0.15 / count
                path = self.between_rails(u, steps(5))
                members.append(sawn(path, width, 0.5 * self.rail_depth, across, ease=0.0015))
        return members

    def splat(self, outline: tuple[float, ...]) -> Member:
        def surface(u: Floats, v: Floats) -> Floats:
            share = (v + 1) / 2
            return self.between_rails(u * self.d.infill * spline(outline, share), share)

        return slab(surface, 0.5 * self.rail_depth, 0.002, corners=60, cells=(2, 22))

    def crosses(self, spans: list[tuple[float, float]]) -> list[Member]:
        """Each bar is thinner than the last, so that a crossing has no faces in one plane."""
        t, members = steps(6), []
        for index, (start, end) in enumerate(spans):
            path = self.between_rails(start + (end - start) * t, t)
            depth = (0.6 - 0.14 * index) * self.rail_depth
            members.append(sawn(path, depth, 0.026 * self.d.infill, Y, ease=0.0015))
        return members

    def panel(self) -> Member:
        """Upholstery stretched inside the frame."""
        return slab(
            lambda u, v: self.between_rails(u, (v + 1) / 2),
            0.7 * self.rail_depth,
            0.004,
            corners=40,
            crown=0.026,
            cells=(8, 8),
            soft=True,
        )

    def facing(self, thickness: float, crown: float, reach: float, top: float) -> Member:
        """A board or a pad fixed to the front of the posts, from the gap up to `top`."""
        d = self.d
        forward = (0.5 * d.leg * d.tip + thickness / 2 - 0.006) * Y

        def surface(u: Floats, v: Floats) -> Floats:
            t = d.back_gap + (top - d.back_gap) * (v + 1) / 2
            return self.arched(u * reach, t) - forward

        return slab(
            surface,
            thickness,
            0.36 * thickness,
            corners=7,
            cells=(12, 8),
            crown=crown,
            soft=crown > 0,
        )

    def loose_cushion(self) -> Member:
        d = self.d
        low = self.surface(0.0, 0.12) + (0.55 * d.cushion) * Z
        high = self.surface(0.0, 1.0) + 0.035 * Z
        half_width = self.surface(1.0, 0.5)[0] - 0.4 * d.leg
        forward = (0.4 * d.cushion + 0.3 * d.bow) * Y

        def surface(u: Floats, v: Floats) -> Floats:
            t = (v + 1) / 2
            centre = low + t[..., None] * (high - low) - forward
            centre[..., 0] = u * half_width
            centre[..., 1] -= 0.1 * d.lean * (1 - v**2)
            return np.asarray(centre)

        return slab(surface, 0.9 * d.cushion, 0.035, corners=10, crown=d.crown, soft=True)


def between_posts(d: Design, surface: BackSurface, kind: str) -> Iterator[Built]:
    back = _Back(d, surface)
    if kind == "board":
        yield part("back.board", "frame", back.facing(0.014, 0.0, 1.2, 1.06))
    elif kind == "padded":
        yield part("back.pad", "upholstery", back.facing(0.036, 0.012, 1.17, 1.06))
    elif kind in RUNGS:
        yield from (back.top_rail(), part(f"back.{kind}", "frame", *back.rungs(RUNGS[kind])))
    else:
        yield from (back.top_rail(), back.low_rail())
        if kind in SLATS:
            yield part(f"back.{kind}", "frame", *back.slats(SLATS[kind]))
        elif kind in SPLATS:
            yield part(f"back.{kind}", "frame", back.splat(SPLATS[kind]))
        elif kind == "cross":
            yield part("back.cross", "frame", *back.crosses([(-0.8, 0.8), (0.8, -0.8)]), turns=1)
        elif kind == "double_cross":
            yield part("back.double_cross", "frame", *back.crosses([(0.1, 0.74), (0.74, 0.1)]))
        elif kind == "panel":
            yield part("back.panel", "upholstery", back.panel())
        else:
            yield part("back.three_slats", "frame", *back.slats(3))
            yield part("back_cushion.lounge", "upholstery", back.loose_cushion())
