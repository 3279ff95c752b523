"""Change a saved shape's form. Every change is applied as x + decode(new) - decode(old), so that
whatever its owner has modelled onto it stays."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import ShapewrightError
from ..geometry.interpolation import extrapolate
from ..geometry.measuring import Measured
from ..inference import dimensions
from ..inference.keypoints import STEPS, Keypoints, rows_of
from ..inference.solver import Estimate, Observation, short_of_wreck, solve, start
from ..model.bases import EVERY_INDEX
from ..model.description import Arrangement, label_of
from ..model.model import Model
from ..runtime.keeping import kept
from .binding import Binding
from .holes import holes, match_faces
from .moves import Move, mesh_offsets, template_change
from .patches import Patch, rearrange
from .saved import SavedShape
from .stitching import numbered

MOVED = 0.0005  # metres; a vertex further than this from where it was made has been moved by hand
HANDLE_REACH = 0.06  # metres over which the rest of a hand move, beyond the model's, fades
SLID = 0.5  # the wildness at which a slider stops, since one is often pushed as far as it goes


@kept(16)
def main_directions(model: Model, arrangement: Arrangement) -> tuple[Floats, Floats]:
    """[L, L] latent directions as columns, by how far they move the vertices; and [L] how far that
    is, as a root mean square. Each points the way that makes the shape larger."""
    typical = start(model, "fa", [arrangement]).decoded
    vertices = model.vertices(arrangement.style, arrangement.parts, EVERY_INDEX)
    positions = vertices.positions(typical.codes[0]).ravel()
    motion = vertices.jacobian(typical.jacobian[0]).reshape(len(positions), -1).astype(float)
    squares, directions = (each[..., ::-1] for each in np.linalg.eigh(motion.T @ motion))
    signs = np.where(positions @ motion @ directions < 0, -1, 1)
    return directions * signs, np.sqrt(3 * squares.clip(0) / len(positions))


class LatentEditor:
    """A saved shape with its latents. Parts with a `locked` label never move."""

    def __init__(self, saved: SavedShape, decoder: str, locked: Collection[str] = ()) -> None:
        self.saved, self.decoder, self.model = saved, decoder, saved.model
        self.binding = Binding(saved, decoder)
        self.estimate, self.before = self.binding.estimate, self.binding.surface
        self.locked_parts = {name for name in saved.arrangement.parts if label_of(name) in locked}
        self.locked = saved.layout.per_vertex([p.label in locked for p in saved.layout.parts]) > 0

    def change(self, estimate: Estimate, quiet: Collection[str] = ()) -> Floats:
        """Of the template's vertices. `quiet` is as `template_change` takes it."""
        change = template_change(self.saved, self.estimate, estimate, quiet)
        return np.where(self.locked[:, None], 0, change)

    def locks(self) -> list[Observation]:
        if not self.locked.any():
            return []
        rows = rows_of(self.model, self.saved.layout.by_part(self.locked, self.before))
        return [Keypoints(self.model, self.saved.arrangement.style, rows, exact=True)]

    def keeps_locked(self, target: Arrangement) -> bool:
        return self.locked_parts <= set(target.parts)

    def check_locks(self, target: Arrangement) -> None:
        if lost := self.locked_parts.difference(target.parts):
            part = label_of(min(lost)).replace("_", " ")
            raise ShapewrightError(f"That would replace the {part}, which is locked.")

    def within_reach(
        self, latents: Floats, target: Arrangement | None = None, most: float = 1.0
    ) -> Floats:
        """Those latents [1, L], or the last on the way to them that do not wreck the shape."""
        first = self.estimate
        first = replace(first, arrangements=[target]) if target else first
        return short_of_wreck(first, latents, most)

    def towards(
        self, centre: Floats, *observations: Observation, target: Arrangement | None = None
    ) -> Estimate:
        """As near to those latents as the locks and the observations allow. By default, the shape
        keeps its arrangement."""
        first, observed = self.estimate, [*self.locks(), *observations]
        centre = self.within_reach(centre, target)
        if not observed:
            return start(self.model, self.decoder, [target or self.saved.arrangement], centre)
        if target:
            first = start(self.model, self.decoder, [target], first.latents)
        return solve(self.model, self.decoder, first, observed, STEPS, centre)

    def _offsets(self, change: Floats) -> tuple[Floats, Floats]:
        return mesh_offsets(self.binding, change, self.locked)

    def move_by(self, change: Floats) -> Move:
        return Move.of(self.binding, change, *self._offsets(change))

    @cached_property
    def _keypoints(self) -> Keypoints:
        rows = rows_of(self.model, self.binding.seen())
        return Keypoints(self.model, self.saved.arrangement.style, rows)

    def plan(self, estimate: Estimate, change: Floats | None = None) -> Move | Patch:
        """How to become the estimate: by a patch only if that has another arrangement."""
        change = self.change(estimate) if change is None else change
        if estimate.arrangements[0].signature == self.saved.arrangement.signature:
            return self.move_by(change)
        return rearrange(self.binding, self.estimate, self._keypoints, estimate, change)

    @cached_property
    def _faces(self) -> tuple[Ints, Ints]:
        """The mesh's faces, and the template's where the mesh has holes; and each vertex's part.
        The template's vertices come after the mesh's, and those that are not used have no part."""
        saved, layout = self.saved, self.saved.layout
        own = saved.mesh.corners[saved.mesh.fans()][:, [0, 1, 2, 2]]
        missing = holes(self.binding, match_faces(saved, layout, saved.vertex)[0][:, 0] < 0)
        quads = np.concatenate([own, numbered(saved, saved.vertex)[layout.quads[missing]]])
        used = (
            np.bincount(quads.ravel(), minlength=len(saved.points) + len(layout.template_indices))
            > 0
        )
        parts = np.where(used[len(saved.points) :], layout.vertex_parts, -1)
        return quads, np.append(saved.parts, parts)

    def measured(
        self, plan: Move | Patch | None = None, change: Floats | float = 0.0
    ) -> dict[str, float]:
        """Each dimension of the mesh itself, in the model's frame, whatever has been done to it.
        With a `plan`, as it will be once its template has made that `change`."""
        saved, (quads, parts) = self.saved, self._faces
        arrangement, move = saved.arrangement, plan.move if isinstance(plan, Patch) else plan
        offsets = move.offsets @ np.linalg.inv(saved.frame[:3]) if move else 0.0
        points = np.concatenate([saved.points + offsets, self.before + change])
        every = np.append(np.full(len(saved.points), -1), saved.layout.vertex_parts)
        if isinstance(plan, Patch):
            arrangement, new = plan.arrangement, plan.layout
            is_new = np.array([name not in saved.arrangement.parts for name in arrangement.parts])
            numbers = {name: number for number, name in enumerate(arrangement.parts)}
            renumbered = np.array(
                [*(numbers.get(name, -1) for name in saved.arrangement.parts), -1]
            )
            added = np.where(is_new[new.vertex_parts], new.vertex_parts, -1)
            parts, every = (np.append(renumbered[each], added) for each in (parts, every))
            quads = np.concatenate([quads, len(points) + new.quads])
            points = np.concatenate([points, plan.rest])

        def surface(indices: list[int]) -> Measured:
            if not (own := np.isin(parts, indices)).any():  # points that have all been deleted
                own = np.isin(every, indices)
            return Measured(points[own], (np.cumsum(own) - 1)[quads[own[quads].all(1)]])

        return dimensions.measure(self.model.description, arrangement, surface)

    def slid(self, amounts: Sequence[float]) -> Move:
        """Along the directions in which this style varies most, in deviations."""
        directions = main_directions(self.model, self.saved.arrangement)[0][:, : len(amounts)]
        centre = self.within_reach(self.estimate.latents + directions @ amounts, most=SLID)
        return self.move_by(self.change(self.towards(centre)))

    def followed(self) -> Move:
        """Make the rest of the shape follow the vertices that were moved by hand."""
        saved, drag = self.saved, np.zeros_like(self.before)
        moves, kept = saved.points - saved.tags.rest, saved.vertex >= 0
        drag[kept] = moves[saved.vertex[kept]]
        # Bevelling scatters a vertex's copies round its place, and that is no move.
        own, scatter = (saved.template_vertex >= 0) & ~self.binding.duplicates, np.zeros(len(drag))
        np.maximum.at(
            scatter,
            saved.template_vertex[own],
            length(moves[own] - drag[saved.template_vertex[own]]),
        )
        # Vertices between the template's stay too, if they have clearly been moved.
        added = (saved.tags.part == 0) & (saved.tags.arrangement != 0)
        held = added | ((saved.tagged_parts >= 0) & (saved.template_vertex < 0))
        held &= length(moves) > MOVED + np.where(added, 0, HANDLE_REACH / 4)
        if not (handles := length(drag) > MOVED + np.minimum(scatter, HANDLE_REACH / 4)).any():
            only = "Only vertices that subdividing added have" if held.any() else "No vertex has"
            raise ShapewrightError(
                f"{only} been moved. Move some of the model's own vertices first."
            )
        seen = saved.layout.by_part(handles, self.before + drag)
        pulled = Keypoints(self.model, saved.arrangement.style, rows_of(self.model, seen))
        change = self.change(self.towards(self.estimate.latents, pulled))
        change += extrapolate(
            self.before[handles], (drag - change)[handles], self.before, HANDLE_REACH
        )
        change[self.locked] = 0
        whole, made = self._offsets(np.where(handles[:, None], drag, change))
        offsets = np.where(added[:, None], whole, self._offsets(change * ~handles[:, None])[0])
        offsets[held], made[held & added] = 0, moves[held & added]
        return Move.of(self.binding, change, offsets, made)
