"""The Make Set and Seat Around operators."""

from typing import Any

from bpy.props import EnumProperty, FloatProperty, IntProperty
from mathutils import Matrix

from .. import api
from ..errors import ShapewrightError
from ..steps import Steps
from . import settings
from .base import LongOperator, MeshOperator
from .deferred import furnishing, np, objects, patching, scene
from .draft import Draft
from .materials import MARK


class MakeSet(LongOperator, MeshOperator):
    """Add the active chair's design as a side chair, an armchair, stools, a bench and a table"""

    bl_idname = "shapewright.make_set"
    bl_label = "Make Set"
    __annotations__ = {
        "places": IntProperty(
            name="Places", description="At the table", default=4, min=1, soft_max=10
        ),
        "decoder": settings.DECODER,
    }

    def steps(self, context: Any) -> Steps[str]:
        chair = context.object
        saved = patching.sampled_shape((yield from self.loaded(context, chair)), chair)
        yield None
        plan = yield from api.plan_set(saved, self.places, {}, self.decoder)
        model = settings.running_model(context, plan.table.model)
        title = saved.model.description.styles[saved.arrangement.style].title
        with objects.ObjectMaker(context, model) as maker:
            context.view_layer.update()
            pieces = {}
            for name, seat in plan.seats.items():
                yield None
                pieces[made := maker.copy_of(chair)] = chair.matrix_world
                made.name = f"{title} {name.replace('_', ' ')}"
                patching.apply(made, saved, seat.plan)
            yield None
            table = maker.make(plan.table, f"{title} table")
            furnishing.share_materials(table, model, chair, saved)
            pieces[table] = furnishing.frame_of(chair, saved) @ Matrix.Scale(1 / maker.scale, 4)
            for name, made in zip([*plan.seats, "table"], pieces, strict=True):
                made["shapewright_piece"], made[MARK] = name, True
            furnishing.line_up(context, pieces)
            maker.drop_unused()
            maker.link()
            scene.select_only(context, list(pieces))
        if plan.notes:
            self.report({"WARNING"}, " ".join(plan.notes))
        return f"Made {len(plan.seats)} seats and a table for {self.places}"


class SeatAround(LongOperator):
    """Place linked copies of the selected chair round each selected table, or along a counter"""

    bl_idname = "shapewright.seat_around"
    bl_label = "Seat Around"
    __annotations__ = {
        "count": IntProperty(
            name="Count", description="At each table, or 0 for as many as fit", min=0, soft_max=16
        ),
        "untidiness": FloatProperty(
            name="Untidiness",
            description="How far chairs are left turned and pulled out",
            default=0.25,
            min=0,
            max=1,
            subtype="FACTOR",
        ),
        "seed": IntProperty(name="Seed", description="Each seed gives another result", min=0),
        "elbow_room": FloatProperty(
            name="Elbow Room",
            description="Metres of the table's edge for each sitter",
            default=0.6,
            min=0,
            max=10,
            soft_min=0.45,
            soft_max=1,
        ),
        "sides": EnumProperty(
            name="Sides",
            description="Which sides of the table get chairs",
            items=[
                ("auto", "Automatic", "A long, narrow top is a counter"),
                ("all", "All Round", "On every side that has room"),
                ("counter", "Counter", "Along the long side that is nearer to the chair"),
            ],
        ),
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a chair and a table")
        return len(context.selected_objects) > 1

    def steps(self, context: Any) -> Steps[str]:
        context.view_layer.update()
        families = scene.selected_families(context)
        firsts = (own[0] for own in families.values() if MARK in own[0].data)
        names = {first: patching.model_name(first.data, "") for first in firsts}
        models = {first: settings.running_model(context, name) for first, name in names.items()}
        members = families.pop(root := furnishing.the_chair(families, models))
        chair = furnishing.Chair(context, root, members, models.get(members[0]))
        options = {"elbow_room": self.elbow_room, "near": chair.place}
        options["counter"] = {"all": False, "counter": True}.get(self.sides)
        placements: list[Any] = []
        short = []
        for number, (table, own) in enumerate(families.items()):
            yield number / len(families)
            top = furnishing.triangles_of(context, own)
            about = (
                top,
                chair.triangles,
                self.count or None,
                self.untidiness,
                self.seed + 1000 * number,
            )
            try:
                others = furnishing.obstacles(context, top, own) if len(top) else top
                yield None
                others = np.concatenate([others, *map(chair.at, placements)])
                placements += (
                    new := (yield from api.plan_seating(*about, obstacles=others, **options))
                )
            except ShapewrightError as error:
                raise ShapewrightError(f"{table.name}: {error}") from error
            short += [f"{table.name} has room for {len(new)}."] * (len(new) < (self.count or 1))
        if not placements:
            raise ShapewrightError(
                f"There is no room for {root.name}. Clear the floor round the table."
            )
        with Draft([context.collection]) as draft:
            made = chair.copies(draft, placements)
            draft.link()
            scene.select_only(context, made)
        if short:
            self.report({"WARNING"}, " ".join(short))
        return f"Seated {len(made)}"
