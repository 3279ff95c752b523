"""The table's measurements, and its styles. Lengths are in metres."""

from functools import partial

from ...corpus.family import Ranges
from ...corpus.finishes import PAINTED_TABLES, STEEL_TABLES, WOODEN_TABLES
from ..catalogue import preset

RANGES: Ranges = {
    "height": (0.73, 0.78),
    "bar_height": (0.96, 1.08),
    "width": (1.2, 1.9, "size"),
    "long_width": (2.3, 2.85),
    "depth": (0.75, 1.0, "size"),
    "top": (0.024, 0.045, "bulk"),  # its thickness
    "overhang": (0.035, 0.07),
    "ends": (0.01, 0.12),  # how much further the top overhangs there
    "leg": (0.055, 0.09, "bulk"),
    "foot": (0.6, 0.95),  # a leg's size at the floor, as a share
    "swell": (-0.03, 0.06),  # the share that it gains halfway
    "splay": (0.0, 0.03, "sweep"),  # for each metre of height
    "apron": (0.06, 0.1, "bulk"),
    "stretcher": (0.2, 0.32),  # its height, as a share of the leg's
    "tube": (0.023, 0.038, "bulk"),
    "spread": (0.52, 0.64),  # of a column's foot, as a share of the top
    "chest": (0.33, 0.42, "size"),
    "plinth": (0.06, 0.17),
}
_preset = partial(preset, RANGES)
_SMALL: Ranges = {
    "top": (0.018, 0.03),
    "leg": (0.036, 0.054),
    "overhang": (0.018, 0.04),
    "ends": (-0.02, 0.01),
}
_LEGS, _TOPS, _WOOD = (
    "square:4 round:2 turned:2",
    "square:3 soft",
    (*WOODEN_TABLES, *PAINTED_TABLES),
)

PRESETS = (
    _preset("dining", "Dining", 5, _WOOD, {}, top=_TOPS, legs=_LEGS, stretchers="none:4 h"),
    _preset(
        "trestle",
        "Trestle",
        2.5,
        _WOOD,
        {
            "width": (1.4, 2.0),
            "top": (0.032, 0.055),
            "leg": (0.07, 0.095),
            "ends": (0.07, 0.18),
            "overhang": (0.06, 0.11),
            "stretcher": (0.28, 0.5),
        },
        top=_TOPS,
        base="trestle",
        legs="board:3 crossed:2 turned:1.5",
        stretchers="beam",
    ),
    _preset(
        "round_pedestal",
        "Round pedestal",
        3,
        (*WOODEN_TABLES, *STEEL_TABLES),
        {"height": (0.7, 0.77), "width": (0.7, 1.2), "top": (0.02, 0.038)},
        top="round",
        base="four_feet:3 tulip:3 three_feet:2",
        aprons="none:2 ring",
    ),
    _preset(
        "coffee",
        "Coffee, with a shelf",
        4,
        _WOOD,
        {
            **_SMALL,
            "height": (0.38, 0.48),
            "width": (0.85, 1.25),
            "depth": (0.48, 0.68),
            "leg": (0.042, 0.066),
            "apron": (0.04, 0.065),
            "splay": (0.0, 0.06),
            "stretcher": (0.3, 0.44),
        },
        top=_TOPS,
        legs=_LEGS,
        shelf="board:4 none",
    ),
    _preset(
        "writing_desk",
        "Desk with drawers",
        3,
        _WOOD,
        {
            **_SMALL,
            "width": (1.0, 1.5),
            "depth": (0.52, 0.72),
            "leg": (0.044, 0.064),
            "apron": (0.09, 0.125),
        },
        legs=_LEGS,
        drawers="two:3 three:2 one:0.5",
    ),
    _preset(
        "pedestal_desk",
        "Pedestal desk",
        1.5,
        _WOOD,
        {"width": (1.35, 1.7), "depth": (0.6, 0.8), "top": (0.024, 0.04)},
        base="plinth feet",
        drawers="three:3 two four",
        panel="none board",
    ),
    _preset(
        "side",
        "Side",
        3,
        _WOOD,
        {
            **_SMALL,
            "height": (0.5, 0.66),
            "width": (0.4, 0.58),
            "depth": (0.36, 0.5),
            "leg": (0.032, 0.046),
            "apron": (0.07, 0.12),
            "splay": (0.0, 0.05),
        },
        top=_TOPS,
        legs=_LEGS,
        shelf="board none",
        stretchers="none:3 box",
        drawers="one:3 none:2",
    ),
    _preset(
        "console",
        "Console",
        2,
        _WOOD,
        {
            **_SMALL,
            "height": (0.76, 0.86),
            "width": (0.95, 1.45),
            "depth": (0.32, 0.42),
            "apron": (0.08, 0.13),
            "splay": (0.0, 0.012),
            "stretcher": (0.16, 0.28),
        },
        legs=_LEGS,
        shelf="board none",
        stretchers="none:2 h",
        drawers="two:3 three:2 none:2",
    ),
    _preset(
        "hairpin",
        "Hairpin",
        2.5,
        STEEL_TABLES,
        {
            "height": (0.45, 0.72),
            "width": (0.9, 1.4),
            "depth": (0.52, 0.74),
            "splay": (0.015, 0.085),
            "ends": (0.0, 0.07),
        },
        top="square soft",
        base="hairpin",
        legs="two_rod:3 three_rod:2",
    ),
    _preset(
        "steel_loop",
        "Steel-looped",
        2,
        STEEL_TABLES,
        {
            "top": (0.03, 0.055),
            "overhang": (0.015, 0.06),
            "ends": (0.06, 0.28),
            "tube": (0.024, 0.042),
        },
        base="loops",
        legs="loops",
        stretchers="none:3 tie",
    ),
    _preset(
        "cafe",
        "Café",
        1.5,
        STEEL_TABLES,
        {"height": (0.72, 0.76), "width": (0.6, 0.8), "depth": (0.6, 0.76), "top": (0.02, 0.034)},
        top="round:2 soft square",
        base="column:3 four_star:2 dowel wire:0.5",
        stretchers="braces:3 none",
    ),
)
