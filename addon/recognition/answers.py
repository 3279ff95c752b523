"""How the reader's answers about a whole shape are laid out."""

from __future__ import annotations

import json
import zlib

from ..arrays import starts
from ..model.description import Description
from ..runtime.keeping import kept
from .inputs import HARMS

# How much further the whole shape goes towards -x, -y, -z, x, y and z; its middle; and the
# logarithm of the input's half diagonal in metres. The others are in such half diagonals.
MEASURES = 8
UNIT = 0.2  # of the measures, and of their Laplace distributions' scales, which are logarithms
LEAST_SCALE = 0.004


@kept()
def vocabulary(description: Description) -> str:
    """A digest of the names that the answers are numbered by."""
    names = [list(description.styles), description.groups, description.labels]
    return f"{zlib.crc32(json.dumps(names).encode()):08x}"


def spans(description: Description, latents: int) -> dict[str, slice]:
    """A toggle group's logits go by its name, after a colon."""
    sizes = {
        "harm": len(HARMS),
        "measures": MEASURES,
        "scales": MEASURES,
        "style": len(description.styles),
        "latents": latents,
        **{f":{group}": len(options) for group, options in description.groups.items()},
    }
    bounds = starts(list(sizes.values())).tolist()
    return {name: slice(*bounds[i : i + 2]) for i, name in enumerate(sizes)}
