"""Operators that add, remove or name geometry, on a sampled shape or on anyone's mesh."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, IntProperty, StringProperty

from .. import api
from ..steps import Steps
from . import settings
from .base import LongOperator, MeshOperator
from .deferred import baking, external, objects, patching, scene, updating

if TYPE_CHECKING:
    from ..editing.patches import Patch
    from ..editing.saved import SavedShape
    from ..editing.updating import Successor
    from .external import SelectedMeshes


class _Fitting(LongOperator, MeshOperator):
    decoder: Any

    def arguments(self, context: Any) -> dict[str, Any]:
        return {"model": self.model_of(context, context.object), "decoder": self.decoder}

    def selected(self, context: Any) -> Steps[SelectedMeshes]:
        yield from self.loaded(context, context.object)
        return (yield from external.SelectedMeshes(context).read())

    def active_shape(self, context: Any) -> Steps[SavedShape | None]:
        """None, if Shapewright did not make the active mesh."""
        model = yield from self.loaded(context, context.object)
        shape = patching.read_saved(model, context.object)
        yield None
        return shape

    def add_to_external(
        self, context: Any, meshes: SelectedMeshes, feature: Any, **options: Any
    ) -> Steps[str]:
        result = yield from feature.steps(meshes.as_one, **options, **self.arguments(context))
        count = len(context.object.data.vertices)
        yield from meshes.add(result.added)
        updating.adopt(context.object.data, count)
        return result.report

    def patch_all(
        self, context: Any, first: tuple[SavedShape, Patch], plan: Callable[[SavedShape], Patch]
    ) -> Steps[tuple[list[tuple[int, int]], str]]:
        """The active shape by the `first` plan, and the other selected ones by their own. Returns
        the vertices and the faces that each changed one gained, and a sentence on refusals."""

        def planned(target: Any) -> Steps[tuple[SavedShape, Patch]]:
            shape = self.sampled_shape(context, target)
            yield None
            return shape, plan(shape)

        def write(target: Any, own: tuple[SavedShape, Patch]) -> tuple[int, int]:
            return patching.apply_patch(target, *own), len(own[1].faces.sizes)

        others, refusals = yield from self.plan_for_others(context, planned)
        plans = {
            o: own for o, own in ({context.object: first} | others).items() if not own[1].is_empty
        }
        return (yield from self.write_each(plans, write)), refusals


class Complete(_Fitting):
    """Add what the selected shapes lack, without moving any of their vertices"""

    bl_idname = "shapewright.complete"
    bl_label = "Complete"
    __annotations__ = {
        "alternative": IntProperty(
            name="Alternative",
            description="0 is the likeliest completion, each other a new one",
            min=0,
            options={"SKIP_SAVE"},
        ),
        "decoder": settings.DECODER,
    }

    def execute(self, context: Any) -> set[str]:
        # The steps may run outside Edit Mode.
        self._edited = [target for target in context.view_layer.objects if target.mode == "EDIT"]
        return super().execute(context)

    def _complete_external(self, context: Any) -> Steps[str]:
        meshes = yield from self.selected(context)
        where, note = meshes.marked_box(self._edited)
        options = {"where": where, "alternative": self.alternative}
        return (yield from self.add_to_external(context, meshes, api.complete, **options)) + note

    def steps(self, context: Any) -> Steps[str]:
        if not (shape := (yield from self.active_shape(context))):
            return (yield from self._complete_external(context))
        plan = partial(api.plan_completion, alternative=self.alternative, decoder=self.decoder)
        gains, refusals = yield from self.patch_all(context, (shape, plan(shape)), plan)
        if not gains:
            return f"Nothing is missing{refusals}"
        vertices, faces = map(sum, zip(*gains, strict=True))
        return f"Added {vertices} vertices and {faces} faces{refusals}"


class TogglePart(_Fitting):
    """Add or remove a part of the selected shapes, or change its kind"""

    bl_idname = "shapewright.toggle_part"
    bl_label = "Toggle Part"
    __annotations__ = {
        "part": StringProperty(
            name="Part", description="The toggle group", default="arms", options={"HIDDEN"}
        ),
        "option": StringProperty(
            name="Kind",
            description="The kind to change to; if empty, the part is added or removed",
            options={"HIDDEN", "SKIP_SAVE"},
        ),
        "decoder": settings.DECODER,
    }

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        if properties.option:
            return f"Change the {properties.part} to: {settings.titled(properties.option)}"
        return f"Add or remove the {properties.part}; if it must be there, go to its next kind"

    def steps(self, context: Any) -> Steps[str]:
        part = f"{self.part}={self.option}"
        if not (shape := (yield from self.active_shape(context))):
            patching.check_current(self.model_of(context, context.object), context.object)
            meshes = yield from self.selected(context)
            return (yield from self.add_to_external(context, meshes, api.add_part, part=part))
        patch = api.toggle_part.plan(shape, part, decoder=self.decoder)
        group, asked = shape.model.description.parse_toggle(part)
        option, any_kind = (
            patch.arrangement.option(group),
            not (asked or shape.arrangement.has(group)),
        )
        options = {"group": group, "option": option, "any_kind": any_kind, "decoder": self.decoder}
        plan = partial(api.plan_same_toggle, **options)
        _, refusals = yield from self.patch_all(context, (shape, patch), plan)
        before, after = shape.arrangement, patch.arrangement
        changed = [
            group,
            *(g for g, o in after.options.items() if g != group and o != before.option(g)),
        ]
        title = partial(settings.option_title, shape.model.description)
        kinds = (f"{settings.titled(g)}: {title(g, after.option(g))}" for g in changed)
        return "; ".join(kinds) + refusals


class LabelParts(_Fitting):
    """Give the selected meshes a vertex group for each part"""

    bl_idname = "shapewright.label_parts"
    bl_label = "Label Parts"
    __annotations__ = {"decoder": settings.DECODER}

    def steps(self, context: Any) -> Steps[str]:
        meshes = yield from self.selected(context)
        labels = yield from api.label_parts.steps(meshes.as_one, **self.arguments(context))
        groups = yield from meshes.groups(labels.parts, labels.face_parts)
        yield None
        self.is_writing = True
        yield from external.add_groups(groups)
        return labels.report


class Rebuild(_Fitting):
    """Add an editable shape with clean quads, fitted to the selected meshes and in their place"""

    bl_idname = "shapewright.rebuild"
    bl_label = "Rebuild"
    __annotations__ = {
        "bake": BoolProperty(
            name="Bake",
            description="Bake the originals' colour and normals onto the new shape, with Cycles",
            options={"SKIP_SAVE"},
        ),
        "texture_size": IntProperty(
            name="Texture Size",
            description="The side of each baked image",
            default=1024,
            min=64,
            max=4096,
            subtype="PIXEL",
        ),
        "decoder": settings.DECODER,
    }

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return f"{cls.__doc__}{', and bake their colour and normals onto it' * properties.bake}"

    def steps(self, context: Any) -> Steps[str]:
        meshes, options = (yield from self.selected(context)), self.arguments(context)
        if self.bake:
            baking.check_bakeable(meshes.objects)
        found = yield from api.rebuild.steps(meshes.as_one, **options)
        yield None
        name = patching.model_name(context.object.data, context.scene.shapewright.model)
        with objects.ObjectMaker(context, options["model"], name) as maker:
            made = maker.make(found.shape, f"{context.object.name} rebuilt")
            maker.link()
            matrix = found.matrix
            matrix[:3, 3] *= maker.scale
            made.matrix_world = matrix.T.tolist()  # Blender takes a list of columns
            if self.bake:
                yield from baking.bake(context, meshes.objects, made, self.texture_size)
                maker.drop_unused()
            scene.select_only(context, [made])
        return found.report + ". Baked colour and normals" * self.bake


class Update(_Fitting):
    """Turn the selected shapes that an earlier model made into this one's, as like as can be"""

    bl_idname = "shapewright.update"
    bl_label = "Update"
    __annotations__ = {"decoder": settings.DECODER}

    def steps(self, context: Any) -> Steps[str]:
        def plan(target: Any) -> Steps[Successor]:
            model = yield from self.loaded(context, target)
            return updating.planned(model, self.decoder, target)

        first = yield from plan(context.object)
        plans, refusals = yield from self.plan_for_others(context, plan)
        plans = {context.object: first} | plans
        yield from self.write_each(plans, updating.replace)
        notes = (f". {target.name}: {each.note}" for target, each in plans.items() if each.note)
        return f"Updated {len(plans)}{next(notes, '')}{refusals}"
