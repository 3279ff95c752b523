"""The chair's groups of options, and what fits what."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import legs
from ..declaring import But, When, Workshop, assembly
from .presets import RANGES

if TYPE_CHECKING:
    from .seat import Seat

# Backs, by what carries them.
RUNGS = "two_rungs three_rungs four_rungs"
INFILLS = "three_slats five_slats spindles vase plank cross double_cross cushioned"
BETWEEN_POSTS = f"{RUNGS} {INFILLS} panel padded board"
ROUND_RAILS = "rail wishbone slotted"
POSTED = f"{BETWEEN_POSTS} {ROUND_RAILS} oval"
COMBS, BOWS, BARRELS = "comb_4 comb_5 comb_6", "bow_5 bow_7", "captain wicker"
HOOPS = "loop fan band"
STICK_BACKS = f"{COMBS} {BOWS} {HOOPS}"
SPINED = "pad mesh"
FANS = "fan_5 fan_7"
GARDEN_BACKS = f"slats sling {FANS}"

# Seats, by how members join them.
SLATTED = "slats planks"
SQUARE = f"board padded {SLATTED}"  # on aprons, if they have legs
SOLID = "board saddle round"  # which take sticks
WOODEN = f"{SQUARE} saddle round"
BODIES = "upholstered chaise tub"
THIN = "ply shell desk"  # which take legs through a plate

STARS = "four_star five_star"
COLUMNS = f"{STARS} column pedestal"
PLATED = f"dowel wire tube_legs sled {COLUMNS}"
LEGGED = "legs rockers"
RADIAL = "four_legs three_legs"
TUBULAR = "stacking cantilever"
RIBBONS = "toe heel"
WHOLE_FRAMES = f"{RIBBONS} folding sprung crossed deck stringers"  # which make the back too

OPEN_ARMS = "flat curved padded bent"
SOFT_ARMS = "track rolled sloped"
TURNED = "turned vase plain baluster bamboo"

FRAMED: When = {"seat": SQUARE, "base": LEGGED}
TUBE_BACK: When = {"seat": "ply", "back": "panel"}
BENTWOOD: When = {"seat": "round", "back": HOOPS, "base": "legs", "legs": "sabre"}

_LEG_FORM = "leg foot swell sabre splay kick apron stretcher"
_BACK_FORM = "back_height lean lumbar flare bow arch back_gap top_rail tip infill"
_SOFT_BACK_FORM = "back_thickness back_roundness waist shoulder wing"

SHOP: Workshop[Seat] = Workshop(
    {
        "height": "low bar",
        "width": "single double triple",
        "back": f"none {POSTED} {STICK_BACKS} {BARRELS} upholstered {SPINED} shell {GARDEN_BACKS}",
        "seat": f"{WOODEN} {BODIES} {THIN} canvas sling",
        "base": f"{LEGGED} {RADIAL} steel_legs plinth {PLATED} {TUBULAR} {WHOLE_FRAMES}",
        "legs": f"none square round sabre cabriole bun {TURNED}",
        "arms": f"none {OPEN_ARMS} tube t loop {SOFT_ARMS} bow wrapped bucket paddle band",
        "stretchers": "none h box side rungs ring braces bar foot_rail foot_ring",
        "cushion": "none pad loose padded buttoned",
        "pillow": "none loose knife",
        "wings": "none wings",
        "headrest": "none pad",
        "skirt": "none skirt",
        "tufting": "none buttons diamond channel",
        "nails": "none nails",
        "weave": "none cane rush",
    },
    defining=("back", "seat"),
    assemblies={
        "legs": assembly(RANGES, "base legs stretchers", f"{_LEG_FORM} tube bend spread body"),
        "back": assembly(
            RANGES, "back wings pillow headrest tufting", f"{_BACK_FORM} {_SOFT_BACK_FORM}"
        ),
        "arms": assembly(RANGES, "arms", "arm_height arm_width arm_flare arm_slope"),
    },
)
need = SHOP.need

need("back", f"{RUNGS} {INFILLS} padded board {ROUND_RAILS} oval", seat=WOODEN)
need("back", "panel", seat=f"{WOODEN} ply")
need("back", f"{COMBS} {BOWS} {BARRELS} {HOOPS}", seat=SOLID)
need("back", "upholstered", seat=f"{BODIES} padded")
need("back", SPINED, seat="desk padded ply round saddle", base=But(WHOLE_FRAMES))
need("back", "shell", seat="shell")
need("back", "slats", base="crossed")
need("back", "sling", base="deck")
need("back", FANS, base="stringers")
need("back", f"{ROUND_RAILS} {BARRELS}", arms="bow")

need("seat", "shell", back="shell", arms="none bucket t loop")
need("seat", SLATTED, base=f"{LEGGED} crossed stringers")
need("seat", "canvas", base="crossed")
need("seat", "sling", base="deck")
need(
    "seat", "chaise", base="legs steel_legs plinth", height="low", width="single", stretchers="none"
)

need("base", f"{LEGGED} {RADIAL}", legs=But("none"))
need("base", "rockers", legs=But("sabre cabriole bun"), height="low")
need("base", RADIAL, seat="round", legs="round plain baluster bamboo", width="single")
need("base", "plinth", seat=BODIES, height="low")
need("base", TUBULAR, seat=But("shell"))
need("base", RIBBONS, seat="shell", arms="none", cushion="none")
need("base", "folding", seat="ply", back="panel", arms="none")
need("base", "sprung", seat="ply", back="panel", arms="band", height="low")
need(
    "base",
    "crossed",
    seat=f"{SLATTED} canvas",
    back="none slats board",
    arms="none",
    cushion="none",
)
need("base", "deck", seat="sling", back="sling", arms="none flat", height="low")
need("base", "stringers", seat="planks", back=FANS, arms="paddle", cushion="none", height="low")

need("legs", But("none"), base=f"{LEGGED} {RADIAL}")
need("legs", "bun", seat=BODIES, height="low", stretchers="none")
need("legs", "cabriole", seat=f"{SQUARE} {BODIES} saddle round", stretchers="none")

_ROOTED = f"{BETWEEN_POSTS} oval {COMBS} {BOWS} {HOOPS} upholstered"
need("arms", "flat", back=f"{_ROOTED} sling", seat=f"{WOODEN} sling")
need("arms", "curved padded bent", back=_ROOTED, seat=WOODEN)
need("arms", "tube", back=_ROOTED, seat=f"{WOODEN} ply")
need("arms", "t loop", back=f"{_ROOTED} {SPINED} shell", seat=But("tub chaise"))
need("arms", SOFT_ARMS, back="upholstered", seat="upholstered chaise")
need("arms", "bow", back=f"{ROUND_RAILS} {BARRELS}")
need("arms", "wrapped", back="upholstered", seat="tub")
need("arms", "bucket", seat="shell")
need("arms", "paddle", base="stringers")
need("arms", "band", base="sprung")

need("stretchers", "h box side", base=f"{LEGGED} steel_legs stacking")
need("stretchers", "rungs", base=f"{RADIAL} steel_legs folding crossed")
need("stretchers", "ring", base=f"legs {RADIAL} steel_legs", seat="round saddle", width="single")
need("stretchers", "braces", base="dowel wire")
need("stretchers", "bar", base="sled")
need("stretchers", "foot_rail", base="tube_legs")
need("stretchers", "foot_ring", base=f"{STARS} column", height="bar")

need("cushion", "pad", seat=f"{SOLID} {SLATTED} shell")
need("cushion", "loose", seat=BODIES)
need("cushion", "buttoned", seat="upholstered chaise")
need("cushion", "padded", seat="ply shell")
need("pillow", "loose knife", back="upholstered", seat="upholstered chaise")
need("wings", "wings", back="upholstered", seat="upholstered", arms=f"none {SOFT_ARMS}")
need("headrest", "pad", back=SPINED)
need(
    "skirt",
    "skirt",
    seat="upholstered",
    base="legs",
    legs="square",
    stretchers="none",
    height="low",
)
need("skirt", "skirt", arms=f"none {SOFT_ARMS}")

need("tufting", "buttons", back="upholstered pad cushioned")
need("tufting", "diamond channel", back="upholstered pad", pillow="none")
need("tufting", "buttons diamond", seat=But("tub"))
need("nails", "nails", seat="upholstered", skirt="none")
_WOVEN = {"cushion": "none", "width": "single", "arms": f"none {OPEN_ARMS} bow"}
need("weave", "cane", seat="board round", base=LEGGED, back=But(f"{SPINED} cushioned"), **_WOVEN)
need(
    "weave", "rush", seat="board", base=LEGGED, back=f"none {BETWEEN_POSTS} {ROUND_RAILS}", **_WOVEN
)

need("height", "bar", arms=But("rolled"), pillow="none", wings="none", headrest="none")

_BENCH_BASES = "legs steel_legs plinth sled stacking stringers"
need("width", "double triple", seat=f"{SQUARE} saddle upholstered tub ply", arms=But("t loop"))
need("width", "double triple", back=But(f"oval {HOOPS} {SPINED}"))
need("width", "double", base=f"{_BENCH_BASES} rockers cantilever tube_legs")
need("width", "triple", base=_BENCH_BASES)

_ROUND = "round sabre plain baluster bamboo"
SHOP.word("section", "legs", round=_ROUND, square=But(_ROUND))
SHOP.word("rung", "legs", **legs.RUNGS)
SHOP.word("rung_role", "legs", frame=But("none"), hardware="none")
SHOP.word("ply", "cushion", padded="padded", ply="none")
SHOP.word("ply_role", "cushion", upholstery="padded", frame="none")
SHOP.word("tufts", "tufting", plain="none", buttons="buttons", diamond="diamond", channel="channel")
# Legs on runners are parts of their own, so that no code can lift any other foot off the floor.
SHOP.word("stance", "base", **{"": But("rockers")}, _rocking="rockers")
