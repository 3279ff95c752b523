"""The chair corpus."""

from shapewright.model.description import Dimension

from ..catalogue import Catalogue
from ..finishes import FINISHES
from . import bentwood, garden, joined, laminated, office, shells, stick, tubular, upholstered

SEAT = ("seat.*", "cushion.*")
# Whichever part shows how the back leans. Backs that wrap around the sitter have no one angle.
LEANING = (
    *("rear_legs.square_post", "rear_legs.round_post", "rear_legs.hoop", "back_posts"),
    *(
        "back_frame.bow",
        "back_frame.oval",
        "back_frame.cr*",
        "back_frame.deck",
        "back.fan_*",
        "back.upholstered",
        "back.desk",
        "back.tube_*",
        "back.folding_*",
    ),
    "seat.shell_side",
)

CHAIRS = Catalogue(
    name="chair",
    families=tuple(
        family
        for module in (
            joined,
            stick,
            bentwood,
            upholstered,
            shells,
            tubular,
            office,
            garden,
            laminated,
        )
        for family in module.FAMILIES
    ),
    kinds=("chair", "armchair", "stool", "office"),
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
