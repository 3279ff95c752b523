"""How chairs move and what they weigh. Members are numbered as their parts' builders yield them,
each with its copies."""

from collections.abc import Iterator
from math import radians

from shapewright.model.mechanics import Anchor, Build, Joint, Mechanics, Mechanism, Members

CASTORS = 5
ON_THE_COLUMN: Members = {"foot_ring.*": (), "foot_rail.*": ()}
STAR: Members = {"base.*": (), "glides.*": (), "column.*": [0]}


def _swivel(parent: str, column: str) -> Joint:
    top = Anchor(column, at=(0.5, 0.5, 1))
    return Joint("swivel", parent, "turn", {"*": ()}, top, damping=0.05, friction=0.15)


def _lift(member: int, down: float, up: float) -> Joint:
    """The column is one member, which slides through the hub. Its friction holds a sitter."""
    members, foot = {"column.*": [member], **ON_THE_COLUMN}, Anchor("column.*", at=(0.5, 0.5, 0))
    return Joint(
        "lift", "base", "slide", members, foot, travel=(-down, up), damping=300, friction=1500
    )


def _castors() -> Iterator[Joint]:
    for number in range(CASTORS):
        left, right, barrel, hood = range(number, 4 * CASTORS, CASTORS)
        fork, wheels, stem = f"castor_{number}", [left, right], Anchor("castors.*", [barrel])
        members = {"castors.*": [barrel, hood]}
        yield Joint(fork, "base", "turn", members, stem, damping=0.001, friction=0.004)
        yield Joint(
            f"wheels_{number}",  # Godot would take a node named "wheel" for a car's
            fork,
            "roll",
            {"castors.*": wheels},
            Anchor("castors.*", wheels),
            axle=[Anchor("castors.*", [each]) for each in wheels],
            damping=0.0003,
            friction=0.012,
        )


def _fold(
    name: str, parent: str, members: Members, *points: Anchor, gap: float, way: int = -1
) -> Joint:
    """`points` are its pivot and those that it closes by. Each closes against gravity, so that a
    chair stands even where the links are not coupled."""
    return Joint(
        name,
        parent,
        "fold",
        members,
        points[0],
        (way, 0, 0),
        closes=points[1:],
        gap=round(radians(gap), 4),
        follows="" if name == "legs" else "legs",
        damping=0.1,
        friction=0.2,
    )


def _bolts(pair: int) -> Anchor:
    return Anchor("screws.*", [2 * pair, 2 * pair + 1])


def _steel_folding() -> Mechanism:
    toes, heels, pivot = Anchor("glides.*", [0, 1]), Anchor("glides.*", [2, 3]), _bolts(0)
    legs: Members = {"rear_legs.*": (), "glides.*": [2, 3], "screws.*": [4, 5]}
    legs = {**legs, "seat_rails.*": [1], "stretchers.*": [1]}
    joints = [
        _fold("legs", "frame", legs, pivot, heels, pivot, toes, gap=5),
        _fold("seat", "legs", {"seat.*": ()}, _bolts(2), _bolts(1), toes, pivot, gap=12),
    ]
    return Mechanism({"base": ["folding"]}, "frame", joints)


def _crossed(*backs: str) -> Mechanism:
    crossing, hip, knee = map(_bolts, range(3))
    legs = {"rear_legs.*": (), "seat_rails.*": [1], "stretchers.*": [1], "screws.*": [4, 5]}
    # The seat closes against the back, or with none, in line with the outer bars.
    line, gap = ((crossing, hip), 0) if "none" in backs else ((hip, Anchor("back.*")), 10)
    joints = [
        _fold("legs", "frame", legs, crossing, knee, crossing, hip, gap=9),
        _fold("seat", "frame", {"seat.*": (), "aprons.*": ()}, hip, knee, *line, gap=gap),
    ]
    return Mechanism({"base": ["crossed"], "back": backs}, "frame", joints)


def _deck() -> Mechanism:
    crossing, pivot = _bolts(0), _bolts(1)
    knee, catch = Anchor("rear_legs.*", [2]), Anchor("prop.*", [2])
    joints = [
        _fold("legs", "frame", {"rear_legs.*": ()}, crossing, knee, crossing, pivot, gap=5),
        _fold("prop", "frame", {"prop.*": ()}, pivot, catch, crossing, pivot, gap=0, way=1),
    ]
    return Mechanism({"base": ["deck"]}, "frame", joints)


_ON_A_LIFT = _swivel("lift", "column.*")
CHAIRS = Mechanics(
    mechanisms=[
        Mechanism(
            {"base": ["five_star"]}, "base", [*_castors(), _lift(1, 0.06, 0.03), _ON_A_LIFT], STAR
        ),
        Mechanism(
            {"base": ["four_star"], "height": ["bar"]},
            "base",
            [_lift(1, 0.06, 0.03), _ON_A_LIFT],
            STAR,
        ),
        Mechanism(
            {"base": ["four_star"]}, "base", [_swivel("base", "column.*")], {**STAR, "column.*": ()}
        ),
        Mechanism({"base": ["column"]}, "base", [_lift(0, 0.02, 0.04), _ON_A_LIFT], {"base.*": ()}),
        Mechanism(
            {"base": ["pedestal"]},
            "base",
            [_swivel("base", "base.*")],
            {"base.*": (), **ON_THE_COLUMN},
        ),
        _steel_folding(),
        _crossed("none"),
        _crossed("slats", "board"),
        _deck(),
    ],
    builds=[
        Build(["dust_cover.*", "skirt", "seat.canvas", "seat.sling"], most=0.25),  # cloth alone
        Build(["seat.cane_*", "back.cane_*", "back.mesh"], most=0.5),
        Build(["seat.rush"], most=2),
        Build(["cushion.*", "back_cushion.*"], most=1.8),  # foam
        Build(["seat.shell_*", "shell.*"], least=2.4, most=3.2),  # a moulding of 5 or 6 mm
        Build(["*"], "upholstery", least=3.4, most=6),  # stuffing on boards or a frame
        Build(["base.plinth"], most=2.5),  # a box
        Build(["*"], "frame", most=7.5),  # no thicker than a board of 23 mm
        Build(["mechanism.*", "mount.swivel"], least=22, most=25),  # pressed steel
        Build(["column.*"], least=14, most=20),
        Build(["base.pedestal"], most=14),  # a hollow casting
    ],
)
