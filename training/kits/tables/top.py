"""The table's groups of options, what fits what, and the top that all else is built against."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapewright.model.kit import Options

from ...corpus.curves import Z, xyz
from ...corpus.members import Member, slab
from ..declaring import But, Piece, Workshop, assembly
from ..shaping import least, most, within
from .presets import RANGES

JOINED = "square round sabre cabriole turned vase plain baluster bamboo"  # the chairs' own legs
SPLAYED = "dowel wire"
COLUMNS = "four_feet three_feet tulip four_star column"
CHESTS = "plinth feet"
# The superellipse power of each outline, and its cells.
OUTLINES = {"square": (300, (2, 2)), "soft": (16, (12, 12)), "round": (2, (14, 14))}


class Top(Piece):
    def __init__(self, measurements: Mapping[str, float], options: Options) -> None:
        super().__init__(measurements, options)
        d = self.d
        self.height = d.bar_height if self.has(height="bar") else most(d.height, 0.3)
        width, depth = (
            d.long_width if self.has(width="long") else most(d.width, 0.34),
            most(d.depth, 0.28),
        )
        if self.has(base=f"{COLUMNS} {SPLAYED}") or self.has(top="round"):
            width = least(width, 1.5, 0.03)
        if self.has(base=CHESTS):
            width, depth = most(width, 1.15, 0.02), most(depth, 0.45)
            self.height = most(self.height, 0.6)
        self.half_width, self.half_depth = (
            width / 2,
            (width if self.has(top="round") else depth) / 2,
        )
        self.thickness = within(d.top, 0.015, 0.065)
        self.under = self.height - self.thickness
        self.short_side = least(self.half_width, self.half_depth, 0.02)
        self.leg = least(within(d.leg, 0.028, 0.105), 0.24 * self.short_side, 0.004)
        self.overhang = least(most(d.overhang, 0.015), 0.2 * self.short_side)
        self.ends = least(most(d.ends, 0.0), 0.4 * (self.half_width - 0.26) + 0.01)


SHOP: Workshop[Top] = Workshop(
    {
        "height": "low bar",
        "width": "short long",
        "top": "square soft round",
        "base": f"legs steel_legs trestle hairpin loops {SPLAYED} {COLUMNS} {CHESTS}",
        "legs": f"none {JOINED} board crossed two_rod three_rod loops",
        "aprons": "none ring",
        "shelf": "none board",
        "stretchers": "none h box side beam tie braces",
        "drawers": "none one two three four",
        "panel": "none board",
    },
    defining=("top",),
    assemblies={
        "legs": assembly(
            RANGES, "base legs stretchers", "leg foot swell splay stretcher tube spread"
        )
    },
)
need = SHOP.need
need("base", "legs", legs=JOINED)
need("base", "trestle", legs="board crossed turned")
need("base", "hairpin", legs="two_rod three_rod")
need("base", "loops", legs="loops")
need("base", f"steel_legs {SPLAYED} {COLUMNS} {CHESTS}", legs="none")
need("base", CHESTS, top="square", drawers="two three four", height="low", width="short")
need("base", f"{SPLAYED} {COLUMNS}", width="short")
need("top", "round", base=But("trestle loops"), width="short", drawers="none")
need("aprons", "ring", top="round", base=COLUMNS)
need(
    "shelf", "board", base="legs steel_legs", legs=But("cabriole"), stretchers="none", height="low"
)
need("stretchers", "h box side", base="legs steel_legs", legs=But("cabriole"))
need("stretchers", "beam", base="trestle")
need("stretchers", "tie", base="loops")
need("stretchers", "braces", base=SPLAYED)
need("drawers", "one", base="legs", width="short")
need("drawers", "two three", base=f"legs {CHESTS}")
need("drawers", "four", base=CHESTS)
need("panel", "board", base=CHESTS)


def board(x: float, y: float, top: float, thickness: float, outline: str = "square") -> Member:
    """Level, and reaching `x` and `y` from the middle."""
    corners, cells = OUTLINES[outline]
    return slab(
        lambda u, v: xyz(u * x, v * y, top - thickness / 2),
        thickness,
        0.003 if outline == "square" else 0.0055,
        corners=corners,
        cells=cells,
        normal=Z,
    )


@SHOP.part("top.{top}_{width}_{height}", "top")
def top(table: Top) -> Iterator[Member]:
    yield board(
        table.half_width, table.half_depth, table.height, table.thickness, table.options["top"]
    )
