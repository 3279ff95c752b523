"""Finishes: the materials that go together on one piece of furniture."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from shapewright.model.finishes import Finish, Maps, Material, from_hex

from ..textures import cloths, coatings, leather, wickers, woods

# In kg/m³. Members are solid, so metal stands for tube and plastic for ribbed mouldings.
WOOD, STUFFING, PLASTIC, METAL, WICKER = 650.0, 90.0, 600.0, 2200.0, 450.0


def _material(
    name: str, srgb: str, roughness: float, maps: Maps | None, density: float, metal: float = 0
) -> Material:
    """Without an `srgb` colour, it has its map's."""
    colour = maps.mean if maps and not srgb else from_hex(srgb)
    return Material(name, colour, roughness, metal, "", density, maps)


def _wood(name: str, species: woods.Species, stain: str = "") -> Material:
    face, end = species.maps()
    ends = _material(f"{name} end grain", stain, species.roughness + 0.12, end, WOOD)
    return replace(_material(name, stain, species.roughness, face, WOOD), end_grain=ends)


def _cloth(name: str, srgb: str, maps: Maps, sheen: float = 0.2) -> Material:
    return replace(_material(name, srgb, 0.88, maps, STUFFING), sheen=sheen, specular=0.3)


def _velvet(name: str, srgb: str) -> Material:
    return replace(_cloth(name, srgb, cloths.VELVET, 1.0), roughness=0.72, specular=0.1)


def _leather(name: str, srgb: str) -> Material:
    return replace(_material(name, srgb, 0.47, leather.LEATHER, STUFFING), specular=0.9)


def _plastic(name: str, srgb: str, density: float = PLASTIC) -> Material:
    return _material(name, srgb, 0.38, coatings.PLASTIC, density)


def _finishes(roles: Sequence[str], sets: Mapping[str, Sequence[Material]]) -> dict[str, Finish]:
    return {name: dict(zip(roles, materials, strict=True)) for name, materials in sets.items()}


OAK = _wood("Oak", woods.OAK)
ASH = _wood("Ash", woods.ASH)
TEAK = _wood("Teak", woods.TEAK)
WALNUT = _wood("Walnut", woods.WALNUT)
MAHOGANY = _wood("Mahogany", woods.MAHOGANY)
SMOKED = _wood("Smoked oak", woods.OAK, "66503c")
EBONISED = _wood("Ebonised ash", woods.ASH, "2b2826")
RATTAN = _material("Rattan", "", 0.38, wickers.RATTAN, WICKER)
CHALK = _material("Chalk paint", "e4dfd3", 0.46, coatings.PAINT, WOOD)
SAGE_PAINT = _material("Sage paint", "7f917b", 0.46, coatings.PAINT, WOOD)

LINEN = _cloth("Linen", "c6b9a2", cloths.LINEN)
SLATE_LINEN = _cloth("Slate linen", "6d7c88", cloths.LINEN)
GREY = _cloth("Grey wool", "88898b", cloths.WOOL)
CHARCOAL = _cloth("Charcoal wool", "3a3c40", cloths.WOOL)
NAVY = _cloth("Navy wool", "2f405e", cloths.WOOL)
OCHRE = _cloth("Ochre wool", "b2853c", cloths.WOOL)
RUST = _cloth("Rust wool", "984d33", cloths.WOOL)
MOSS = _velvet("Moss velvet", "2d3b26")
INK_VELVET = _velvet("Ink velvet", "12263f")
ROSE_VELVET = _velvet("Rose velvet", "9c6660")
GOLD_VELVET = _velvet("Gold velvet", "96661c")
IVORY_BOUCLE = _cloth("Ivory boucle", "d8cfbd", cloths.BOUCLE, 0.3)
STONE_BOUCLE = _cloth("Stone boucle", "9c9286", cloths.BOUCLE, 0.3)
TAN = _leather("Tan leather", "85532f")
CHESTNUT = _leather("Chestnut leather", "55321f")
OXBLOOD = _leather("Oxblood leather", "50201d")
OLIVE_LEATHER = _leather("Olive leather", "42432c")
BLACK_LEATHER = _leather("Black leather", "222020")
WHITE_PLASTIC = _plastic("White plastic", "e8e7e2")
CORAL_PLASTIC = _plastic("Coral plastic", "c9593f")
PETROL_PLASTIC = _plastic("Petrol plastic", "35666f")
BLACK_PLASTIC = _plastic("Black plastic", "252628")

CHROME = _material("Chrome", "d6d8db", 0.1, None, METAL, metal=1)
BRUSHED = _material("Brushed steel", "c2c1be", 0.33, coatings.BRUSHED, METAL, metal=1)
BRASS = _material("Brass", "c9a560", 0.33, coatings.BRUSHED, METAL, metal=1)
BLACK_STEEL = _plastic("Black steel", "1f2022", METAL)
WHITE_STEEL = _plastic("White steel", "e3e2de", METAL)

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
    "petrol_shell": (OAK, PETROL_PLASTIC, BRUSHED),
    "black_shell": (WALNUT, BLACK_PLASTIC, CHROME),
    "cane_linen": (RATTAN, LINEN, BLACK_STEEL),
    "cane_moss": (RATTAN, MOSS, BLACK_STEEL),
    "white_plastic": (WHITE_PLASTIC, GREY, WHITE_STEEL),
    "coral_plastic": (CORAL_PLASTIC, LINEN, WHITE_STEEL),
    "petrol_plastic": (PETROL_PLASTIC, GREY, BLACK_STEEL),
    "office_charcoal": (BLACK_PLASTIC, CHARCOAL, CHROME),
    "office_navy": (BLACK_PLASTIC, NAVY, BLACK_STEEL),
    "office_grey": (WHITE_PLASTIC, GREY, CHROME),
    "office_rust": (BLACK_PLASTIC, RUST, BLACK_STEEL),
    "office_black": (BLACK_PLASTIC, BLACK_LEATHER, CHROME),
    "office_tan": (BLACK_PLASTIC, TAN, CHROME),
    "office_chestnut": (BLACK_PLASTIC, CHESTNUT, BRUSHED),
    "oak_boucle": (OAK, IVORY_BOUCLE, BRUSHED),
    "oak_tan": (OAK, TAN, BRUSHED),
    "walnut_boucle": (WALNUT, IVORY_BOUCLE, BRASS),
    "walnut_ink": (WALNUT, INK_VELVET, BRASS),
    "walnut_chestnut": (WALNUT, CHESTNUT, BRASS),
    "teak_olive": (TEAK, OLIVE_LEATHER, BRUSHED),
    "mahogany_gold": (MAHOGANY, GOLD_VELVET, BRASS),
    "smoked_stone": (SMOKED, STONE_BOUCLE, BLACK_STEEL),
    "smoked_slate": (SMOKED, SLATE_LINEN, BRUSHED),
    "ebonised_rose": (EBONISED, ROSE_VELVET, BRASS),
}
_FITTINGS = {
    "cane": _material("Cane webbing", "", 0.42, wickers.CANE, WICKER),
    "rush": _material("Rush", "", 0.6, wickers.RUSH, WICKER),
    "mesh": _material("Office mesh", "2c2d30", 0.6, wickers.MESH, STUFFING),
    "lining": _cloth("Dust cover", "232325", cloths.CAMBRIC, 0),
    "rubber": _material("Rubber", "1d1d1e", 0.6, coatings.RUBBER, PLASTIC),
}
FINISHES = {
    name: {**own, **_FITTINGS}
    for name, own in _finishes(("frame", "upholstery", "hardware"), _SETS).items()
}

COUNTRY = (
    *("oak_linen", "oak_navy", "ash_grey", "walnut_linen"),
    *("chalk_grey", "sage_linen", "smoked_slate"),
)
CAFE = ("ebonised_tan", "walnut_linen", "oak_linen", "mahogany_oxblood", "sage_linen", "oak_tan")
ANTIQUE = (
    *("mahogany_oxblood", "walnut_moss", "walnut_linen", "chalk_grey"),
    *("mahogany_gold", "walnut_ink", "walnut_chestnut"),
)
MODERN = (
    *("teak_black", "teak_ochre", "walnut_tan", "oak_navy", "ash_grey", "ash_rust"),
    *("oak_tan", "teak_olive", "oak_boucle"),
)
LOUNGE = (
    *MODERN,
    *("walnut_moss", "walnut_linen", "mahogany_oxblood", "walnut_boucle"),
    *("walnut_ink", "walnut_chestnut", "smoked_stone", "ebonised_rose"),
)
MOULDED = ("white_shell", "coral_shell", "petrol_shell", "black_shell", "teak_ochre")
GARDEN = ("oak_linen", "oak_navy", "teak_ochre", "ash_rust", "chalk_grey", "sage_linen")
CANE = ("cane_linen", "cane_moss", "ebonised_tan", "chalk_grey")
PLASTIC_FRAMES = ("white_plastic", "petrol_plastic", "coral_plastic")
COVERED = ("walnut_linen", "oak_navy", "ash_grey", "walnut_moss", "ash_rust", "smoked_slate")
TASK = ("office_charcoal", "office_navy", "office_grey", "office_rust")
EXECUTIVE = ("office_black", "office_tan", "office_charcoal", "office_chestnut")

_TABLE_SETS = {
    "oak": (OAK, OAK, BLACK_STEEL),
    "ash": (ASH, ASH, WHITE_STEEL),
    "teak": (TEAK, TEAK, BRASS),
    "walnut": (WALNUT, WALNUT, BRASS),
    "mahogany": (MAHOGANY, MAHOGANY, BRASS),
    "smoked": (SMOKED, SMOKED, BRUSHED),
    "chalk_oak": (CHALK, OAK, BLACK_STEEL),
    "sage_oak": (SAGE_PAINT, OAK, BRASS),
    "ebonised_walnut": (EBONISED, WALNUT, BLACK_STEEL),
}
TABLE_FINISHES = _finishes(("frame", "top", "hardware"), _TABLE_SETS)
WOODEN_TABLES = ("oak", "ash", "teak", "walnut", "mahogany", "smoked")
PAINTED_TABLES = ("chalk_oak", "sage_oak", "ebonised_walnut")
STEEL_TABLES = ("oak", "ash", "ebonised_walnut", "smoked")
