"""A tiny kit: stools with a choice of legs, a back or none, and two heights."""

from dataclasses import dataclass, replace

import numpy as np

from shapewright.model.description import Dimension
from shapewright_training.corpus.curves import Z, line, xyz
from shapewright_training.corpus.finishes import COUNTRY, FINISHES, MODERN
from shapewright_training.corpus.members import rod, sawn, slab
from shapewright_training.kits.catalogue import KitCatalogue, Preset, Span
from shapewright_training.kits.declaring import But, Workshop

shop = Workshop(
    {
        "height": "low bar",
        "seat": "board padded",
        "back": "none rail panel",
        "legs": "round square tube",
        "stretchers": "none side",
    }
)
shop.need("height", "bar", stretchers="side")
shop.need("back", "panel", legs=But("tube"))
shop.word("stuff", "legs", frame="round square", hardware="tube")
shop.word("cover", "seat", frame="board", upholstery="padded")
RANGES = {
    "height": (0.43, 0.48, "size"),
    "width": (0.38, 0.46, "size"),
    "depth": (0.36, 0.42, "size"),
    "thickness": (0.028, 0.036, "bulk"),
    "leg": (0.03, 0.04, "bulk"),
    "splay": (0.05, 0.15),
    "back": (0.3, 0.4),
    "lean": (0.1, 0.25),
}


@dataclass
class Stool:
    sizes: dict
    options: dict

    def __getattr__(self, name):
        return self.sizes[name]

    @property
    def deep(self):
        return self.thickness * (2 if self.options["seat"] == "padded" else 1)

    def corner(self, rear, share=1.0):
        """The point on a leg that is that share of the way from the floor to the seat."""
        top = self.height - self.deep / 2
        out = np.tan(self.splay) * top * (1 - share) - 0.06
        return xyz(self.width / 2 + out, rear * (self.depth / 2 + out), top * share)

    def post(self, rise):
        return self.corner(1) + rise * xyz(0, np.sin(self.lean), np.cos(self.lean))


@shop.part("seat.{seat}", "{cover}")
def seat(s):
    def surface(u, v):
        return xyz(u * s.width / 2, v * s.depth / 2, s.height - s.deep / 2)

    yield slab(surface, s.deep, 0.008, cells=(2, 2), normal=Z)


@shop.part("buttons", "hardware", seat="padded")
def buttons(s):
    """Only the highest level of detail has them."""
    middle = xyz(s.width / 4, 0, s.height)
    yield replace(rod(line(middle - 0.004 * Z, middle + 0.002 * Z), 0.008, sides=8), levels=1)


@shop.part("legs.{legs}", "{stuff}")
def legs(s):
    for rear in (-1, 1):
        path = line(s.corner(rear, 0), s.corner(rear))
        if s.options["legs"] == "square":
            yield sawn(path, s.leg, s.leg)
        else:
            yield rod(path, s.leg / (2 if s.options["legs"] == "round" else 3), sides=8)


@shop.part("stretchers.{stuff}", "{stuff}", stretchers="side")
def stretchers(s):
    yield rod(line(s.corner(-1, 0.35), s.corner(1, 0.35)), s.leg / 4, sides=8)


@shop.part("posts", "frame", back=But("none"))
def posts(s):
    yield rod(line(s.post(0), s.post(s.back)), s.leg / 2.5, sides=8)


@shop.part("back.{back}", "frame", back=But("none"))
def back(s):
    tall = 0.05 if s.options["back"] == "rail" else s.back / 2

    def surface(u, v):
        centre = s.post(s.back - 0.02 + tall / 2 * (v[..., None] - 1))
        return centre * xyz(u, 1, 1) + xyz(0, 0.03 * (1 - u**2), 0)

    yield slab(surface, 0.014, 0.003, cells=(4, 2))


STOOLS = KitCatalogue(
    name="stool",
    workshop=shop,
    piece=Stool,
    ranges=RANGES,
    presets=(
        Preset(
            "farm",
            "Farm",
            2,
            {"splay": (0.12, 0.2)},
            {
                "back": {"none": 3, "rail": 1},
                "legs": {"round": 2, "square": 1},
                "stretchers": {"none": 1, "side": 1},
            },
            COUNTRY,
        ),
        Preset(
            "dining",
            "Dining",
            2,
            {"splay": (0.02, 0.06), "back": (0.38, 0.46)},
            {"seat": {"padded": 2, "board": 1}, "back": {"panel": 1}, "legs": {"square": 1}},
            MODERN,
        ),
        Preset(
            "bar",
            "Bar",
            1,
            {"height": (0.72, 0.78), "back": (0.2, 0.26)},
            {
                "height": {"bar": 1},
                "seat": {"padded": 1},
                "back": {"none": 1, "rail": 1},
                "legs": {"tube": 1},
                "stretchers": {"side": 1},
            },
            MODERN,
        ),
    ),
    spans=(
        Span("seat_height", "height", "low", "height", 0.38, 0.6),
        Span("seat_height", "height", "bar", "height", 0.55, 0.82),
    ),
    kinds=("stool",),
    finishes=FINISHES,
    dimensions=(
        Dimension("seat_height", "surface", ("seat.*",)),
        Dimension("seat_width", "width", ("seat.*",)),
        Dimension("height", "top", ("*",)),
    ),
)
