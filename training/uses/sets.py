"""What goes with a chair."""

from shapewright.model.sets import SeatRule, SetRules, TableRule

from ..kits.chairs.options import SHOP
from ..kits.tables.top import JOINED


def _when(**groups: str) -> dict[str, list[str]]:
    return {group: options.split() for group, options in groups.items()}


def _but(group: str, other: str) -> str:
    return " ".join(option for option in SHOP.kit.groups[group] if option != other)


_CHAIR = {"height": "low", "width": "single", "back": _but("back", "none")}
_CHAIR |= {"base": _but("base", "rockers"), "seat": _but("seat", "chaise")}
_AT_TABLE = {"seat_height": (0.44, 0.475)}
_BACKLESS = _when(back="none")


def _stool(name: str, height: float) -> SeatRule:
    slimmer = {"seat_width": (0, 0.46), "seat_depth": (0, 0.41), "back_height": (0, 0.34)}
    slimmer |= {"body": (0, 0.12), "back_thickness": (0, 0.08), "lean": (-1, 0.07)}
    options = _when(height="bar", width="single", arms="none", pillow="none")
    return SeatRule(name, options, {"seat_height": (height, height)}, slimmer, _BACKLESS)


def _table(base: str, style: str, most: int = 99, seat: str = "", /, **options: str) -> TableRule:
    when = _when(base=base) | (_when(seat=seat) if seat else {})
    return TableRule(when, style, _when(**{"stretchers": "none", "aprons": "none"} | options), most)


_WOODEN = "legs rockers four_legs three_legs plinth crossed deck stringers sprung"
_STEEL = "steel_legs stacking tube_legs folding wire four_star five_star column pedestal toe heel"

CHAIRS = SetRules(
    seats=[
        SeatRule("side_chair", _when(**_CHAIR, arms="none"), _AT_TABLE, at_table=True),
        SeatRule("armchair", _when(**_CHAIR, arms=_but("arms", "none")), _AT_TABLE, at_table=True),
        _stool("counter_stool", 0.65),
        _stool("bar_stool", 0.76),
        SeatRule(
            "bench",
            _when(height="low", width="double"),
            {"seat_height": (0.36, 0.475), "seat_width": (1.25, 1.25)},
            spares=_BACKLESS,
        ),
    ],
    shared={
        "base": _when(
            rockers="legs",
            four_legs="legs",
            three_legs="legs",
            plinth="legs",
            dowel="legs",
            crossed="legs",
            stringers="legs",
            deck="crossed legs",
            wire="steel_legs",
            folding="stacking",
        ),
        "legs": _when(bun="vase", none="round square"),
        "back": _when(
            none="three_slats bow_5 panel upholstered slats pad",
            rail="board",
            wishbone="plank",
            slotted="five_slats",
            captain="bow_5",
            wicker="bow_7",
            oval="panel",
            loop="bow_5",
            fan="bow_5",
            band="board",
            shell="panel",
            pad="panel",
            mesh="panel",
            slats="two_rungs",
            sling="slats two_rungs",
            fan_5="five_slats",
            fan_7="five_slats",
        ),
        "seat": _when(
            round="board",
            chaise="upholstered",
            shell="ply",
            desk="ply",
            canvas="slats",
            sling="canvas slats",
        ),
    },
    lowered={"arm_height": 0.14},
    table_model="table",
    tables=[
        _table(_WOODEN, "dining", 4, "round", top="round", base="legs", legs=JOINED),
        _table(_WOODEN, "dining", 99, "saddle round", top="soft", base="legs", legs=JOINED),
        _table(_WOODEN, "dining", top="square", base="legs", legs=JOINED),
        _table("dowel wire", "cafe", 4, top="round", base="dowel wire", stretchers="braces"),
        _table("dowel", "dining", top="soft", base="legs", legs="round"),
        _table("pedestal toe heel", "round_pedestal", 7, top="round", base="tulip"),
        _table("four_star five_star column", "cafe", 7, top="round", base="four_star column"),
        _table("sled cantilever", "steel_loop", top="soft", base="loops"),
        _table(_STEEL, "dining", top="soft", base="steel_legs"),
    ],
    table_heights=(0.76, 0.79),
    table_measurements={
        "top": (0.026, 0.026),
        "apron": (0.058, 0.058),
        "overhang": (0.04, 0.04),
        "ends": (0.01, 0.01),
        "leg": (0.046, 0.085),
        "tube": (0.024, 0.04),
        "splay": (0, 0.05),
    },
    profiles={"leg": 1.5, "foot": 1, "swell": 1, "splay": 0.35, "tube": 1.35},
    overhead=["top", "aprons"],
)
