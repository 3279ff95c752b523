"""Table tops, and the other level boards."""

from ..curves import Z, xyz
from ..family import Built, Design, part
from ..members import Member, slab

# The superellipse power of each outline, and its cells.
OUTLINES = {"square": (300, (2, 2)), "soft": (16, (12, 12)), "round": (2, (14, 14))}


def board(x: float, y: float, top: float, thickness: float, outline: str = "square") -> Member:
    """Level, and reaching `x` and `y` from the middle."""
    power, cells = OUTLINES[outline]
    return slab(
        lambda u, v: xyz(u * x, v * y, top - thickness / 2),
        thickness,
        0.003 if outline == "square" else 0.006,
        corners=power,
        cells=cells,
        normal=Z,
    )


def top(d: Design, outline: str) -> Built:
    depth = d.width if outline == "round" else d.depth
    return part(f"top.{outline}", "top", board(d.width / 2, depth / 2, d.height, d.top, outline))
