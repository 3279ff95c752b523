"""Tables on four legs, joined by aprons under the top."""

from collections.abc import Iterator

import numpy as np

from shapewright.arrays import Floats

from ..curves import MIRROR, X, Y, Z, along, line, xyz
from ..family import Built, Design, part
from ..members import Member, rod, sawn, slab
from ..turnings import turned
from .tops import board, top

REAR = np.array([1.0, -1.0, 1.0])


def drawer(centre: Floats, half_width: float, half_height: float) -> Member:
    """A front that stands proud of the face in which its `centre` lies."""
    return slab(
        lambda u, v: centre + xyz(u * half_width, 0.0, v * half_height),
        0.012,
        0.0025,
        corners=300,
        cells=(2, 2),
    )


def knob(centre: Floats) -> Member:
    reach = np.array([0, 12, 16, 21, 27, 30]) / 1000
    radii = np.array([6, 5, 9, 13, 11, 5]) / 1000
    return rod(centre - np.outer(reach, Y), radii, ease=0.0005)


class Frame:
    """The front right corner; the rear is its reflection. Tenons end on the legs' centre lines."""

    def __init__(self, d: Design) -> None:
        self.d, inset = d, d.overhang + d.leg / 2
        self.head = xyz(d.width / 2 - inset - d.ends, inset - d.depth / 2, d.height - d.top)
        self.knee = self.head - d.apron * Z
        self.foot = self.head * [1, 1, 0] + d.splay * d.height * (X - 0.6 * Y)

    def leg_at(self, share: float) -> Floats:
        return along(self.foot, self.knee, share)

    def legs(self, kind: str) -> Built:
        d, members = self.d, []
        for end in (1, REAR):
            foot, knee, head = self.foot * end, self.knee * end, self.head * end + 0.003 * Z
            path, size = np.array([foot, knee, head]), d.leg * np.array([d.foot, 1, 1])
            if kind == "square":
                members.append(sawn(path, size, size, ends=True))
            elif kind == "round":
                members.append(rod(path, size / 2, sides=16, ease=0.003))
            else:
                members.append(sawn(line(knee - 0.02 * Z, head), d.leg, d.leg, ends=True))
                members.append(turned(foot, knee - 0.012 * Z, 0.54 * d.leg, "vase", sides=16))
        return part(f"legs.{kind}", "frame", *members)

    def aprons(self) -> Built:
        d, front = self.d, self.head - (self.d.apron / 2 - 0.001) * Z
        rear = front * REAR
        spans = ((front * MIRROR, front, 0.0), (rear * MIRROR, rear, 0.0), (front, rear, 0.001))
        rails = (sawn(line(a, b), d.apron - k, 0.45 * d.leg, Z, ease=0.002) for a, b, k in spans)
        return part("aprons", "frame", *rails)

    def stretchers(self, kind: str) -> Built:
        d, front = self.d, self.leg_at(self.d.stretcher)
        ends = [front * [1, 0, 1]] if kind == "h" else [front, front * REAR]
        spans = [(front, front * REAR, 0.5), *((end * MIRROR, end, 0.42) for end in ends)]
        bars = (sawn(line(a, b), k * d.leg, 0.32 * d.leg, Z, ease=0.002) for a, b, k in spans)
        return part(f"stretchers.{kind}", "frame", *bars)

    def shelf(self) -> Built:
        x, y, z = self.leg_at(self.d.stretcher)
        margin = 0.12 * self.d.leg
        return part("shelf", "top", board(x + margin, margin - y, z + 0.009, 0.018))

    def drawers(self, count: int) -> Iterator[Built]:
        d = self.d
        room = (self.head[0] - d.leg / 2 - 0.006) / count
        face = self.head - d.apron / 2 * Z - 0.225 * d.leg * Y
        centres = [face * [0, 1, 1] + k * room * X for k in range(1 - count % 2, count, 2)]
        fronts = (drawer(centre, room - 0.009, d.apron / 2 - 0.012) for centre in centres)
        yield part(f"drawers.apron_{count}", "frame", *fronts)
        yield part(f"knobs.apron_{count}", "hardware", *map(knob, centres))


def framed(d: Design) -> Iterator[Built]:
    frame = Frame(d)
    yield from (top(d, d.option("top") or "square"), frame.aprons())
    yield frame.legs(d.option("legs") or "square")
    if d.option("shelf"):
        yield frame.shelf()
    elif stretchers := d.option("stretchers"):
        yield frame.stretchers(stretchers)
    if drawers := d.option("drawers"):
        yield from frame.drawers({"one": 1, "two": 2, "three": 3}[drawers])


def pedestal_desk(d: Design) -> Iterator[Built]:
    """Two chests of drawers carry the top."""
    yield top(d, "square")
    under, y = d.height - d.top, d.depth / 2 - d.overhang
    x, half = d.width / 2 - d.overhang - d.chest / 2, d.chest / 2
    case = slab(
        lambda u, v: xyz(x + u * half, v * y, (under + d.plinth + 0.003) / 2),
        under - d.plinth + 0.003,
        0.003,
        corners=300,
        cells=(2, 2),
        normal=Z,
    )
    yield part("chests", "frame", case)
    if d.option("base") == "plinth":
        block = line(xyz(x, 0.0, 0.0), xyz(x, 0.0, d.plinth + 0.01))
        yield part("base.plinth", "frame", sawn(block, d.chest - 0.05, 2 * y - 0.05, ends=True))
    else:
        tops = [xyz(x + a * (half - 0.04), b * (y - 0.04), 0.0) for a in (-1, 1) for b in (-1, 1)]
        feet = (turned(foot, foot + (d.plinth + 0.01) * Z, 0.021, "plain") for foot in tops)
        yield part("base.feet", "frame", *feet)
    count = {"two": 2, "three": 3, "four": 4}[d.option("drawers") or "three"]
    pitch = (under - d.plinth - 0.02) / count
    centres = [xyz(x, -y, d.plinth + 0.01 + (k + 0.5) * pitch) for k in range(count)]
    fronts = (drawer(centre, half - 0.014, pitch / 2 - 0.004) for centre in centres)
    yield part(f"drawers.chest_{count}", "frame", *fronts)
    yield part(f"knobs.chest_{count}", "hardware", *map(knob, centres))
    if d.option("panel"):
        end = xyz(x, y - 0.05, under - 0.17)
        yield part("panel", "frame", sawn(line(end * MIRROR, end), 0.345, 0.018, Z, ease=0.002))
