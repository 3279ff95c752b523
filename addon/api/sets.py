"""A set of furniture from one chair, and chairs round a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Floats
from ..editing.applying import applied
from ..editing.latent_editing import LatentEditor
from ..editing.saved import SavedShape
from ..errors import ShapewrightError
from ..geometry.axes import Y_UP
from ..model.finishes import Finish
from ..sets.planning import SetPlan, planned, rules_of
from ..sets.seating import ELBOW_ROOM, Placement, Seating
from ..sets.tables import table_finish
from ..shapes.shape import Shape
from ..steps import Steps, run_to_end
from .arguments import model_of, typed, within
from .edits import ShapeLike, saved_of, shape_of
from .meshes import MeshLike, external_mesh

USUAL_UNTIDINESS = 0.25


class FurnitureSet(dict[str, Shape]):
    """Each piece by its name. `notes` has a sentence on each that is missing or has other parts."""

    notes: list[str]


def plan_set(shape: SavedShape, places: int, finish: Finish, decoder: str) -> Steps[SetPlan]:
    """The table takes what it can of that `finish`."""
    places, model = within(int, "places", places, 1), shape.model
    name = rules_of(model).table_model
    yield None
    beside = model.folder.with_name(name)
    table = model_of(beside if (beside / "model.json").is_file() else name, model.choice)
    yield None
    editor = LatentEditor(shape, decoder)
    return (yield from planned(editor, table, places, table_finish(table, finish)))


def make_set(shape: ShapeLike, places: int = 4, *, decoder: str = "vae") -> FurnitureSet:
    """The chair's design as a side chair, an armchair, counter and bar stools, a bench or sofa,
    and a table with that many `places`."""
    saved = saved_of(own := shape_of(shape))
    finish = saved.model.description.finish(own.finish)
    plan = run_to_end(plan_set(saved, places, finish, typed(str, "decoder", decoder)))
    made = FurnitureSet({name: applied(own, saved, seat.plan) for name, seat in plan.seats.items()})
    made["table"], made.notes = plan.table, plan.notes
    return made


def plan_seating(
    table: Floats, chair: Floats, count: int | None, untidiness: float, seed: int, **options: Any
) -> Steps[list[Placement]]:
    """No more than fit. The meshes and the `options` are as `Seating.of` takes them."""
    count = None if count is None else within(int, "count", count, 1)
    mess = within(float, "untidiness", untidiness, 0, 1), within(int, "seed", seed, 0)
    options["elbow_room"] = within(float, "elbow room", options["elbow_room"], 0, 10)
    if not all(np.isfinite(each).all() for each in (table, chair)):
        raise ShapewrightError("Some of the mesh's vertices are at infinity or not a number.")
    seating = yield from Seating.of(table, chair, **options)
    return (yield from seating.at_most(count, *mess))


def _triangles(mesh: MeshLike) -> Floats:
    own = external_mesh(mesh)
    corners = own.contents.mesh.positions[own.contents.mesh.corners[own.triangles]].astype(float)
    return corners @ Y_UP if own.is_y_up else corners


def seat_around(
    table: MeshLike,
    chair: MeshLike,
    count: int | None = None,
    *,
    untidiness: float = USUAL_UNTIDINESS,
    seed: int = 0,
    elbow_room: float = ELBOW_ROOM,
    counter: bool | None = None,
) -> list[Placement]:
    """Where copies of the chair stand round the table, or along the front of a `counter`. With no
    `count`, as many as fit. Both are in metres, and the chair faces -Y."""
    counter = None if counter is None else typed(bool, "counter", counter)
    meshes, options = (
        map(_triangles, (table, chair)),
        {"elbow_room": elbow_room, "counter": counter},
    )
    places = run_to_end(
        plan_seating(next(meshes), next(meshes), count, untidiness, seed, **options)
    )
    if len(places) < (count or 1):
        raise ShapewrightError(f"That table has room for {len(places)} of those chairs.")
    return places
