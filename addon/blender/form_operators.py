"""Operators that change a sampled shape's form."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from .. import api
from ..errors import EXPECTED, ShapewrightError, explained
from ..model.description import USUAL_STRENGTH
from ..steps import Steps, run_to_end
from . import settings
from .base import LongOperator, MeshOperator, object_mode
from .deferred import detailing, edits, np, patching, scene, sizes
from .draft import Draft

if TYPE_CHECKING:
    from ..arrays import Ints
    from ..editing.detailing import Redetailing
    from ..editing.moves import Move
    from ..editing.patches import Patch
    from ..editing.saved import SavedShape

SEED = IntProperty(name="Seed", description="Each seed gives another result", min=0)


def _share(name: str, description: str, default: float) -> Any:
    return FloatProperty(
        name=name, description=description, default=default, min=0, max=1, subtype="FACTOR"
    )


def _apply(target: Any, planned: tuple[SavedShape, Move | Patch]) -> None:
    patching.apply(target, *planned)


class _LatentEdit(MeshOperator):
    decoder: Any

    def read(self, context: Any, target: Any) -> Steps[tuple[SavedShape, dict[str, Any]]]:
        """The shape, and the options of an edit. A part is locked by its vertex group's lock."""
        shape = patching.sampled_shape((yield from self.loaded(context, target)), target)
        yield None
        locked = {group.name for group in target.vertex_groups if group.lock_weight}
        locked &= {part.label for part in shape.layout.parts}
        return shape, {"locked": locked, "decoder": self.decoder}


class _Random(_LatentEdit):
    seed: Any

    def invoke(self, context: Any, _event: Any) -> set[str]:
        self.seed += 1  # Blender remembers the last one, so each click gives something new
        return self.execute(context)


class SetDimensions(LongOperator, _LatentEdit):
    """Give the selected shapes real dimensions; the rest of each adapts"""

    bl_idname = "shapewright.set_dimensions"
    bl_label = "Set Dimensions"
    __annotations__ = settings.dimension_properties("SKIP_SAVE") | {"decoder": settings.DECODER}

    def invoke(self, context: Any, _event: Any) -> set[str]:
        try:
            with object_mode(context):
                shape = self.sampled_shape(context, context.object)
            self._now = sizes.shown_in_world(context, context.object, shape, api.measure(shape))
        except EXPECTED as error:
            self.report({"ERROR"}, explained(error))
            return {"CANCELLED"}
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, _context: Any) -> None:
        now = getattr(self, "_now", {})
        self.layout.label(text="Leave at 0 whatever may adapt")
        for name in (name for name in settings.DIMENSIONS if name in now or not now):
            row = self.layout.split(factor=0.7)
            row.prop(self, name)
            row.label(text=f"now {now[name]}" if name in now else "")

    def steps(self, context: Any) -> Steps[str]:
        if not (wanted := settings.dimension_values(self, 1 / scene.units_a_metre(context))):
            raise ShapewrightError("Give at least one dimension.")
        context.view_layer.update()
        targets = [*self.others_selected(context), context.object]
        moves: dict[Any, tuple[SavedShape, Move | Patch]] = {}
        for target in targets:
            yield len(moves) / len(targets)
            shape, options = yield from self.read(context, target)
            options |= sizes.in_model_frame(context, target, shape, wanted)
            try:
                moves[target] = shape, api.set_dimensions.plan(shape, **options)
            except ShapewrightError as error:
                raise ShapewrightError(f"{target.name}: {error}") from error
        yield from self.write_each(moves, _apply)
        changed = sum(hasattr(plan, "arrangement") for _, plan in moves.values())
        return f"Resized {len(moves)}" + f"; {changed} took other parts" * bool(changed)


class Reroll(_Random, LongOperator):
    """Draw new proportions for the selected shapes, but for parts that are locked"""

    bl_idname = "shapewright.reroll"
    bl_label = "Reroll"
    __annotations__ = {
        "seed": SEED,
        "strength": _share("Strength", "1 is a wholly new draw", 1),
        "decoder": settings.DECODER,
    }

    def steps(self, context: Any) -> Steps[str]:
        def plan(target: Any) -> Steps[tuple[SavedShape, Move]]:
            shape, options = yield from self.read(context, target)
            return shape, api.reroll.plan(shape, random, strength=self.strength, **options)

        random = np.random.default_rng(self.seed)
        first = yield from plan(context.object)
        moves, refusals = yield from self.plan_for_others(context, plan)
        yield from self.write_each({context.object: first} | moves, _apply)
        return f"Rerolled {len(moves) + 1}{refusals}"


class SetDetail(LongOperator, _LatentEdit):
    """Give the selected shapes another level of detail, and keep their form and your edits"""

    bl_idname = "shapewright.set_detail"
    bl_label = "Set Detail"
    __annotations__ = {"detail": settings.SAMPLING["detail"], "decoder": settings.DECODER}

    def steps(self, context: Any) -> Steps[str]:
        def plan(target: Any) -> Steps[tuple[SavedShape, Redetailing, Ints] | None]:
            shape, _ = yield from self.read(context, target)
            if shape.detail == self.detail:
                return None
            planned = yield from edits.plan_detail(shape, self.detail, self.decoder)
            return shape, planned, (yield from detailing.face_slots(target.data, shape, planned))

        first = yield from plan(context.object)
        others, refusals = yield from self.plan_for_others(context, plan)
        plans = {target: own for target, own in ({context.object: first} | others).items() if own}
        yield from self.write_each(plans, lambda target, own: detailing.apply(target, *own))
        spared = sum(planned.spared for _, planned, _ in plans.values())
        note = f"; kept {spared} pieces that you have modelled on as they are" * bool(spared)
        return f"Changed {len(plans)} to {self.detail} detail{note}{refusals}"


class MoreLikeThis(_Random, LongOperator):
    """Add variations of the active shape beside it; locked parts stay the same in all"""

    bl_idname = "shapewright.more_like_this"
    bl_label = "More Like This"
    __annotations__ = {
        "count": settings.SAMPLING["count"],
        "seed": SEED,
        "strength": _share("Strength", "How far they differ from it", USUAL_STRENGTH),
        "parts": BoolProperty(
            name="Vary Parts", description="Give each another of its style's parts too"
        ),
        "decoder": settings.DECODER,
    }

    def steps(self, context: Any) -> Steps[str]:
        target, made = context.object, []
        shape, options = yield from self.read(context, target)
        with Draft(target.users_collection) as copies:
            plans = api.plan_variations(shape, self.seed, self.strength, self.parts, **options)
            for index, plan in zip(range(self.count), plans, strict=False):
                yield index / self.count
                made.append(copies.copy_of(target))
                patching.apply(made[-1], shape, plan)
                yield None
            copies.link()
            scene.place_in_grid(context, made, 1.15 * max(target.dimensions[:2]), target.location)
            scene.select_only(context, made)
        return f"Made {len(made)} more"


class Blend(LongOperator, _LatentEdit):
    """Move the active shape's form towards that of the other selected shape"""

    bl_idname = "shapewright.blend"
    bl_label = "Blend"
    __annotations__ = {
        "share": _share("Share", "How much of the other shape to take", 0.5),
        "parts": BoolProperty(
            name="Take Parts", description="Take that share of the other shape's parts too"
        ),
        "decoder": settings.DECODER,
    }

    def steps(self, context: Any) -> Steps[str]:
        others = [o for o in context.selected_objects if o.type == "MESH" and o != context.object]
        if len(others) != 1:
            raise ShapewrightError("Select two shapes, and the one to change last.")
        ours, options = yield from self.read(context, context.object)
        theirs, _ = yield from self.read(context, others[0])
        plan = api.blend.plan(ours, theirs, self.share, parts=self.parts, **options)
        yield None
        patching.apply(context.object, ours, plan)
        return "Blended"


class TakePart(LongOperator, _LatentEdit):
    """Give the other selected shapes this part of the active one, in its form and its kind"""

    bl_idname = "shapewright.take_part"
    bl_label = "Take Part"
    __annotations__ = {
        "part": StringProperty(
            name="Part", description="What they take", default="legs", options={"HIDDEN"}
        ),
        "decoder": settings.DECODER,
    }

    def steps(self, context: Any) -> Steps[str]:
        def plan(target: Any) -> Steps[tuple[SavedShape, Move | Patch]]:
            shape, options = yield from self.read(context, target)
            return shape, api.take_part.plan(shape, donor, self.part, **options)

        if not self.others_selected(context):
            raise ShapewrightError("Select the shapes to change, and the one to take from last.")
        donor, _ = yield from self.read(context, context.object)
        plans, refusals = yield from self.plan_for_others(context, plan)
        if not plans:
            raise ShapewrightError(refusals.removeprefix(". "))
        yield from self.write_each(plans, _apply)
        return f"Gave {len(plans)} the {self.part} of {context.object.name}{refusals}"


class Explore(_LatentEdit):
    """Slide the active shape along the main ways in which its style varies"""

    bl_idname = "shapewright.explore"
    bl_label = "Explore"
    __annotations__ = {
        "amounts": FloatVectorProperty(
            name="Directions",
            description="Deviations along each direction, the strongest first",
            size=6,
            min=-3,
            max=3,
            step=5,
            options={"SKIP_SAVE"},
        ),
        "decoder": settings.DECODER,
    }

    def invoke(self, context: Any, event: Any) -> set[str]:
        return context.window_manager.invoke_props_popup(self, event)

    def draw(self, _context: Any) -> None:
        self.layout.column().prop(self, "amounts", slider=True)

    def run(self, context: Any) -> str:
        shape, options = run_to_end(self.read(context, context.object))
        patching.apply_move(
            context.object.data, api.explore.plan(shape, self.amounts[:], **options)
        )
        return "Explored"


class Follow(LongOperator, _LatentEdit):
    """Make the rest of the shape follow the vertices that you have moved"""

    bl_idname = "shapewright.follow"
    bl_label = "Follow Edits"
    __annotations__ = {"decoder": settings.DECODER}

    def steps(self, context: Any) -> Steps[str]:
        shape, options = yield from self.read(context, context.object)
        move = api.plan_following(shape, **options)
        yield None
        patching.apply_move(context.object.data, move)
        return "The shape has followed"
