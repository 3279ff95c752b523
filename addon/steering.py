"""Change a saved shape's form. Every change is applied as x + decode(new) - decode(old), so that
whatever its owner has modelled onto it stays."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from . import dimensions
from .arrays import Flags, Floats, components, length
from .blending import spread
from .description import Arrangement
from .errors import ShapewrightError
from .fitting.search import imitate
from .keypoints import STEPS, Keypoints, explain
from .model import Model
from .saved import SavedShape
from .shape import positions_of
from .solver import Estimate, Observation, solve, start

MOVED = 0.0005  # metres; a vertex further than this from where it was made has been moved by hand
HANDLE_REACH = 0.06  # metres over which the rest of a hand move, beyond the model's, fades


@dataclass(frozen=True)
class Move:
    """For each of the mesh's vertices."""

    offsets: Floats  # in the mesh's own frame
    rest: Floats  # the new rest tags


@lru_cache(maxsize=16)
def _main_directions(model: Model, arrangement: Arrangement) -> Floats:
    """[L, L] latent directions as columns, by how far they move the vertices. Each points the way
    that makes the shape larger."""
    typical = start(model, "fa", [arrangement]).decoded
    slots = model.description.styles[arrangement.style].slots_of(arrangement)
    motions, positions = [], []
    for name, slot in zip(arrangement.parts, slots, strict=True):
        form = model.linear_form(model.parts[name])
        basis = form[..., :-1].reshape(-1, rank := form.shape[-1] - 1)
        motions.append(basis @ typical.jacobian[0, slot, :rank])
        positions.append(basis @ typical.codes[0, slot, :rank] + form[..., -1].ravel())
    motion = np.concatenate(motions).astype(float)
    directions = np.linalg.eigh(motion.T @ motion)[1][:, ::-1]
    return directions * np.where(np.concatenate(positions) @ motion @ directions < 0, -1, 1)


class Steering:
    """A saved shape with its latents. Parts with a `locked` label never move."""

    def __init__(self, saved: SavedShape, decoder: str, locked: Collection[str] = ()) -> None:
        self.saved, self.decoder, self.model = saved, decoder, saved.model
        self.kept = saved.vertex >= 0
        self.vertex = saved.vertex[self.kept]
        # Where the vertices were made, so that hand edits do not count as form.
        made = saved.layout.by_part(self.kept, saved.tags.rest[saved.vertex])
        self.estimate = explain(self.model, decoder, saved.arrangement, made)[0]
        self.before = self._decode(self.estimate)
        self.locked = saved.layout.per_vertex([p.label in locked for p in saved.layout.parts]) > 0

    def _decode(self, estimate: Estimate) -> Floats:
        saved = self.saved
        return positions_of(
            self.model, saved.arrangement, saved.layout, estimate.decoded.codes[0]
        ).astype(float)

    def _locks(self) -> list[Observation]:
        if not self.locked.any():
            return []
        seen = self.saved.layout.by_part(self.locked, self.before)
        return [Keypoints(self.model, self.saved.arrangement.style, seen, exact=True)]

    def _towards(self, centre: Floats, *observations: Observation) -> Estimate:
        """As near to those latents as the locks and the observations allow."""
        return solve(
            self.model, self.decoder, self.estimate, [*self._locks(), *observations], STEPS, centre
        )

    def _move(self, change: Floats, settled: Flags | None = None) -> Move:
        """`change` is for the layout's vertices. Those `settled` are already where they belong."""
        saved, mesh = self.saved, self.saved.mesh
        change = np.where(self.locked[:, None], 0, change)
        offsets = np.zeros(mesh.positions.shape)
        offsets[self.vertex] = (change if settled is None else change * ~settled[:, None])[
            self.kept
        ]
        if len(self.vertex) < len(offsets):
            # The user's own vertices go with the part that they are attached to.
            island, theirs = components(mesh.sides, len(offsets)), np.ones(len(offsets), bool)
            theirs[self.vertex] = False
            for label in np.intersect1d(island[theirs], island[self.vertex]):
                hosts, guests = (island == label) & ~theirs, (island == label) & theirs
                offsets[guests] = spread(
                    mesh.positions[hosts], offsets[hosts], mesh.positions[guests], np.inf
                )
        rest = saved.tags.rest + offsets
        if settled is not None:
            rest[saved.vertex[settled]] = saved.to_model(saved.vertex[settled])
        return Move(offsets @ saved.frame[:3], rest)

    def _move_to(self, estimate: Estimate) -> Move:
        return self._move(self._decode(estimate) - self.before)

    def _now(self) -> Floats:
        """The layout's vertices as the mesh has them, and as the model does where it has none."""
        now = self.before.copy()
        now[self.kept] = self.saved.to_model(self.vertex)
        return now

    def _measure(self, positions: Floats) -> dict[str, float]:
        return dimensions.measure(self.model, self.saved.arrangement, self.saved.layout, positions)

    def measured(self) -> dict[str, float]:
        """Each dimension that the shape has, in the model's frame."""
        return self._measure(self._now())

    def resized(self, values: Mapping[str, float]) -> Move:
        """The least change that gives these dimensions."""
        model, now = self.model, self._now()
        dimensions.able(model, [[self.saved.arrangement]], values)
        aims, estimate = dict(values), self.estimate
        # Hand edits measure a little off the model's own shape, so aim off.
        for _ in range(4):
            estimate = dimensions.meet(
                model, self.decoder, self.estimate, aims, self.saved.detail, self._locks()
            )
            change = np.where(self.locked[:, None], 0, self._decode(estimate) - self.before)
            reached = self._measure(now + change)
            wrong = [
                dimension
                for dimension in (dimensions.named(model.description, name) for name in values)
                if abs(reached[dimension.name] - values[dimension.name])
                > dimensions.tolerance(dimension)
            ]
            if not wrong:
                return self._move(change)
            aims = {name: aims[name] + values[name] - reached[name] for name in values}
        cause = "the locked parts" if self.locked.any() else "the other dimensions and your edits"
        raise ShapewrightError(f"The {dimensions.title(wrong[0])} cannot be met with {cause}.")

    def varied(self, random: np.random.Generator, strength: float) -> Move:
        """At strength 1, a new draw for everything that the locks leave open."""
        latents, arrangement = self.estimate.latents, self.saved.arrangement
        drawn = partial(self.model.description.styles[arrangement.style].drawn, arrangement)
        kept = np.sqrt(1 - strength**2) * (latents - drawn(0 * latents))
        centre = kept + drawn(strength * random.standard_normal(latents.shape))
        return self._move_to(self._towards(centre))

    def blended(self, other: Steering, share: float) -> Move:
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
        drag = np.zeros_like(self.before)
        drag[self.kept] = self.saved.to_model(self.vertex) - self.saved.tags.rest[self.vertex]
        handles = length(drag) > MOVED
        if not handles.any():
            raise ShapewrightError("No vertex has been moved. Move some in Edit Mode first.")
        seen = self.saved.layout.by_part(handles, self.before + drag)
        pulled = Keypoints(self.model, self.saved.arrangement.style, seen)
        change = self._decode(self._towards(self.estimate.latents, pulled)) - self.before
        change += spread(self.before[handles], (drag - change)[handles], self.before, HANDLE_REACH)
        return self._move(change, settled=handles)
