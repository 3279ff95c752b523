"""Move a saved shape's vertices with its template's, as x + decode(new) - decode(old)."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Flags, Floats, length
from ..inference.solver import Estimate
from .binding import Binding
from .saved import SavedShape, Tags

NOISE = 3.0  # deviations of the decoder's own noise, within which a part has not moved


@dataclass(frozen=True)
class Move:
    saved: SavedShape
    offsets: Floats  # for each of the mesh's vertices, in the mesh's own frame
    tags: Tags
    template: Floats  # [2, V, 3] where the template's vertices were made, and where they now are

    @staticmethod
    def of(binding: Binding, change: Floats, offsets: Floats, made: Floats) -> Move:
        """From what `mesh_offsets` gives for a `change`."""
        saved = binding.saved
        tags = replace(saved.tags, rest=saved.tags.rest + made)
        template = np.array([each.rest.take(saved.vertex, axis=0) for each in (saved.tags, tags)])
        if (lost := saved.vertex < 0).any():
            template[:, lost] = binding.surface[lost], (binding.surface + change)[lost]
        return Move(saved, offsets @ saved.frame[:3], tags, template)


def mesh_offsets(binding: Binding, change: Floats, still: Flags) -> tuple[Floats, Floats]:
    """For a `change` of the template's vertices: how far each of the mesh's moves, and how far the
    place that it was made at, in the model's frame. Nothing moves of a member that is `still`."""
    made, members = binding.along_members(change), binding.members
    is_free = (members < 0) | ~still[members]
    return made + binding.displaced(change) * is_free[:, None], made


def template_change(
    saved: SavedShape, before: Estimate, after: Estimate, quiet: Collection[str] = ()
) -> Floats:
    """How far the template's vertices move, in the parts that both estimates have. A part with a
    `quiet` label stays where it is, unless some vertex moves by more than the decoder's noise."""
    model, layout, new = saved.model, saved.layout, after.arrangements[0]
    change = np.zeros((layout.vertex_starts[-1], 3))
    for index, part in enumerate(layout.parts):
        if part.name not in new.parts:
            continue
        basis = model.bases.form(part, layout.detail)[..., :-1]
        at = 0, model.slots(new.style)[part.name], slice(basis.shape[-1])
        moves = basis @ (after.decoded.codes[at] - before.decoded.codes[at])
        if part.label in quiet:
            variances = after.decoded.variances[at] + before.decoded.variances[at]
            if (length(moves) <= NOISE * np.sqrt((basis**2 @ variances).sum(1))).all():
                continue
        change[layout.vertex_range(index)] = moves
    return change
