"""Operators that add, remove or name geometry, on a sampled shape or on anyone's mesh."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bpy.props import IntProperty, StringProperty

from ..steps import Steps
from . import settings
from .base import LongOperator, MeshOperator, object_mode

if TYPE_CHECKING:
    from ..editing.patches import Patch
    from ..editing.saved import SavedShape
    from ..inference.registration.register import Registration
    from ..model.model import Model
    from .external import ExternalMesh


class _Fitting(LongOperator, MeshOperator):
    decoder: Any

    def fit(self, context: Any, model: Model) -> Steps[tuple[ExternalMesh, Registration]]:
        from ..inference.registration.register import register
        from .external import ExternalMesh

        with object_mode(context):
            external = ExternalMesh(context)
        found = yield from register(model, self.decoder, external.mesh, external.triangles)
        return external, found


class Complete(_Fitting):
    """Add what the selected shapes lack, without moving any of their vertices"""

    bl_idname = "shapewright.complete"
    bl_label = "Complete"
    __annotations__ = {
        "alternative": IntProperty(
            name="Alternative",
            description="For a sampled shape: 0 is the likeliest completion, each other a new one",
            min=0,
            options={"SKIP_SAVE"},
        ),
        "decoder": settings.DECODER,
    }

    def steps(self, context: Any) -> Steps[str]:
        from ..completion import additions
        from ..editing import patches
        from . import patching

        def plan(target: Any) -> tuple[SavedShape, Patch]:
            saved = patching.sampled_shape(self.model_of(context, target), target)
            return saved, patches.complete(saved, self.decoder, self.alternative)

        model = self.model_of(context, context.object)
        with object_mode(context):
            saved = patching.read_saved(model, context.object)
        if saved:
            first = saved, patches.complete(saved, self.decoder, self.alternative)
            plans, refusals = yield from self.plan_for_others(context, plan)
            plans = {
                o: p for o, p in ({context.object: first} | plans).items() if not p[1].is_empty
            }
            with object_mode(context):
                vertices = sum(patching.apply_patch(target, *plans[target]) for target in plans)
            faces = sum(len(patch.faces.sizes) for _, patch in plans.values())
            done = f"Added {vertices} vertices and {faces} faces" if plans else "Nothing is missing"
            return done + refusals
        external, found = yield from self.fit(context, model)
        added = additions.missing(found, external.uvs)
        with object_mode(context):
            external.add(added)
        return additions.report(found, added)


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
        from ..completion import additions
        from ..editing import patches
        from ..model.toggles import matching, toggled
        from . import patching

        model = self.model_of(context, context.object)
        group, option = model.description.parse_toggle(f"{self.part}={self.option}")

        def plan(target: Any) -> tuple[SavedShape, Patch]:
            other = patching.sampled_shape(self.model_of(context, target), target)
            style = other.model.description.styles[other.arrangement.style]
            same = matching(style, other.arrangement, group, wanted.option(group), any_kind=adds)
            return other, patches.rearrange(other, self.decoder, same)

        with object_mode(context):
            saved = patching.read_saved(model, context.object)
        if saved:
            now = saved.arrangement
            wanted = toggled(model.description.styles[now.style], now, group, option)
            adds, first = (
                not (option or now.has(group)),
                patches.rearrange(saved, self.decoder, wanted),
            )
            plans, refusals = yield from self.plan_for_others(context, plan)
            with object_mode(context):
                for target, (shape, patch) in ({context.object: (saved, first)} | plans).items():
                    if not patch.is_empty:
                        patching.apply_patch(target, shape, patch)
            return f"{settings.titled(group)}: {settings.titled(wanted.option(group))}{refusals}"
        external, found = yield from self.fit(context, model)
        added = additions.extra_part(found, group, option)
        with object_mode(context):
            external.add(added)
        return additions.report(found, added)


class LabelParts(_Fitting):
    """Give the selected meshes a vertex group for each part"""

    bl_idname = "shapewright.label_parts"
    bl_label = "Label Parts"
    __annotations__ = {"decoder": settings.DECODER}

    def steps(self, context: Any) -> Steps[str]:
        external, found = yield from self.fit(context, self.model_of(context, context.object))
        labels = found.face_labels()
        with object_mode(context):
            external.label(*labels)
        return f"Labelled the parts ({found.summary})"


class Rebuild(_Fitting):
    """Add an editable shape with clean quads, fitted to the selected meshes and in their place"""

    bl_idname = "shapewright.rebuild"
    bl_label = "Rebuild"
    __annotations__ = {"decoder": settings.DECODER}

    def steps(self, context: Any) -> Steps[str]:
        from . import objects, patching, scene

        name = patching.model_name(context.object.data, context.scene.shapewright.model)
        _, found = yield from self.fit(context, model := settings.running_model(context, name))
        with object_mode(context), objects.ObjectMaker(context, model, name) as maker:
            made = maker.make(found.shape, f"{context.object.name} rebuilt")
            maker.link()
            matrix = found.matrix()
            matrix[:3, 3] *= maker.scale
            made.matrix_world = matrix.T.tolist()  # Blender takes a list of columns
            scene.select_only(context, [made])
        return f"Rebuilt ({found.summary})"
