"""The kit of chairs, stools, benches and sofas."""

from shapewright.model.description import Dimension

from ...corpus.finishes import FINISHES
from ..catalogue import KitCatalogue, Span
from . import (
    arms,
    bases,
    bent_frames,
    garden,
    hardware,
    infills,
    office,
    pads,
    posts,
    seats,
    soft_arms,
    sticks,
    tubes,
    upholstery,
    woven,
)
from .options import SHOP
from .presets import PRESETS, RANGES
from .seat import Seat

__all__ = [
    "CHAIRS",
    "arms",
    "bases",
    "bent_frames",
    "garden",
    "hardware",
    "infills",
    "office",
    "pads",
    "posts",
    "seats",
    "soft_arms",
    "sticks",
    "tubes",
    "upholstery",
    "woven",
]

SEAT = ("seat.*", "seat_frame.*", "cushion.*")
# Whichever part shows how the back leans. Backs that wrap around the sitter have no one angle.
LEANING = (
    *("rear_legs.square_post*", "rear_legs.round_post*", "rear_legs.hoop"),
    *("back_posts.square_post", "back_posts.round_post", "back_posts.comb"),
    *("back_frame.bow", "back_frame.hoop", "back_frame.oval", "back_frame.cr*", "back_frame.deck"),
    *(
        "back.fan_*",
        "back.upholstered_*",
        "back.desk_*",
        "back.mesh",
        "back.*_panel",
        "back.folding_*",
    ),
    "seat.shell_side",
)

CHAIRS = KitCatalogue(
    name="chair",
    workshop=SHOP,
    piece=Seat,
    ranges=RANGES,
    presets=PRESETS,
    spans=(
        Span("seat_height", "height", "low", "seat_height", 0.36, 0.6),
        Span("seat_height", "height", "bar", "bar_height", 0.57, 0.84),
        Span("seat_width", "width", "single", "seat_width", 0.36, 0.82),
        Span("seat_width", "width", "double", "double_width", 0.78, 1.44),
        Span("seat_width", "width", "triple", "triple_width", 1.38, 2.44),
    ),
    kinds=("chair", "armchair", "stool", "office", "sofa", "bench"),
    finishes=FINISHES,
    dimensions=(
        Dimension("seat_height", "surface", (*SEAT, "shell.*")),
        Dimension("seat_width", "width", (*SEAT, "shell.*")),
        Dimension("seat_depth", "depth", SEAT),
        Dimension("height", "top", ("*",)),
        Dimension("arm_height", "top", ("arms.*", "arm_pads.*")),
        Dimension("back_angle", "lean", LEANING),
    ),
)
