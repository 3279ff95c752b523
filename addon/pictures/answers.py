"""How the answers of the networks that read pictures are laid out."""

from __future__ import annotations

import json
import zlib

from ..arrays import starts
from ..model.description import Description
from ..runtime.keeping import kept

FORMAT, PHOTO, OUTLINE = "1", "photo", "outline"  # and the graphs' names
COARSE = 64  # pixels, of the masks that a photo's features give, and of a silhouette
CROPPED = 0.88  # the share of a crop's side that its object spans
HEADINGS = 24  # round the circle, from the front
ANGLE = 0.2  # the unit of the other angles
CHOICES = ("wood", "fabric", "metal")


@kept()
def vocabulary(description: Description) -> str:
    """A digest of the names that the answers are numbered by."""
    names = [list(description.styles), description.groups]
    return f"{zlib.crc32(json.dumps(names).encode()):08x}"


def spans(
    description: Description, latents: int, swatches: dict[str, list[str]]
) -> dict[str, slice]:
    """A toggle group's logits go by its name, after a colon, and a swatch's by its choice."""
    sizes = {
        "kind": 2,  # the model's, or another
        "heading": HEADINGS,
        "angles": 3,  # the elevation, the closeness and the roll
        "style": len(description.styles),
        "latents": latents,
        "deviations": latents,  # logarithms
        **{f":{group}": len(options) for group, options in description.groups.items()},
        **{choice: len(keys) for choice, keys in swatches.items()},
    }
    bounds = starts(list(sizes.values())).tolist()
    return {name: slice(*bounds[i : i + 2]) for i, name in enumerate(sizes)}
