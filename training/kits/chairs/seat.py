"""Where one chair's seat lies. Backs, arms and bases are all built against this."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from shapewright.arrays import Floats
from shapewright.model.kit import Options

from ...corpus.curves import Scalars, X, Y, Z, bezier, spline, steps, xyz
from ..columns import PLATE_DEPTH
from ..declaring import Piece
from ..shaping import Stretch, least, most, power, within
from .options import BODIES, FRAMED, PLATED, RADIAL, SOFT_ARMS, SQUARE, THIN, TUBULAR

PLY = 0.012
SLAT = 0.018
FOOT_DROP = 0.44  # from a high seat to its foot rail


class Seat(Piece):
    """`d` holds the design's measurements. All is laid out for a single seat, and a bench is
    `stretch`ed from that: only the properties that say so give its true width."""

    def __init__(self, measurements: Mapping[str, float], options: Options) -> None:
        super().__init__(measurements, options)
        d, self.kind = self.d, options["seat"]
        self.framed = self.has(**FRAMED)
        self.height = d.bar_height if self.has(height="bar") else most(d.seat_height, 0.25)
        narrowest = 0.26 if self.has(back="none") else 0.35 if self.has(arms="none") else 0.385
        width = single = most(d.seat_width, narrowest)
        if not self.has(width="single"):
            single, width = within(single, 0.4, 0.62), measurements[f"{options['width']}_width"]
            width = most(width, single + 0.06)
        self.half_width = single / 2
        self.stretch = Stretch(0.55 * self.half_width, (width - single) / 2)
        depth = most(d.seat_depth, 0.24 if self.has(back="none") else 0.33)
        depth = {"round": least(single, 0.54), "chaise": 0.4 + 1.5 * depth}.get(self.kind, depth)
        self.half_depth = depth / 2
        self.leg = within(d.leg, 0.024, 0.08 if self.has(seat=BODIES) else 0.06)
        level = self.has(seat=BODIES) or self.has(base=RADIAL)
        self.slope = 0.0 if level else d.seat_drop / 0.45 * (0.3 if self.has(height="bar") else 1)
        self.bow = d.front_bow * self.has(width="single", seat="board padded")
        self.narrowing = (
            d.narrowing
            * single
            / 0.48
            * {"saddle": 0.5}.get(self.kind, self.has(seat="board padded"))
        )

    def count(self, single: int, double: int, triple: int) -> int:
        return {"single": single, "double": double, "triple": triple}[self.options["width"]]

    @cached_property
    def powers(self) -> tuple[float, float]:
        """Of the outline's superellipse, at the front and at the rear."""
        r = self.d.roundness
        return {
            "round": (2.0, 2.0),
            "saddle": (power(r, 8, 3.6), 3.0),
            "tub": (power(r, 20, 4), 2.15),
            "desk": (power(r, 12, 2.4),) * 2,
            "ply": (power(r, 16, 4),) * 2,
        }.get(self.kind, (22.0, 22.0))

    @cached_property
    def loose(self) -> float:
        """The thickness of an upholstered seat's own cushion."""
        return within(self.d.cushion, 0.07, 0.17) * self.has(cushion="loose")

    @cached_property
    def back_thickness(self) -> float:
        """Of an upholstered back. A heavy one would tip a chair that has a small base."""
        heavy = self.has(seat="upholstered chaise", base="legs steel_legs plinth sled")
        return within(self.d.back_thickness, 0.04, 0.26 if heavy else 0.125)

    @cached_property
    def arm_thickness(self) -> float:
        """Of upholstered arms."""
        widest = 0.24 if self.has(base="legs steel_legs plinth sled") else 0.11
        return within(self.d.arm_width, 0.04, widest) * self.has(arms=SOFT_ARMS)

    def _body_clearance(self) -> float:
        """How high the base holds an upholstered body."""
        lowest = (
            0.04
            if self.has(base="legs steel_legs plinth")
            else 0.16
            if self.has(base="sled")
            else 0.27
        )
        if self.has(legs="cabriole turned baluster bamboo plain sabre"):
            lowest = max(lowest, 0.15)
        if not self.has(stretchers="none"):
            lowest = max(lowest, 0.24)
        if self.has(height="bar"):
            lowest = self.height - 0.17
        highest = 0.1 if self.has(legs="bun") or self.has(base="plinth") else 1.0
        return least(
            least(most(self.height - self.d.body, lowest), highest), self.height - self.loose - 0.06
        )

    @cached_property
    def thickness(self) -> float:
        d = self.d
        board = within(d.seat_thickness, 0.014, 0.055)
        if self.has(seat=BODIES):
            return self.height - self._body_clearance()
        return {
            "board": board if self.framed else most(board, 0.034, 0.004),
            "padded": board + 0.022,
            "saddle": most(board, 0.032, 0.004),
            "round": most(board, 0.03, 0.004),
            "desk": within(d.pad, 0.04, 0.14),
            "ply": within(d.pad, 0.022, 0.11) if self.has(cushion="padded") else PLY,
            "shell": within(d.shell, 0.007, 0.075),
        }.get(self.kind, SLAT)

    @cached_property
    def apron(self) -> float:
        """The depth of what lies under a square seat: its rails, or a padded one's board."""
        return within(self.d.apron, 0.03, 0.11) if self.framed else 0.026 * (self.kind == "padded")

    def shaping(self, x: Scalars, y: Scalars) -> Floats:
        """How far a moulded seat rises from its plane."""
        u, v = np.asarray(x) / self.half_width, np.minimum(np.asarray(y) / self.half_depth, 0)
        if self.kind == "desk":
            return np.asarray(0.35 * self.d.cup * u**4 - 0.022 * v**4)
        return np.asarray((self.kind == "ply") * (0.006 * u**2 - 0.012 * v**6))

    def point(self, x: Scalars, y: Scalars, depth: float = 0.5) -> Floats:
        """A point `depth` of the way down through the seat."""
        return xyz(
            x,
            y,
            self.height - depth * self.thickness - self.slope * np.asarray(y) + self.shaping(x, y),
        )

    def underside(self, x: Scalars, y: Scalars) -> Floats:
        """The height of the lowest surface there, or of the aprons' lower edges."""
        if self.kind == "shell":
            return self._shell_height(np.asarray(x), np.asarray(y)) - self.thickness / 2
        return self.point(x, y, 1.0)[..., 2] - self.apron

    def below(self, x: float, y: float) -> Floats:
        """The point of the underside there, at its true width."""
        return self.stretch(xyz(x, y, self.underside(x, y)))

    @cached_property
    def plated(self) -> bool:
        return self.has(base=PLATED) or self.has(seat=THIN, base="legs rockers steel_legs")

    @cached_property
    def plate_bottom(self) -> float:
        return float(self.underside(0.0, 0.0)) - PLATE_DEPTH - 0.1 * abs(self.slope)

    @cached_property
    def rear_edge(self) -> float:
        """An upholstered body runs on under its back."""
        return self.half_depth + 0.6 * self.back_thickness * self.has(seat="upholstered chaise")

    def width_at(self, y: Scalars) -> Floats:
        """Half the width of the box that the outline fills."""
        return np.asarray(
            self.half_width - self.narrowing * (np.asarray(y) / self.half_depth + 1) / 2
        )

    def rim(self, angle: Scalars, inset: float) -> Floats:
        """In the seat, `inset` from its edge. The `angle` is 0 at the rear, and pi at the front."""
        u, v = np.sin(angle), np.cos(angle)
        p = np.where(v < 0, *self.powers)
        scale = (np.abs(u) ** p + np.abs(v) ** p) ** (-1 / p)
        y = v * scale * (self.half_depth - inset)
        return self.point(u * scale * (self.width_at(y) - inset), y)

    @cached_property
    def corners(self) -> tuple[Floats, Floats]:
        """On a square seat's underside, the centres of its legs, at their true width."""
        y = self.half_depth - self.leg / 2
        front, rear = (
            self.stretch(
                self.point(self.width_at(end * self.half_depth) - self.leg / 2, end * y, 1.0)
            )
            for end in (-1, 1)
        )
        return front, rear

    def socket(self, u: Scalars, inset: float = 0.028) -> Floats:
        """Where a back's uprights enter a solid seat, from post (u = ±1) to post. True width."""
        angle = {"round": 0.9, "saddle": 0.86}.get(self.kind, np.pi / 4)
        end, middle = self.rim(angle, inset), self.rim(0.0, inset)
        wide = end[0] + self.stretch.extra
        y = middle[1] + (end[1] - middle[1]) * np.abs(u) ** (2.4 * wide / end[0])
        return self.point(0.0, y) + np.multiply.outer(np.asarray(u) * wide, X)

    def arm_foot(self, inset: float) -> Floats:
        """Where an arm's support is let into a wooden seat. True width."""
        if self.has(seat=SQUARE):
            return (
                self.corners[0]
                + (0.4 * self.thickness if self.kind == "board" and not self.framed else -0.01) * Z
            )
        return self.stretch(self.rim(0.63 * np.pi, inset))

    @cached_property
    def tube_radius(self) -> float:
        return within(self.d.tube, 0.016, 0.034) / 2

    def side_rail(self, y: float) -> Floats:
        """On the centre line of a tube that runs under the seat's side. True width."""
        x = 0.4 * self.rim(np.pi / 4, 0.0)[0] + 0.6 * self.width_at(self.half_depth) - 0.024
        x -= 0.012 * self.has(seat=BODIES) + 0.3 * self.thickness * self.has(cushion="padded")
        return self.below(float(x), 0.0) + (0.004 - self.tube_radius) * Z + y * (Y - self.slope * Z)

    def bracket(self, y: float, size: float) -> tuple[Floats, Floats]:
        """For a bar of that `size` that is screwed to the underside: its inner end, and the point
        at which it is clear of the seat's side. True width."""
        edge = (
            self.half_width
            + self.d.overhang * self.has(seat="board")
            + 0.016 * self.has(seat=BODIES)
        )
        if self.kind == "shell":
            inner = xyz(0.08, np.clip(y, -0.08, 0.08), self.plate_bottom + 0.004 - size / 2)
        elif self.has(base=TUBULAR):
            inner = self.side_rail(y)
        else:
            x = self.width_at(y) - self.leg / 2 - 0.014 if self.framed else self.stretch.core
            inner = self.below(float(x), y) + (0.004 - size / 2) * Z
        return inner, xyz(edge + self.stretch.extra + 0.016 + size / 2, y, inner[2])

    @cached_property
    def back_height(self) -> float:
        return within(self.d.back_height, 0.22 if self.has(arms="none") else 0.28, 0.9)

    @cached_property
    def arm_height(self) -> float:
        """Above the seat. An arm stays below the top of the back."""
        lowest = (
            0.1 if self.has(seat=BODIES) else 0.16 + 0.6 * self.d.cushion * self.has(cushion="pad")
        )
        return least(most(self.d.arm_height, lowest), 0.66 * self.back_height + 0.015, 0.012)

    @cached_property
    def balance(self) -> float:
        """About how far behind the middle of the seat its centre of mass lies."""
        thick = (
            self.back_thickness if self.has(back="upholstered") else 0.4 * self.thickness + 0.012
        )
        back = thick * (self.back_height + self.thickness) * (not self.has(back="none"))
        back *= (
            1
            + 0.5 * self.has(pillow="loose")
            + 0.4 * self.has(wings="wings")
            + 2.5 * self.has(back="cushioned")
        )
        seat = 2 * self.half_depth * self.thickness
        return float((self.half_depth + thick / 2 + 0.45 * self.d.lean) * back / (back + seat))

    @cached_property
    def foot_height(self) -> float:
        """Of a high seat's foot rail."""
        return most(self.height - FOOT_DROP, 0.17)

    @cached_property
    def _shell(self) -> tuple[Floats, Floats, Floats]:
        """The centre line and the rim, from the lip to the top, and the half widths."""
        d, depth, top = self.d, 2 * self.half_depth, self.back_height
        front, rear, lean = -0.54 * depth, 0.46 * depth, most(d.lean, 0.02)
        points = [(front, -0.006), (0.62 * front, 0.012), (-0.02, 0.0), (0.52 * rear, 0.001)]
        points += [(rear - 0.012, 0.05), (rear + 0.3 * lean + 0.008 - d.lumbar, 0.08 + 0.24 * top)]
        points += [(rear + 0.6 * lean + 0.008, 0.04 + 0.63 * top), (rear + lean + 0.01, top)]
        centre = np.array(points)
        if self.has(arms="bucket"):
            arm, crest = self.arm_height, rear + lean - 0.05
            rim = [(front + 0.012, 0.012, 0), (0.9 * front, 1.25 * arm, 0), (0.0, 1.05 * arm, 0)]
            rim += [(rear - 0.06, 0.7 * arm, 0), (crest - 0.03, 0.75 * top, 0), (crest, top, 0)]
            widths = [1.04, 1.18, 1.25, 1.27, 1.25, 1.2, 0.6 + 0.57 * d.shoulder, 1.1 * d.shoulder]
            return centre, bezier(rim, steps(7))[:, :2], self.half_width * np.array(widths)
        lift = [
            (0, 0.25),
            (0, 0.55),
            (0, 0.9),
            (-0.25, 1.1),
            (-1, 0.9),
            (-1.2, 0.2),
            (-1, 0),
            (-0.8, 0),
        ]
        widths = [0.98, 1, 1, 0.5 + d.waist / 2, d.waist, d.waist, d.shoulder, 0.95 * d.shoulder]
        return centre, centre + d.cup * np.array(lift), self.half_width * np.array(widths)

    def shell(self, u: Floats, v: Floats) -> Floats:
        """The middle surface of a seat and back in one piece. v runs from the lip to the top."""
        (centre, rim, widths), bucket = self._shell, self.has(arms="bucket")
        t, wrap = (v + 1) / 2, 1.3 if bucket else 0.6
        rise = (0.35 * u**2 + 0.65 * u**4 if bucket else u**2)[..., None]
        y, z = np.moveaxis(spline(centre, t) * (1 - rise) + spline(rim, t) * rise, -1, 0)
        x = spline(widths, t) * np.sin(wrap * u) / np.sin(wrap)
        return xyz(x, y, z + self.height - self.thickness / 2 - self.slope * y)

    def _shell_height(self, x: Floats, y: Floats) -> Floats:
        """By fixed-point iteration."""
        u, v = np.zeros_like(x), np.full_like(x, -0.45)
        for _ in range(6):
            point = self.shell(u, v)
            u = u + (x - point[..., 0]) / (1.5 * self.half_width)
            v = v + (y - point[..., 1]) / (2 * self.half_depth)
        return self.shell(u, v)[..., 2]
