"""A fitted shape's finish, from the colours that its pictures have where each role shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Floats, Ints, length
from ..geometry.faces import area_normals, halves
from ..geometry.raster import nearest_faces
from ..model.description import Description
from ..model.finishes import Material, to_hex, to_linear
from ..model.swatches import COLOURS, ROLES
from ..shapes.layout import Layout
from ..shapes.shape import Shape
from . import camera
from .filters import dilated
from .readers import Guess
from .sightings import Sighting

# The quantiles of brightness between which a surface shows its own colour, if it is black and if it
# is white: highlights are what change the one, and shade the other.
LIT = np.array([(0.15, 0.55), (0.5, 0.9)])
FEWEST = 12  # pixels that tell a colour
LIKE = 0.07  # how far a colour is from its swatch's, in sRGB, where that is bare wood or metal
DYED = 2.0  # the most that a swatch which comes in any colour costs for being unlike
OWN = 1.0  # the log odds that favour the swatches of the style's own finishes
CLEAR = 0.8  # the cover from which a pixel has the object's colour


def shown_parts(layout: Layout, points: Floats, shape: tuple[int, ...]) -> Ints:
    """The part that shows at each pixel, or -1, for vertices as `camera.project` gives them."""
    facing = np.flatnonzero(area_normals(points, layout.quads)[:, 2] < 0)
    faces = nearest_faces(points, halves(layout.quads[facing]), shape)[0]
    parts = layout.per_face(np.arange(len(layout.parts)))[facing].repeat(2)
    return np.pad(parts, (0, 1), constant_values=-1)[faces]


def _seen(shape: Shape, sighting: Sighting, view: Floats) -> dict[str, Floats]:
    """The colours [N, 3] of each role, away from its edges if it is wide enough."""
    target, roles = sighting.target, np.array([part.role for part in shape.layout.parts])
    if sighting.colours is None:
        return {}
    points = camera.project(shape.positions, sighting.in_target(view))
    parts = shown_parts(shape.layout, points, target.cover.shape)
    is_clear = (parts >= 0) & (target.cover > CLEAR) & target.is_shown
    shown, seen = roles[parts], {}
    for role in set(roles.tolist()):
        inner = ~dilated(~(own := is_clear & (shown == role)), 1)
        seen[role] = sighting.colours[inner if inner.sum() > 4 * FEWEST else own]
    return seen


def _colour(colours: Floats) -> Floats:
    """In neither the shade nor a highlight."""
    brightness = np.median(colours.max(1))
    low, high = (len(colours) * (LIT[0] + brightness * (LIT[1] - LIT[0]))).astype(int)
    return np.asarray(np.median(colours[colours.sum(1).argsort()[low:high]], axis=0))


def _unlikeness(material: Material, colour: Floats, choice: str) -> float:
    gaps = colour - material.srgb
    # Light changes a colour's brightness more than its hue.
    cost = float(length(gaps - 0.7 * gaps.mean()) / LIKE) ** 2 / 2
    is_bare = material.end_grain or material.metalness
    return cost if is_bare else min(cost, DYED * (choice != "fabric"))


def _swatch(
    offered: Mapping[str, Material], choice: str, colour: Floats, odds: Mapping[str, float]
) -> str:
    """Its kind is what a reader can tell, and the colour then decides among those of the kind."""
    kinds = dict.fromkeys((material.shading for material in offered.values()), -np.inf)
    for key, material in offered.items():
        kinds[material.shading] = max(kinds[material.shading], odds.get(key, -np.inf))

    def cost(key: str) -> float:
        material = offered[key]
        nearness = float(length(colour - material.srgb))
        return _unlikeness(material, colour, choice) - kinds[material.shading] + nearness

    return min(offered, key=cost)


def finish_of(
    about: Description, shape: Shape, sightings: Sequence[Sighting], views: Sequence[Floats]
) -> str:
    """As `Description.finish` takes it."""
    seen = [_seen(shape, *each) for each in zip(sightings, views, strict=True)]
    guesses = [each.guess for each in sightings if each.guess and each.guess.swatches]
    own, choices = about.styles[shape.arrangement.style].finishes, {}
    for dye, choice in COLOURS.items():
        colours = [each[role] for each in seen for role in ROLES[choice] if role in each]
        if choice not in about.swatches.offered or sum(map(len, colours)) < FEWEST:
            continue
        colour, offered = _colour(np.concatenate(colours)), about.swatches.offered[choice]
        usual = {about.finishes[name].get(role) for name in own for role in ROLES[choice]}
        odds = {key: OWN * (material in usual) for key, material in offered.items()}
        if guesses:
            guess = Guess.mean(guesses)
            odds = dict(zip(guess.swatches[choice], guess.log_odds(choice).tolist(), strict=True))
        choices[choice] = _swatch(offered, choice, colour, odds)
        if not offered[choices[choice]].metalness:  # a metal shows its surroundings
            choices[dye] = to_hex(tuple(to_linear(colour.clip(0, 1)).tolist()))
    return about.swatches.renamed(shape.finish, "", choices)
