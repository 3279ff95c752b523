"""The operators: each reads the object, calls the core, writes the object and reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.props import StringProperty

from .. import editing
from ..errors import ShapewrightError
from ..model import Model
from ..sampling import Sampler
from . import objects, patching, settings


@contextmanager
def _object_mode(context: Any) -> Iterator[None]:
    """Edits reach a mesh's arrays only outside Edit Mode."""
    mode = context.object.mode if context.object else "OBJECT"
    if mode == "OBJECT":
        yield
        return
    active = context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if context.view_layer.objects.active == active:
            bpy.ops.object.mode_set(mode=mode)


class _Operator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> str | None:
        """Do the work, and say what was done; or return None if there was nothing to do."""
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            with _object_mode(context):
                message = self.run(context)
        except (ShapewrightError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, message or "Nothing is missing")
        return {"FINISHED"}


class Sample(_Operator):
    """Add new shapes in a grid at the 3D cursor"""

    bl_idname = "shapewright.sample"
    bl_label = "Sample"
    __annotations__ = dict(settings.SAMPLING)

    def run(self, context: Any) -> str:
        model = settings.running_model(context, self.model)
        sampler = Sampler(model, settings.request(self))
        maker = objects.ObjectMaker(context, model, self.model)
        made, widths = [], []
        try:
            for index, shape in enumerate(sampler.shapes(range(self.count))):
                name = (
                    f"{model.description.styles[shape.arrangement.style].title} {self.seed}-{index}"
                )
                made.append(
                    maker.make(shape, name, separate=self.separate_parts, asset=self.mark_assets)
                )
                widths.append(max(float(np.ptp(shape.positions[:, axis])) for axis in (0, 1)))
        except BaseException:
            maker.discard()
            raise
        objects.place_in_grid(context, made, widths)
        objects.select_only(context, made)
        return f"Sampled {len(made)} on {model.runtime.device.title}"


class _MeshOperator(_Operator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        target = context.object
        if not target or target.type != "MESH":
            cls.poll_message_set("Select a mesh")
            return False
        if target.data.library or target.data.override_library:
            cls.poll_message_set("The mesh is linked from another file. Make it local first")
            return False
        return True

    def active_model(self, context: Any) -> Model:
        name = patching.model_name(context.object.data, context.scene.shapewright.model)
        return settings.running_model(context, name)


class Complete(_MeshOperator):
    """Add what the active mesh lacks, without moving any of its vertices"""

    bl_idname = "shapewright.complete"
    bl_label = "Complete"
    __annotations__ = {"decoder": settings.DECODER}

    def run(self, context: Any) -> str | None:
        model, target = self.active_model(context), context.object
        if not (saved := patching.read_saved(model, target)):
            from .strangers import complete_stranger

            return complete_stranger(context, model, self.decoder, target)
        patch = editing.complete(saved, self.decoder)
        if not patch.added.any():
            return None
        vertices = patching.apply_patch(target, saved, patch)
        return f"Added {vertices} vertices and {patch.added.sum()} faces"


class TogglePart(_MeshOperator):
    """Add or remove a part of the active shape, or change its kind"""

    bl_idname = "shapewright.toggle_part"
    bl_label = "Toggle Part"
    __annotations__ = {
        "part": StringProperty(
            name="Part",
            description="The toggle group, such as arms",
            default="arms",
            options={"HIDDEN"},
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

    def run(self, context: Any) -> str:
        model, target = self.active_model(context), context.object
        if not (saved := patching.read_saved(model, target)):
            raise ShapewrightError("Parts can be toggled only on a shape that Shapewright sampled.")
        group, option = model.description.parse_toggle(f"{self.part}={self.option}")
        style = model.description.styles[saved.arrangement.style]
        wanted = editing.toggled(style, saved.arrangement, group, option)
        if wanted is not saved.arrangement:
            patching.apply_patch(target, saved, editing.rearrange(saved, self.decoder, wanted))
        return f"{settings.titled(group)}: {settings.titled(wanted.option(group))}"
