"""The kit of tables and desks, which stand on the chairs' legs and bases as well as their own."""

from shapewright.model.description import Dimension

from ...corpus.finishes import TABLE_FINISHES
from ..catalogue import KitCatalogue, Span
from . import based, framed
from .presets import PRESETS, RANGES
from .top import SHOP, Top

__all__ = ["TABLES", "based", "framed"]

TABLES = KitCatalogue(
    name="table",
    workshop=SHOP,
    piece=Top,
    ranges=RANGES,
    presets=PRESETS,
    spans=(
        Span("height", "height", "low", "height", 0.35, 0.93),
        Span("height", "height", "bar", "bar_height", 0.9, 1.13),
        Span("width", "width", "short", "width", 0.42, 2.25),
        Span("width", "width", "long", "long_width", 2.15, 3.04),
        Span("depth", "width", "short", "depth", 0.35, 1.2),
        Span("depth", "width", "long", "depth", 0.35, 1.2),
    ),
    kinds=("table",),
    finishes=TABLE_FINISHES,
    dimensions=(
        Dimension("height", "top", ("top.*",)),
        Dimension("width", "width", ("top.*",)),
        Dimension("depth", "depth", ("top.*",)),
    ),
)
