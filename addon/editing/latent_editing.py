"""Change a saved shape's form. Every change is applied as x + decode(new) - decode(old), so that
whatever its owner has modelled onto it stays."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import ShapewrightError
from ..geometry.interpolation import extrapolate
from ..geometry.measuring import Measured
from ..inference import dimensions
from ..inference.keypoints import STEPS, Keypoints, rows_of
from ..inference.registration.search import imitate
from ..inference.solver import Estimate, Observation, solve, start
from ..model.bases import EVERY_INDEX
from ..model.description import Arrangement
from ..model.model import Model
from .binding import Binding
from .holes import holes, match_faces
from .saved import SavedShape, Tags
from .stitching import numbered

MOVED = 0.0005  # metres; a vertex further than this from where it was made has been moved by hand
HANDLE_REACH = 0.06  # metres over which the rest of a hand move, beyond the model's, fades


@dataclass(frozen=True)
class Move:
    """For each of the mesh's vertices."""

    offsets: Floats  # in the mesh's own frame
    tags: Tags


@lru_cache(maxsize=16)
def _main_directions(model: Model, arrangement: Arrangement) -> Floats:
    """[L, L] latent directions as columns, by how far they move the vertices. Each points the way
    that makes the shape larger."""
    typical = start(model, "fa", [arrangement]).decoded
    vertices = model.vertices(arrangement.style, arrangement.parts, EVERY_INDEX)
    positions = vertices.positions(typical.codes[0]).ravel()
    motion = vertices.jacobian(typical.jacobian[0]).reshape(len(positions), -1).astype(float)
    directions = np.linalg.eigh(motion.T @ motion)[1][:, ::-1]
    return directions * np.where(positions @ motion @ directions < 0, -1, 1)


class LatentEditor:
    """A saved shape with its latents. Parts with a `locked` label never move."""

    def __init__(self, saved: SavedShape, decoder: str, locked: Collection[str] = ()) -> None:
        self.saved, self.decoder, self.model = saved, decoder, saved.model
        self.binding = Binding(saved, decoder)
        self.estimate, self.before = self.binding.estimate, self.binding.surface
        self.locked = saved.layout.per_vertex([p.label in locked for p in saved.layout.parts]) > 0

    def _change(self, estimate: Estimate) -> Floats:
        """Of the template's vertices."""
        return np.where(self.locked[:, None], 0, self.binding.decode(estimate) - self.before)

    def _locks(self) -> list[Observation]:
        if not self.locked.any():
            return []
        seen = self.saved.layout.by_part(self.locked, self.before)
        return [
            Keypoints(
                self.model, self.saved.arrangement.style, rows_of(self.model, seen), exact=True
            )
        ]

    def _towards(self, centre: Floats, *observations: Observation) -> Estimate:
        """As near to those latents as the locks and the observations allow."""
        return solve(
            self.model, self.decoder, self.estimate, [*self._locks(), *observations], STEPS, centre
        )

    def _offsets(self, change: Floats) -> tuple[Floats, Floats]:
        """How far each of the mesh's vertices moves, and how far the place that it was made at."""
        made, members = self.binding.along_members(change), self.binding.members
        is_free = (members < 0) | ~self.locked[members]
        return made + self.binding.displaced(change) * is_free[:, None], made

    def _move(self, offsets: Floats, made: Floats) -> Move:
        saved = self.saved
        return Move(offsets @ saved.frame[:3], replace(saved.tags, rest=saved.tags.rest + made))

    def _move_to(self, estimate: Estimate) -> Move:
        return self._move(*self._offsets(self._change(estimate)))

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

    def _measure(self, offsets: Floats | float, change: Floats | float) -> dict[str, float]:
        """On the mesh itself, whatever has been done to it."""
        quads, parts = self._faces
        points = np.concatenate([self.saved.points + offsets, self.before + change])

        def surface(indices: list[int]) -> Measured:
            if not (own := np.isin(parts, indices)).any():  # points that have all been deleted
                own[len(self.saved.points) :] = np.isin(self.saved.layout.vertex_parts, indices)
            return Measured(points[own], (np.cumsum(own) - 1)[quads[own[quads].all(1)]])

        return dimensions.measure(self.model.description, self.saved.arrangement, surface)

    def measured(self) -> dict[str, float]:
        """Each dimension that the shape has, in the model's frame."""
        return self._measure(0.0, 0.0)

    def resized(self, values: Mapping[str, float]) -> Move:
        """The least change that gives these dimensions."""
        model, wanted = self.model, dimensions.wanted(self.model.description, values)
        dimensions.able(model, [[self.saved.arrangement]], wanted)

        def attempt(aims: dimensions.Values) -> tuple[Estimate, Move, dict[str, float]]:
            estimate = dimensions.meet(
                model, self.decoder, self.estimate, aims, self.saved.detail, self._locks()
            )
            offsets, made = self._offsets(change := self._change(estimate))
            return estimate, self._move(offsets, made), self._measure(offsets, change)

        if isinstance(result := dimensions.checked(wanted, self.estimate, attempt), Move):
            return result
        cause = "the locked parts" if self.locked.any() else "the other dimensions and your edits"
        raise ShapewrightError(f"The {dimensions.title(result)} cannot be met with {cause}.")

    def varied(self, random: np.random.Generator, strength: float) -> Move:
        """At strength 1, a new draw for everything that the locks leave open."""
        latents, arrangement = self.estimate.latents, self.saved.arrangement
        drawn = partial(self.model.description.styles[arrangement.style].drawn, arrangement)
        kept = np.sqrt(1 - strength**2) * (latents - drawn(0 * latents))
        centre = kept + drawn(strength * random.standard_normal(latents.shape))
        return self._move_to(self._towards(centre))

    def blended(self, other: LatentEditor, share: float) -> Move:
        """Part of the way to another shape; if that has another style, to the nearest thing to it
        that this one can be."""
        latents = other.estimate.latents
        if (
            other.model is not self.model
            or other.saved.arrangement.style != self.saved.arrangement.style
        ):
            surface = other.saved.layout.polygons(other.before)
            latents = imitate(self.model, self.decoder, self.estimate, surface)
        return self._move_to(self._towards((1 - share) * self.estimate.latents + share * latents))

    def slid(self, amounts: Sequence[float]) -> Move:
        """Along the directions in which this style varies most, in deviations."""
        directions = _main_directions(self.model, self.saved.arrangement)[:, : len(amounts)]
        return self._move_to(self._towards(self.estimate.latents + directions @ amounts))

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
        change = self._change(self._towards(self.estimate.latents, pulled))
        change += extrapolate(
            self.before[handles], (drag - change)[handles], self.before, HANDLE_REACH
        )
        change[self.locked] = 0
        whole, made = self._offsets(np.where(handles[:, None], drag, change))
        offsets = np.where(added[:, None], whole, self._offsets(change * ~handles[:, None])[0])
        offsets[held], made[held & added] = 0, moves[held & added]
        return self._move(offsets, made)
