"""Finishes: the materials that go together on one piece of furniture."""

from collections.abc import Mapping, Sequence

from shapewright.model.finishes import Finish, Material

# In kg/m³. Members are solid, so metal stands for tube and plastic for ribbed mouldings.
WOOD, STUFFING, PLASTIC, METAL = 650.0, 90.0, 600.0, 2200.0


def _material(
    name: str,
    srgb: str,
    roughness: float,
    texture: str = "",
    metal: float = 0,
    density: float = WOOD,
) -> Material:
    channels = (int(srgb[i : i + 2], 16) / 255 for i in (0, 2, 4))
    red, green, blue = (
        round(c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4, 4) for c in channels
    )
    return Material(name, (red, green, blue), roughness, metal, texture, density)


def _finishes(roles: Sequence[str], sets: Mapping[str, Sequence[Material]]) -> dict[str, Finish]:
    return {name: dict(zip(roles, materials, strict=True)) for name, materials in sets.items()}


OAK = _material("Oak", "c49a63", 0.5, "grain")
ASH = _material("Ash", "dcc096", 0.55, "grain")
TEAK = _material("Teak", "a3683a", 0.45, "grain")
WALNUT = _material("Walnut", "684630", 0.42, "grain")
MAHOGANY = _material("Mahogany", "632f22", 0.3, "grain")
EBONISED = _material("Ebonised ash", "2b2826", 0.42, "grain")
CANE_POLE = _material("Cane", "cfa466", 0.4, "grain", density=450)
CHALK = _material("Chalk paint", "e4dfd3", 0.55)
SAGE_PAINT = _material("Sage paint", "7f917b", 0.5)

LINEN = _material("Linen", "d2c6b0", 0.92, "weave", density=STUFFING)
GREY = _material("Grey wool", "8f9092", 0.95, "weave", density=STUFFING)
CHARCOAL = _material("Charcoal wool", "3e4146", 0.95, "weave", density=STUFFING)
NAVY = _material("Navy wool", "34486a", 0.92, "weave", density=STUFFING)
OCHRE = _material("Ochre wool", "c4943c", 0.92, "weave", density=STUFFING)
MOSS = _material("Moss velvet", "4b6344", 0.8, "weave", density=STUFFING)
RUST = _material("Rust wool", "a4553a", 0.92, "weave", density=STUFFING)
TAN = _material("Tan leather", "96592f", 0.45, density=STUFFING)
OXBLOOD = _material("Oxblood leather", "5a2320", 0.4, density=STUFFING)
BLACK_LEATHER = _material("Black leather", "252323", 0.45, density=STUFFING)
WHITE_PLASTIC = _material("White plastic", "e8e7e2", 0.35, density=PLASTIC)
CORAL_PLASTIC = _material("Coral plastic", "c9593f", 0.38, density=PLASTIC)
PETROL_PLASTIC = _material("Petrol plastic", "35666f", 0.38, density=PLASTIC)
BLACK_PLASTIC = _material("Black plastic", "252628", 0.5, density=PLASTIC)

CHROME = _material("Chrome", "d6d8db", 0.18, metal=1, density=METAL)
BRASS = _material("Brass", "c9a560", 0.3, metal=1, density=METAL)
BLACK_STEEL = _material("Black steel", "1f2022", 0.42, density=METAL)
WHITE_STEEL = _material("White steel", "e3e2de", 0.35, density=METAL)

_SETS = {
    "oak_linen": (OAK, LINEN, BLACK_STEEL),
    "oak_navy": (OAK, NAVY, BLACK_STEEL),
    "ash_grey": (ASH, GREY, CHROME),
    "ash_rust": (ASH, RUST, WHITE_STEEL),
    "teak_black": (TEAK, BLACK_LEATHER, CHROME),
    "teak_ochre": (TEAK, OCHRE, BLACK_STEEL),
    "walnut_tan": (WALNUT, TAN, CHROME),
    "walnut_moss": (WALNUT, MOSS, BRASS),
    "walnut_linen": (WALNUT, LINEN, BRASS),
    "mahogany_oxblood": (MAHOGANY, OXBLOOD, BRASS),
    "ebonised_tan": (EBONISED, TAN, BLACK_STEEL),
    "chalk_grey": (CHALK, GREY, WHITE_STEEL),
    "sage_linen": (SAGE_PAINT, LINEN, BLACK_STEEL),
    "white_shell": (ASH, WHITE_PLASTIC, CHROME),
    "coral_shell": (OAK, CORAL_PLASTIC, WHITE_STEEL),
    "petrol_shell": (OAK, PETROL_PLASTIC, BLACK_STEEL),
    "black_shell": (WALNUT, BLACK_PLASTIC, CHROME),
    "cane_linen": (CANE_POLE, LINEN, BLACK_STEEL),
    "cane_moss": (CANE_POLE, MOSS, BLACK_STEEL),
    "white_plastic": (WHITE_PLASTIC, GREY, WHITE_STEEL),
    "coral_plastic": (CORAL_PLASTIC, LINEN, WHITE_STEEL),
    "petrol_plastic": (PETROL_PLASTIC, GREY, BLACK_STEEL),
    "office_charcoal": (BLACK_PLASTIC, CHARCOAL, CHROME),
    "office_navy": (BLACK_PLASTIC, NAVY, BLACK_STEEL),
    "office_grey": (WHITE_PLASTIC, GREY, CHROME),
    "office_rust": (BLACK_PLASTIC, RUST, BLACK_STEEL),
    "office_black": (BLACK_PLASTIC, BLACK_LEATHER, CHROME),
    "office_tan": (BLACK_PLASTIC, TAN, CHROME),
}
_FITTINGS = {
    "cane": CANE_POLE,
    "rush": CANE_POLE,
    "mesh": CHARCOAL,
    "lining": CHARCOAL,
    "rubber": BLACK_PLASTIC,
}
FINISHES = {
    name: {**own, **_FITTINGS}
    for name, own in _finishes(("frame", "upholstery", "hardware"), _SETS).items()
}

COUNTRY = ("oak_linen", "oak_navy", "ash_grey", "walnut_linen", "chalk_grey", "sage_linen")
CAFE = ("ebonised_tan", "walnut_linen", "oak_linen", "mahogany_oxblood", "sage_linen")
ANTIQUE = ("mahogany_oxblood", "walnut_moss", "walnut_linen", "chalk_grey")
MODERN = ("teak_black", "teak_ochre", "walnut_tan", "oak_navy", "ash_grey", "ash_rust")
LOUNGE = (*MODERN, "walnut_moss", "walnut_linen", "mahogany_oxblood", "ebonised_tan")
MOULDED = ("white_shell", "coral_shell", "petrol_shell", "black_shell", "teak_ochre")
GARDEN = ("oak_linen", "oak_navy", "teak_ochre", "ash_rust", "chalk_grey", "sage_linen")
CANE = ("cane_linen", "cane_moss", "ebonised_tan", "chalk_grey")
PLASTIC_FRAMES = ("white_plastic", "petrol_plastic", "coral_plastic")
COVERED = ("walnut_linen", "oak_navy", "ash_grey", "walnut_moss", "ash_rust")
TASK = ("office_charcoal", "office_navy", "office_grey", "office_rust")
EXECUTIVE = ("office_black", "office_tan", "office_charcoal")

_TABLE_SETS = {
    "oak": (OAK, OAK, BLACK_STEEL),
    "ash": (ASH, ASH, WHITE_STEEL),
    "teak": (TEAK, TEAK, BRASS),
    "walnut": (WALNUT, WALNUT, BRASS),
    "mahogany": (MAHOGANY, MAHOGANY, BRASS),
    "chalk_oak": (CHALK, OAK, BLACK_STEEL),
    "sage_oak": (SAGE_PAINT, OAK, BRASS),
    "ebonised_walnut": (EBONISED, WALNUT, BLACK_STEEL),
}
TABLE_FINISHES = _finishes(("frame", "top", "hardware"), _TABLE_SETS)
WOODEN_TABLES = ("oak", "ash", "teak", "walnut", "mahogany")
PAINTED_TABLES = ("chalk_oak", "sage_oak", "ebonised_walnut")
STEEL_TABLES = ("oak", "ash", "ebonised_walnut")
